//! What OLM and the API server ask of a ClusterServiceVersion itself, and of its permissions.

use std::collections::BTreeSet;

use super::Validator;
use super::metadata::REMOVE_EXPORTED;
use super::rbac::{self, Scope};
use super::validator::FAILS;
use crate::base::yaml::Kind;
use crate::check::findings::shown;
use crate::check::rules::properties::VALIDATE_FAILS;
use crate::check::rules::similar;
use crate::olm::field::Field;
use crate::olm::kinds::OLM_API;
use crate::olm::names::NameForm;
use crate::olm::target::Targets;
use crate::olm::types::decode_base64;
use crate::olm::version::{self, Version};
use crate::report::codes::{Severity, check as codes};

const NO_PLAN: &str = "OLM would make no InstallPlan";
const MAX_RELEASE_BYTES: usize = 20;

/// Each install mode below `AllNamespaces`, and the OperatorGroup that it takes.
const NARROWER_MODES: [(&str, &str); 3] = [
    ("OwnNamespace", "its own namespace alone"),
    ("SingleNamespace", "one other namespace"),
    ("MultiNamespace", "several namespaces"),
];

/// `namespace` is that of the install, if it is known.
pub fn validate(validator: &mut Validator, object: &Field, namespace: Option<&str>) {
    validator.on(Targets::CLASSIC, |validator| {
        copy_marks(validator, &object.get("metadata"), namespace);
        on_classic(validator, object);
    });
    validator.on(Targets::V1, |validator| {
        validator.derived("status of the ClusterExtension", |validator| {
            validator.require_name(&object.get("metadata.name"), NameForm::Subdomain);
        });
    });
    let spec = object.get("spec");
    if spec.is_set() {
        version(validator, &spec.get("version"));
        let release = spec.get("release");
        if release.text().len() > MAX_RELEASE_BYTES {
            let problem = format_args!("has more than {MAX_RELEASE_BYTES} characters");
            validator.report(codes::INVALID_VALUE, VALIDATE_FAILS, &release, problem, "shorten it");
        }
        skip_range(validator, &object.get("metadata.annotations").key("olm.skipRange"));
        misspelt_modes(validator, &spec.get("installModes"));
        permissions(validator, &spec);
    }
}

/// OLM v1 stores no ClusterServiceVersion, and reads none of these fields but the install modes.
fn on_classic(validator: &mut Validator, object: &Field) {
    let (api_version, name) = (object.get("apiVersion"), object.get("metadata.name"));
    if api_version.is_empty() {
        let fix = format_args!("set it to {OLM_API}");
        validator.report(codes::MISSING_FIELD, NO_PLAN, &api_version, "is missing", fix);
    }
    if NameForm::Subdomain.allows(name.text()) {
        validator.derived("olm.owner label of all that OLM makes for the operator", |validator| {
            validator.form(codes::INVALID_LABEL, &name, name.text(), NameForm::LabelValue);
        });
    }
    let spec = object.get("spec");
    if !spec.is_set() {
        return;
    }
    min_kube_version(validator, &spec.get("minKubeVersion"));
    install_modes(validator, &spec.get("installModes"));
    descriptors(validator, &spec);
    let strategy = spec.get("install.strategy");
    if spec.get("install").is_set() && strategy.text() != "deployment" {
        let problem = format_args!("is {}", shown(strategy.value));
        validator.report(codes::INVALID_VALUE, NO_PLAN, &strategy, problem, "set it to deployment");
    }
}

