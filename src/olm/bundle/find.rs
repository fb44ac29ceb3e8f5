//! Finds the bundles of a package's folder, or of a catalog's whole tree, on this machine.

use std::collections::BTreeSet;
use std::fs;
use std::path::{self, Path, PathBuf};

use walkdir::WalkDir;

use super::{ANNOTATIONS, MANIFESTS, METADATA, RECORD};

/// The directory of each bundle in or below `top`, sorted. A version's directory that may not
/// be read counts as one, so that it is reported and not passed over.
pub fn find_all(top: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut walk = WalkDir::new(top).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                found.extend(error.path().filter(|it| is_named_like_a_version(it)).map(Into::into));
                continue;
            }
        };
        let (path, is_top) = (entry.path(), entry.depth() == 0);
        if entry.file_type().is_file() {
            continue;
        }
        let is_hidden = !is_top && entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_bundle = !is_hidden && is_bundle(path);
        // An earlier run's copy is no rival to its source, unless it has been published.
        let is_copy = || !is_top && !is_named_like_a_version(path) && path.join(RECORD).exists();
        if is_bundle && !is_copy() {
            found.push(path.to_owned());
        }
        if is_bundle && is_top {
            break;
        }
        if (is_hidden || is_bundle) && entry.file_type().is_dir() {
            walk.skip_current_dir();
        }
    }
    found
}

/// The directory of the bundle that `file` lies in.
pub fn find_around(file: &Path) -> Option<PathBuf> {
    let nearest = |file: &Path| {
        let directory = file.ancestors().skip(1).find(|directory| is_bundle(directory))?;
        Some(if directory == Path::new("") { ".".into() } else { directory.to_owned() })
    };
    nearest(file).or_else(|| nearest(&path::absolute(file).ok()?))
}

/// Whether these are directories, and no other bundle lies beside any of them.
pub fn are_all_of_their_folders(bundles: &[&str]) -> bool {
    let real =
        bundles.iter().map(|bundle| Path::new(bundle).canonicalize().ok().filter(|it| it.is_dir()));
    let Some(real) = real.collect::<Option<BTreeSet<_>>>() else { return false };
    let folders: BTreeSet<_> = real.iter().filter_map(|bundle| bundle.parent()).collect();
    let mut beside = folders.into_iter().flat_map(fs::read_dir).flatten().flatten();
    beside.all(|entry| real.contains(&entry.path()) || !is_bundle(&entry.path()))
}

/// A broken bundle counts too. `manifests/` alone is no sign of one, since projects have such
/// directories for other ends, unless it stands where a package has its versions.
fn is_bundle(directory: &Path) -> bool {
    let has = |name: &Path| directory.join(name).symlink_metadata().is_ok();
    let (manifests, metadata) = (Path::new(MANIFESTS), Path::new(METADATA));
    if is_named_like_a_version(directory) {
        let is_csv = |it: fs::DirEntry| {
            it.file_name().to_string_lossy().ends_with(".clusterserviceversion.yaml")
        };
        has(manifests)
            || has(metadata)
            || fs::read_dir(directory).is_ok_and(|it| it.flatten().any(is_csv))
    } else {
        has(&metadata.join(ANNOTATIONS)) || has(manifests) && has(metadata)
    }
}

fn is_named_like_a_version(directory: &Path) -> bool {
    let name = directory.file_name().unwrap_or_default().as_encoded_bytes();
    name.contains(&b'.') && matches!(name, [b'0'..=b'9', ..] | [b'v', b'0'..=b'9', ..])
}
