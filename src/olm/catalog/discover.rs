//! Finds where catalogs start. `opm` takes any folder for one, whatever else is in it, so a folder
//! counts as several only where the names within it say so.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};

use super::naming::{
    is_named_after_a_release, is_named_as_a_catalog, is_template_or_test,
    may_be_named_as_a_catalog, may_hold_blobs,
};
use super::sniff::{Format, sniff};
use crate::base::failure::{Exit, Failure};
use crate::base::limits;
use crate::base::tree::{Entry, Host, Tree, is_hidden};

/// How many folders down a catalog may start. Links may lead in a circle.
const MAX_DEPTH: usize = 4;

/// Those in a folder that holds no bundle. An error means that it holds only what `opm` has yet to
/// render.
pub fn find_all(tree: &dyn Tree, top: &Path) -> Result<Vec<PathBuf>, Failure> {
    let mut catalogs = Vec::new();
    match first_format(tree, top, usize::MAX) {
        None => {}
        Some((Format::FileBased, _)) => split(tree, top, MAX_DEPTH, &mut catalogs),
        Some((format, file)) => return Err(unrendered(&file.to_string_lossy(), format)),
    }
    Ok(catalogs)
}

/// Those of a project or a repository on this machine, which has these `bundles` too. It has much
/// else, so only a folder or a file with a catalog's name is looked at.
pub fn find_beside(top: &Path, bundles: &[PathBuf]) -> Vec<PathBuf> {
    let mut above = BTreeSet::new();
    for bundle in bundles {
        above.extend(bundle.ancestors().skip(1).take_while(|folder| folder.starts_with(top)));
    }
    let is_other = |path: &PathBuf| {
        !is_template_or_test(path)
            && !above.contains(&**path)
            && bundles.binary_search(path).is_err()
    };
    let mut catalogs = Vec::new();
    for path in above.iter().flat_map(|folder| children(&Host, folder)).filter(is_other) {
        let nearby =
            if may_be_named_as_a_catalog(&path) { vec![path] } else { children(&Host, &path) };
        for path in nearby.into_iter().filter(is_other) {
            if may_be_named_as_a_catalog(&path) && has_blobs(&Host, &path, usize::MAX) {
                split(&Host, &path, MAX_DEPTH, &mut catalogs);
            }
        }
    }
    catalogs
}

/// The catalog on this machine that has a file, or had it before it was deleted.
pub fn find_around(file: &Path) -> Option<PathBuf> {
    let absolute = path::absolute(file).ok()?;
    let is_in_repository = |folder: &&Path| !folder.join(".git").exists();
    let folders = absolute.ancestors().skip(1).take(MAX_DEPTH).take_while(is_in_repository);
    for folder in folders {
        if folder.file_name()?.to_string_lossy().contains("catalog-template") {
            return None;
        }
        if may_be_named_as_a_catalog(folder) && has_blobs(&Host, folder, usize::MAX) {
            let catalogs = find_all(&Host, folder).ok()?;
            let root = catalogs.into_iter().find(|catalog| absolute.starts_with(catalog))?;
            // As the user spells it, unless it is above that.
            let mut spelt = file.ancestors().filter(|folder| *folder != Path::new(""));
            let spelt = spelt.find(|folder| path::absolute(folder).is_ok_and(|own| own == root));
            return Some(spelt.map_or(root, Path::to_owned));
        }
    }
    if file.ancestors().any(is_template_or_test) || !has_blobs(&Host, file, 0) {
        return None;
    }
    // A package's blobs may be spread over the files of its folder.
    let folder = file.parent().filter(|folder| *folder != Path::new(""));
    Some(folder.filter(|_| !may_be_named_as_a_catalog(file)).unwrap_or(file).to_owned())
}

