//! What OLM makes of a bundle's files: one ClusterServiceVersion, CRDs and other objects.

use std::rc::Rc;

use super::File;
use crate::olm::crd::Crd;
use crate::olm::csv::Csv;
use crate::olm::field::{Field, Place};
use crate::olm::kinds::{BundleKind, CRD, CSV, Route};

/// The object in one manifest. Files of the same content can share it.
#[derive(Default)]
pub enum BundleObject {
    /// `None` if its reader found it too large to decode.
    Csv(Option<Rc<Csv>>),
    Crd(Rc<Crd>, Api),
    /// OLM sends it as it is, to the API that it names.
    Untyped(Api),
    #[default]
    Other,
}

#[derive(Clone)]
pub struct Api {
    pub kind: &'static BundleKind,
    pub version: String,
    /// That of `apiVersion`.
    pub place: Place,
}

impl BundleObject {
    pub fn decode(object: &Field) -> Self {
        let Some(kind) = BundleKind::named(object.get("kind").text()) else { return Self::Other };
        let version = object.get("apiVersion");
        let api = || Api { kind, version: version.name(), place: version.place() };
        match (kind.name, kind.route) {
            (CSV, _) => Self::Csv(Some(Rc::new(Csv::decode(object)))),
            (CRD, _) => Self::Crd(Rc::new(Crd::decode(object)), api()),
            (_, Route::AsWritten(_)) => Self::Untyped(api()),
            (_, Route::Fixed(_)) => Self::Other,
        }
    }
}

pub struct CsvFile<'b> {
    pub file: &'b File,
    /// As in [`BundleObject::Csv`].
    pub csv: Option<Rc<Csv>>,
}

/// A bundle, decoded. Its reader decodes the files, so that it can cache them, and say what is
/// wrong with each while it has the document.
#[derive(Default)]
pub struct Contents<'b> {
    /// The ClusterServiceVersion that OLM installs, which is the last.
    pub installed: Option<CsvFile<'b>>,
    /// The one that `opm` renders, which is the first, where that is another.
    pub rendered: Option<CsvFile<'b>>,
    /// All but the installed one.
    pub ignored_csvs: Vec<&'b File>,
    pub crds: Vec<(&'b File, Rc<Crd>)>,
    /// Of each object that OLM sends to the API that it names.
    pub apis: Vec<(&'b File, Api)>,
}

impl<'b> Contents<'b> {
    /// Files must come in the order of [`crate::olm::configmap::load_order`].
    pub fn add(&mut self, file: &'b File, object: &BundleObject) {
        match object {
            BundleObject::Csv(csv) => {
                if let Some(earlier) = self.installed.replace(CsvFile { file, csv: csv.clone() }) {
                    self.ignored_csvs.push(earlier.file);
                    self.rendered.get_or_insert(earlier);
                }
            }
            BundleObject::Crd(crd, api) => {
                self.crds.push((file, Rc::clone(crd)));
                self.apis.push((file, api.clone()));
            }
            BundleObject::Untyped(api) => self.apis.push((file, api.clone())),
            BundleObject::Other => {}
        }
    }

    /// The one that OLM installs, if it was decoded.
    pub fn csv(&self) -> Option<(&'b File, &Csv)> {
        let CsvFile { file, csv } = self.installed.as_ref()?;
        Some((file, csv.as_deref()?))
    }
}
