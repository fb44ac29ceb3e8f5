//! A tar on disk or on standard input, compressed or not.

use std::env;
use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::compression::Compression;
use super::{Consume, Ending, ExpansionBudget, Layers, tar};
use crate::base::failure::{Exit, Failure};
use crate::base::file_error::describe;
use crate::base::limits::MAX_PIPED_BYTES;
use crate::base::tree::{host, over_limit, unreadable};
use crate::olm::catalog::sniff;

const BLOCK_BYTES: u64 = 512;

#[derive(Clone)]
pub struct TarFile {
    /// For messages.
    pub name: PathBuf,
    file: Rc<File>,
}

impl TarFile {
    /// `-` is standard input.
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let is_dash = path == Path::new("-") && !path.is_file();
        let name = if is_dash { Path::new("standard input") } else { path };
        // A shell gives these names to a pipe that has its writer. One on disk may never get any.
        let is_from_shell = path == Path::new("/dev/stdin") || path.starts_with("/dev/fd");
        let failed = |error| unreadable(name, &error);
        let file = if is_dash {
            spool(name, io::stdin().lock())?
        } else if is_from_shell && !path.is_file() {
            spool(name, File::open(path).map_err(failed)?)?
        } else {
            open_regular(path).map_err(failed)?
        };
        Ok(Self { name: name.to_owned(), file: Rc::new(file) })
    }

    /// The uncompressed tar from `offset` on.
    pub fn open_at(&self, offset: u64) -> io::Result<Box<dyn Read>> {
        if let (Compression::None, _) = Compression::sniff(self.reader(0))? {
            return Ok(Box::new(self.reader(offset)));
        }
        let mut tar = ExpansionBudget::default().expand(self.reader(0))?;
        io::copy(&mut tar.by_ref().take(offset), &mut io::sink())?;
        Ok(tar)
    }

    fn reader(&self, position: u64) -> Reader {
        Reader { file: self.file.clone(), position }
    }
}

impl Layers for TarFile {
    fn count(&self) -> usize {
        1
    }

    fn stream(&self, _: usize, consume: Consume) -> Result<(), Failure> {
        // With no digest, only the marker tells a whole tar from one that was cut between entries.
        let error = match consume(&mut self.reader(0)) {
            Ok(Ending::Marked) => return Ok(()),
            Ok(Ending::Abrupt) => io::Error::new(ErrorKind::UnexpectedEof, "it is cut short"),
            Err(error) => error,
        };
        Err(unreadable(&self.name, &error))
    }
}

/// Has a position of its own in a file that others read too.
struct Reader {
    file: Rc<File>,
    position: u64,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(buffer, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

/// Refuses a named pipe, which could keep us waiting for ever.
pub fn open_regular(path: &Path) -> io::Result<File> {
    let kind = fs::metadata(path)?.file_type();
    if kind.is_file() {
        return File::open(path);
    }
    let message = format!("it is a {}, not a regular file", host::name_of(kind));
    Err(io::Error::new(ErrorKind::NotSeekable, message))
}

/// Copies a pipe to a temporary file, since a tar is read more than once. It is parsed on the way,
/// so that what is neither that nor a catalog is refused soon and fills no disk.
fn spool(name: &Path, pipe: impl Read + IsTerminal) -> Result<File, Failure> {
    if pipe.is_terminal() {
        let cause = format!("{} is a terminal, not a tar", name.display());
        return Err(Failure::new(Exit::Usage, cause, "pipe a tar into it, or name a file"));
    }
    let copy = temporary_file().map_err(cannot_spool)?;
    let mut tee = Tee { pipe, copy, bytes: 0, failure: None };
    let read = ExpansionBudget::default()
        .expand(&mut tee)
        .and_then(|tar| tar::walk(tar, &mut |_, _| Ok(())));
    match (tee.failure.take(), read) {
        (Some(error), _) => Err(cannot_spool(error)),
        (None, Err(error)) => {
            catalog_as_tar(tee).ok_or_else(|| unreadable(name, &error))?.map_err(cannot_spool)
        }
        (None, Ok(_)) => Ok(tee.copy),
    }
}

/// What `opm render` prints becomes the only file of a tar. `None` if the pipe has something else.
fn catalog_as_tar(mut tee: Tee<impl Read>) -> Option<io::Result<File>> {
    let file = Rc::new(tee.copy.try_clone().ok()?);
    let start = Reader { file: Rc::clone(&file), position: 0 }.take(tee.bytes);
    sniff(&mut start.chain(&mut tee))?;
    let mut pack = || {
        io::copy(&mut tee, &mut io::sink())?;
        let (mut tar, mut header) = (temporary_file()?, ::tar::Header::new_ustar());
        header.set_path("piped.yaml")?;
        header.set_size(tee.bytes);
        header.set_mode(0o644);
        header.set_cksum();
        tar.write_all(header.as_bytes())?;
        io::copy(&mut Reader { file: Rc::clone(&file), position: 0 }, &mut tar)?;
        // The rest of its last block, and the two empty ones that end a tar.
        tar.set_len(tee.bytes.next_multiple_of(BLOCK_BYTES) + 3 * BLOCK_BYTES)?;
        Ok(tar)
    };
    Some(pack())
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
        if self.bytes > MAX_PIPED_BYTES {
            return Err(over_limit(MAX_PIPED_BYTES));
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

fn cannot_spool(error: io::Error) -> Failure {
    let directory = temporary_directory();
    Failure::new(
        Exit::Other,
        format_args!("cannot spool the piped tar to {}: {}", directory.display(), describe(&error)),
        "set TMPDIR to a directory with room for it, or name a file",
    )
}
