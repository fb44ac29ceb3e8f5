//! The bundles that a command's arguments stand for.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::image::source::{Source, is_named_like_an_archive};
use crate::olm::bundle::{self, Found, LeftOut};

/// A SOURCE for each bundle, once, in the order given. A directory stands for all bundles below it,
/// and a bundle's file for that bundle. Any other argument is kept, to be opened or refused.
pub fn named_by(arguments: &[OsString]) -> Found {
    merged(arguments.iter().map(|argument| {
        let mut found = found_in(argument);
        if found.bundles.is_empty() && found.unreadable.is_empty() {
            // The Job's own search then looks at all of it, hidden folders too.
            found.left_out.retain(|&(_, reason)| reason != LeftOut::Hidden);
            found.bundles.push(argument.into());
        }
        found
    }))
}

/// The bundles that have one of these paths, or had it before it was deleted; and those below them,
/// as git names a submodule or a link in place of its files.
pub fn around(changed: &[OsString]) -> Found {
    merged(changed.iter().map(Path::new).map(|path| match enclosing(path) {
        Some(found) => found,
        None if path.is_dir() => bundle::find_all(path),
        None => Found::default(),
    }))
}

fn enclosing(path: &Path) -> Option<Found> {
    Some(Found { bundles: vec![bundle::find_around(path)?], ..Found::default() })
}

fn found_in(argument: &OsStr) -> Found {
    match Source::parse(argument) {
        Ok(Source::Directory(directory)) => bundle::find_all(&directory),
        Ok(Source::Tar(file)) if file.is_file() && !is_named_like_an_archive(&file) => {
            enclosing(&file).unwrap_or_default()
        }
        _ => Found::default(),
    }
}

/// Has each bundle once, and leaves out none that it has.
fn merged(parts: impl Iterator<Item = Found>) -> Found {
    let (mut all, mut taken) = (Found::default(), BTreeSet::new());
    for found in parts {
        all.bundles.extend(found.bundles.into_iter().filter(|bundle| taken.insert(real(bundle))));
        all.unreadable.extend(found.unreadable);
        all.left_out.extend(found.left_out);
    }
    all.left_out.retain(|(path, _)| !taken.contains(&real(path)));
    all
}

fn real(source: &Path) -> PathBuf {
    source.canonicalize().unwrap_or_else(|_| source.to_owned())
}
