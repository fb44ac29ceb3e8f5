//! A CustomResourceDefinition of either API version, as the API server returns it.
//!
//! Every part is bounded, since those of thousands of bundles are kept at once.

mod decode;
mod path;
mod schema;
#[cfg(feature = "network")]
pub mod validate;

use std::cmp::Ordering;
use std::rc::Rc;

pub use path::FieldPath;
pub use schema::{Difference, Role, Schema};

use super::field::{Field, Place};
use super::names::NameForm;
use crate::base::limits;
use crate::base::text::shortened;

const MAX_ALIASES: usize = 10;

pub const RESOURCE_POLICY: &str = "helm.sh/resource-policy";

pub struct Crd {
    /// From its plural and its group, which is how `opm` knows it.
    pub name: String,
    pub group: String,
    pub kind: String,
    pub is_namespaced: bool,
    pub scope_line: usize,
    pub versions: Vec<CrdVersion>,
    pub versions_place: Place,
    /// Its kind, singular and short names, which no other CRD of the group may have.
    pub aliases: Vec<String>,
    pub names_line: usize,
    pub is_v1beta1: bool,
    /// Whether the API server prunes nothing from its resources, which is the default of v1beta1.
    pub keeps_unknown_fields: bool,
    /// In the manifest itself. A ClusterServiceVersion can name one, too.
    pub has_conversion_webhook: bool,
    /// Whether Helm leaves it in the cluster when a release no longer has it.
    pub outlives_release: bool,
    /// False if a limit kept out some of its versions or schemas.
    pub is_complete: bool,
}

pub struct CrdVersion {
    pub name: String,
    pub is_served: bool,
    pub is_stored: bool,
    /// One that allows anything, if it has none.
    pub schema: Rc<Schema>,
    pub schema_line: usize,
    /// Its place in `spec.versions`. `None` if its schema is v1beta1's, which all versions share.
    index: Option<u8>,
}

impl Crd {
    pub fn decode(object: &Field) -> Self {
        let (group, names) = (object.get("spec.group").name(), object.get("spec.names"));
        let short_names = names.get("shortNames");
        let aliases = [names.get("kind"), names.get("singular")].into_iter();
        let aliases = aliases.chain(short_names.items()).map(|alias| alias.name());
        let name = format!("{}.{group}", names.get("plural").text());
        let is_v1beta1 = object.get("apiVersion").text().ends_with("/v1beta1");
        let keeps_unknown_fields = object.get("spec.preserveUnknownFields").value.as_bool();
        let (scope, annotations) = (object.get("spec.scope"), object.get("metadata.annotations"));
        let mut crd = Self {
            name: shortened(&name, NameForm::Subdomain.max_bytes()).into_owned(),
            group,
            kind: names.get("kind").name(),
            is_namespaced: scope.text() != "Cluster",
            scope_line: scope.value.line(),
            versions: Vec::new(),
            versions_place: object.get("spec.versions").place(),
            aliases: aliases.filter(|alias| !alias.is_empty()).take(MAX_ALIASES).collect(),
            names_line: names.value.line(),
            is_v1beta1,
            keeps_unknown_fields: keeps_unknown_fields.unwrap_or(is_v1beta1),
            has_conversion_webhook: object.get("spec.conversion.strategy").text() == "Webhook",
            outlives_release: annotations.key(RESOURCE_POLICY).text() == "keep",
            is_complete: true,
        };
        crd.decode_versions(&object.get("spec"));
        crd
    }

