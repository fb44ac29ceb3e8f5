//! What OLM makes of a bundle's files: one ClusterServiceVersion, CRDs and other objects.

use std::rc::Rc;

use super::{File, Footprint};
use crate::olm::crd::Crd;
use crate::olm::csv::Csv;
use crate::olm::field::{Field, Located, Place};
use crate::olm::install::v1::{HELM_HOOK, is_left_to_a_hook};
use crate::olm::kinds::{BundleKind, CRD, CSV};
use crate::olm::target::Olm;

/// OpenShift makes the Secret that this annotation of a Service names.
const SERVING_CERT_KEYS: [&str; 2] = [
    "service.beta.openshift.io/serving-cert-secret-name",
    "service.alpha.openshift.io/serving-cert-secret-name",
];

/// An object of a manifest. Files of the same content can share it.
pub struct BundleObject {
    pub kind: &'static BundleKind,
    pub name: String,
    pub api_version: Located<String>,
    /// Whether it is its file's first document. Classic OLM and `opm` read no other.
    pub is_first: bool,
    /// Whether OLM v1 leaves it out, as a hook of Helm.
    pub is_hook: bool,
    pub body: Body,
    pub footprint: Rc<Footprint>,
}

pub enum Body {
    /// `None` if its reader found it too large to decode.
    Csv(Option<Rc<Csv>>),
    Crd(Rc<Crd>),
    Service {
        serving_cert: String,
        /// Only a Service's single port may have no name.
        unnamed_port: Option<Located<i64>>,
    },
    Binding {
        /// As `KIND/NAME`.
        role: Located<String>,
    },
    Account {
        uid: Option<Place>,
        resource_version: Option<Place>,
    },
    /// A ConfigMap or a Secret.
    Data {
        /// Sorted.
        keys: Vec<String>,
        type_: String,
    },
    Other,
}

impl BundleObject {
    pub fn new(kind: &'static BundleKind, object: &Field, is_first: bool, body: Body) -> Self {
        let (name, version) = (object.get("metadata.name").name(), object.get("apiVersion"));
        let is_hook = is_left_to_a_hook(&object.get("metadata.annotations").key(HELM_HOOK));
        let api_version = version.locate(version.name());
        let footprint = Rc::new(Footprint::new(kind, object));
        Self { kind, name, api_version, is_first, is_hook, body, footprint }
    }

    pub fn is_installed_by(&self, olm: Olm) -> bool {
        self.kind.is_installed_by(olm) && if olm == Olm::V1 { !self.is_hook } else { self.is_first }
    }
}

impl Body {
    pub fn decode(kind: &BundleKind, object: &Field) -> Self {
        match kind.name {
            CSV => Self::Csv(Some(Rc::new(Csv::decode(object)))),
            CRD => Self::Crd(Rc::new(Crd::decode(object))),
            "Service" => {
                let annotations = object.get("metadata.annotations");
                let named = SERVING_CERT_KEYS.map(|key| annotations.key(key).name());
                let serving_cert = named.into_iter().find(|name| !name.is_empty());
                let ports = object.get("spec.ports");
                let port = ports.items().find(|port| port.get("name").is_empty());
                Self::Service {
                    serving_cert: serving_cert.unwrap_or_default(),
                    unnamed_port: port.map(|port| port.locate(port.get("port").number() as i64)),
                }
            }
            "RoleBinding" | "ClusterRoleBinding" => {
                let role = object.get("roleRef");
                let name = format!("{}/{}", role.get("kind").name(), role.get("name").name());
                Self::Binding { role: role.locate(name) }
            }
            "ServiceAccount" => {
                let place = |name| {
                    Some(object.get(name))
                        .filter(|field| !field.is_empty())
                        .map(|field| field.place())
                };
                Self::Account {
                    uid: place("metadata.uid"),
                    resource_version: place("metadata.resourceVersion"),
                }
            }
            "ConfigMap" | "Secret" => {
                let mut keys = Vec::new();
                for map in ["data", "binaryData", "stringData"] {
                    keys.extend(object.get(map).entries().map(|(key, _)| key.to_owned()));
                }
                keys.sort();
                Self::Data { keys, type_: object.get("type").name() }
            }
            _ => Self::Other,
        }
    }
}

pub struct CsvFile<'b> {
    pub file: &'b File,
    /// As in [`Body::Csv`].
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
    /// Those in a first document.
    pub crds: Vec<(&'b File, Rc<Crd>)>,
    /// All but the ClusterServiceVersions.
    pub objects: Vec<(&'b File, Rc<BundleObject>)>,
}

impl<'b> Contents<'b> {
    /// Files must come in the order of [`crate::olm::configmap::load_order`].
    pub fn add(&mut self, file: &'b File, object: &Rc<BundleObject>) {
        match &object.body {
            Body::Csv(csv) if object.is_first => return self.add_csv(file, csv.clone()),
            Body::Csv(_) => return,
            Body::Crd(crd) if object.is_first => self.crds.push((file, Rc::clone(crd))),
            _ => {}
        }
        self.objects.push((file, Rc::clone(object)));
    }

    pub fn add_csv(&mut self, file: &'b File, csv: Option<Rc<Csv>>) {
        if let Some(earlier) = self.installed.replace(CsvFile { file, csv }) {
            self.ignored_csvs.push(earlier.file);
            self.rendered.get_or_insert(earlier);
        }
    }

    pub fn installed_by(&self, olm: Olm) -> impl Iterator<Item = (&'b File, &Rc<BundleObject>)> {
        let objects = self.objects.iter().map(|(file, object)| (*file, object));
        objects.filter(move |(_, object)| object.is_installed_by(olm))
    }

    /// The one that OLM installs, if it was decoded.
    pub fn csv(&self) -> Option<(&'b File, &Csv)> {
        let CsvFile { file, csv } = self.installed.as_ref()?;
        Some((file, csv.as_deref()?))
    }
}