/// OLM copies a ClusterServiceVersion to each namespace that it watches, and installs no copy.
fn copy_marks(validator: &mut Validator, metadata: &Field, namespace: Option<&str>) {
    const COPY: &str = "OLM would take the ClusterServiceVersion for a copy, and not install it";
    for (key, label) in metadata.get("labels").entries() {
        if key == "olm.copiedFrom" {
            validator.report(codes::EXPORTED_OBJECT, COPY, &label, "is set", REMOVE_EXPORTED);
        }
    }
    for (key, home) in metadata.get("annotations").entries() {
        if key != "olm.operatorNamespace" || namespace == Some(home.text()) {
            continue;
        }
        let message =
            format!("{COPY}, in any namespace but {}, which {key} names", shown(home.value));
        let may_match = namespace.is_none() && NameForm::Label.allows(home.text());
        let severity = if may_match { Severity::Warning } else { Severity::Error };
        let fix = "remove the annotation: OLM sets it, and gives it to the pods";
        validator.push(
            home.place().finding(codes::EXPORTED_OBJECT, message, fix).with_severity(severity),
        );
    }
}

fn version(validator: &mut Validator, stated: &Field) {
    let is_tolerated = !stated.is_set() || version::parse_tolerantly(stated.text()).is_some();
    if is_tolerated && stated.text().parse::<Version>().is_err() {
        let outcome = "`opm` would neither validate nor serve a catalog with this bundle";
        let problem = format_args!("is {}", shown(stated.value));
        let fix = "write three numbers, such as 1.2.0, with no v and no leading zeros";
        validator.report(codes::LOOSE_VERSION, outcome, stated, problem, fix);
    }
}

fn min_kube_version(validator: &mut Validator, minimum: &Field) {
    if !minimum.is_empty() && version::parse_min_kube_version(minimum.text()).is_none() {
        let outcome = "the ClusterServiceVersion would stay Pending";
        let problem = format_args!("is {}, which OLM cannot parse", shown(minimum.value));
        let fix = "write three numbers, such as 1.25.0";
        validator.report(codes::WILL_NOT_START, outcome, minimum, problem, fix);
    }
}

fn skip_range(validator: &mut Validator, range: &Field) {
    if !range.text().is_empty() && version::is_invalid_range(range.text()) {
        // A file-based catalog has ranges of its own, so the bundle may install all the same.
        let message = "olm.skipRange is not a version range, so OLM would skip nothing, and \
                       `opm` would refuse a catalog that repeats it";
        let fix = "write three numbers in each version and no v, as in >=1.0.0 <1.2.0";
        let finding = range.place().finding(codes::LOOSE_VERSION, message, fix);
        validator.push(finding.with_severity(Severity::Warning));
    }
}

fn install_modes(validator: &mut Validator, modes: &Field) {
    let mut seen = BTreeSet::new();
    for mode in modes.items() {
        if !seen.insert(mode.get("type").text()) {
            let fix = "keep one of the two";
            validator.report(codes::DUPLICATE_ENTRY, FAILS, &mode, "repeats a type", fix);
        }
    }
    if supports(modes, "AllNamespaces") {
        return;
    }
    let narrower = NARROWER_MODES.iter().filter(|(mode, _)| supports(modes, mode));
    let groups: Vec<_> = narrower.map(|(mode, targets)| format!("{targets} ({mode})")).collect();
    if groups.is_empty() {
        let fix = "set `supported: true` on AllNamespaces, OwnNamespace, SingleNamespace or \
                   MultiNamespace";
        validator.report(codes::NO_INSTALL_MODE, FAILS, modes, "supports no OperatorGroup", fix);
        return;
    }
    let message = "the operator does not support AllNamespaces, so it fails in a global \
                   OperatorGroup such as that of the `operators` namespace";
    let groups = groups.join(", or ");
    let fix =
        format!("install it in a namespace whose OperatorGroup has targetNamespaces with {groups}");
    validator.push(modes.place().finding(codes::NO_ALL_NAMESPACES, message, fix));
}

/// Neither OLM minds a type that it does not know.
fn misspelt_modes(validator: &mut Validator, modes: &Field) {
    for mode in modes.items().filter(|mode| mode.get("supported").is_true()) {
        let type_ = mode.get("type");
        let mut known = NARROWER_MODES.iter().map(|(name, _)| *name).chain(["AllNamespaces"]);
        if let Some(meant) = similar::meant(type_.text(), &mut known)
            && meant != type_.text()
        {
            let (problem, fix) =
                (format!("is {}", shown(type_.value)), format!("did you mean {meant}?"));
            validator.report(
                codes::MISSPELT_KEY,
                "OLM ignores an install mode",
                &type_,
                problem,
                fix,
            );
        }
    }
}

