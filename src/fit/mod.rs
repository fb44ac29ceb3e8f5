//! `cpb fit`: a bundle made small enough for stock OLM's Go tools to store.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::base::failure::{Exit, Failure};
use crate::base::file_error::{Action, OnPath};
use crate::base::files::{self, Update};
use crate::base::limits;
use crate::base::tree::{Entry, Host, Tree};
use crate::job::extract::pack::Form;
use crate::job::extract::pack::stock::{self, Estimate};
use crate::olm::bundle::{Bundle, Defect, File, METADATA, TESTS, unreadable};

pub struct Options {
    /// Re-encode every file that gains, not only as many as it takes.
    pub all: bool,
    /// On the sum of the stored values.
    pub limit: u64,
}

/// The manifests that get new content, by their paths.
type Reencoded<'e> = BTreeMap<&'e Path, &'e File>;

pub fn into_copy<'b>(
    bundle: &'b Bundle,
    destination: &Path,
    options: &Options,
) -> Result<Estimate<'b>, Failure> {
    let estimate = shrink(bundle, options)?;
    let update = Update::begin(destination)?;
    refuse_occupied(destination)?;
    copy(bundle, &reencoded(&estimate), &update.stage()?, destination)?;
    update.commit(&[], METADATA)?;
    Ok(estimate)
}

/// For a bundle on this machine. Each file is replaced in one step by one with the same objects,
/// so a killed run leaves a whole bundle, and the next one finishes the work.
pub fn in_place<'b>(bundle: &'b Bundle, options: &Options) -> Result<Estimate<'b>, Failure> {
    let update = Update::begin(&bundle.root)?;
    let estimate = shrink(bundle, options)?;
    let reencoded = reencoded(&estimate);
    if reencoded.is_empty() {
        return Ok(estimate);
    }
    // Not among the manifests, where what a kill left would be stored with them.
    let stage = update.stage()?;
    let staged = |path: &Path| stage.join(path.file_name().unwrap_or_default());
    for (path, file) in &reencoded {
        let content = Form::Reencoded.content(bundle, file)?;
        files::write_replacement(&staged(path), &content, path).on(Action::Write, path)?;
    }
    for path in reencoded.keys() {
        fs::rename(staged(path), path).on(Action::Write, path)?;
    }
    Ok(estimate)
}

fn shrink<'b>(bundle: &'b Bundle, options: &Options) -> Result<Estimate<'b>, Failure> {
    let mut estimate = stock::estimate(bundle)?;
    estimate.shrink_to(if options.all { 0 } else { stock::safe_bytes(options.limit) })?;
    estimate.ensure_it_fits(options.limit)?;
    Ok(estimate)
}

fn reencoded<'e>(estimate: &'e Estimate) -> Reencoded<'e> {
    let entries = estimate.entries.iter().filter(|entry| entry.is_reencoded);
    entries.map(|entry| (&*entry.file.path, entry.file)).collect()
}

/// A destination has to be absent or empty, but for what a killed run left.
pub fn refuse_occupied(destination: &Path) -> Result<(), Failure> {
    let real = files::real_path(destination);
    let is_unfinished = |name: &OsString| Update::is_unfinished(&real, name);
    let is_empty = || Host.list(&real).is_ok_and(|names| names.iter().all(is_unfinished));
    if Host.entry(&real).is_ok() && !is_empty() {
        let cause = format!("the destination {} is not an empty directory", destination.display());
        return Err(Failure::new(Exit::Usage, cause, "name a new directory, or empty this one"));
    }
    Ok(())
}

/// Copies everything below the bundle's root, with new content for the `replaced` manifests.
fn copy(
    bundle: &Bundle,
    replaced: &Reencoded,
    stage: &Path,
    destination: &Path,
) -> Result<(), Failure> {
    let tree = bundle.tree;
    // The Go tools cannot follow links, so those on the way to a stored file become copies.
    let stored = bundle.files.iter().chain([&bundle.annotations_file]);
    let followed: BTreeSet<_> = stored.flat_map(|file| file.path.ancestors()).collect();

    // In an image with a base, the operating system is no part of the bundle.
    let is_system = bundle.root == Path::new("/") && tree.entry(Path::new("/bin")).is_ok();
    let is_left_out = |path: &Path| {
        let is_at_top = path.parent() == Some(&bundle.root);
        is_system && is_at_top && !followed.contains(path) && !path.ends_with(TESTS)
    };

    let mut pending = vec![(PathBuf::new(), bundle.root.to_owned())];
    let mut total_bytes = 0;
    while let Some((relative, real)) = pending.pop() {
        let (shown, to) = (bundle.root.join(&relative), stage.join(&relative));
        if is_left_out(&shown) || Update::is_working_name(relative.as_os_str()) {
            continue;
        }
        let read_error = |error| unreadable(&shown, error);
        let (real, entry) = if followed.contains(&*shown) {
            bundle.resolve(&relative)?
        } else {
            let entry = tree.entry(&real).map_err(read_error)?;
            (real, entry)
        };
        let written = match entry {
            Entry::Directory => {
                let names = tree.list(&real).map_err(read_error)?;
                for name in names.iter().rev() {
                    pending.push((relative.join(name), real.join(name)));
                }
                files::create_directory(&to, tree.mode(&real))
            }
            Entry::File { bytes } => {
                total_bytes += bytes;
                if total_bytes > limits::MAX_BUNDLE_BYTES {
                    return Err(Defect::BundleTooLarge(total_bytes).at(&bundle.root).into());
                }
                let content = match replaced.get(&*shown) {
                    Some(file) => Form::Reencoded.content(bundle, file)?,
                    None => tree.read(&real, limits::MAX_FILE_BYTES).map_err(read_error)?,
                };
                files::write_new(&to, &content, tree.mode(&real))
            }
            Entry::Link(target) => symlink(target, &to),
            Entry::Special(kind) => return Err(Defect::NotAFile(kind).at(&shown).into()),
        };
        written.on(Action::Write, &destination.join(relative))?;
    }
    Ok(())
}
