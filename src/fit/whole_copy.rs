//! Copies everything below a bundle's root, with new content for some manifests.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::Reencoded;
use crate::base::failure::{Exit, Failure};
use crate::base::file_error::{Action, OnPath};
use crate::base::files::{self, Update};
use crate::base::limits;
use crate::base::tree::{Entry, Host, Tree};
use crate::job::extract::pack::Form;
use crate::olm::bundle::{Bundle, Defect, METADATA, TESTS, unreadable};

/// A destination has to be absent or empty, but for what a killed run left.
pub fn refuse_occupied(destination: &Path) -> Result<(), Failure> {
    let real = files::real_path(destination);
    let is_empty = || {
        Host.list(&real)
            .is_ok_and(|names| names.iter().all(|name| Update::is_unfinished(&real, name)))
    };
    if Host.entry(&real).is_ok() && !is_empty() {
        let cause = format!("the destination {} is not an empty directory", destination.display());
        return Err(Failure::new(Exit::Usage, cause, "name a new directory, or empty this one"));
    }
    Ok(())
}

pub fn copy_to(bundle: &Bundle, replaced: &Reencoded, destination: &Path) -> Result<(), Failure> {
    let update = Update::begin(destination)?;
    refuse_occupied(destination)?;
    write(bundle, replaced, &update.stage()?, destination)?;
    Ok(update.commit(&[], METADATA)?)
}

fn write(
    bundle: &Bundle,
    replaced: &Reencoded,
    stage: &Path,
    destination: &Path,
) -> Result<(), Failure> {
    let tree = bundle.tree();
    // The Go tools cannot follow links, so those on the way to a stored file become copies.
    let stored = bundle.files.iter().chain([&bundle.annotations_file]);
    let followed: BTreeSet<_> = stored.flat_map(|file| file.path.ancestors()).collect();

    // In an image with a base, the operating system is no part of the bundle.
    let is_system = bundle.root() == Path::new("/") && tree.entry(Path::new("/bin")).is_ok();
    let is_left_out = |path: &Path| {
        is_system
            && path.parent() == Some(bundle.root())
            && !followed.contains(path)
            && !path.ends_with(TESTS)
    };

    let mut pending = vec![(PathBuf::new(), bundle.root().to_owned())];
    let mut total_bytes = 0;
    while let Some((relative, real)) = pending.pop() {
        let (shown, to) = (bundle.root().join(&relative), stage.join(&relative));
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
                if total_bytes > limits::BUNDLE_BYTES {
                    return Err(Defect::BundleTooLarge(total_bytes).at(bundle.root()).into());
                }
                let content = match replaced.get(&*shown) {
                    Some(file) => Form::Reencoded.content(bundle, file)?,
                    None => tree.read(&real, limits::FILE_BYTES).map_err(read_error)?,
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
