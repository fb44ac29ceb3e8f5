//! Reads a catalog's blobs into its model, and notes all that `opm validate` would refuse.

mod blob;
mod bundle;
mod chain;
mod channel;
mod deprecations;
mod documents;
mod draft;
mod entries;
mod file;
mod flaws;
mod folder;
mod glob;
mod ignore;
mod package;
mod schema;
#[cfg(test)]
mod tests;
mod window;

use std::path::Path;
use std::rc::Rc;

use super::{Bundle, Catalog};
use crate::base::failure::Failure;
use crate::base::tree::Tree;
use draft::Drafts;
use flaws::Flaws;
use window::Memory;

/// The manifests of one bundle, which the catalog holds. They are not kept.
pub struct Embedded<'b> {
    pub package: &'b str,
    pub bundle: &'b Bundle,
    /// Each with the line of its property, in the file of the bundle.
    pub objects: Vec<(Vec<u8>, usize)>,
}

/// What the files that were read so far have said.
struct Reading<'r> {
    drafts: Drafts,
    flaws: Flaws,
    on_embedded: &'r mut dyn FnMut(Embedded),
    /// After a limit on the whole catalog is passed, no more is read.
    is_stopped: bool,
}

/// `root` is the catalog's folder, or its only file. An error means that the source failed.
pub fn read(
    tree: &dyn Tree,
    root: &Path,
    on_embedded: &mut dyn FnMut(Embedded),
) -> Result<Catalog, Failure> {
    let mut flaws = Flaws::default();
    let files = folder::files(tree, root, &mut flaws)?;
    let mut reading = Reading { drafts: Drafts::default(), flaws, on_embedded, is_stopped: false };
    let mut memory = Memory::default();
    tree.stream(&files, &mut |index, content| {
        let path = Rc::from(files[index].as_path());
        match content {
            _ if reading.is_stopped => {}
            Ok(content) => file::read(&mut reading, &path, content, &mut memory),
            Err(error) => folder::unopened(tree, &path, &error, &mut reading.flaws),
        }
    })?;
    let Reading { drafts, mut flaws, .. } = reading;
    let (packages, other_images) = package::finish_all(drafts, &mut flaws);
    let is_incomplete = flaws.is_incomplete;
    Ok(Catalog { packages, other_images, flaws: flaws.into_list(), is_incomplete })
}
