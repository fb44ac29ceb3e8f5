//! What has been learnt from each file's content. A package's versions share most of their files.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;

use super::file::{self, CheckedFile};
use crate::base::failure::Failure;
use crate::check::Options;
use crate::olm::bundle::Body;

/// Files, their objects and findings, and CRDs' versions, each of about a kilobyte at most.
const MAX_ITEMS: usize = 20_000;

#[derive(Default)]
pub struct Cache {
    /// Its key is new on each run, so nobody can write a file that is taken for another.
    hasher: RandomState,
    known: HashMap<(u64, usize), Rc<CheckedFile>>,
    items: usize,
}

impl Cache {
    /// An error means that the dry run got no answer.
    pub fn check(&mut self, content: &[u8], options: &Options) -> Result<Rc<CheckedFile>, Failure> {
        let key = (self.hasher.hash_one(content), content.len());
        if let Some(known) = self.known.get(&key) {
            return Ok(Rc::clone(known));
        }
        let checked = Rc::new(file::check(content, options)?);
        let mut items = 1;
        for object in &checked.objects {
            items += object.findings.len();
            items += match object.object.as_ref().map(|object| &object.body) {
                // It names its own version, so it does not come again.
                Some(Body::Csv(_)) => return Ok(checked),
                Some(Body::Crd(crd)) => crd.versions.len(),
                Some(Body::Data { keys, .. }) => 1 + keys.len(),
                _ => 1,
            };
        }
        if self.items > MAX_ITEMS {
            self.known.clear();
            self.items = 0;
        }
        self.items += items;
        self.known.insert(key, Rc::clone(&checked));
        Ok(checked)
    }
}
