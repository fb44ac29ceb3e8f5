//! `cpb [DEST]`: the Job's second step, which copies the bundle out of its image.
//!
//! It writes the layout that `extract` reads, and replaces only its own earlier output.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::base::failure::{Exit, Failure};
use crate::base::file_error::{Action, FileError, OnPath};
use crate::base::files::{self, Update};
use crate::base::limits;
use crate::base::tree::{Entry, Host, Tree, read_file};
use crate::olm::bundle::{self, ANNOTATIONS, Bundle, File, MANIFESTS, METADATA, RECORD, TESTS};

/// Finds the bundle in the file system that we run in, and returns it once it is copied.
pub fn run(destination: &Path) -> Result<Bundle<'static>, Failure> {
    let here = env::current_dir().on(Action::Read, Path::new("."))?;
    let bundle = Bundle::open(&Host, &bundle::locate(&Host, &here)?)?;
    refuse_source(&bundle, destination)?;
    copy_to(&bundle, &[], destination)?;
    Ok(bundle)
}

/// For a bundle on this machine: a copy must not land on it.
pub fn refuse_source(bundle: &Bundle, destination: &Path) -> Result<(), Failure> {
    let manifests = &bundle.manifests_directory;
    let is_source = files::is_same_place(destination, &bundle.root)
        || files::contains(manifests, destination)
        || files::contains(&bundle.root.join(METADATA), destination)
        || files::is_same(manifests, &destination.join(MANIFESTS));
    if is_source {
        let destination = destination.display();
        let cause = format!("the destination {destination} is the source bundle, or part of it");
        return Err(Failure::new(Exit::Usage, cause, "name another directory: cpb DEST"));
    }
    Ok(())
}

/// Copies the manifests, the annotations and the given [extras](Bundle::extras). Until the copy is
/// whole, `destination` holds the earlier one or no metadata, so a part never looks like a bundle.
pub fn copy_to(
    bundle: &Bundle,
    extras: &[(PathBuf, File)],
    destination: &Path,
) -> Result<(), Failure> {
    // The next step reads the first two kinds, perhaps as another user. An extra may be a script.
    let mut files = Vec::new();
    for file in &bundle.files {
        files.push((Path::new(MANIFESTS).join(file.name()), file, None));
    }
    files.push((Path::new(METADATA).join(ANNOTATIONS), &bundle.annotations_file, None));
    for (name, file) in extras {
        files.push((name.clone(), file, bundle.tree.mode(&file.content)));
    }
    let names = || files.iter().map(|(name, ..)| name);

    let update = Update::begin(destination)?;
    let recorded = read_record(update.directory())?;
    let has_tests = names().chain(&recorded).any(|name| name.starts_with(TESTS));
    let replaced: &[_] =
        if has_tests { &[MANIFESTS, METADATA, TESTS] } else { &[MANIFESTS, METADATA] };
    refuse_foreign_files(update.directory(), replaced, &recorded)?;

    let stage = update.stage()?;
    let mut directories = BTreeSet::from_iter(names().flat_map(|name| name.ancestors().skip(1)));
    directories.remove(Path::new(""));
    for directory in directories {
        let is_extra = directory != Path::new(MANIFESTS) && directory != Path::new(METADATA);
        let mode = if is_extra { bundle.tree.mode(&bundle.root.join(directory)) } else { None };
        files::create_directory(&stage.join(directory), mode)
            .on(Action::Write, &destination.join(directory))?;
    }
    let mut content = Vec::new();
    for (name, file, mode) in &files {
        bundle.read_into(file, &mut content)?;
        files::write_new(&stage.join(name), &content, *mode)
            .on(Action::Write, &destination.join(name))?;
    }
    // Its name sorts first, so it is in place for as long as any file that it lists.
    let record: Vec<_> = names().flat_map(|name| [name.as_os_str().as_bytes(), b"\0"]).collect();
    fs::write(stage.join(RECORD), record.concat()).on(Action::Write, &destination.join(RECORD))?;
    Ok(update.commit(replaced, METADATA)?)
}

/// Refuses what no earlier run wrote into the directories that are about to be replaced.
fn refuse_foreign_files(
    destination: &Path,
    directories: &[&str],
    recorded: &BTreeSet<PathBuf>,
) -> Result<(), Failure> {
    let mut pending = Vec::from_iter(directories.iter().rev().map(PathBuf::from));
    let mut our_directories = BTreeSet::from_iter(directories.iter().map(Path::new));
    our_directories.extend(recorded.iter().flat_map(|name| name.ancestors().skip(1)));
    while let Some(relative) = pending.pop() {
        let path = destination.join(&relative);
        match Host.entry(&path) {
            Ok(Entry::Directory) if our_directories.contains(&*relative) => {
                let names = Host.list(&path).on(Action::Read, &path)?;
                pending.extend(names.iter().rev().map(|name| relative.join(name)));
            }
            Ok(Entry::File { .. }) if recorded.contains(&relative) => {}
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(FileError::new(Action::Read, &path, error).into()),
            Ok(_) => {
                let cause = format!("{} is in the way, and cpb did not write it", path.display());
                let fix = "choose another destination, or move that away";
                return Err(Failure::new(Exit::Usage, cause, fix));
            }
        }
    }
    Ok(())
}

fn read_record(destination: &Path) -> Result<BTreeSet<PathBuf>, FileError> {
    let path = destination.join(RECORD);
    let record = match read_file(&path, limits::MAX_FILE_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        record => record.on(Action::Read, &path)?,
    };
    Ok(record.split(|&byte| byte == 0).map(|name| OsStr::from_bytes(name).into()).collect())
}
