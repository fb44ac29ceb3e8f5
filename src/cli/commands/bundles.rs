//! The bundles and catalogs that a command's arguments stand for.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::base::failure::Failure;
use crate::base::tree::Host;
use crate::image::source::{Source, is_named_like_an_archive};
use crate::olm::bundle::{self, Found, LeftOut};
use crate::olm::catalog::{self, Format};

/// A SOURCE for each bundle and catalog, once, in the order given. A directory stands for all below
/// it, and a bundle's file for that bundle. Any other argument is kept, to be opened or refused.
pub fn named_by(arguments: &[OsString]) -> Result<Found, Failure> {
    let mut parts = Vec::new();
    for argument in arguments {
        let mut found = found_in(argument)?;
        if found.bundles.is_empty() && found.catalogs.is_empty() && found.unreadable.is_empty() {
            // The Job's own search then looks at all of it, hidden folders too.
            found.left_out.retain(|&(_, reason)| reason != LeftOut::Hidden);
            found.bundles.push(argument.into());
        }
        parts.push(found);
    }
    Ok(merged(parts))
}

/// Those that have one of these paths, or had it before it was deleted; and those below them, as
/// git names a submodule or a link in place of its files.
pub fn around(changed: &[OsString]) -> Found {
    let mut parts = Vec::new();
    for path in changed.iter().map(Path::new) {
        parts.push(match enclosing(path) {
            Some(found) => found,
            None if path.is_dir() => below(path).unwrap_or_default(),
            None => {
                Found { catalogs: Vec::from_iter(catalog::find_around(path)), ..Found::default() }
            }
        });
    }
    merged(parts)
}

fn enclosing(path: &Path) -> Option<Found> {
    Some(Found { bundles: vec![bundle::find_around(path)?], ..Found::default() })
}

fn found_in(argument: &OsStr) -> Result<Found, Failure> {
    match Source::parse(argument) {
        Ok(Source::Directory(directory)) => below(&directory),
        Ok(Source::Tar(file)) if file.is_file() && !is_named_like_an_archive(&file) => {
            enclosing(&file).map_or_else(|| catalog_file(file), Ok)
        }
        _ => Ok(Found::default()),
    }
}

fn below(directory: &Path) -> Result<Found, Failure> {
    let mut found = bundle::find_all(directory);
    if !found.bundles.is_empty() {
        found.catalogs = catalog::find_beside(directory, &found.bundles);
        return Ok(found);
    }
    let catalogs = catalog::find_all(&Host, directory)?;
    // A catalog's reader reports these itself, unless `.indexignore` names them.
    let is_outside = |path: &Path| !catalogs.iter().any(|catalog| path.starts_with(catalog));
    found.unreadable.retain(|(path, _)| is_outside(path));
    found.left_out.retain(|(path, _)| is_outside(path));
    Ok(Found { catalogs, ..found })
}

fn catalog_file(file: PathBuf) -> Result<Found, Failure> {
    match catalog::format_of(&Host, &file) {
        None => Ok(Found::default()),
        Some(Format::FileBased) => Ok(Found { catalogs: vec![file], ..Found::default() }),
        Some(format) => Err(catalog::unrendered(&file.to_string_lossy(), format)),
    }
}

/// Has each once, and leaves out no bundle that it has.
fn merged(parts: Vec<Found>) -> Found {
    let (mut all, mut taken) = (Found::default(), BTreeSet::new());
    for found in parts {
        all.bundles.extend(found.bundles.into_iter().filter(|bundle| taken.insert(real(bundle))));
        all.catalogs.extend(found.catalogs.into_iter().filter(|root| taken.insert(real(root))));
        all.unreadable.extend(found.unreadable);
        all.left_out.extend(found.left_out);
    }
    all.left_out.retain(|(path, _)| !taken.contains(&real(path)));
    all
}

pub fn real(source: &Path) -> PathBuf {
    source.canonicalize().unwrap_or_else(|_| source.to_owned())
}
