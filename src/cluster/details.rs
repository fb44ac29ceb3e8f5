//! What a snapshot does not hold: whole CRDs, custom resources and stored bundles. A live cluster
//! is asked for each when it is needed, and a dump gives what it happens to have.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use serde_json::Value as Json;

use super::kinds::Kind;
use super::objects::{
    EXTENSION_LABEL, Fields, FromJson, Id, InstalledCrd, Manager, Offer, Package,
};
use super::query::Query;
use super::recorder::{self, Recorder};
use super::save::{OWN_API, own_object};
use super::{Coverage, DumpItem, Snapshot};
use crate::base::credentials::masked;
use crate::net::kube::{self, Client, Collection, List, Retry};
use crate::olm::crd::Crd;
use crate::olm::field::decode_object;
use crate::olm::kinds::CRD;

/// The package server may never answer.
const PACKAGE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Details<'s> {
    snapshot: &'s Snapshot,
    live: Option<(&'s Client, &'s Retry<'s>)>,
    has_package_server: Cell<bool>,
    /// These two are for a dump that is to be saved.
    fetched: RefCell<Recorder>,
    notes: RefCell<Vec<String>>,
}

/// A CRD on the cluster.
pub struct Definition {
    pub installed: InstalledCrd,
    /// `None` in a saved dump, which has no schemas.
    pub whole: Option<Rc<Crd>>,
}

/// Why something could not be read.
pub struct Unread(pub String);

impl From<kube::Error> for Unread {
    fn from(error: kube::Error) -> Self {
        Self(masked(&error.short_message()).into_owned())
    }
}

fn not_in_dump() -> Unread {
    Unread("the dump does not tell".to_owned())
}

