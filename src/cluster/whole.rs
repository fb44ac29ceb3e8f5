//! The CRDs and custom resources of a dump, whole. They are kept as text, which is smallest.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::objects::{Fields, Id};
use super::save::OWN_API;
use crate::base::limits;
use crate::olm::apis;
use crate::olm::kinds::CRD;

#[derive(Default)]
pub struct WholeObjects {
    /// In place of a namespace, a key has the kind and its API. Its name is the object's whole id.
    objects: BTreeMap<Id, String>,
    bytes: usize,
}

impl WholeObjects {
    /// Past the limit, the rest stay unseen.
    pub fn add(&mut self, object: &Json) {
        let api_version = object.str("/apiVersion");
        let is_wanted = apis::is_add_on_group(apis::group_of(api_version))
            || api_version == OWN_API
            || object["kind"] == CRD;
        if is_wanted && self.bytes < limits::MAX_KEPT_WHOLE_BYTES {
            let text = object.to_string();
            self.bytes += text.len();
            let id = Id::from_metadata(object);
            self.objects.insert(key(api_version, object.str("/kind"), &id), text);
        }
    }

    pub fn get(&self, api_version: &str, kind: &str, id: &Id) -> Option<Json> {
        serde_json::from_str(self.objects.get(&key(api_version, kind, id))?).ok()
    }

    /// Those whose id, as text, starts with `prefix`.
    pub fn visit(&self, api_version: &str, kind: &str, prefix: &str, visit: &mut dyn FnMut(&Json)) {
        let start = key(api_version, kind, &Id::new("", prefix));
        for (_, text) in self.objects.range(&start..).take_while(|(id, _)| id.starts_with(&start)) {
            visit(&serde_json::from_str(text).unwrap_or_default());
        }
    }
}

fn key(api_version: &str, kind: &str, id: &Id) -> Id {
    Id { namespace: format!("{api_version} {kind}"), name: id.to_string() }
}