fn split(tree: &dyn Tree, folder: &Path, depth: usize, catalogs: &mut Vec<PathBuf>) {
    let (mut parts, files): (Vec<_>, Vec<_>) =
        children(tree, folder).into_iter().partition(|path| is_folder(tree, path));
    parts.retain(|part| !part.to_string_lossy().ends_with("catalog-templates"));
    let (releases, mut files): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|file| is_named_after_a_release(file));
    parts.extend(releases);
    files.retain(|file| may_hold_blobs(file));
    let has = |name: &str| tree.entry(&folder.join(name)).is_ok();
    let starts_one = |part: &PathBuf| {
        // `opm generate dockerfile` writes that file beside a catalog.
        let is_project =
            has(".git") || tree.entry(&part.with_added_extension("Dockerfile")).is_ok();
        let is_usual = is_named_as_a_catalog(part) || is_project && may_be_named_as_a_catalog(part);
        (is_named_after_a_release(part) || is_usual && !has(".indexignore"))
            && has_blobs(tree, part, usize::MAX)
    };
    let is_several = depth > 0
        && (parts.iter().any(starts_one) || share_a_package(tree, &parts))
        && !matches!(format_among(tree, &files), Some((Format::FileBased, _)));
    if !is_several {
        return catalogs.push(folder.to_owned());
    }
    for part in &parts {
        let format = first_format(tree, part, usize::MAX).map(|(format, _)| format);
        // A release with no blob at all is one whose render has failed.
        if format.map_or(is_named_after_a_release(part), |format| format == Format::FileBased) {
            split(tree, part, depth - 1, catalogs);
        }
    }
}

/// As `staging/lantern` and `production/lantern` do. Two packages that each have a folder `bundles`
/// have their own blobs beside it.
fn share_a_package(tree: &dyn Tree, parts: &[PathBuf]) -> bool {
    let mut names = BTreeSet::new();
    for part in parts {
        for package in children(tree, part).iter().filter(|path| is_folder(tree, path)) {
            if !names.insert(package.file_name().map(OsStr::to_owned)) {
                return !has_blobs(tree, part, 1) && has_blobs(tree, package, 1);
            }
        }
    }
    false
}

fn has_blobs(tree: &dyn Tree, path: &Path, depth: usize) -> bool {
    matches!(first_format(tree, path, depth), Some((Format::FileBased, _)))
}

/// That of a catalog's file at `top` or up to `depth` folders down; or else of one to render.
fn first_format(tree: &dyn Tree, top: &Path, depth: usize) -> Option<(Format, PathBuf)> {
    let (mut pending, mut other) = (vec![(top.to_owned(), depth)], None);
    // Each batch may cost a pass over an image's layer, so they grow.
    let (mut batch, mut batch_length) = (Vec::new(), 1);
    for _ in 0..limits::MAX_TREE_ENTRIES {
        let Some((path, depth)) = pending.pop() else { break };
        let is_folder = tree.entry(&path).is_ok_and(|entry| entry == Entry::Directory)
            || path == top && is_folder(tree, top);
        if is_folder && depth > 0 {
            pending.extend(children(tree, &path).into_iter().map(|child| (child, depth - 1)));
        } else if !is_folder && may_hold_blobs(&path) {
            batch.push(path);
        }
        if batch.len() == batch_length || pending.is_empty() {
            match format_among(tree, &batch) {
                found @ Some((Format::FileBased, _)) => return found,
                found => other = found.or(other),
            }
            batch.clear();
            batch_length *= 8;
        }
    }
    other
}

pub fn format_of(tree: &dyn Tree, file: &Path) -> Option<Format> {
    format_among(tree, &[file.to_owned()]).map(|(format, _)| format)
}

/// A catalog's file counts before any other.
fn format_among(tree: &dyn Tree, files: &[PathBuf]) -> Option<(Format, PathBuf)> {
    let mut found = None;
    let mut on_file = |index: usize, content: io::Result<&mut dyn Read>| {
        if !matches!(found, Some((Format::FileBased, _)))
            && let Some(format) = content.ok().and_then(sniff)
        {
            found = Some((format, files[index].clone()));
        }
    };
    tree.stream(files, &mut on_file).ok()?;
    found
}

/// For a SQLite index or a template.
pub fn unrendered(name: &str, format: Format) -> Failure {
    let (what, command) = match format {
        Format::Sqlite => ("a SQLite index", "opm render"),
        _ => ("a catalog template", "opm alpha render-template"),
    };
    let fix = format!("render it with `{command}`, save the output as catalog.json, and name that");
    Failure::new(Exit::BadInput, format_args!("{name} is {what}, not a file-based catalog"), fix)
}

/// What cannot be listed is reported by whoever reads it.
fn children(tree: &dyn Tree, folder: &Path) -> Vec<PathBuf> {
    let paths = tree.list(folder).unwrap_or_default().into_iter().map(|name| folder.join(name));
    paths.filter(|path| !is_hidden(path)).collect()
}

fn is_folder(tree: &dyn Tree, path: &Path) -> bool {
    match tree.entry(path) {
        Ok(Entry::Link(_)) => tree.list(path).is_ok(),
        entry => matches!(entry, Ok(Entry::Directory)),
    }
}
