//! What OLM and the API server ask of a ClusterServiceVersion, and of what OLM makes from it.

use std::collections::BTreeSet;

use super::judge::FAILS;
use super::rbac::{self, Scope};
use super::{Judge, metadata, webhooks};
use crate::base::yaml::Kind;
use crate::check::findings::shown;
use crate::olm::field::Field;
use crate::olm::kinds::OLM_API;
use crate::olm::names::Form;
use crate::olm::types::decode_base64;
use crate::olm::version::{self, Version};
use crate::report::codes::{Severity, check as codes};

const NO_PLAN: &str = "OLM would make no InstallPlan";
const NO_POD: &str = "the API server would refuse the operator's Deployment";
const MOST_RELEASE_BYTES: usize = 20;

/// Each install mode below `AllNamespaces`, and the OperatorGroup that it takes.
const NARROWER_MODES: [(&str, &str); 3] = [
    ("OwnNamespace", "its own namespace alone"),
    ("SingleNamespace", "one other namespace"),
    ("MultiNamespace", "several namespaces"),
];

pub fn judge(judge: &mut Judge, object: &Field) {
    let (api_version, name) = (object.get("apiVersion"), object.get("metadata.name"));
    if api_version.is_empty() {
        let fix = format_args!("set it to {OLM_API}");
        judge.report(codes::MISSING_FIELD, NO_PLAN, &api_version, "is missing", fix);
    }
    if Form::Subdomain.allows(name.text()) {
        judge.derived("olm.owner label of all that OLM makes for the operator", |judge| {
            judge.form(codes::INVALID_LABEL, &name, name.text(), Form::LabelValue);
        });
    }
    let spec = object.get("spec");
    if !spec.is_set() {
        return;
    }
    versions(judge, &spec);
    skip_range(judge, &object.get("metadata.annotations").key("olm.skipRange"));
    install_modes(judge, &spec.get("installModes"));
    apis(judge, &spec);
    webhooks::judge(judge, &spec);
    let install = spec.get("install");
    let strategy = install.get("strategy");
    if install.is_set() && strategy.text() != "deployment" {
        let problem = format_args!("is {}", shown(strategy.value));
        judge.report(codes::INVALID_VALUE, NO_PLAN, &strategy, problem, "set it to deployment");
    }
    permissions(judge, &install.get("spec.permissions"), Scope::Namespace);
    permissions(judge, &install.get("spec.clusterPermissions"), Scope::Cluster);
    judge.derived("operator's Deployment", |judge| {
        install.get("spec.deployments").items().for_each(|it| deployment(judge, &it));
    });
}

fn versions(judge: &mut Judge, spec: &Field) {
    let (stated, least) = (spec.get("version"), spec.get("minKubeVersion"));
    let is_forgiven = !stated.is_set() || version::parse_tolerantly(stated.text()).is_some();
    if is_forgiven && stated.text().parse::<Version>().is_err() {
        let outcome = "`opm` would neither validate nor serve a catalog with this bundle";
        let problem = format_args!("is {}", shown(stated.value));
        let fix = "write three numbers, such as 1.2.0, with no v and no leading zeros";
        judge.report(codes::LOOSE_VERSION, outcome, &stated, problem, fix);
    }
    if !least.is_empty() && version::parse_min_kube_version(least.text()).is_none() {
        let outcome = "the ClusterServiceVersion would stay Pending";
        let problem = format_args!("is {}, which OLM cannot parse", shown(least.value));
        judge.report(
            codes::WILL_NOT_START,
            outcome,
            &least,
            problem,
            "write three numbers, such as 1.25.0",
        );
    }
    let release = spec.get("release");
    if release.text().len() > MOST_RELEASE_BYTES {
        judge.invalid(
            &release,
            format_args!("has more than {MOST_RELEASE_BYTES} characters"),
            "shorten it",
        );
    }
}

fn skip_range(judge: &mut Judge, range: &Field) {
    if !range.text().is_empty() && version::is_no_range(range.text()) {
        // A file-based catalog has ranges of its own, so the bundle may install all the same.
        let message = "olm.skipRange is no range, so OLM would skip nothing, and `opm` refuse a \
                       catalog that repeats it";
        let fix = "write three numbers in each version and no v, as in >=1.0.0 <1.2.0";
        let finding = range.place().finding(codes::LOOSE_VERSION, message, fix);
        judge.findings.extend([finding.with_severity(Severity::Warning)]);
    }
}

