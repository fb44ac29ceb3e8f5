//! The files of an image on disk: in a directory, or in an archive that is never unpacked.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::store::read_document;
use super::{Error, document};
use crate::failure::Failure;
use crate::tree::{Overlay, TarFile, open_regular};

pub enum Files {
    Directory(PathBuf),
    /// With the offset of each file.
    Archive(TarFile, Overlay<u64>),
}

impl Files {
    pub fn of_archive(path: &Path) -> Result<Self, Failure> {
        let tar = TarFile(path.to_owned());
        let offsets = Overlay::of_layers(&tar, |file| Ok(file.member.offset))?;
        Ok(Self::Archive(tar, offsets))
    }

    pub(super) fn open(&self, name: &Path) -> io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::Directory(root) => Box::new(open_regular(&root.join(name))?),
            Self::Archive(tar, offsets) => {
                let (bytes, &offset) = offsets.file(name)?;
                Box::new(tar.open_at(offset)?.take(bytes))
            }
        })
    }

    pub(super) fn read(&self, name: &Path) -> io::Result<Vec<u8>> {
        read_document(&mut self.open(name)?)
    }

    /// The file by which a format lists its images.
    pub(super) fn listing<T: DeserializeOwned>(&self, name: &'static str) -> Result<T, Error> {
        let bytes = self.read(Path::new(name)).map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Error::WrongFormat(name),
            _ => Error::reading(name, error),
        })?;
        document::parse(&bytes, name)
    }
}
