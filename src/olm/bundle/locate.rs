//! Finds the bundle in a tree that may hold much else.

use std::io::ErrorKind;
use std::path::Path;

use super::annotations::PREFIX;
use super::{ANNOTATIONS, Annotations, Defect, Error, Location, MANIFESTS, METADATA, RECORD};
use crate::base::tree::{Entry, Tree};
use crate::base::{limits, text};

/// Tries the working directory, then `/`, and only then searches below the working directory.
pub fn locate(tree: &dyn Tree, working_directory: &Path) -> Result<Location, Error> {
    search(tree, working_directory, &[working_directory, Path::new("/")])
}

/// Looks at nothing outside `directory`.
pub fn locate_within(tree: &dyn Tree, directory: &Path) -> Result<Location, Error> {
    search(tree, directory, &[directory])
}

fn search(tree: &dyn Tree, start: &Path, usual_roots: &[&Path]) -> Result<Location, Error> {
    for root in usual_roots {
        let usual = Location::at(root);
        if may_exist(tree, &root.join(&usual.annotations)) {
            return Ok(usual);
        }
    }
    let mut found = Vec::new();
    for path in tree.find(start, ANNOTATIONS) {
        if has_bundle_annotations(tree, &path)? {
            found.extend(around(&path, start));
        }
    }
    // An earlier run's copy is not a second bundle, nor a substitute once its source is gone.
    found.retain(|location| tree.entry(&location.root.join(RECORD)).is_err());
    match found.as_slice() {
        [] => {
            let tried_top = usual_roots.iter().any(|&root| root != start);
            Err(Defect::NoBundle { tried_top }.at(start))
        }
        [only] => Ok(only.clone()),
        several => {
            let paths = several.iter().map(|location| location.root.join(&location.annotations));
            Err(Defect::SeveralBundles(paths.collect()).at(start))
        }
    }
}

/// A file behind an unreadable directory counts, so that the error is about the permissions.
fn may_exist(tree: &dyn Tree, path: &Path) -> bool {
    tree.entry(path).is_ok()
        || tree.resolve(path).err().is_none_or(|error| error.kind() == ErrorKind::PermissionDenied)
}

/// A bundle's broken file counts too, so that the error says what is wrong with it.
fn has_bundle_annotations(tree: &dyn Tree, path: &Path) -> Result<bool, Error> {
    let bytes = match tree.resolve(path) {
        Ok((file, Entry::File { .. })) => {
            let read = tree.read(&file, limits::MAX_SETTINGS_BYTES);
            match read.map_err(|error| super::unreadable(path, error)) {
                Err(error @ Error { defect: Defect::SourceFailed(_), .. }) => return Err(error),
                read => read.unwrap_or_default(),
            }
        }
        _ => Vec::new(),
    };
    let is_laid_out_as_bundle = || {
        let metadata = path.parent().filter(|directory| directory.ends_with(METADATA));
        metadata.is_some_and(|metadata| tree.entry(&metadata.with_file_name(MANIFESTS)).is_ok())
    };
    let has_prefix = || text::decode(&bytes).is_ok_and(|text| text.contains(PREFIX));
    Ok(match Annotations::parse(&bytes, path) {
        Ok(annotations) => !annotations.is_empty(),
        Err(Error { defect: Defect::NoAnnotations, .. }) => is_laid_out_as_bundle(),
        Err(_) => is_laid_out_as_bundle() || has_prefix(),
    })
}

/// The bundle whose annotations are at `path`: its root is above their directory.
fn around(path: &Path, start: &Path) -> Option<Location> {
    let directory = path.parent()?;
    let is_flat = directory == start && !directory.ends_with(METADATA);
    let root = if is_flat { directory } else { directory.parent()? };
    Some(Location { root: root.to_owned(), annotations: path.strip_prefix(root).ok()?.to_owned() })
}
