//! Opens what a command's arguments stand for, one by one, and checks it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use super::{bundles, source};
use crate::base::failure::Failure;
use crate::check::{self, Checker, Input, Report};
use crate::cli::console;
use crate::image::source::{Content, Opened};
use crate::olm::bundle::{self, Found};

/// `arguments` are what the user named, to find these.
pub fn check(
    checker: Checker,
    found: &Found,
    arguments: &[OsString],
    sources: &source::Args,
) -> Result<Report, Failure> {
    let mut named = BTreeSet::new();
    for path in arguments.iter().map(Path::new) {
        let around = if path.is_dir() { None } else { bundle::find_around(path) };
        named.insert(bundles::real(around.as_deref().unwrap_or(path)));
    }
    let open = |(path, is_catalog): (&Path, bool)| Input {
        name: path.to_string_lossy().into_owned(),
        source: match is_catalog {
            true => Opened::new(Content::Directory(bundles::real(path))),
            false => sources.open(path.as_os_str()),
        },
        is_catalog,
        is_named: named.contains(&bundles::real(path)),
    };
    let bundles = found.bundles.iter().map(|path| (path.as_path(), false));
    let all: Vec<_> = bundles.chain(found.catalogs.iter().map(|path| (&**path, true))).collect();
    let mut report = match all[..] {
        [only] if found.unreadable.is_empty() => checker.one(open(only))?,
        _ => {
            let mut inputs = all.iter().zip(1..).map(|(&(path, is_catalog), number)| {
                // With no name, since a line that wraps cannot be written over.
                let noun = if is_catalog { "catalog" } else { "bundle" };
                console::status(&format!("Checking {noun} {number} of {}", all.len()));
                open((path, is_catalog))
            });
            let report = checker.several(&mut inputs);
            console::status("");
            report?
        }
    };
    check::add_gaps(&mut report, found);
    Ok(report)
}
