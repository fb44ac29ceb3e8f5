//! The bundle images that the file-based catalogs in a folder list, valid or not.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Finding, not_examined};
use crate::base::failure::{Exit, Failure};
use crate::base::tree::Host;
use crate::olm::catalog::{self, Catalog, Flaw, FlawKind};

#[derive(Default)]
pub struct Listed {
    pub bundle_images: BTreeSet<String>,
    /// On what could not be read, and may list more.
    pub skipped: Vec<Finding>,
}

impl Listed {
    /// `None` for a folder that has no catalog, or one that lists no bundle.
    pub fn find(top: &Path) -> Option<Self> {
        let mut listed = Self::default();
        for root in catalog::find_all(&Host, top).ok()? {
            match catalog::read(&Host, &root, &mut |_| {}) {
                Ok(catalog) => listed.add(catalog),
                Err(failure) => listed.skipped.push(not_examined(&root.to_string_lossy(), failure)),
            }
        }
        // A bundle whose manifests are embedded needs none.
        listed.bundle_images.remove("");
        let is_empty = listed.bundle_images.is_empty() && listed.skipped.is_empty();
        if is_empty { None } else { Some(listed) }
    }

    fn add(&mut self, Catalog { packages, other_images, flaws, .. }: Catalog) {
        let bundles = packages.into_iter().flat_map(|package| package.bundles);
        self.bundle_images.extend(bundles.map(|bundle| bundle.image).chain(other_images));
        for Flaw { kind, message, fix, origin, .. } in flaws.iter().filter(|flaw| flaw.hides_blobs)
        {
            let file = origin.file.to_string_lossy();
            let line = origin.line.map(|line| format!(":{line}")).unwrap_or_default();
            let exit = if *kind == FlawKind::PastLimit { Exit::TooLarge } else { Exit::BadInput };
            let failure = Failure::new(exit, format!("{file}{line}: {message}"), fix);
            self.skipped.push(not_examined(&file, failure));
        }
    }
}
