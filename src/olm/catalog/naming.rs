//! What the name of a folder, a file or a tag says about a catalog.

use std::ffi::OsStr;
use std::path::Path;

use crate::olm::target::{KubeVersion, OpenShiftVersion, table};

const USUAL_NAMES: [&str; 5] = ["catalog", "catalogs", "configs", "fbc", "index"];
const EXTENSIONS: [&str; 4] = ["json", "yaml", "yml", "db"];

/// The release of OpenShift that it is named after, as `v4.18` or `catalog-4-18`.
pub fn release_in(name: &str) -> Option<OpenShiftVersion> {
    let release: OpenShiftVersion = minor_version_in(name)?.parse().ok()?;
    (release.kube_version() >= table::BUNDLES_ON_OPENSHIFT).then_some(release)
}

pub fn is_named_after_a_release(path: &Path) -> bool {
    let is_kubernetes = |version: KubeVersion| version >= table::BUNDLES_ON_OPENSHIFT;
    release_in(stem(path)).is_some()
        || minor_version_in(stem(path)).is_some_and(|text| text.parse().is_ok_and(is_kubernetes))
}

/// A package is hardly called so.
pub fn is_named_as_a_catalog(path: &Path) -> bool {
    USUAL_NAMES.contains(&stem(path)) || is_named_after_a_release(path)
}

/// As `lantern-catalog`, which may be a package too.
pub fn may_be_named_as_a_catalog(path: &Path) -> bool {
    let name = stem(path);
    is_named_as_a_catalog(path) || name.contains("catalog") || name.ends_with("-index")
}

/// Their blobs are not meant to be valid.
pub fn is_template_or_test(path: &Path) -> bool {
    let name = stem(path);
    name.contains("catalog-template") || name == "templates" || name.starts_with("test")
}

/// `opm` reads every file, so one with no extension counts.
pub fn may_hold_blobs(file: &Path) -> bool {
    has_extension(file) || file.extension().is_none()
}

fn has_extension(file: &Path) -> bool {
    let extension = file.extension().unwrap_or_default();
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

fn stem(path: &Path) -> &str {
    let name = if has_extension(path) { path.file_stem() } else { path.file_name() };
    name.and_then(OsStr::to_str).unwrap_or_default()
}

fn minor_version_in(name: &str) -> Option<String> {
    let (rest, minor) = name.rsplit_once(['.', '-'])?;
    let word = rest.trim_end_matches(|last: char| last.is_ascii_digit());
    let is_whole = word.is_empty() || word.ends_with(['v', '-', '_']);
    is_whole.then(|| format!("{}.{minor}", &rest[word.len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_has_two_numbers() {
        for name in ["v4.18", "4.6", "catalog-v4-18", "ocp_5.0", "v4.18.yaml", "1.34"] {
            assert!(is_named_after_a_release(Path::new(name)), "{name}");
        }
        for name in ["v4.18.1", "1.4.18", "v4.2", "v1.2", "log4-18", "v4", "a-b"] {
            assert!(!is_named_after_a_release(Path::new(name)), "{name}");
        }
    }
}
