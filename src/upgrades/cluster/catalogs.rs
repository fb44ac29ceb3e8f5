//! The cluster's catalogs, each read at most once, and only when a forecast needs it.

use std::cell::OnceCell;
use std::path::Path;
use std::rc::Rc;

use super::contents::Contents;
use crate::base::failure::{Exit, Failure};
use crate::base::text::listed;
use crate::cluster::objects::{CatalogSource, Fields, Id};
use crate::cluster::{Details, Snapshot};
use crate::image::oci::Settings;
use crate::image::source::{Opened, Source};
use crate::olm::catalog::Package;
use crate::olm::configmap::StoredBundle;
use crate::olm::resolver::Candidate;

/// The kinds of note in which a saved dump has a catalog.
pub const CATALOG_NOTE: &str = "Catalog";
pub const BLOB_NOTE: &str = "Blob";

/// What `--catalog` gives in place of the catalog of this name, or with none, of all others.
pub struct StandIn {
    pub name: Option<String>,
    pub contents: Rc<Contents>,
}

/// A forecast knows a catalog by its place in `all`.
pub struct Catalogs<'s> {
    pub all: Vec<Listed>,
    details: &'s Details<'s>,
    registry: &'s Settings,
}

pub struct Listed {
    /// A ClusterCatalog has no namespace. With no name, it stands for those that were not seen.
    pub id: Id,
    pub priority: i64,
    /// By digest, where the cluster tells that.
    pub image: Option<String>,
    folder: Option<String>,
    /// Whether its contents are the user's, or were when the dump was saved.
    pub is_stood_in: bool,
    contents: OnceCell<Result<Rc<Contents>, Failure>>,
}

impl<'s> Catalogs<'s> {
    pub fn new(
        snapshot: &Snapshot,
        details: &'s Details,
        stand_ins: &[StandIn],
        registry: &'s Settings,
    ) -> Result<Self, Failure> {
        let mut all = listed_in(snapshot);
        for catalog in &mut all {
            let named = stand_ins.iter().rfind(|stand_in| stand_in.names(&catalog.id));
            let note = details.note(CATALOG_NOTE, &catalog.note_name());
            catalog.is_stood_in = note.is_some_and(|note| note["standIn"] == true);
            if let Some(stand_in) = named.or(stand_ins.iter().find(|own| own.name.is_none())) {
                catalog.contents = Ok(Rc::clone(&stand_in.contents)).into();
                catalog.is_stood_in = true;
            }
        }
        for stand_in in stand_ins {
            if let Some(name) = &stand_in.name
                && !all.iter().any(|catalog| stand_in.names(&catalog.id))
            {
                let names = all.iter().map(|own| &own.id).filter(|id| !id.name.is_empty());
                let cause = format!("--catalog names {name}, and no such catalog was seen");
                let fix = format!("leave out the name, or use one of: {}", listed(names, 10));
                return Err(Failure::new(Exit::Usage, cause, fix));
            }
        }
        Ok(Self { all, details, registry })
    }

    pub fn number_of(&self, id: &Id) -> Option<usize> {
        self.all.iter().position(|catalog| catalog.id == *id)
    }

    pub fn read(&self, number: usize) -> Result<&Contents, &Failure> {
        let catalog = &self.all[number];
        catalog.contents.get_or_init(|| self.fetch(catalog)).as_deref()
    }

    /// The package that a bundle is of, if its catalog has been read.
    pub fn package_of(&self, bundle: Candidate) -> Option<&Package> {
        self.all[bundle.catalog?].contents()?.catalog.package(bundle.package)
    }

    fn fetch(&self, catalog: &Listed) -> Result<Rc<Contents>, Failure> {
        let name = catalog.note_name();
        if let Some(note) = self.details.note(CATALOG_NOTE, &name) {
            let mut blobs = String::new();
            self.details.notes(BLOB_NOTE, &name, &mut |blob| blobs += &format!("{blob}\n"));
            let file = [("catalog.json".to_owned(), blobs.into_bytes())];
            let opened = Opened::from_embedded(StoredBundle::from_manifests(file.into_iter()));
            return Contents::read(&note.text("/source"), &opened, Some("/manifests".as_ref()))
                .map(Rc::new);
        }
        let Some(image) = &catalog.image else {
            return Err(Failure::new(Exit::BadInput, "no image of it was seen", ""));
        };
        let twins = self
            .all
            .iter()
            .filter(|own| own.image == catalog.image && own.folder == catalog.folder);
        if let Some(known) = twins.filter(|own| !own.is_stood_in).find_map(|own| own.contents.get())
        {
            return known.clone();
        }
        let opened = Source::open_image(image, self.registry)?;
        let folder = catalog.folder.as_ref().map(|folder| Path::new("/").join(folder));
        Contents::read(image, &opened, folder.as_deref()).map(Rc::new)
    }
}

impl Listed {
    fn new(id: Id, priority: i64, image: Option<String>) -> Self {
        Self { id, priority, image, folder: None, is_stood_in: false, contents: OnceCell::new() }
    }

    /// `None` unless it has been read.
    pub fn contents(&self) -> Option<&Contents> {
        self.contents.get()?.as_deref().ok()
    }

    /// It also starts the names of its blobs.
    pub fn note_name(&self) -> String {
        format!("{}/{} ", self.id.namespace, self.id.name)
    }
}

impl StandIn {
    fn names(&self, catalog: &Id) -> bool {
        self.name.as_ref().is_some_and(|name| *name == catalog.name || *name == catalog.to_string())
    }
}

/// With those that a Subscription names in vain, and last the one for all that were not seen.
fn listed_in(snapshot: &Snapshot) -> Vec<Listed> {
    let mut all = Vec::new();
    for catalog in snapshot.catalogs().seen() {
        let listed =
            Listed::new(catalog.id.clone(), catalog.priority, served_image(snapshot, catalog));
        all.push(Listed { folder: catalog.folder.clone(), ..listed });
    }
    for catalog in snapshot.cluster_catalogs().seen() {
        let served = catalog.resolved_image.as_ref().filter(|_| catalog.status.is_current);
        let image = served.or(catalog.image.as_ref()).cloned();
        all.push(Listed::new(Id::new("", &catalog.name), catalog.priority, image));
    }
    for subscription in snapshot.subscriptions().seen() {
        if !all.iter().any(|catalog| catalog.id == subscription.catalog) {
            all.push(Listed::new(subscription.catalog.clone(), 0, None));
        }
    }
    all.push(Listed::new(Id::default(), 0, None));
    all
}

/// A tag may have moved since the catalog's pod was started.
fn served_image(snapshot: &Snapshot, catalog: &CatalogSource) -> Option<String> {
    let image = catalog.image.as_deref()?;
    let mut newest = None;
    for pod in snapshot.pods().seen_in(&catalog.id.namespace) {
        let is_serving = pod.is_ready && !pod.is_deleted && pod.catalog_image() == Some(image);
        if is_serving && pod.catalog().as_ref() == Some(&catalog.id) {
            let digest = pod.catalog_image_id.as_ref().and_then(|id| Some(id.split_once('@')?.1));
            newest = newest.max(digest.map(|digest| (pod.created, digest)));
        }
    }
    Some(match newest {
        Some((_, digest)) if !image.contains('@') => format!("{image}@{digest}"),
        _ => image.to_owned(),
    })
}
