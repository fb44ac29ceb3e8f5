//! What OLM makes of a bundle's files: one ClusterServiceVersion, CRDs and other objects.

use std::rc::Rc;

use super::{Bundle, Error, File};
use crate::base::text;
use crate::base::yaml::Document;
use crate::olm::configmap::load_order;
use crate::olm::crd::Crd;
use crate::olm::csv::Csv;
use crate::olm::field::{Field, Place};
use crate::olm::kinds::{BundleKind, CRD, CSV, Route};
use crate::olm::manifest::{Undecodable, decode};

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
    /// Reads the ClusterServiceVersion alone, whatever is wrong with the other files. One that
    /// cannot be read matters only if it might hold the CSV that OLM installs.
    pub fn only_csv(bundle: &'b Bundle) -> Result<Self, Error> {
        let (mut contents, mut unreadable) = (Self::default(), None);
        for (file, _) in load_order(bundle) {
            match bundle.read(file).map(|bytes| parse_csv(&bytes)) {
                Ok(Some(document)) => {
                    contents.add(file, &BundleObject::decode(&Field::root(document.root())));
                    unreadable = None;
                }
                Ok(None) => {}
                Err(error) => unreadable = Some(error),
            }
        }
        unreadable.map_or(Ok(contents), Err)
    }

    /// Files must come in their [`load_order`].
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

/// How the file was saved is for `check` to judge, so a mark or a leading `---` changes nothing.
fn parse_csv(bytes: &[u8]) -> Option<Document> {
    let text = text::decode(bytes).ok().filter(|text| text.contains(CSV))?;
    let decoded = match decode(text.as_bytes()) {
        Err(Undecodable::EmptyFirstDocument) => decode(text.replacen("\n---", "\n#", 1).as_bytes()),
        decoded => decoded,
    };
    let document = decoded.ok()?.document;
    (document.root().get("kind").as_str() == Some(CSV)).then_some(document)
}
