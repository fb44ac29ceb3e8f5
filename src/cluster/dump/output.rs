//! Sorts the values of a dump into objects, and the lists that they came in.

use std::collections::BTreeSet;
use std::mem;

use serde_json::{Value as Json, json};

use super::log::Section;
use super::{Error, Rejection};
use crate::base::limits;
use crate::cluster::kinds::Kind;
use crate::cluster::objects::Fields;
use crate::cluster::save::OWN_API;

/// Takes what a dump holds.
pub trait Sink {
    fn object(&mut self, object: &Json) -> Result<(), Rejection>;

    /// Follows the list's items, once it is known to be whole.
    fn list(&mut self, list: List) -> Result<(), Rejection>;

    fn log(&mut self, section: Section);
}

/// What a list held.
#[derive(Default)]
pub struct List {
    /// The `apiVersion` and `kind` of the items of a typed list, such as a `PodList`.
    pub item_type: Option<Json>,
    pub count: usize,
    pub namespaced_kinds: BTreeSet<Kind>,
    pub cluster_kinds: BTreeSet<Kind>,
    pub has_other_kinds: bool,
    pub namespaces: BTreeSet<String>,
    /// Whether it stands for the objects of a file that are in no list.
    pub is_loose: bool,
    /// Whether the server had more to give.
    pub is_page: bool,
    /// Whether `--save` wrote it.
    pub is_saved: bool,
}

impl List {
    fn add(&mut self, object: &Json) -> Result<(), Rejection> {
        self.count += 1;
        self.is_saved |= object["apiVersion"] == OWN_API;
        let namespace = object.str("/metadata/namespace");
        match Kind::identify(object) {
            Some(kind) if namespace.is_empty() => _ = self.cluster_kinds.insert(kind),
            Some(kind) => _ = self.namespaced_kinds.insert(kind),
            None => self.has_other_kinds = true,
        }
        if !namespace.is_empty() && !self.namespaces.contains(namespace) {
            self.namespaces.insert(object.text("/metadata/namespace"));
        }
        if self.namespaces.len() > limits::MAX_DUMP_NAMESPACES {
            return Err(Rejection::TooManyNamespaces);
        }
        Ok(())
    }
}

pub struct Output<'s> {
    pub sink: &'s mut dyn Sink,
    found: usize,
    /// The list whose items are being read.
    open: List,
    loose: List,
}

impl<'s> Output<'s> {
    pub fn new(sink: &'s mut dyn Sink) -> Self {
        let loose = List { is_loose: true, ..List::default() };
        Self { sink, found: 0, open: List::default(), loose }
    }

    /// `start` holds the fields that come before the items.
    pub fn start_items(&mut self, start: &Json) {
        self.open.item_type = item_type(start);
    }

    /// Skips a value that is not a Kubernetes object: a dump's folder holds many.
    pub fn item(&mut self, mut item: Json, line: usize) -> Result<(), Error> {
        if is_list(&item) {
            let outer = mem::take(&mut self.open);
            self.document(item, line)?;
            self.open = List { has_other_kinds: true, ..outer };
        } else if is_object(&item) {
            if let Some(item_type) = self.open.item_type.as_ref().filter(|_| !item.has("/kind")) {
                item["apiVersion"] = item_type["apiVersion"].clone();
                item["kind"] = item_type["kind"].clone();
            }
            self.found += 1;
            let added = self.open.add(&item).and_then(|()| self.sink.object(&item));
            added.map_err(|reason| reason.on_line(line))?;
        } else if !item.is_null() {
            self.open.has_other_kinds = true;
        }
        Ok(())
    }

    /// A whole value, less the items that were given to `item`.
    pub fn document(&mut self, mut value: Json, line: usize) -> Result<(), Error> {
        if is_list(&value) {
            self.start_items(&value);
            if let Some(Json::Array(items)) = value.get_mut("items").map(Json::take) {
                for item in items {
                    self.item(item, line)?;
                }
            }
        }
        let mut list = mem::take(&mut self.open);
        let added = if list.count > 0 || (is_list(&value) && !list.has_other_kinds) {
            self.found += 1;
            list.is_page = !value.str("/metadata/continue").is_empty();
            self.sink.list(list)
        } else if is_object(&value) {
            self.found += 1;
            self.loose.add(&value).and_then(|()| self.sink.object(&value))
        } else {
            Ok(())
        };
        added.map_err(|reason| reason.on_line(line))
    }

    /// Returns how many objects and lists there were.
    pub fn finish(self) -> Result<usize, Rejection> {
        if self.loose.count > 0 {
            self.sink.list(self.loose)?;
        }
        Ok(self.found)
    }
}

pub fn is_list(value: &Json) -> bool {
    value.str("/kind").ends_with("List")
}

fn is_object(value: &Json) -> bool {
    value["metadata"]["name"].is_string()
}

fn item_type(list: &Json) -> Option<Json> {
    let kind = list.str("/kind").strip_suffix("List").filter(|kind| !kind.is_empty())?;
    Some(json!({"apiVersion": list["apiVersion"], "kind": kind}))
}
