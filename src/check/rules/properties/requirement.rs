//! A package or an API that a bundle requires, and that the resolver can find in no catalog.

use super::{Reader, UNRESOLVED};
use crate::check::findings::shown;
use crate::check::rules::similar;
use crate::olm::apis;
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::olm::version;
use crate::report::codes::check as codes;

pub const PACKAGE: [&str; 2] = ["packageName", "versionRange"];
pub const GVK: [&str; 3] = ["group", "version", "kind"];

pub fn package_name(value: &Field) -> String {
    format!("the package {:?}", value.get("packageName").name())
}

pub fn api_name(value: &Field) -> String {
    let [group, version, kind] = GVK.map(|key| value.get(key).name());
    format!("the API {kind} ({group}/{version})")
}

/// The resolver parses the range even of a package that is only one of several choices.
pub fn package(reader: &mut Reader, value: &Field, range_key: &str, is_needed: bool) {
    let (name, range) = (value.get("packageName"), value.get(range_key));
    if version::is_invalid_range(range.text()) {
        let code =
            if range_key == "version" { codes::INVALID_VERSION } else { codes::INVALID_DEPENDENCY };
        let problem = format!("is {}, which is not a version range", shown(range.value));
        let fix = correction(value, range_key).unwrap_or_else(|| {
            "write three numbers in each version and no v, as in >=1.0.0 <1.2.0".to_owned()
        });
        return reader.report(code, UNRESOLVED, &range, &problem, &fix);
    }
    if !is_needed || !require(reader, value, "packageName") {
        return;
    }
    // A bundle meets its own requirements, if it can.
    if name.text() == reader.own.package
        && let Ok(own) = reader.own.version.parse()
        && !version::is_within(range.text(), &own)
    {
        let problem = "is the bundle's own package, of which a namespace has only one version";
        reader.unresolved(&name, problem, "remove the entry; spec.replaces orders the versions");
    }
}

pub fn api(reader: &mut Reader, value: &Field) {
    if !GVK.iter().all(|key| require(reader, value, key)) {
        return;
    }
    let (group, version) = (value.get("group"), value.get("version"));
    let (field, fix) = if !NameForm::Subdomain.allows(group.text()) {
        (group, "write the API's group alone, in lower case")
    } else if !apis::is_add_on_group(group.text()) {
        (group, "list one of Kubernetes' own APIs under spec.nativeAPIs instead")
    } else if !NameForm::LetterLabel.allows(version.text()) {
        (version, "write one of the API's versions, such as v1")
    } else {
        return;
    };
    let problem = format!("is {}, which no operator provides", shown(field.value));
    reader.unresolved(&field, &problem, fix);
}

/// Tells whether it is there.
pub fn require(reader: &mut Reader, value: &Field, key: &str) -> bool {
    let field = value.get(key);
    if field.is_empty() {
        let fix = correction(value, key).unwrap_or_else(|| "give it a value".to_owned());
        reader.unresolved(&field, "is missing or empty, so no operator can match", &fix);
    }
    !field.is_empty()
}

/// For a `key` that `value` has under another name.
fn correction(value: &Field, key: &str) -> Option<String> {
    if value.get(key).is_set() {
        return None;
    }
    let (typed, _) = value.fields().find(|(typed, _)| is_mistaken_for(typed, key))?;
    Some(format!("did you mean {key}, in place of {typed}?"))
}

/// The types differ in what they call the same thing.
pub fn is_mistaken_for(typed: &str, key: &str) -> bool {
    match (typed, key) {
        ("version", "versionRange") | ("versionRange", "version") => true,
        ("name" | "package", "packageName") | ("message", "failureMessage") => true,
        _ => !typed.eq_ignore_ascii_case(key) && similar::is_slip(typed, key),
    }
}
