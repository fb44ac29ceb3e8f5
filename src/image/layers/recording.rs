//! A layer's entries without their content, in little memory, to be applied again.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;

use super::Overlay;
use super::tar::{Member, MemberKind};
use crate::base::tree::Access;
use crate::base::tree::Entry;

pub struct Recording<F> {
    entries: Vec<Recorded<F>>,
    /// Of each path, what follows the bytes that it has in common with the one before.
    path_ends: Vec<u8>,
    last_path: Vec<u8>,
}

struct Recorded<F> {
    common_bytes: u16,
    own_bytes: u16,
    access: Access,
    kind: Kind<F>,
}

enum Kind<F> {
    File { bytes: u64, facts: F },
    Other(Box<MemberKind>),
}

impl<F: Clone> Recording<F> {
    pub fn new() -> Self {
        Self { entries: Vec::new(), path_ends: Vec::new(), last_path: Vec::new() }
    }

    /// `facts` are those of a regular file that is no whiteout.
    pub fn add(&mut self, member: &Member, facts: Option<F>) {
        let path = member.path.as_os_str().as_bytes();
        let common = path.iter().zip(&self.last_path).take_while(|(a, b)| a == b).count();
        self.path_ends.extend(&path[common..]);
        path.clone_into(&mut self.last_path);
        self.entries.push(Recorded {
            common_bytes: common as u16,
            own_bytes: (path.len() - common) as u16,
            access: Access { mode: member.mode as u16, uid: member.uid, gid: member.gid },
            kind: match (&member.kind, facts) {
                (&MemberKind::Own(Entry::File { bytes }), Some(facts)) => {
                    Kind::File { bytes, facts }
                }
                (other, _) => Kind::Other(Box::new(other.clone())),
            },
        });
    }

    pub fn replay(&self, overlay: &mut Overlay<F>) -> io::Result<()> {
        let (mut path, mut path_ends) = (Vec::new(), self.path_ends.iter());
        for entry in &self.entries {
            path.truncate(entry.common_bytes.into());
            path.extend(path_ends.by_ref().take(entry.own_bytes.into()));
            let (kind, facts) = match &entry.kind {
                &Kind::File { bytes, ref facts } => {
                    (MemberKind::Own(Entry::File { bytes }), Some(facts))
                }
                Kind::Other(kind) => (MemberKind::clone(kind), None),
            };
            let (Access { mode, uid, gid }, path) = (entry.access, OsStr::from_bytes(&path).into());
            let member =
                Member { path, kind, mode: mode.into(), uid, gid, capabilities: 0, offset: 0 };
            overlay.add(&member, |_| {
                facts.cloned().ok_or_else(|| io::ErrorKind::InvalidData.into())
            })?;
        }
        Ok(())
    }
}
