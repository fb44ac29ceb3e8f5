//! A file system, with what the audit needs to know of each file.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::rc::Rc;

use super::content::Content;
use crate::base::elf::load::Scratch;
use crate::base::limits::AUDIT_KEPT_BYTES;
use crate::base::tree::past_limit;
use crate::image::layers::{LayerFile, NodeKind, Overlay};
use crate::olm::bundle::{ANNOTATIONS, METADATA};

pub type Inventory = Overlay<Remembered>;

#[derive(Clone)]
pub struct Remembered {
    /// Hard links share it.
    pub inode: u32,
    pub content: Rc<Content>,
}

/// Serves one image after another, so that those that share layers share no inode by accident.
#[derive(Default)]
pub struct Inspector {
    inodes: u32,
    scratch: Scratch,
    /// Most files are just like another, for our ends.
    distinct: HashSet<Rc<Content>>,
    kept_bytes: usize,
}

impl Inspector {
    /// What to ask about each file of one file system.
    pub fn for_next_image(&mut self) -> impl FnMut(LayerFile) -> io::Result<Remembered> {
        self.distinct.clear();
        self.kept_bytes = 0;
        |file| {
            let content = Content::read(file, &mut self.scratch)?;
            self.inodes = self.inodes.wrapping_add(1);
            Ok(Remembered { inode: self.inodes, content: self.keep(content)? })
        }
    }

    fn keep(&mut self, content: Content) -> io::Result<Rc<Content>> {
        if let Some(twin) = self.distinct.get(&content) {
            return Ok(twin.clone());
        }
        self.kept_bytes += content.bytes();
        if self.kept_bytes > AUDIT_KEPT_BYTES {
            return Err(past_limit(format_args!(
                "what its programs need takes more than the limit of {AUDIT_KEPT_BYTES} bytes"
            )));
        }
        let content = Rc::new(content);
        self.distinct.insert(content.clone());
        Ok(content)
    }
}

impl Inventory {
    pub fn content(&self, path: impl AsRef<Path>) -> Option<&Content> {
        Some(&self.file(path.as_ref()).ok()?.1.content)
    }

    /// Whether it has a bundle's annotations, and no ELF file.
    pub fn is_bundle(&self) -> bool {
        let (mut has_bundle, mut has_elf) = (false, false);
        let annotations = Path::new(METADATA).join(ANNOTATIONS);
        let _ = self.walk(Path::new("/"), |path, node| {
            has_bundle |= path.ends_with(&annotations);
            has_elf |=
                matches!(&node.kind, NodeKind::File { facts, .. } if facts.content.elf().is_some());
        });
        has_bundle && !has_elf
    }

    /// The bytes of a file of settings: none if it is absent, and `None` if they were not kept.
    pub fn settings(&self, path: impl AsRef<Path>) -> Option<&[u8]> {
        match self.content(path) {
            None => Some(&[]),
            Some(Content::Settings(bytes)) => Some(bytes),
            Some(_) => None,
        }
    }
}
