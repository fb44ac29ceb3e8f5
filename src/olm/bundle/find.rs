//! Tells which directories of this machine are bundles, and which bundle a file belongs to.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{self, Path, PathBuf};

use super::{ANNOTATIONS, Annotations, MANIFESTS, METADATA};
use crate::base::tree::read_file;
use crate::base::{limits, text};
use crate::olm::kinds::CSV;

/// Where operator-sdk puts the files that a bundle's image has beside its manifests and metadata.
const SCORECARD: &str = "tests/scorecard";

/// The directory of the bundle that `file` is a part of. To lie beside its parts is not enough.
pub fn find_around(file: &Path) -> Option<PathBuf> {
    let nearest = |file: &Path| {
        let mut above = file.ancestors().skip(1);
        let directory = above.find(|directory| has_part(directory, file))?;
        Some(if directory == Path::new("") { ".".into() } else { directory.to_owned() })
    };
    nearest(file).or_else(|| nearest(&path::absolute(file).ok()?))
}

fn has_part(directory: &Path, file: &Path) -> bool {
    let annotations = directory.join(METADATA).join(ANNOTATIONS);
    // What may not be read counts, so that it is reported and not skipped.
    let is_annotated = match annotations.symlink_metadata() {
        Ok(_) => true,
        Err(error) => error.kind() == ErrorKind::PermissionDenied,
    };
    let is_below = |part: &Path| {
        let rest = file.strip_prefix(directory.join(part));
        rest.is_ok_and(|rest| !rest.iter().any(|step| step == ".."))
    };
    if [MANIFESTS, METADATA, SCORECARD].map(Path::new).into_iter().any(is_below) {
        return is_annotated || has_csv(directory);
    }
    if file.parent() == Some(directory) && !directory.join(MANIFESTS).exists() {
        // A version's folder of the older, flat format.
        return is_named_like_a_version(directory) && is_named_like_a_csv(file);
    }
    stated_manifests(&annotations).is_some_and(|manifests| is_below(&manifests))
}

fn stated_manifests(annotations: &Path) -> Option<PathBuf> {
    let content = read_file(annotations, limits::SETTINGS_BYTES).ok()?;
    let directory =
        Annotations::parse(&content, annotations).ok()?.manifests_directory(annotations).ok()?;
    (directory != Path::new("")).then_some(directory)
}

/// Whether these are directories, and no other bundle lies beside any of them.
pub fn have_no_other_siblings(bundles: &[&str]) -> bool {
    let mut real = BTreeSet::new();
    for bundle in bundles {
        match Path::new(bundle).canonicalize() {
            Ok(directory) if directory.is_dir() => real.insert(directory),
            _ => return false,
        };
    }
    let folders: BTreeSet<_> = real.iter().filter_map(|bundle| bundle.parent()).collect();
    let mut beside = folders.into_iter().flat_map(fs::read_dir).flatten().flatten();
    beside.all(|entry| real.contains(&entry.path()) || !is_bundle(&entry.path()))
}

/// A broken bundle counts too. The two folders alone are no sign of one, since projects have such
/// for other purposes, unless they stand where a package has its versions.
pub(super) fn is_bundle(directory: &Path) -> bool {
    let has = |name: &Path| directory.join(name).symlink_metadata().is_ok();
    let (manifests, metadata) = (Path::new(MANIFESTS), Path::new(METADATA));
    if is_named_like_a_version(directory) {
        let is_csv = |entry: fs::DirEntry| is_named_like_a_csv(&entry.path());
        has(manifests)
            || has(metadata)
            || fs::read_dir(directory).is_ok_and(|entries| entries.flatten().any(is_csv))
    } else {
        has(&metadata.join(ANNOTATIONS)) || has(metadata) && has_csv(directory)
    }
}

/// Whether a file in `manifests/` has that kind. It goes by the text, as the YAML may be broken.
pub(super) fn has_csv(directory: &Path) -> bool {
    let is_csv = |file: &Path| {
        let content = read_file(file, limits::FILE_BYTES).unwrap_or_default();
        let text = text::decode(&content).unwrap_or_default();
        let is_json = text.trim_start().starts_with('{');
        let mut lines = text.lines().filter(|line| line.contains(CSV));
        lines.any(|line| line.starts_with("kind:") || is_json && line.contains("\"kind\":"))
    };
    let entries = fs::read_dir(directory.join(MANIFESTS)).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).any(|path| path.is_file() && is_csv(&path))
}

fn is_named_like_a_csv(file: &Path) -> bool {
    file.as_os_str().as_encoded_bytes().ends_with(b".clusterserviceversion.yaml")
}

fn is_named_like_a_version(directory: &Path) -> bool {
    let name = directory.file_name().unwrap_or_default().as_encoded_bytes();
    name.contains(&b'.') && matches!(name, [b'0'..=b'9', ..] | [b'v', b'0'..=b'9', ..])
}
