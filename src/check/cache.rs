//! What has been learnt from each file's content. A package's versions share most of their files.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;

use super::rules::bundle::manifests::Manifest;
use super::rules::object::Examined;
use crate::base::failure::Failure;
use crate::olm::bundle::Object;

/// Files, their findings and their CRDs' versions, each of about a kilobyte at most.
const MAX_ITEMS: usize = 20_000;

#[derive(Default)]
pub struct Cache {
    /// Its key is new on each run, so nobody can write a file that is taken for another.
    hasher: RandomState,
    known: HashMap<(u64, usize), Rc<Manifest>>,
    items: usize,
}

impl Cache {
    pub fn get_or(
        &mut self,
        content: &[u8],
        examine: impl FnOnce() -> Result<Manifest, Failure>,
    ) -> Result<Rc<Manifest>, Failure> {
        let key = (self.hasher.hash_one(content), content.len());
        if let Some(known) = self.known.get(&key) {
            return Ok(Rc::clone(known));
        }
        let manifest = Rc::new(examine()?);
        let items = match &manifest.object {
            // It names its own version, so it does not come again.
            Ok(Examined { object: Object::Csv(_), .. }) => return Ok(manifest),
            Ok(Examined { object: Object::Crd(crd, _), findings, .. }) => {
                crd.versions.len() + findings.len()
            }
            Ok(Examined { findings, .. }) => findings.len(),
            Err(_) => 0,
        };
        if self.items > MAX_ITEMS {
            self.known.clear();
            self.items = 0;
        }
        self.items += 1 + items;
        self.known.insert(key, Rc::clone(&manifest));
        Ok(manifest)
    }
}
