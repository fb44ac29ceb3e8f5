//! Overlays of several images, for which a layer that they share is read once.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;

use super::tar::{self, Member, MemberKind};
use super::{ExpansionBudget, LayerFile, Layers, Overlay};
use crate::base::failure::Failure;
use crate::base::tree::{Access, Entry, exit_for, fix_for};

/// Layers go by their digests. One is recorded only if it is used again, and only until then.
pub struct SharedLayers<F> {
    uses_left: BTreeMap<String, usize>,
    recorded: BTreeMap<String, Recording<F>>,
}

impl<F: Clone> SharedLayers<F> {
    /// `digests` has a layer once for each time that it is going to be used.
    pub fn expecting(digests: impl IntoIterator<Item = String>) -> Self {
        let mut uses_left = BTreeMap::new();
        for digest in digests {
            *uses_left.entry(digest).or_default() += 1;
        }
        Self { uses_left, recorded: BTreeMap::new() }
    }

    /// As [`Overlay::from_layers`]. `inspect` is not asked again about a shared layer's files.
    pub fn overlay(
        &mut self,
        layers: &dyn Layers,
        digests: &[String],
        inspect: &mut dyn FnMut(LayerFile) -> io::Result<F>,
    ) -> Result<Overlay<F>, Failure> {
        let overlay = self.stack(layers, digests, inspect);
        for digest in digests {
            match self.uses_left.get_mut(digest) {
                Some(uses) if *uses > 1 => *uses -= 1,
                _ => drop(self.recorded.remove(digest)),
            }
        }
        overlay
    }

    fn stack(
        &mut self,
        layers: &dyn Layers,
        digests: &[String],
        inspect: &mut dyn FnMut(LayerFile) -> io::Result<F>,
    ) -> Result<Overlay<F>, Failure> {
        let (mut overlay, budget) = (Overlay::default(), ExpansionBudget::default());
        for (layer, digest) in digests.iter().enumerate() {
            if let Some(recording) = self.recorded.get(digest) {
                recording.replay(&mut overlay).map_err(|error| {
                    let cause = format!("cannot apply layer {digest}: {error}");
                    Failure::new(exit_for(&error), cause, fix_for(&error))
                })?;
            } else {
                let is_used_again = self.uses_left.get(digest).is_some_and(|&uses| uses > 1);
                let mut recording = is_used_again.then(Recording::new);
                tar::walk_layer(layers, layer, &budget, &mut |member, content| {
                    let mut facts = None;
                    overlay.add(member, |bytes| {
                        let file = LayerFile { layer, member, bytes, content, on_disk: None };
                        Ok(facts.insert(inspect(file)?).clone())
                    })?;
                    if let Some(recording) = &mut recording {
                        recording.add(member, facts);
                    }
                    Ok(())
                })?;
                if let Some(recording) = recording {
                    self.recorded.insert(digest.clone(), recording);
                }
            }
            overlay.next_layer();
        }
        Ok(overlay.finished())
    }
}

/// A layer's entries without their content, in little memory, to be applied again.
struct Recording<F> {
    entries: Vec<Recorded<F>>,
    /// Of each path, what follows the bytes that it has in common with the one before.
    path_ends: Vec<u8>,
    last_path: Vec<u8>,
}

struct Recorded<F> {
    common_bytes: u16,
    own_bytes: u16,
    access: Access,
    kind: RecordedKind<F>,
}

enum RecordedKind<F> {
    File { bytes: u64, facts: F },
    Other(Box<MemberKind>),
}

impl<F: Clone> Recording<F> {
    fn new() -> Self {
        Self { entries: Vec::new(), path_ends: Vec::new(), last_path: Vec::new() }
    }

    /// `facts` are those of a regular file that is no whiteout.
    fn add(&mut self, member: &Member, facts: Option<F>) {
        let path = member.path.as_os_str().as_bytes();
        let common = path.iter().zip(&self.last_path).take_while(|(new, old)| new == old).count();
        self.path_ends.extend(&path[common..]);
        path.clone_into(&mut self.last_path);
        self.entries.push(Recorded {
            common_bytes: common as u16,
            own_bytes: (path.len() - common) as u16,
            access: member.access(),
            kind: match (&member.kind, facts) {
                (&MemberKind::Own(Entry::File { bytes }), Some(facts)) => {
                    RecordedKind::File { bytes, facts }
                }
                (other, _) => RecordedKind::Other(Box::new(other.clone())),
            },
        });
    }

    fn replay(&self, overlay: &mut Overlay<F>) -> io::Result<()> {
        let (mut path, mut path_ends) = (Vec::new(), self.path_ends.iter());
        for entry in &self.entries {
            path.truncate(entry.common_bytes.into());
            path.extend(path_ends.by_ref().take(entry.own_bytes.into()));
            let (kind, facts) = match &entry.kind {
                &RecordedKind::File { bytes, ref facts } => {
                    (MemberKind::Own(Entry::File { bytes }), Some(facts))
                }
                RecordedKind::Other(kind) => (MemberKind::clone(kind), None),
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
