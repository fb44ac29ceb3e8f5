//! What a bundle's properties require. `opm` looks into few of them; the resolver does.

use super::blob::Blob;
use crate::base::yaml::Kind;
use crate::olm::catalog::{Api, Requirement};
use crate::olm::field::{Field, is_spelling_of};

/// The resolver takes the first that is set.
const KINDS: [&str; 6] = ["gvk", "package", "all", "any", "not", "cel"];

/// `None` for a property that requires nothing.
pub fn read(blob: &mut Blob, type_: &str, value: &Field) -> Option<Requirement> {
    Some(match type_ {
        "olm.gvk.required" => Requirement::Api(api(blob, value)),
        "olm.package.required" => package(blob, value),
        "olm.label.required" => Requirement::Label(blob.keep(&value.get("label"))),
        "olm.constraint" => constraint(blob, value),
        _ => return None,
    })
}

pub fn api(blob: &mut Blob, value: &Field) -> Api {
    let [group, version, kind] = ["group", "version", "kind"].map(|key| blob.keep(&value.get(key)));
    Api { group, version, kind }
}

fn package(blob: &mut Blob, value: &Field) -> Requirement {
    let [name, range] = ["packageName", "versionRange"].map(|key| blob.keep(&value.get(key)));
    Requirement::Package { name, range }
}

/// The depth of a document bounds the recursion.
fn constraint(blob: &mut Blob, value: &Field) -> Requirement {
    blob.drafts.count("");
    let kind = KINDS.into_iter().find(|kind| value.get(kind).is_set()).unwrap_or("cel");
    let inner = value.get(kind);
    let parts = inner.get("constraints");
    let mut each_part = || parts.items().map(|part| constraint(blob, &part)).collect();
    match kind {
        _ if !has_only(value, &[kind, "failureMessage"]) => Requirement::Unknown,
        "gvk" if has_only(&inner, &["group", "version", "kind"]) => {
            Requirement::Api(api(blob, &inner))
        }
        "package" if has_only(&inner, &["packageName", "versionRange"]) => package(blob, &inner),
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
