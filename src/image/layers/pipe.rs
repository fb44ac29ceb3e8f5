//! Copies a tar that comes through a pipe to a temporary file, since a tar is read more than once.

use std::env;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use super::{ExpansionBudget, tar};
use crate::base::failure::{Exit, Failure};
use crate::base::file_error::describe;
use crate::base::limits::PIPED_BYTES;
use crate::base::tree::{over_limit, unreadable};

/// Reads the tar as it is copied, so that what is none is refused at once and fills no disk.
pub fn keep(name: &Path, pipe: impl Read + IsTerminal) -> Result<File, Failure> {
    if pipe.is_terminal() {
        let cause = format!("{} is a terminal, not a tar", name.display());
        return Err(Failure::new(Exit::Usage, cause, "pipe a tar into it, or name a file"));
    }
    let mut tee = Tee { pipe, copy: temporary_file().map_err(no_room)?, bytes: 0, failure: None };
    let read = ExpansionBudget::default()
        .expand(&mut tee)
        .and_then(|tar| tar::walk(tar, &mut |_, _| Ok(())));
    match (tee.failure, read) {
        (Some(error), _) => Err(no_room(error)),
        (None, Err(error)) => Err(unreadable(name, &error)),
        (None, Ok(_)) => Ok(tee.copy),
    }
}

/// Writes what is read from `pipe` to `copy`.
struct Tee<R> {
    pipe: R,
    copy: File,
    bytes: u64,
    /// Why the copy could not be written, which is no fault of the tar.
    failure: Option<io::Error>,
}

impl<R: Read> Read for Tee<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.pipe.read(buffer)?;
        self.bytes += count as u64;
        if self.bytes > PIPED_BYTES {
            return Err(over_limit(PIPED_BYTES));
        }
        if let Err(error) = self.copy.write_all(&buffer[..count]) {
            return Err(self.failure.insert(error).kind().into());
        }
        Ok(count)
    }
}

/// It has no name, so that nothing is left of it however we end.
fn temporary_file() -> io::Result<File> {
    let (descriptor, path) = nix::unistd::mkstemp(&temporary_directory().join("cpb.XXXXXX"))?;
    fs::remove_file(path)?;
    Ok(descriptor.into())
}

/// As for skopeo, `/var/tmp` comes before `/tmp`, which is often in memory.
fn temporary_directory() -> PathBuf {
    let on_disk = Path::new("/var/tmp");
    let is_usable = nix::unistd::access(on_disk, nix::unistd::AccessFlags::W_OK).is_ok();
    if env::var_os("TMPDIR").is_none() && is_usable { on_disk.into() } else { env::temp_dir() }
}

fn no_room(error: io::Error) -> Failure {
    let directory = temporary_directory();
    Failure::new(
        Exit::Other,
        format_args!("cannot keep the piped tar in {}: {}", directory.display(), describe(&error)),
        "set TMPDIR to a directory with room for it, or name a file",
    )
}