impl<'s> Details<'s> {
    pub fn new(snapshot: &'s Snapshot, live: Option<(&'s Client, &'s Retry<'s>)>) -> Self {
        let (fetched, notes) = Default::default();
        Self { snapshot, live, has_package_server: Cell::new(true), fetched, notes }
    }

    /// `None` if there is no such object.
    pub fn object(
        &self,
        collection: &Collection,
        kind: &str,
        name: &str,
    ) -> Result<Option<Json>, Unread> {
        let id = Id::new(collection.namespace.unwrap_or_default(), name);
        match (self.live, &self.snapshot.whole) {
            (Some((client, retry)), _) => Ok(client.get_optional(collection, name, retry)?),
            (None, whole) => {
                let found =
                    whole.as_ref().and_then(|all| all.get(collection.api_version, kind, &id));
                found.map(Some).ok_or_else(not_in_dump)
            }
        }
    }

    pub fn crd(&self, name: &str) -> Result<Option<Definition>, Unread> {
        let kind = Kind::CustomResourceDefinition;
        let (api_version, plural) = ("apiextensions.k8s.io/v1", kind.row().resource);
        let object =
            match self.object(&Collection { api_version, plural, namespace: None }, CRD, name) {
                Err(_) if self.snapshot.crds().named(name).is_absent() => None,
                found => found?,
            };
        let Some(object) = object else { return Ok(None) };
        self.record(kind, &object);
        let decode = || decode_object(&object, Crd::decode).map(Rc::new);
        let whole = object.has("/spec/names").then(decode).flatten();
        Ok(InstalledCrd::from_json(&object).map(|installed| Definition { installed, whole }))
    }

    /// The names of those that OLM v1 has applied for an extension.
    pub fn crds_of(&self, extension: &str) -> Result<Vec<String>, Unread> {
        let mut names = Vec::new();
        let Some((client, retry)) = self.live else {
            let (crds, manager) = (self.snapshot.crds(), Manager::Extension(extension.to_owned()));
            let own = crds.seen().filter(|crd| crd.manager.as_ref() == Some(&manager));
            names.extend(own.map(|crd| crd.name.clone()));
            return if crds.gap("").is_none() { Ok(names) } else { Err(not_in_dump()) };
        };
        let labels = &format!("{EXTENSION_LABEL}={extension}");
        let list = Query::by_labels(Kind::CustomResourceDefinition, labels).list;
        let list = List { metadata_only: true, ..list };
        client.list(&list, None, retry, &mut |crd| names.push(crd.text("/metadata/name")))?;
        Ok(names)
    }

    /// Visits those of a CRD in one of its versions. After an error, there may be more.
    pub fn resources(
        &self,
        crd: &Crd,
        version: &str,
        visit: &mut dyn FnMut(&Json),
    ) -> Result<(), Unread> {
        let api_version = format!("{}/{version}", crd.group);
        let Some((client, retry)) = self.live else {
            if let Some(whole) = &self.snapshot.whole {
                whole.visit(&api_version, &crd.kind, "", visit);
            }
            return Err(not_in_dump());
        };
        let resource = crd.name.split('.').next().unwrap_or_default();
        if ![&crd.group, version, resource].into_iter().all(kube::is_valid_name) {
            return Err(Unread("the CRD's name is not valid".to_owned()));
        }
        let api = &format!("apis/{api_version}");
        let list = List { api, resource, page_size: 100, ..List::default() };
        Ok(client.list(&list, None, retry, visit)?)
    }

    /// With its data.
    pub fn configmap(&self, id: &Id) -> Option<Json> {
        let Some((client, retry)) = self.live else {
            return self.snapshot.bundles.get(id).cloned();
        };
        let namespace = Some(id.namespace.as_str());
        let collection = Collection { api_version: "v1", plural: "configmaps", namespace };
        client.get_optional(&collection, &id.name, retry).ok()?
    }

    /// Visits what the package server says that a catalog has of a package, in this namespace.
    pub fn offers(&self, package: &Id, visit: &mut dyn FnMut(&Offer)) {
        let kind = Kind::PackageManifest;
        let Some((client, retry)) = self.live else {
            let known = self.snapshot.packages().get(package).found();
            return known.into_iter().flat_map(|known| &known.offers).for_each(visit);
        };
        if !self.has_package_server.get() || !kube::is_valid_name(&package.name) {
            return;
        }
        let by_name = &format!("metadata.name={}", package.name);
        let once = Retry { wait: retry.wait, ..Retry::never(PACKAGE_TIMEOUT) };
        let list = Query::by_fields(kind, by_name).list;
        let listed = client.list(&list, Some(&package.namespace), &once, &mut |manifest| {
            if manifest["metadata"]["name"] == *package.name {
                self.record(kind, manifest);
                for offer in Package::from_json(manifest).iter().flat_map(|own| &own.offers) {
                    visit(offer);
                }
            }
        });
        // A refusal is quick, and may be for one namespace alone.
        self.has_package_server
            .set(listed.map_or_else(|error| error.status() == Some(403), |()| true));
    }

    pub fn is_saving(&self) -> bool {
        self.snapshot.recorder.is_some()
    }

    fn record(&self, kind: Kind, object: &Json) {
        if self.is_saving() && self.live.is_some() {
            self.fetched.borrow_mut().add(kind, object);
        }
    }

    /// Adds to the dump what is no object of the cluster. Credentials in it are masked.
    pub fn save_note(&self, kind: &str, name: &str, mut content: Json) {
        if self.is_saving() {
            recorder::mask(&mut content);
            self.notes.borrow_mut().push(own_object(kind, &Id::new("", name), content));
        }
    }

    /// One that a saved dump has.
    pub fn note(&self, kind: &str, name: &str) -> Option<Json> {
        let mut note = self.snapshot.whole.as_ref()?.get(OWN_API, kind, &Id::new("", name))?;
        Some(note.get_mut("content")?.take())
    }

    /// Visits those whose names start with `prefix`.
    pub fn notes(&self, kind: &str, prefix: &str, visit: &mut dyn FnMut(&Json)) {
        if let Some(whole) = &self.snapshot.whole {
            whole.visit(OWN_API, kind, prefix, &mut |note| visit(&note["content"]));
        }
    }

    /// A dump of these items of the snapshot, of the objects that were fetched, and of the notes.
    pub fn dump_of(&self, items: &BTreeSet<&DumpItem>, coverage: &Coverage) -> String {
        let mut more = Vec::from_iter(self.fetched.take().lines.into_values().flatten());
        more.append(&mut self.notes.borrow_mut());
        self.snapshot.dump_with(items, more, coverage)
    }
}