pub fn supports(modes: &Field, wanted: &str) -> bool {
    // A wrong type has been reported, and may have been meant as true.
    let may_be_true = |flag: Field| flag.is_set() && flag.value.as_bool() != Some(false);
    let mut named = modes.items().filter(|mode| mode.get("type").text() == wanted);
    named.any(|mode| may_be_true(mode.get("supported")))
}

fn descriptors(validator: &mut Validator, spec: &Field) {
    for kind in ["customresourcedefinitions", "apiservicedefinitions"] {
        let kind = spec.get(kind);
        let (owned, required) = (kind.get("owned"), kind.get("required"));
        for api in owned.items().chain(required.items()) {
            for list in ["specDescriptors", "statusDescriptors", "actionDescriptors"] {
                for descriptor in api.get(list).items() {
                    descriptor_value(validator, &descriptor.get("value"));
                }
            }
        }
    }
}

/// Go takes any JSON here, but OLM's CRD declares it as bytes, for which any list passes too.
fn descriptor_value(validator: &mut Validator, value: &Field) {
    let is_base64 = !value.text().is_empty() && decode_base64(value.text()).is_some();
    if value.is_set() && !is_base64 && value.value.kind() != Kind::List {
        let problem = format_args!("is {}, which is not base64", shown(value.value));
        validator.invalid(value, problem, "remove it");
    }
}

fn permissions(validator: &mut Validator, spec: &Field) {
    let strategy = spec.get("install.spec");
    let (namespaced, global) = (strategy.get("permissions"), strategy.get("clusterPermissions"));
    for permission in namespaced.items().chain(global.items()) {
        let account = permission.get("serviceAccountName");
        // OLM v1 takes no name for `default`.
        let targets = if account.is_empty() { Targets::CLASSIC } else { Targets::ALL };
        validator.on(targets, |validator| {
            validator.derived("operator's ServiceAccount", |validator| {
                validator.require_name(&account, NameForm::Subdomain);
            });
        });
    }
    roles(validator, &global, Scope::Cluster);
    if supports(&spec.get("installModes"), "AllNamespaces") {
        validator.on(Targets::CLASSIC, |validator| roles(validator, &namespaced, Scope::Namespace));
        validator.on(Targets::V1, |validator| roles(validator, &namespaced, Scope::Cluster));
    } else {
        roles(validator, &namespaced, Scope::Namespace);
    }
}

fn roles(validator: &mut Validator, permissions: &Field, scope: Scope) {
    let role = if scope == Scope::Cluster { "operator's ClusterRole" } else { "operator's Role" };
    for permission in permissions.items() {
        let rules = permission.get("rules");
        validator.derived(role, |validator| rbac::rules(validator, &rules, scope));
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CSV, assert_object};

    #[test]
    fn versions_and_modes_are_validated() {
        let cases: &[(&str, &[&str])] = &[
            ("spec/version = v1.2", &["loose-version spec.version"]),
            ("spec/minKubeVersion = '1.25'", &["will-not-start spec.minKubeVersion"]),
            ("spec/installModes/0/supported = false", &["no-install-mode spec.installModes"]),
            ("spec/installModes/0/type = OwnNamespace", &["no-all-namespaces spec.installModes"]),
            (
                "metadata/labels = {olm.copiedFrom: ''}",
                &["exported-object metadata.labels[olm.copiedFrom]"],
            ),
            (
                "spec/installModes/0/type = AllNamespace",
                &["no-install-mode spec.installModes", "misspelt-key spec.installModes[0].type"],
            ),
            ("spec/install/strategy = helm", &["invalid-value spec.install.strategy"]),
        ];
        assert_object(CSV, cases);
    }
}
