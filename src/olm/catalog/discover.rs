//! Finds where catalogs start. `opm` takes any folder for one, whatever else is in it, so a folder
//! counts as several only where the names within it say so.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::sniff::{Format, sniff};
use crate::base::failure::{Exit, Failure};
use crate::base::limits;
use crate::base::tree::{Entry, Host, Tree, is_hidden};
use crate::olm::target::{KubeVersion, OpenShiftVersion, table};

const USUAL_FOLDERS: [&str; 4] = ["catalog", "catalogs", "configs", "fbc"];
const EXTENSIONS: [&str; 4] = ["json", "yaml", "yml", "db"];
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
    let mut catalogs = Vec::new();
    for path in above.iter().flat_map(|folder| children(&Host, folder)) {
        let name = name_of(&path);
        if (name.contains("catalog") || name == "fbc" || release_in(name).is_some())
            && !name.contains("template")
            && !above.contains(&*path)
            && bundles.binary_search(&path).is_err()
            && has_blobs(&Host, &path, usize::MAX)
        {
            split(&Host, &path, MAX_DEPTH, &mut catalogs);
        }
    }
    catalogs
}

/// The catalog on this machine that has a file, or had it before it was deleted.
pub fn find_around(file: &Path) -> Option<PathBuf> {
    if !has_extension(file) || file.exists() && !has_blobs(&Host, file, 0) {
        return None;
    }
    let mut folders = file.ancestors().skip(1).take(MAX_DEPTH);
    let root = folders.find(|folder| is_named_like_a_catalog(folder))?;
    let catalogs = find_all(&Host, root).ok()?;
    catalogs.into_iter().find(|catalog| file.starts_with(catalog))
}

/// `folder` has blobs somewhere below it.
fn split(tree: &dyn Tree, folder: &Path, depth: usize, catalogs: &mut Vec<PathBuf>) {
    let mut parts = children(tree, folder);
    parts.retain(|part| is_folder(tree, part) && !name_of(part).contains("catalog-template"));
    let is_usual =
        |part: &PathBuf| is_named_like_a_catalog(part) && has_blobs(tree, part, usize::MAX);
    let is_several = depth > 0
        && tree.entry(&folder.join(".indexignore")).is_err()
        && (parts.iter().any(is_usual) || share_a_package(tree, &parts))
        && !has_blobs(tree, folder, 1);
    if !is_several {
        return catalogs.push(folder.to_owned());
    }
    for part in parts.iter().filter(|part| has_blobs(tree, part, usize::MAX)) {
        split(tree, part, depth - 1, catalogs);
    }
}

/// As `staging/lantern` and `production/lantern` do. Two packages that each have a folder `bundles`
/// have their own blobs beside it.
fn share_a_package(tree: &dyn Tree, parts: &[PathBuf]) -> bool {
    let mut names = BTreeSet::new();
    for part in parts {
        for package in children(tree, part).iter().filter(|path| is_folder(tree, path)) {
            if !names.insert(name_of(package).to_owned()) {
                return !has_blobs(tree, part, 1) && has_blobs(tree, package, 1);
            }
        }
    }
    false
}

fn is_named_like_a_catalog(folder: &Path) -> bool {
    let name = name_of(folder);
    let is_kubernetes = |version: KubeVersion| version >= table::BUNDLES_ON_OPENSHIFT;
    USUAL_FOLDERS.contains(&name)
        || release_in(name).is_some()
        || minor_version_in(name).is_some_and(|text| text.parse().is_ok_and(is_kubernetes))
}

/// The release of OpenShift that a folder or a tag is named after, as `v4.18` or `catalog-4.18`.
pub fn release_in(name: &str) -> Option<OpenShiftVersion> {
    let release: OpenShiftVersion = minor_version_in(name)?.parse().ok()?;
    (release.kube_version() >= table::BUNDLES_ON_OPENSHIFT).then_some(release)
}

fn minor_version_in(name: &str) -> Option<&str> {
    let word = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    let version = &name[word.len()..];
    (version.matches('.').count() == 1).then_some(version)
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
        } else if !is_folder && has_extension(&path) {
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

fn has_extension(file: &Path) -> bool {
    let extension = file.extension().unwrap_or_default();
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}
