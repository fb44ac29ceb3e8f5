//! A file system, with what the audit needs to know of each file.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::rc::Rc;

use super::content::Content;
use crate::base::elf::load::Scratch;
use crate::base::limits::MAX_AUDIT_KEPT_BYTES;
use crate::base::tree::past_limit;
use crate::image::layers::{LayerFile, NodeKind, Overlay};
use crate::olm::bundle::{ANNOTATIONS, METADATA};

pub type Inventory = Overlay<FileFacts>;

#[derive(Clone)]
pub struct FileFacts {
    /// Hard links share it.
    pub inode: u32,
    pub content: Rc<Content>,
}

/// Serves one image after another, so that those that share layers share no inode by accident.
#[derive(Default)]
pub struct Inspector {
    inodes: u32,
    scratch: Scratch,
    /// Most files look alike to the audit, and share one.
    distinct: HashSet<Rc<Content>>,
    kept_bytes: usize,
}

impl Inspector {
    /// What to ask about each file of one file system.
    pub fn for_next_image(&mut self) -> impl FnMut(LayerFile) -> io::Result<FileFacts> {
        self.distinct.clear();
        self.kept_bytes = 0;
        |file| {
            let content = Content::read(file, &mut self.scratch)?;
            self.inodes = self.inodes.wrapping_add(1);
            Ok(FileFacts { inode: self.inodes, content: self.keep(content)? })
        }
    }

    fn keep(&mut self, content: Content) -> io::Result<Rc<Content>> {
        if let Some(known) = self.distinct.get(&content) {
            return Ok(known.clone());
        }
        self.kept_bytes += content.bytes();
        if self.kept_bytes > MAX_AUDIT_KEPT_BYTES {
            return Err(past_limit(format_args!(
                "what its programs need takes more than the limit of {MAX_AUDIT_KEPT_BYTES} bytes"
            )));
        }
        let content = Rc::new(content);
        self.distinct.insert(content.clone());
        Ok(content)
    }
}

impl Inventory {
    pub fn content(&self, path: impl AsRef<Path>) -> Option<&Content> {
        let (_, facts) = self.file(path.as_ref()).ok()?;
        Some(&facts.content)
    }

    /// The bytes of a configuration file: none if it is absent, and `None` if they were not kept.
    pub fn config(&self, path: impl AsRef<Path>) -> Option<&[u8]> {
        match self.content(path) {
            None => Some(&[]),
            Some(Content::Config(bytes)) => Some(bytes),
            Some(_) => None,
        }
    }

    /// Shows each regular file to `visit`, with the number of its layer.
    pub fn walk_files(&self, mut visit: impl FnMut(&Path, &FileFacts, u16)) -> io::Result<()> {
        self.walk(Path::new("/"), |path, node| {
            if let NodeKind::File { facts, .. } = &node.kind {
                visit(path, facts, node.layer);
            }
        })
    }

    /// Whether it has a bundle's annotations, and no ELF file.
    pub fn is_bundle(&self) -> bool {
        let (mut has_annotations, mut has_elf) = (false, false);
        let annotations = Path::new(METADATA).join(ANNOTATIONS);
        let _ = self.walk(Path::new("/"), |path, node| {
            has_annotations |= path.ends_with(&annotations);
            if let NodeKind::File { facts, .. } = &node.kind {
                has_elf |= facts.content.elf().is_some();
            }
        });
        has_annotations && !has_elf
    }
}
