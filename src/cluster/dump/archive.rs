//! The files of a dump that is a tar, as they stream past. Nothing is written to disk.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

use super::layout::Layout;
use super::path::Role;
use super::{Error, Rejection};
use crate::base::limits::{
    MAX_DUMP_ARCHIVE_BYTES, MAX_DUMP_FILES, MAX_DUMP_NAME_BYTES, MAX_DUMP_PATH_DEPTH,
};
use crate::base::tree::{Entry, is_hidden, past_limit};
use crate::image::layers::{Ending, Member, MemberKind, Metered, walk_tar};

/// Where a header says `ustar`.
const MAGIC_OFFSET: usize = 257;

pub fn is_tar(head: &[u8]) -> bool {
    let magic = head.get(MAGIC_OFFSET..).unwrap_or_default();
    magic.starts_with(b"ustar\0") || magic.starts_with(b"ustar  \0")
}

/// Takes a file of objects or a log, by its path below that of the archive.
type Visit<'v> = &'v mut dyn FnMut(&Path, Role, &mut dyn Read);

#[derive(Default)]
pub struct Archive {
    top: PathBuf,
    pub layout: Layout,
    /// Links that lead to no file of objects, special files, and archives.
    pub closed: Vec<(PathBuf, Error)>,
    /// The files of objects, and the links that are named like one.
    files: BTreeSet<PathBuf>,
    links: Vec<(PathBuf, Option<PathBuf>)>,
    count: usize,
    name_bytes: usize,
}

impl Archive {
    pub fn new(top: &Path) -> Self {
        Self { top: top.to_owned(), ..Self::default() }
    }

    pub fn walk(&mut self, stream: impl Read, visit: Visit) -> Result<(), Error> {
        let mut total_bytes = 0;
        let meter = |bytes| {
            total_bytes += bytes;
            if total_bytes > MAX_DUMP_ARCHIVE_BYTES {
                let limit = MAX_DUMP_ARCHIVE_BYTES;
                return Err(past_limit(format_args!("is above the limit of {limit} bytes")));
            }
            Ok(())
        };
        let stream = Metered { inner: stream, meter };
        let ending = walk_tar(stream, &mut |member, content| self.take(member, content, visit))?;
        if ending == Ending::Abrupt {
            return Err(Rejection::CutArchive.into());
        }
        // What a link within the archive leads to has been read under its own name.
        for (link, target) in self.links.drain(..) {
            if !target.is_some_and(|target| target != link && self.files.contains(&target)) {
                self.closed.push((link, Rejection::LinkToNothing.into()));
            }
        }
        Ok(())
    }

    fn take(&mut self, member: &Member, content: &mut dyn Read, visit: Visit) -> io::Result<()> {
        let path = self.below_top(&member.path);
        self.count += 1;
        self.name_bytes += member.path.as_os_str().len();
        if self.count > MAX_DUMP_FILES {
            return Err(past_limit(Rejection::TooManyFiles));
        }
        if self.name_bytes > MAX_DUMP_NAME_BYTES {
            return Err(past_limit(Rejection::NamesTooLong));
        }
        if member.path.iter().skip(1).count() > MAX_DUMP_PATH_DEPTH {
            return Err(past_limit(Rejection::PathTooDeep));
        }
        // Hidden files include the `._NAME` twins that macOS adds.
        if member.path.ancestors().any(is_hidden) || self.layout.is_aside(&path) {
            return Ok(());
        }
        self.name_bytes += self.layout.note(&path);
        let role = Role::of(&path);
        match (&member.kind, role) {
            (MemberKind::Own(Entry::File { bytes }), Role::Objects | Role::Log) => {
                let mut content = Whole { content, bytes_left: *bytes, error: None };
                visit(&path, role, &mut content);
                content.error.map_or(Ok(()), Err)?;
                self.files.extend((role == Role::Objects).then_some(path));
            }
            (MemberKind::Own(Entry::File { .. }), Role::Archive) => {
                self.closed.push((path, Rejection::InnerArchive.into()));
            }
            (MemberKind::Own(Entry::Special(kind)), Role::Objects) => {
                self.closed.push((path, Rejection::NotAFile(kind).into()));
            }
            (MemberKind::Own(Entry::Link(target)), Role::Objects) => {
                self.add_link(path, resolved(&member.path, target).as_deref());
            }
            (MemberKind::HardLink(target), Role::Objects) => self.add_link(path, Some(target)),
            _ => {}
        }
        Ok(())
    }

    fn add_link(&mut self, link: PathBuf, target: Option<&Path>) {
        self.name_bytes += target.map_or(0, |target| target.as_os_str().len());
        self.files.insert(link.clone());
        self.links.push((link, target.map(|target| self.below_top(target))));
    }

    fn below_top(&self, member: &Path) -> PathBuf {
        self.top.join(member.strip_prefix("/").unwrap_or(member))
    }
}

/// Where a symbolic link leads, unless that is out of the archive.
fn resolved(link: &Path, target: &Path) -> Option<PathBuf> {
    let mut path = link.parent()?.to_owned();
    for step in target.components() {
        match step {
            Component::Normal(name) => path.push(name),
            Component::CurDir => {}
            Component::ParentDir if path.pop() => {}
            _ => return None,
        }
    }
    Some(path)
}

/// A file's content, which fails if the archive ends within it. The error is kept, since it is the
/// archive's and not only this file's.
struct Whole<'c> {
    content: &'c mut dyn Read,
    bytes_left: u64,
    error: Option<io::Error>,
}

impl Read for Whole<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let error = match self.content.read(buffer) {
            Ok(0) if self.bytes_left > 0 && !buffer.is_empty() => ErrorKind::UnexpectedEof.into(),
            Ok(count) => {
                self.bytes_left = self.bytes_left.saturating_sub(count as u64);
                return Ok(count);
            }
            Err(error) => error,
        };
        let copy = io::Error::new(error.kind(), error.to_string());
        self.error.get_or_insert(error);
        Err(copy)
    }
}
