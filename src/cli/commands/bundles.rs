//! The bundles that a command's arguments stand for.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::image::source::{Source, is_named_like_an_archive};
use crate::olm::bundle::{self, Found, LeftOut};

/// A SOURCE for each bundle, once, in the order given. A directory stands for all bundles below it,
/// and a bundle's file for that bundle. Any other argument is kept, to be opened or refused.
pub fn named_by(arguments: &[OsString]) -> Found {
    let mut all = Found::default();
    for argument in arguments {
        let mut found = found_in(argument);
        if found.bundles.is_empty() && found.unreadable.is_empty() {
            // The Job's own search then looks at all of it, hidden folders too.
            found.left_out.retain(|&(_, reason)| reason != LeftOut::Hidden);
            found.bundles.push(argument.into());
        }
        all.bundles.extend(found.bundles);
        all.unreadable.extend(found.unreadable);
        all.left_out.extend(found.left_out);
    }
    let taken = keep_each_once(&mut all.bundles);
    all.left_out.retain(|(path, _)| !taken.contains(&real(path)));
    all
}

/// The bundles that have one of these files, or had it before it was deleted.
pub fn around(changed_files: &[OsString]) -> Found {
    let files = changed_files.iter().map(Path::new);
    let mut bundles = files.filter_map(bundle::find_around).collect();
    keep_each_once(&mut bundles);
    Found { bundles, ..Found::default() }
}

fn found_in(argument: &OsStr) -> Found {
    match Source::parse(argument) {
        Ok(Source::Directory(directory)) => bundle::find_all(&directory),
        Ok(Source::Tar(file)) if file.is_file() && !is_named_like_an_archive(&file) => {
            Found { bundles: Vec::from_iter(bundle::find_around(&file)), ..Found::default() }
        }
        _ => Found::default(),
    }
}

/// Returns their real paths.
fn keep_each_once(sources: &mut Vec<PathBuf>) -> BTreeSet<PathBuf> {
    let mut seen = BTreeSet::new();
    sources.retain(|source| seen.insert(real(source)));
    seen
}

fn real(source: &Path) -> PathBuf {
    source.canonicalize().unwrap_or_else(|_| source.to_owned())
}
