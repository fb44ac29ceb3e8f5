//! The bundles that a command's arguments stand for.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::image::source::Source;
use crate::olm::bundle;

/// A SOURCE for each bundle, once, in the order given. A directory stands for all bundles below it,
/// and a bundle's file for that bundle. Any other argument is kept, to be opened or refused.
pub fn named_by(arguments: &[OsString]) -> Vec<OsString> {
    let mut seen = BTreeSet::new();
    let sources = arguments.iter().flat_map(|argument| sources_of(argument));
    sources
        .filter(|source| seen.insert(Path::new(source).canonicalize().unwrap_or(source.into())))
        .collect()
}

fn sources_of(argument: &OsStr) -> Vec<OsString> {
    let found = match Source::parse(argument) {
        Ok(Source::Directory(directory)) => bundle::find_all(&directory),
        Ok(Source::Tar(file)) if !is_archive(&file) => Vec::from_iter(bundle::find_around(&file)),
        _ => Vec::new(),
    };
    if found.is_empty() {
        vec![argument.into()]
    } else {
        found.into_iter().map(Into::into).collect()
    }
}

/// A pipe is not looked into, since that would use up its first bytes.
fn is_archive(file: &Path) -> bool {
    const TAR_MAGIC: std::ops::Range<usize> = 257..262;
    if !file.is_file() {
        return true;
    }
    let mut start = Vec::new();
    let _ = File::open(file).and_then(|it| it.take(TAR_MAGIC.end as u64).read_to_end(&mut start));
    matches!(start[..], [0x1F, 0x8B, ..] | [0x28, 0xB5, 0x2F, 0xFD, ..])
        || start.get(TAR_MAGIC) == Some(b"ustar")
}
