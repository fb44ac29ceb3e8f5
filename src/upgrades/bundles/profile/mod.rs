//! What whoever approves an upgrade wants to know of a bundle, but for its CRDs. `check` keeps none
//! of it, since it has thousands of bundles.

mod dependencies;
mod operator;

use std::path::Path;

use super::inventory::Inventory;
use super::rights::Grants;
use crate::base::failure::Failure;
use crate::base::limits;
use crate::base::text::shortened;
use crate::base::yaml::{Kind, Value};
use crate::image::source::Opened;
use crate::olm::bundle::{Bundle, METADATA};
use crate::olm::csv::Csv;
use crate::olm::field::Field;
use crate::olm::kinds::CSV;
use crate::olm::names::NameForm;
use crate::olm::target::Olm;
use crate::olm::version::{self, Version};
use crate::olm::{configmap, manifest};

#[derive(Default)]
pub struct Profile {
    pub package: String,
    pub csv: Csv,
    pub grants: Grants,
    pub inventory: Inventory,
}

impl Profile {
    /// It passes over what cannot be read, which `check` reports.
    pub fn read(source: &Opened, olm: Olm) -> Result<Self, Failure> {
        let mut profile = Self::default();
        if let Ok(bundle) = source.locate().and_then(|root| Bundle::survey(&*source.tree, &root)) {
            let package = bundle.annotations.package().trim();
            profile.package = shortened(package, NameForm::Subdomain.max_bytes()).into_owned();
            for (file, _) in configmap::load_order(&bundle) {
                profile.add_file(&bundle.content(file).unwrap_or_default(), olm);
            }
            profile.add_metadata(&bundle);
        }
        source.tree.failure().map_or(Ok(profile), Err)
    }

    pub fn version(&self) -> Option<Version> {
        version::parse_tolerantly(self.csv.version.as_deref()?)
    }

    fn add_file(&mut self, content: &[u8], olm: Olm) {
        if olm == Olm::V1 {
            for document in manifest::documents(content).map_while(Result::ok) {
                self.add_items(document.root());
            }
        } else if let Ok(decoded) = manifest::decode(content) {
            self.add(&Field::root(decoded.document.root()), olm);
        }
    }

    /// OLM v1 takes a list apart, whatever its kind.
    fn add_items(&mut self, value: Value) {
        if value.get("items").kind() != Kind::List {
            return self.add(&Field::root(value), Olm::V1);
        }
        for item in value.get("items").items() {
            self.add_items(item);
        }
    }

    fn add(&mut self, object: &Field, olm: Olm) {
        if object.get("kind").text() != CSV {
            self.grants.add_manifest(object);
        } else if object.value.json_bytes() as u64 <= limits::MAX_CSV_BYTES {
            // Both OLMs install only the last.
            self.csv = Csv::decode(object);
            self.grants.set_csv(object, olm);
            self.inventory = operator::inventory(&self.csv, &object.get("spec"));
            dependencies::of_csv(&self.csv, &object.get("spec"), &mut self.inventory);
        }
    }

    /// `opm` takes each list from the first file that has it.
    fn add_metadata(&mut self, bundle: &Bundle) {
        let Ok((directory, _)) = bundle.resolve(Path::new(METADATA)) else { return };
        let mut wanted = vec![dependencies::DEPENDENCIES, "properties"];
        for name in bundle.tree.list(&directory).unwrap_or_default() {
            if let Ok(file) = bundle.file(&Path::new(METADATA).join(name))
                && file.bytes <= limits::MAX_SETTINGS_BYTES
                && let Ok(content) = bundle.content(&file)
                && let Ok(decoded) = manifest::first_document(&content)
            {
                let root = Field::root(decoded.document.root());
                wanted.retain(|key| {
                    dependencies::of_list(key, &root.get(key), &mut self.inventory);
                    root.get(key).is_empty()
                });
            }
        }
    }
}
