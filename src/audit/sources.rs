//! Tells what each source is: bundles, a catalog, an image, or the files of a root.

use std::fs;
use std::path::Path;

use super::catalog::Catalog;
use super::inventory::Inventory;
use super::{Audit, Subject, Wanted};
use crate::base::elf::{Arch, Header};
use crate::base::failure::{Exit, Failure};
use crate::base::tree::unreadable;
use crate::image::layers::TarFile;
use crate::image::oci::{Listing, Reference};
use crate::image::source::{Content, Opened, Source, refuse_image_archive};
use crate::olm::bundle::{self, Found};
use crate::report::left_out;

/// What a root file system has, and a catalog has not.
const OF_A_ROOT: [&str; 4] = ["usr", "sbin", "etc/passwd", "etc/os-release"];

impl Audit<'_> {
    pub fn add_source(&mut self, source: &Source) -> Result<(), Failure> {
        let name = source.to_string();
        match source.content(self.settings)? {
            Content::Images(listing) => {
                match self.bundle_layers.open_bundle(&listing, &self.options.platforms)? {
                    Some(opened) => self.add_operator(&name, &opened),
                    None => self.add_image_source(&name, listing),
                }
            }
            Content::Directory(root) => self.add_directory(&name, &root),
            Content::Tar(tar) => self.add_tar(&name, tar),
            stored @ Content::ConfigMap(_) => self.add_operator(&name, &Opened::new(stored)?),
        }
    }

    fn add_directory(&mut self, name: &str, root: &Path) -> Result<(), Failure> {
        let mut found = Found::default();
        let mut catalog = None;
        if !is_root_file_system(root) {
            found = bundle::find_all(name.as_ref());
            if found.bundles.is_empty() {
                catalog = Catalog::in_directory(name.as_ref());
            }
        }
        if found.bundles.is_empty() && catalog.is_none() {
            let files = Inventory::from_directory(root, self.inspector.for_next_image())?;
            return self.add_files(name, &files);
        }
        self.is_alone &= found.bundles.len() == 1 && found.unreadable.is_empty();
        for (path, error) in found.unreadable {
            self.go_on_without(&path.to_string_lossy(), error.into())?;
        }
        for (path, reason) in found.left_out {
            self.report.findings.push(left_out::finding(&path, reason));
        }
        for bundle in found.bundles.into_iter().map(Source::Directory) {
            let (name, opened) = (bundle.to_string(), bundle.open(self.settings));
            let added = opened.and_then(|opened| self.add_operator(&name, &opened));
            added.or_else(|failure| self.go_on_without(&name, failure))?;
        }
        catalog.map_or(Ok(()), |catalog| self.add_catalog(catalog))
    }

    fn add_catalog(&mut self, catalog: Catalog) -> Result<(), Failure> {
        for (file, error) in catalog.unread {
            self.go_on_without(&file.to_string_lossy(), unreadable(&file, &error))?;
        }
        catalog.bundle_images.iter().try_for_each(|name| {
            let opened = self.listing(name).and_then(|listing| {
                let opened = self.bundle_layers.open_bundle(&listing, &[])?;
                opened.map_or_else(|| Opened::new(Content::Images(listing)), Ok)
            });
            let added = opened.and_then(|opened| self.add_operator(name, &opened));
            added.or_else(|failure| self.go_on_without(name, failure))
        })
    }

    /// A name in a bundle or a catalog is always a registry's, never a path on this machine.
    pub fn listing(&self, name: &str) -> Result<Listing, Failure> {
        let reference = name.parse::<Reference>().map_err(|error| {
            let cause = format!("{name} is no image reference: {error}");
            Failure::new(Exit::BadInput, cause, "write REGISTRY/REPOSITORY:TAG, or a digest")
        })?;
        Listing::from_registry(name, &reference, self.settings)
    }

    fn add_tar(&mut self, name: &str, tar: TarFile) -> Result<(), Failure> {
        let files = Inventory::from_layers(&tar, self.inspector.for_next_image())?;
        refuse_image_archive(&tar, |path| files.node(path).is_ok())?;
        if files.is_bundle() {
            return self.add_operator(name, &Opened::new(Content::Tar(tar))?);
        }
        self.add_files(name, &files)
    }

    fn add_files(&mut self, name: &str, files: &Inventory) -> Result<(), Failure> {
        let usage =
            |cause: &str, fix| Failure::new(Exit::Usage, format_args!("{name} {cause}"), fix);
        let wanted = match &self.options.platforms[..] {
            _ if self.options.manifests_only => {
                let fix = "name an image or a bundle, or leave out --manifests-only";
                return Err(usage("holds no bundle, and plain files have no manifest", fix));
            }
            [] => Wanted::of(Arch::OWN),
            [only] => only.clone(),
            _ => {
                let cause = "is plain files of one platform, but several are asked for";
                return Err(usage(cause, "give --platform once"));
            }
        };
        let (platform, allowed) = (wanted.platform(), &self.options.allowed);
        let subject = Subject { files, platform, arch: wanted.arch, image: None, allowed };
        self.examine(name, &subject, &mut self.runs_of_source())
    }
}

/// A bundle that lies somewhere among programs does not stand for them.
fn is_root_file_system(top: &Path) -> bool {
    let is_elf = |path: &Path| {
        path.symlink_metadata().is_ok_and(|it| it.is_file())
            && matches!(Header::of_file(path), Ok(Some(_)))
    };
    let directories = [top.to_owned(), top.join("bin")].into_iter();
    let mut near_top =
        directories.filter(|it| !it.is_symlink()).flat_map(fs::read_dir).flatten().flatten();
    OF_A_ROOT.iter().any(|path| top.join(path).symlink_metadata().is_ok())
        || near_top.any(|entry| is_elf(&entry.path()))
}
