//! What one dependency or property means, by its type.

use super::requirement::{self, GVK};
use super::{RENDER_FAILS, Reader, Source, UNRESOLVED, VALIDATE_FAILS, constraint};
use crate::check::findings::shown;
use crate::check::rules::similar;
use crate::olm::field::Field;
use crate::olm::version::Version;
use crate::report::codes::check as codes;

/// It keeps OpenShift from upgrading, and never the operator from installing.
const MAX_OPENSHIFT: &str = "olm.maxOpenShiftVersion";
const TYPES: [&str; 7] = [
    "olm.package",
    "olm.package.required",
    "olm.gvk",
    "olm.gvk.required",
    "olm.label.required",
    "olm.constraint",
    MAX_OPENSHIFT,
];

pub fn read(reader: &mut Reader, entry: &Field) {
    let (type_, value) = (entry.get("type"), entry.get("value"));
    let is_dependency = reader.source == Source::Dependencies;
    match type_.text() {
        "olm.package" => {
            let is_decoded = is_rendered(reader, entry, &["packageName", "version", "release"]);
            if is_dependency {
                reader.required.push(requirement::package_name(&value));
            }
            if is_decoded && is_dependency {
                requirement::package(reader, &value, "version", true);
            } else if is_decoded {
                second_package(reader, &value);
            }
        }
        "olm.gvk" => {
            let is_decoded = is_rendered(reader, entry, &GVK);
            if is_dependency {
                reader.required.push(requirement::api_name(&value));
            }
            if is_decoded && is_dependency {
                requirement::api(reader, &value);
            }
        }
        "olm.package.required" => {
            reader.required.push(requirement::package_name(&value));
            if reader.expect_strings(VALIDATE_FAILS, &value, &requirement::PACKAGE) {
                requirement::package(reader, &value, "versionRange", true);
            }
        }
        "olm.gvk.required" => {
            reader.required.push(requirement::api_name(&value));
            if reader.expect_strings(VALIDATE_FAILS, &value, &GVK) {
                requirement::api(reader, &value);
            }
        }
        "olm.constraint" => {
            reader.required.push(constraint::name(&value));
            constraint::read(reader, &value);
        }
        "olm.label.required" => {
            if reader.expect_strings(UNRESOLVED, &value, &["label"]) {
                requirement::require(reader, &value, "label");
            }
        }
        "olm.label" if is_dependency => {
            let problem = "is olm.label, which `opm render` turns into a label of this bundle";
            reader.ignored(&type_, problem, "depend on a package or an API instead");
        }
        "olm.deprecated" => {
            let problem = "is olm.deprecated, and no such bundle is ever installed";
            reader.unresolved(&type_, problem, "remove the entry, unless that is what you want");
        }
        MAX_OPENSHIFT => {}
        _ => unknown_type(reader, &type_),
    }
}

/// `opm render` decodes the value, which may be null but has to be there.
fn is_rendered(reader: &mut Reader, entry: &Field, strings: &[&str]) -> bool {
    let value = entry.get("value");
    if !entry.fields().any(|(key, _)| key.eq_ignore_ascii_case("value")) {
        let fix = "put its fields, indented, under `value:`";
        reader.report(codes::OPM_REFUSES, RENDER_FAILS, &value, "is missing", fix);
        return false;
    }
    reader.expect_strings(RENDER_FAILS, &value, strings)
}

/// `opm` makes this property itself. Its own overrides a file's, but not the annotation's.
fn second_package(reader: &mut Reader, value: &Field) {
    let (name, version) = (value.get("packageName"), value.get("version"));
    let own = reader.own.package;
    let is_other = name.is_empty() || !own.is_empty() && name.text() != own;
    let fix = "remove the entry; to depend on a package, use the type olm.package.required, with \
               packageName and versionRange";
    if reader.source == Source::Properties {
        if is_other {
            reader.ignored(value, "is of a property that `opm` replaces with its own", fix);
        }
    } else if is_other || version.text().parse::<Version>().is_err() {
        let field = if is_other { name } else { version };
        let problem = format!("is {}, but stands for the bundle's own", shown(field.value));
        reader.report(codes::OPM_REFUSES, VALIDATE_FAILS, &field, &problem, fix);
    }
}

/// A property may have any type.
fn unknown_type(reader: &mut Reader, type_: &Field) {
    let problem = format!("is {}, which OLM does not know", shown(type_.value));
    if let Some(meant) = similar::meant(type_.text(), &mut TYPES.into_iter()) {
        let fix = format!("did you mean {meant}?");
        reader.report(codes::MISSPELT_KEY, "the entry is ignored", type_, &problem, &fix);
    } else if reader.source == Source::Dependencies {
        reader.ignored(type_, &problem, "use olm.package, olm.gvk or olm.constraint");
    }
}
