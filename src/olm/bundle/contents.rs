//! What OLM makes of a bundle's files: one ClusterServiceVersion, CRDs and other objects.

use std::rc::Rc;

use super::{Annotations, Bundle, File};
use crate::olm::crd::Crd;
use crate::olm::csv::Csv;
use crate::olm::field::{Field, Place};
use crate::olm::kinds::{CRD, CSV, Kind, Route};

/// The object in one manifest. Files of the same content can share it.
#[derive(Default)]
pub enum Object {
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
    pub kind: &'static Kind,
    pub version: String,
    /// That of `apiVersion`.
    pub place: Place,
}

impl Object {
    pub fn decode(object: &Field) -> Self {
        let Some(kind) = Kind::named(object.get("kind").text()) else { return Self::Other };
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
    /// As in [`Object::Csv`].
    pub csv: Option<Rc<Csv>>,
}

/// A bundle, decoded. Its reader decodes the files, so that it can cache them, and say what is
/// wrong with each while it has the document.
pub struct Contents<'b> {
    pub annotations: &'b Annotations,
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
    pub fn new(bundle: &'b Bundle) -> Self {
        Self {
            annotations: &bundle.annotations,
            installed: None,
            rendered: None,
            ignored_csvs: Vec::new(),
            crds: Vec::new(),
            apis: Vec::new(),
        }
    }

    /// Files must come in the order of [`crate::olm::configmap::load_order`].
    pub fn add(&mut self, file: &'b File, object: &Object) {
        match object {
            Object::Csv(csv) => {
                if let Some(earlier) = self.installed.replace(CsvFile { file, csv: csv.clone() }) {
                    self.ignored_csvs.push(earlier.file);
                    self.rendered.get_or_insert(earlier);
                }
            }
            Object::Crd(crd, api) => {
                self.crds.push((file, Rc::clone(crd)));
                self.apis.push((file, api.clone()));
            }
            Object::Untyped(api) => self.apis.push((file, api.clone())),
            Object::Other => {}
        }
    }

    /// The one that OLM installs, if it was decoded.
    pub fn csv(&self) -> Option<(&'b File, &Csv)> {
        let CsvFile { file, csv } = self.installed.as_ref()?;
        Some((file, csv.as_deref()?))
    }
}
