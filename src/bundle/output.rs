//! Writes a bundle in the layout that `extract` reads, replacing only its own earlier output.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{ANNOTATIONS, Bundle, File, MANIFESTS, METADATA};
use crate::copy::{self, Partial};
use crate::failure::{Exit, Failure};
use crate::file_error::{Action, FileError, OnPath};
use crate::limits;
use crate::tree::{Entry, Host, Tree, read_file};

/// Lists the files that we wrote, each ended by a NUL. It lies where `extract` does not look.
pub const RECORD: &str = ".cpb-files";

/// Copies the manifests and the annotations. Until the copy is whole, `destination` holds either
/// the earlier one or no annotations file, so a killed run never looks like a bundle.
pub fn copy_to(bundle: &Bundle, destination: &Path) -> Result<(), Failure> {
    let earlier = earlier_output(destination)?;
    let annotations = Path::new(METADATA).join(ANNOTATIONS);
    let manifests = bundle.files.iter().map(|file| (Path::new(MANIFESTS).join(file.name()), file));
    let files: Vec<(PathBuf, &File)> =
        manifests.chain([(annotations.clone(), &bundle.annotations_file)]).collect();

    fs::create_dir_all(destination).on(Action::Write, destination)?;
    let stage = Partial::beside(&destination.join("bundle"))?;
    let staged = |index: usize| stage.path().join(index.to_string());
    fs::create_dir(stage.path()).on(Action::Write, &destination.join(MANIFESTS))?;
    let mut content = Vec::new();
    for (index, (name, file)) in files.iter().enumerate() {
        bundle.read_into(file, &mut content)?;
        fs::write(staged(index), &content).on(Action::Write, &destination.join(name))?;
    }

    let current: BTreeSet<_> = files.iter().map(|(name, _)| name.clone()).collect();
    write_record(destination, earlier.union(&current))?;
    for name in [&annotations].into_iter().chain(earlier.difference(&current)) {
        copy::remove(&destination.join(name))?;
    }
    for directory in [MANIFESTS, METADATA].map(|name| destination.join(name)) {
        fs::create_dir_all(&directory).on(Action::Write, &directory)?;
    }
    for (index, (name, _)) in files.iter().enumerate() {
        let path = destination.join(name);
        fs::rename(staged(index), &path).on(Action::Write, &path)?;
    }
    if !earlier.is_subset(&current) {
        write_record(destination, current.iter())?;
    }
    Ok(())
}

/// What an earlier run left. Any other file would be overwritten or stored as part of the bundle.
fn earlier_output(destination: &Path) -> Result<BTreeSet<PathBuf>, Failure> {
    let recorded = read_record(destination)?;
    let mut earlier = BTreeSet::new();
    for directory in [MANIFESTS, METADATA].map(Path::new) {
        let path = destination.join(directory);
        match Host.entry(&path) {
            Ok(Entry::Directory) => {}
            Ok(_) => return Err(not_ours(&path)),
            Err(_) => continue,
        }
        for name in Host.list(&path).on(Action::Read, &path)? {
            let (relative, path) = (directory.join(&name), path.join(&name));
            if !recorded.contains(&relative) || !matches!(Host.entry(&path), Ok(Entry::File { .. }))
            {
                return Err(not_ours(&path));
            }
            earlier.insert(relative);
        }
    }
    Ok(earlier)
}

fn not_ours(path: &Path) -> Failure {
    let cause = format!("{} is in the way, and cpb did not write it", path.display());
    Failure::new(Exit::Usage, cause, "choose another destination, or move that away")
}

fn read_record(destination: &Path) -> Result<BTreeSet<PathBuf>, FileError> {
    let path = destination.join(RECORD);
    let record = match read_file(&path, limits::FILE_BYTES) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Vec::new()
        }
        record => record.on(Action::Read, &path)?,
    };
    Ok(record.split(|&byte| byte == 0).map(|name| OsStr::from_bytes(name).into()).collect())
}

fn write_record<'a>(
    destination: &Path,
    names: impl Iterator<Item = &'a PathBuf>,
) -> Result<(), FileError> {
    let path = destination.join(RECORD);
    let record: Vec<_> = names.flat_map(|name| [name.as_os_str().as_bytes(), b"\0"]).collect();
    let partial = Partial::beside(&path)?;
    fs::write(partial.path(), record.concat()).on(Action::Write, &path)?;
    partial.rename_to(&path)
}
