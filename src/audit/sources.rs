//! Tells what each source is: bundles, a catalog, an image, or a root file system.

use std::path::Path;
use std::{fs, iter};

use super::catalog::Listed;
use super::images::list_registry;
use super::inventory::{Inspector, Inventory};
use super::{Context, Finding, not_examined};
use crate::base::elf::Header;
use crate::base::failure::Failure;
use crate::image::oci::Listing;
use crate::image::source::{Content, Opened, Source, refuse_image_archive};
use crate::olm::bundle;
use crate::report::left_out;

/// What a root file system has, and a catalog has not.
const ROOT_MARKERS: [&str; 4] = ["usr", "sbin", "etc/passwd", "etc/os-release"];

/// What one source stands for.
pub struct Expansion<'a> {
    /// Each with its name. They are opened one by one, as a catalog may list thousands.
    pub targets: Box<dyn Iterator<Item = (String, Result<Auditable, Failure>)> + 'a>,
    /// On what the search of a directory left out, or could not read.
    pub skipped: Vec<Finding>,
    /// It is one thing, and no tree of bundles or catalog.
    pub is_single: bool,
}

pub enum Auditable {
    Image(Listing),
    Root(Inventory),
    Bundle(Opened),
}

pub fn expand(source: Result<Source, Failure>, context: Context) -> Expansion {
    // What was typed may hold a password, and the failure names it safely.
    let name = source.as_ref().map(Source::to_string).unwrap_or_default();
    let content = source.and_then(|source| source.content(context.settings));
    if let Ok(Content::Directory(top)) = &content
        && !is_root_file_system(top)
        && let Some(bundles) = find_bundles(Path::new(&name), context)
    {
        return bundles;
    }
    let target = content.and_then(|content| open(content, context));
    Expansion {
        targets: Box::new(iter::once((name, target))),
        skipped: Vec::new(),
        is_single: true,
    }
}

fn open(content: Content, context: Context) -> Result<Auditable, Failure> {
    let mut inspector = Inspector::default();
    Ok(match content {
        Content::Images(listing) => {
            let bundle = context.blobs.open_bundle(&listing, &context.options.platforms)?;
            bundle.map_or(Auditable::Image(listing), Auditable::Bundle)
        }
        Content::Directory(top) => {
            Auditable::Root(Inventory::from_directory(&top, inspector.for_next_image())?)
        }
        Content::Tar(tar) => {
            let files = Inventory::from_layers(&tar, inspector.for_next_image())?;
            refuse_image_archive(&tar, |path| files.node(path).is_ok())?;
            if files.is_bundle() {
                return Opened::new(Content::Tar(tar)).map(Auditable::Bundle);
            }
            Auditable::Root(files)
        }
        Content::ConfigMap(_) => Auditable::Bundle(Opened::new(content)?),
    })
}

/// The bundles below `top`, or else those that a catalog there lists.
fn find_bundles<'a>(top: &Path, context: Context<'a>) -> Option<Expansion<'a>> {
    let found = bundle::find_all(top);
    let is_single = found.bundles.len() == 1 && found.unreadable.is_empty();
    let catalog = if found.bundles.is_empty() { Listed::find(top)? } else { Listed::default() };

    let mut skipped = catalog.skipped;
    for (path, error) in found.unreadable {
        skipped.push(not_examined(&path.to_string_lossy(), error.into()));
    }
    skipped.extend(found.left_out.iter().map(|(path, reason)| left_out::finding(path, *reason)));
    let directories = found.bundles.into_iter().map(Source::Directory);
    let directories = directories.map(move |path| (path.to_string(), path.open(context.settings)));
    let images = catalog.bundle_images.into_iter();
    let images = images.map(move |name| (name.clone(), open_bundle_image(&name, context)));
    let targets =
        directories.chain(images).map(|(name, bundle)| (name, bundle.map(Auditable::Bundle)));
    Some(Expansion { targets: Box::new(targets), skipped, is_single })
}

fn open_bundle_image(name: &str, context: Context) -> Result<Opened, Failure> {
    let listing = list_registry(name, context.settings)?;
    let opened = context.blobs.open_bundle(&listing, &[])?;
    opened.map_or_else(|| Opened::new(Content::Images(listing)), Ok)
}

/// A bundle that lies somewhere among programs does not stand for them.
fn is_root_file_system(top: &Path) -> bool {
    let is_elf = |path: &Path| {
        path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
            && matches!(Header::from_file(path), Ok(Some(_)))
    };
    let holds_elf = |directory: &Path| {
        let Ok(entries) = fs::read_dir(directory) else { return false };
        !directory.is_symlink() && entries.flatten().any(|entry| is_elf(&entry.path()))
    };
    ROOT_MARKERS.iter().any(|marker| top.join(marker).symlink_metadata().is_ok())
        || holds_elf(top)
        || holds_elf(&top.join("bin"))
}
