//! The properties of a bundle that the resolver reads. OLM copies them from the catalog to the
//! InstallPlan, and from there to the ClusterServiceVersion.

use super::model::{Bundle, Origin, PACKAGE};
use super::requirement::{Api, Requirement};
use crate::base::yaml::{self, Kind};
use crate::olm::field::{Field, is_spelling_of};
use crate::olm::version;

/// The resolver takes the first that is set.
const KINDS: [&str; 6] = ["gvk", "package", "all", "any", "not", "cel"];

/// Gives the text of a field that goes into the model, and may count it against a limit.
type Keep<'k> = &'k mut dyn FnMut(&Field) -> String;

impl Bundle {
    /// `annotation` is the JSON in which OLM has copied its properties.
    pub fn from_annotation(name: &str, annotation: &str) -> Self {
        let mut bundle = Self::new(name.to_owned(), None, Origin::nowhere());
        let Some((Ok(document), _)) = yaml::parse_json(annotation.as_bytes()) else {
            return bundle;
        };
        let keep = &mut |field: &Field| text(field).to_owned();
        for property in Field::root(document.root()).get("properties").items() {
            let (type_, value) = (property.get("type").text(), property.get("value"));
            if type_ == PACKAGE {
                bundle.version = version::parse_tolerantly(value.get("version").text());
            }
            bundle.add_property(type_, &value, Origin::nowhere(), keep);
        }
        bundle
    }

    pub(super) fn add_property(&mut self, type_: &str, value: &Field, origin: Origin, keep: Keep) {
        let requirement = match type_ {
            "olm.deprecated" => return self.is_prohibited = true,
            // OpenShift takes two for an invalid value.
            "olm.maxOpenShiftVersion" => {
                return match &mut self.max_openshift_version {
                    Some(earlier) => earlier.extend([" and ", &keep(value)]),
                    none => *none = Some(keep(value)),
                };
            }
            "olm.label" => return self.labels.push(keep(&value.get("label"))),
            "olm.gvk" => return self.apis.push(api(value, keep)),
            "olm.gvk.required" => Requirement::Api(api(value, keep)),
            "olm.package.required" => package(value, keep),
            "olm.label.required" => Requirement::Label(keep(&value.get("label"))),
            "olm.constraint" => constraint(value, keep),
            _ => return,
        };
        self.requirements.push((requirement, origin));
    }
}

/// A number that lacks its quotes is a flaw of its own, and still tells what was meant.
pub(super) fn text<'d>(field: &Field<'d, '_>) -> &'d str {
    field.value.as_written().filter(|_| field.is_set()).unwrap_or_default()
}

fn api(value: &Field, keep: Keep) -> Api {
    let [group, version, kind] = ["group", "version", "kind"].map(|key| keep(&value.get(key)));
    Api { group, version, kind }
}

fn package(value: &Field, keep: Keep) -> Requirement {
    let [name, range] = ["packageName", "versionRange"].map(|key| keep(&value.get(key)));
    Requirement::Package { name, range }
}

/// The depth of a document bounds the recursion.
fn constraint(value: &Field, keep: Keep) -> Requirement {
    // It takes memory even with no text.
    keep(value);
    let kind = KINDS.into_iter().find(|kind| value.get(kind).is_set()).unwrap_or("cel");
    let inner = value.get(kind);
    let parts = inner.get("constraints");
    let mut each_part = || parts.items().map(|part| constraint(&part, keep)).collect();
    match kind {
        _ if !has_only(value, &[kind, "failureMessage"]) => Requirement::Unknown,
        "gvk" if has_only(&inner, &["group", "version", "kind"]) => {
            Requirement::Api(api(&inner, keep))
        }
        "package" if has_only(&inner, &["packageName", "versionRange"]) => package(&inner, keep),
        _ if !has_only(&inner, &["constraints"]) || parts.value.kind() != Kind::List => {
            Requirement::Unknown
        }
        "all" => Requirement::All(each_part()),
        "any" => Requirement::Any(each_part()),
        "not" => Requirement::Not(each_part()),
        _ => Requirement::Unknown,
    }
}

/// The resolver refuses a key that it does not know.
fn has_only(value: &Field, names: &[&str]) -> bool {
    let is_known = |key| names.iter().any(|name| is_spelling_of(key, name));
    value.value.kind() == Kind::Map
        && value.fields().all(|(key, field)| is_known(key) || !field.is_set())
}
