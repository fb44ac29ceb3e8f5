//! Opens a file of the image as the container's user.

use std::path::{Path, PathBuf};

use super::user::Permission;
use super::{Ended, Trace};
use crate::audit::content::Content;
use crate::base::tree::Access;
use crate::image::layers::NodeKind;
use crate::report::codes::audit as codes;

pub struct File<'f> {
    /// As it was asked for, from the root.
    pub path: PathBuf,
    /// Behind all links.
    pub real: PathBuf,
    pub access: Access,
    pub inode: u32,
    pub content: &'f Content,
}

pub enum OpenError {
    /// Nothing is there, or no regular file.
    Absent,
    Denied(Denial),
}

pub struct Denial {
    path: PathBuf,
    permission: Permission,
    /// The directory on the way that is closed, if it is not the file itself.
    directory: Option<PathBuf>,
    access: Access,
}

impl<'t> Trace<'t> {
    pub(super) fn open(&self, name: &Path, permission: Permission) -> Result<File<'t>, OpenError> {
        let (files, path) = (self.subject.files, self.environment.directory.join(name));
        // A relative name is looked up from the working directory, which root has entered.
        let entered = if name.is_relative() { self.environment.directory.parent() } else { None };
        let mut closed = None;
        let real = files.real_path_through(&path, &mut |directory, access| {
            let is_skipped = entered.is_some_and(|entered| entered.starts_with(directory));
            if closed.is_none() && !is_skipped && !self.user.may_enter(access) {
                closed = Some((directory.to_owned(), access));
            }
        });
        let real = real.or(Err(OpenError::Absent))?;
        let node = files.node(&real).or(Err(OpenError::Absent))?;
        let NodeKind::File { facts, .. } = &node.kind else { return Err(OpenError::Absent) };
        if name.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(OpenError::Absent);
        }
        let (path, access) = (path.components().collect(), node.access);
        let (directory, access) = match closed {
            Some((directory, access)) => (Some(directory), access),
            None if self.user.may(permission, access) => {
                let (inode, content) = (facts.inode, &*facts.content);
                return Ok(File { path, real, access, inode, content });
            }
            None => (None, access),
        };
        Err(OpenError::Denied(Denial { path, permission, directory, access }))
    }

    pub(super) fn deny(&mut self, denial: &Denial) -> Ended {
        let Denial { path, permission, directory, access: Access { mode, uid, gid } } = denial;
        let (user, shown) = (self.user.uid, path.display());
        let verb = if *permission == Permission::Read { "read" } else { "execute" };
        let owned = format!("has mode {:04o} and belongs to {uid}:{gid}", mode & 0o7777);
        let (reason, fix) = match directory {
            Some(directory) => (
                format!("user {user} may not reach {shown}, as {} {owned}", directory.display()),
                "give that directory mode 0755, or move the file out of it",
            ),
            None => (
                format!("user {user} may not {verb} {shown}, which {owned}"),
                "give it mode 0755, as with COPY --chmod=0755",
            ),
        };
        self.fail(codes::ENTRYPOINT_NOT_EXECUTABLE, Some(path), reason, fix)
    }

    /// Says what is there in place of a file, to follow its name.
    pub(super) fn absence(&self, name: &Path) -> String {
        let (files, path) = (self.subject.files, self.environment.directory.join(name));
        match files.node(&path).map(|node| &node.kind) {
            _ if files.children(&path).is_ok() => "is a directory".into(),
            Ok(NodeKind::Link(target)) => {
                format!("is a broken link to {}", target.display())
            }
            _ => "is not a file in the image".into(),
        }
    }
}