    fn decode_versions(&mut self, spec: &Field) {
        let list = spec.get("versions");
        self.is_complete = list.items().len() <= limits::MAX_CRD_VERSIONS;
        let mut decode_schema = |root: &Field| {
            let schema = decode::schema(root.value);
            self.is_complete &= schema.is_some();
            schema.unwrap_or_default()
        };
        let version_name = |name| shortened(name, NameForm::Label.max_bytes()).into_owned();
        let validation = spec.get("validation.openAPIV3Schema");
        let shared = (self.is_v1beta1 && validation.is_set()).then(|| decode_schema(&validation));

        self.versions.reserve_exact(list.items().len().clamp(1, limits::MAX_CRD_VERSIONS));
        for (index, entry) in (0..).zip(list.items().take(limits::MAX_CRD_VERSIONS)) {
            let own = entry.get("schema.openAPIV3Schema");
            self.versions.push(CrdVersion {
                name: version_name(entry.get("name").text()),
                is_served: entry.get("served").is_true(),
                is_stored: entry.get("storage").is_true(),
                schema: shared.clone().unwrap_or_else(|| decode_schema(&own)),
                schema_line: if shared.is_some() { validation.value } else { own.value }.line(),
                index: shared.is_none().then_some(index),
            });
        }
        // v1beta1 has a field for a single version, too.
        let single = spec.get("version").text();
        if !single.is_empty() && self.version(single).is_none() {
            self.versions.push(CrdVersion {
                name: version_name(single),
                is_served: true,
                is_stored: self.versions.is_empty(),
                schema: shared.unwrap_or_default(),
                schema_line: validation.value.line(),
                index: None,
            });
        }
    }

    pub fn version(&self, name: &str) -> Option<&CrdVersion> {
        self.versions.iter().find(|version| version.name == name)
    }

    pub fn stored_version(&self) -> Option<&CrdVersion> {
        self.versions.iter().find(|version| version.is_stored)
    }

    pub fn scope(&self) -> &'static str {
        if self.is_namespaced { "Namespaced" } else { "Cluster" }
    }

    /// Each version that both have, as it is here and as it is in `new`. A version is left out if
    /// its schema stays the same, or changes just as that of an earlier one does.
    pub fn changed_versions<'c>(
        &'c self,
        new: &'c Self,
        counts: fn(&CrdVersion) -> bool,
    ) -> Vec<(&'c CrdVersion, &'c CrdVersion)> {
        let mut pairs: Vec<(&CrdVersion, &CrdVersion)> = Vec::new();
        for after in new.versions.iter().filter(|version| counts(version)) {
            let Some(before) = self.version(&after.name).filter(|version| counts(version)) else {
                continue;
            };
            let is_repeated = pairs
                .iter()
                .any(|(old, new)| old.schema == before.schema && new.schema == after.schema);
            if before.schema != after.schema && !is_repeated {
                pairs.push((before, after));
            }
        }
        pairs
    }
}

impl CrdVersion {
    /// Where the manifest has the schema of a field. The line is that of the whole schema.
    pub fn place_of(&self, path: &FieldPath) -> Place {
        let path = path.in_manifest();
        let field = match self.index {
            Some(index) => format!("spec.versions[{index}].schema.openAPIV3Schema{path}"),
            None => format!("spec.validation.openAPIV3Schema{path}"),
        };
        Place { line: self.schema_line, field }
    }

    /// By Kubernetes' priority, in which `foo` < `v1alpha1` < `v2alpha1` < `v1beta1` < `v1`.
    pub fn cmp_priority(&self, other: &Self) -> Ordering {
        priority(&self.name).cmp(&priority(&other.name)).then_with(|| other.name.cmp(&self.name))
    }
}

/// `size` is a number, or the length that `keyword` bounds. Only a number's bound `is_exclusive`.
pub fn breaks_bound(size: f64, keyword: &str, bound: f64, is_exclusive: bool) -> bool {
    match keyword {
        // Go allows for the rounding of fractions.
        "multipleOf" if bound > 0.0 => (size / bound - (size / bound).round()).abs() > 1e-9,
        "multipleOf" => true,
        "minimum" | "maximum" if is_exclusive && size == bound => true,
        _ if keyword.starts_with("min") => size < bound,
        _ => size > bound,
    }
}

/// The stability, then the two numbers.
fn priority(version: &str) -> Option<[u64; 3]> {
    let version = version.strip_prefix('v')?;
    for (stability, word) in [(0, "alpha"), (1, "beta")] {
        if let Some((major, minor)) = version.split_once(word) {
            return Some([stability, major.parse().ok()?, minor.parse().ok()?]);
        }
    }
    Some([2, version.parse().ok()?, 0])
}
