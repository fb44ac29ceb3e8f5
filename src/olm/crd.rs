//! A CustomResourceDefinition of either API version, without its schemas.
//!
//! Every part is bounded, since those of thousands of bundles are kept at once.

use super::field::{Field, Place};
use super::names::NameForm;
use crate::base::limits;
use crate::base::text::shortened;

const MAX_ALIASES: usize = 10;

pub struct Crd {
    /// From its plural and its group, which is how `opm` knows it.
    pub name: String,
    pub group: String,
    pub kind: String,
    pub versions: Vec<CrdVersion>,
    pub versions_place: Place,
    /// Its kind, singular and short names, which no other CRD of the group may have.
    pub aliases: Vec<String>,
    pub names_line: usize,
}

pub struct CrdVersion {
    pub name: String,
    pub is_served: bool,
    pub is_stored: bool,
}

impl Crd {
    pub fn decode(object: &Field) -> Self {
        let list = object.get("spec.versions");
        let version = |name, is_served, is_stored| {
            let name = shortened(name, NameForm::Label.max_bytes()).into_owned();
            CrdVersion { name, is_served, is_stored }
        };
        let mut versions = Vec::with_capacity(list.items().len().min(limits::MAX_CRD_VERSIONS));
        for entry in list.items().take(limits::MAX_CRD_VERSIONS) {
            let (served, storage) = (entry.get("served"), entry.get("storage"));
            versions.push(version(entry.get("name").text(), served.is_true(), storage.is_true()));
        }
        // v1beta1 has a field for a single version, too.
        let single = object.get("spec.version").text();
        if !single.is_empty() && versions.iter().all(|version| version.name != single) {
            versions.push(version(single, true, versions.is_empty()));
        }

        let (group, names) = (object.get("spec.group").name(), object.get("spec.names"));
        let short_names = names.get("shortNames");
        let aliases = [names.get("kind"), names.get("singular")].into_iter();
        let aliases = aliases.chain(short_names.items()).map(|alias| alias.name());
        let name = format!("{}.{group}", names.get("plural").text());
        Self {
            name: shortened(&name, NameForm::Subdomain.max_bytes()).into_owned(),
            group,
            kind: names.get("kind").name(),
            versions,
            versions_place: list.place(),
            aliases: aliases.filter(|alias| !alias.is_empty()).take(MAX_ALIASES).collect(),
            names_line: names.value.line(),
        }
    }

    pub fn version(&self, name: &str) -> Option<&CrdVersion> {
        self.versions.iter().find(|version| version.name == name)
    }
}