fn install_modes(judge: &mut Judge, modes: &Field) {
    let mut seen = BTreeSet::new();
    for mode in modes.items().filter(|mode| !seen.insert(mode.get("type").text())) {
        judge.report(codes::DUPLICATE_ENTRY, FAILS, &mode, "repeats a type", "keep one of the two");
    }
    let supports = |wanted: &str| {
        // A wrong type has been reported, and may have been meant as true.
        let is_denied = |it: Field| !it.is_set() || it.value.as_bool() == Some(false);
        modes
            .items()
            .any(|mode| mode.get("type").text() == wanted && !is_denied(mode.get("supported")))
    };
    if supports("AllNamespaces") {
        return;
    }
    let groups: Vec<_> = (NARROWER_MODES.iter().filter(|(mode, _)| supports(mode)))
        .map(|(mode, targets)| format!("{targets} ({mode})"))
        .collect();
    if groups.is_empty() {
        let fix = "set `supported: true` on AllNamespaces, OwnNamespace, SingleNamespace or MultiNamespace";
        return judge.report(
            codes::NO_INSTALL_MODE,
            FAILS,
            modes,
            "supports no OperatorGroup",
            fix,
        );
    }
    let message = "the operator does not support AllNamespaces, so it fails in a global OperatorGroup \
                   such as that of the `operators` namespace";
    let fix = format_args!(
        "install it in a namespace whose OperatorGroup has targetNamespaces with {}",
        groups.join(", or ")
    );
    judge.findings.extend([modes.place().finding(codes::NO_ALL_NAMESPACES, message, fix)]);
}

fn apis(judge: &mut Judge, spec: &Field) {
    for name in spec.get("customresourcedefinitions.required").items() {
        let name = name.get("name");
        if !name.text().contains('.') {
            let outcome = "`opm render` would refuse the bundle";
            judge.report(
                codes::INVALID_NAME,
                outcome,
                &name,
                "is no CRD's name",
                "write PLURAL.GROUP",
            );
        }
    }
    for kind in ["customresourcedefinitions", "apiservicedefinitions"] {
        let kind = spec.get(kind);
        let (owned, required) = (kind.get("owned"), kind.get("required"));
        for api in owned.items().chain(required.items()) {
            for list in ["specDescriptors", "statusDescriptors", "actionDescriptors"] {
                api.get(list).items().for_each(|it| descriptor_value(judge, &it.get("value")));
            }
        }
    }
}

/// Go takes any JSON here, but OLM's CRD declares it as bytes, for which any list passes too.
fn descriptor_value(judge: &mut Judge, value: &Field) {
    let is_base64 = !value.text().is_empty() && decode_base64(value.text()).is_some();
    if value.is_set() && !is_base64 && value.value.kind() != Kind::List {
        judge.invalid(value, format_args!("is {}, and no base64", shown(value.value)), "remove it");
    }
}

fn permissions(judge: &mut Judge, permissions: &Field, scope: Scope) {
    let role = if scope == Scope::Cluster { "operator's ClusterRole" } else { "operator's Role" };
    for permission in permissions.items() {
        judge.derived("operator's ServiceAccount", |judge| {
            judge.require_name(&permission.get("serviceAccountName"), Form::Subdomain);
        });
        judge.derived(role, |judge| rbac::rules(judge, &permission.get("rules"), scope));
    }
}

/// Its names and labels. The rest of a pod's validation is left to a cluster.
fn deployment(judge: &mut Judge, named: &Field) {
    judge.require_name(&named.get("name"), Form::Subdomain);
    metadata::labels(judge, &named.get("label"));
    let template = named.get("spec.template");
    let labels = template.get("metadata.labels");
    metadata::labels(judge, &labels);
    metadata::annotations(judge, &template.get("metadata.annotations"));
    for (key, wanted) in named.get("spec.selector.matchLabels").entries() {
        let is_met = labels.key(key).value == wanted.value;
        if template.is_set() && !is_met {
            let (problem, fix) = ("is not among the pod's labels", "give the pod the same label");
            judge.report(codes::WILL_NOT_START, NO_POD, &wanted, problem, fix);
        }
    }
    let (main, init) = (template.get("spec.containers"), template.get("spec.initContainers"));
    for container in main.items().chain(init.items()) {
        let (name, image) = (container.get("name"), container.get("image"));
        if !Form::Label.allows(name.text()) {
            let problem = format_args!("is {}", shown(name.value));
            judge.report(
                codes::WILL_NOT_START,
                NO_POD,
                &name,
                problem,
                format_args!("use {}", Form::Label.rule()),
            );
        }
        if image.is_empty() {
            judge.report(
                codes::WILL_NOT_START,
                NO_POD,
                &image,
                "is missing",
                "name the container's image",
            );
        }
    }
}
