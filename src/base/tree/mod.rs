//! A read-only file tree, whatever holds it. Paths are absolute within the tree.

pub mod host;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

pub use host::{Host, read_file};

use crate::base::failure::{Exit, Failure};
use crate::base::file_error::describe;
use crate::base::limits;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Entry {
    File {
        bytes: u64,
    },
    Directory,
    Link(PathBuf),
    /// A pipe, socket or device, by that name.
    Special(&'static str),
}

/// Who may do what with a file or a directory.
#[derive(Clone, Copy)]
pub struct Access {
    pub mode: u16,
    pub uid: u32,
    pub gid: u32,
}

impl Access {
    /// The access to a directory that no layer of an image describes.
    pub const IMPLIED: Self = Self { mode: 0o755, uid: 0, gid: 0 };

    /// The three bits of the mode that apply to this user.
    pub fn rights_of(self, uid: u32, groups: &[u32]) -> u16 {
        let shift = if self.uid == uid {
            6
        } else if groups.contains(&self.gid) {
            3
        } else {
            0
        };
        self.mode >> shift & 0o7
    }
}

/// Takes a file's place in a list, and its content.
pub type OnFile<'f> = &'f mut dyn FnMut(usize, io::Result<&mut dyn Read>);

pub trait Tree {
    /// What is at `path`, without following a link there.
    fn entry(&self, path: &Path) -> io::Result<Entry>;

    /// The names in a directory, sorted.
    fn list(&self, directory: &Path) -> io::Result<Vec<OsString>>;

    /// A regular file's content, or an error if it has more than `limit` bytes. Where the
    /// source itself fails, such as a registry, the error holds that [`Failure`].
    fn read(&self, file: &Path, limit: u64) -> io::Result<Vec<u8>>;

    /// As [`Self::read`], in place of what `buffer` held. New memory for each file of a bundle
    /// costs more in page faults than the reading does.
    fn read_into(&self, file: &Path, limit: u64, buffer: &mut Vec<u8>) -> io::Result<()> {
        self.read(file, limit).map(|content| *buffer = content)
    }

    /// Hands over each of `files` once, in the order that costs least, and follows links. What was
    /// read is to be trusted only once this succeeds.
    fn stream(&self, files: &[PathBuf], on_file: OnFile) -> Result<(), Failure> {
        for (index, file) in files.iter().enumerate() {
            match self.read(file, limits::MAX_FILE_BYTES) {
                Ok(content) => on_file(index, Ok(&mut &content[..])),
                Err(error) => on_file(index, Err(error)),
            }
        }
        self.failure().map_or(Ok(()), Err)
    }

    /// Why the source failed during a read, if it has. It is for a caller that goes on without a
    /// file that it cannot read, and must not blame the file or pass it.
    fn failure(&self) -> Option<Failure> {
        None
    }

    /// Every path below `directory` that ends in `name`, sorted. It follows no link, and skips
    /// what it may not read.
    fn find(&self, directory: &Path, name: &str) -> Vec<PathBuf>;

    /// The permission bits of a regular file or a directory.
    fn mode(&self, file: &Path) -> Option<u32>;

    /// The owner and mode of `path`, in a tree that records owners as an image does.
    fn access(&self, _path: &Path) -> Option<Access> {
        None
    }

    /// Follows every link in `path` inside this tree. The entry is never a link.
    fn resolve(&self, path: &Path) -> io::Result<(PathBuf, Entry)> {
        let mut resolved = PathBuf::from("/");
        let mut entry = Entry::Directory;
        let mut pending = steps_reversed(path);
        let mut hops = 0;
        while let Some(step) = pending.pop() {
            if entry != Entry::Directory {
                return Err(ErrorKind::NotADirectory.into());
            }
            if step == ".." {
                resolved.pop();
                continue;
            }
            // A step of "/" starts again at the top.
            resolved.push(step);
            match self.entry(&resolved)? {
                Entry::Link(_) if hops == limits::MAX_LINK_HOPS => return Err(link_loop()),
                Entry::Link(target) => {
                    hops += 1;
                    resolved.pop();
                    pending.extend(steps_reversed(&target));
                }
                other => entry = other,
            }
        }
        Ok((resolved, entry))
    }
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

pub fn steps_reversed(path: &Path) -> Vec<OsString> {
    let steps = path.components().rev().filter(|&step| step != Component::CurDir);
    steps.map(|step| step.as_os_str().to_owned()).collect()
}

pub fn not_regular() -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, "it is not a regular file")
}

pub fn link_loop() -> io::Error {
    past_limit(format_args!(
        "a link loop, or more than the limit of {} links",
        limits::MAX_LINK_HOPS
    ))
}

/// The error of [`Tree::read`] for a file above its limit.
pub fn over_limit(limit: u64) -> io::Error {
    past_limit(format_args!("it is above the limit of {limit} bytes"))
}

pub fn past_limit(message: impl Display) -> io::Error {
    io::Error::new(ErrorKind::FileTooLarge, message.to_string())
}

pub fn is_past_limit(error: &io::Error) -> bool {
    error.kind() == ErrorKind::FileTooLarge
}

/// The failure of a source on disk.
pub fn unreadable(path: &Path, error: &io::Error) -> Failure {
    let cause = format!("cannot read {}: {}", path.display(), describe(error));
    Failure::new(exit_for(error), cause, fix_for(error))
}

pub fn exit_for(error: &io::Error) -> Exit {
    if is_past_limit(error) { Exit::TooLarge } else { Exit::BadInput }
}

/// What to do about an error in reading a tar or a layer.
pub fn fix_for(error: &io::Error) -> &'static str {
    match error.kind() {
        _ if is_past_limit(error) => "check how it was built: real images stay far below the limit",
        ErrorKind::NotFound | ErrorKind::NotADirectory => "check the path",
        ErrorKind::PermissionDenied => "make it readable by this user",
        ErrorKind::NotSeekable => {
            "name a regular file, or pipe a tar into standard input and name -"
        }
        ErrorKind::Unsupported => "pack it as a tar, plain or with gzip or zstd",
        _ => "check that it is what you meant, and build or download it again",
    }
}
