//! A tar on disk or on standard input, compressed or not.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::compression::Compression;
use super::stack::Consume;
use super::tar::Ending;
use super::{ExpansionBudget, Layers, pipe};
use crate::base::failure::Failure;
use crate::base::tree::unreadable;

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
            pipe::keep(name, io::stdin().lock())?
        } else if is_from_shell && !path.is_file() {
            pipe::keep(name, File::open(path).map_err(failed)?)?
        } else {
            open_regular(path).map_err(failed)?
        };
        Ok(Self { name: name.to_owned(), file: Rc::new(file) })
    }

    /// The uncompressed tar from `offset` on.
    pub fn open_at(&self, offset: u64) -> io::Result<Box<dyn Read>> {
        if Compression::sniff(self.reader(0))?.0 == Compression::None {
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
    let message = format!("it is a {}, not a regular file", crate::base::tree::host::name_of(kind));
    Err(io::Error::new(ErrorKind::NotSeekable, message))
}
