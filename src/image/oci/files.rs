//! The files of an image on disk: in a directory, or in an archive that is never unpacked.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::store::read_document;
use super::{Error, document};
use crate::base::failure::Failure;
use crate::base::limits::MANIFEST_BYTES;
use crate::image::layers::{Overlay, TarFile, open_regular};

const SMALLEST_ENTRY_BYTES: u64 = 512;

pub enum Files {
    Directory(PathBuf),
    /// With the offset of each file.
    Archive(TarFile, Overlay<u64>),
}

impl Files {
    pub fn of_archive(tar: TarFile) -> Result<Self, Failure> {
        let offsets = Overlay::from_layers(&tar, |file| Ok(file.member.offset))?;
        Ok(Self::Archive(tar, offsets))
    }

    /// `None` as soon as it shows to be a plain tar, which is thus not read one more time.
    pub fn if_image_archive(tar: &TarFile) -> Result<Option<Self>, Failure> {
        let mut other_bytes = 0_u64;
        let offsets = Overlay::from_layers(tar, |file| {
            if !is_named_by_digest(&file.member.path) {
                other_bytes = other_bytes.saturating_add(file.bytes.max(SMALLEST_ENTRY_BYTES));
            }
            if other_bytes > MANIFEST_BYTES {
                Err(ErrorKind::Other.into())
            } else {
                Ok(file.member.offset)
            }
        });
        if other_bytes > MANIFEST_BYTES {
            return Ok(None);
        }
        Ok(Some(Self::Archive(tar.clone(), offsets?)))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.open(Path::new(name)).is_ok()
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

/// As every tool names an image's layers, or the folders that hold them.
fn is_named_by_digest(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    bytes.split(|byte| !byte.is_ascii_hexdigit()).any(|digits| digits.len() >= 64)
}
