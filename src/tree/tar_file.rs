//! A tar on disk, compressed or not.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::compression::Compression;
use super::layers::Consume;
use super::tar::Ending;
use super::{Allowance, Layers, unreadable};
use crate::failure::Failure;

#[derive(Clone)]
pub struct TarFile(pub PathBuf);

impl TarFile {
    /// The uncompressed tar from `offset` on.
    pub fn open_at(&self, offset: u64) -> io::Result<Box<dyn Read>> {
        let mut file = open_regular(&self.0)?;
        if Compression::sniff(&mut file)?.0 == Compression::None {
            file.seek(SeekFrom::Start(offset))?;
            return Ok(Box::new(file));
        }
        file.rewind()?;
        let mut tar = Allowance::default().expand(file)?;
        io::copy(&mut tar.by_ref().take(offset), &mut io::sink())?;
        Ok(tar)
    }
}

impl Layers for TarFile {
    fn count(&self) -> usize {
        1
    }

    fn stream(&self, _: usize, consume: Consume) -> Result<(), Failure> {
        // With no digest, only the marker tells a whole tar from one that was cut between entries.
        let error = match open_regular(&self.0).and_then(|mut file| consume(&mut file)) {
            Ok(Ending::Marked) => return Ok(()),
            Ok(Ending::Abrupt) => io::Error::new(ErrorKind::UnexpectedEof, "it is cut short"),
            Err(error) => error,
        };
        Err(unreadable(&self.0, &error))
    }
}

/// Refuses a pipe, which could keep us waiting for ever and cannot be read twice.
pub fn open_regular(path: &Path) -> io::Result<File> {
    let kind = fs::metadata(path)?.file_type();
    if kind.is_file() {
        return File::open(path);
    }
    let message = format!("it is a {}, not a regular file", super::host::name_of(kind));
    Err(io::Error::new(ErrorKind::NotSeekable, message))
}
