//! The API server does not take an object of the bundle, or Helm does not send it.

use super::case::Case;
use super::{EXTENSION, controllers, crd, global};
use crate::base::text::listed;
use crate::cluster::objects::{Id, OPERATOR_CONTROLLER};
use crate::doctor::extension_error::{Fault, between};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{Command, FOR_THE_AUTHOR, choice, comment, look};
use crate::doctor::rules::obstacle;
use crate::report::codes::doctor as codes;

/// These hold no data, so one can be made again where a field of it may not change.
const REPLACEABLE: [(&str, &str); 4] = [
    ("Deployment", "deployment"),
    ("Service", "service"),
    ("RoleBinding", "rolebinding"),
    ("ClusterRoleBinding", "clusterrolebinding"),
];

const INSTALL_CERT_MANAGER: &str =
    "Install cert-manager: https://cert-manager.io/docs/installation/";
const INSTALL_PROMETHEUS: &str = "Install the Prometheus operator, or only its CRDs.";
const INSTALL_PROVIDER: &str = "Install what provides that API. If Kubernetes has removed it, or \
    it is OpenShift's or the operator's own, the bundle's author has to do without it.";
const FORGET_ATTEMPT: &str = "Delete Helm's record of that attempt. The objects stay, and OLM \
    applies the bundle again:";
const REPLACE: &str = "Delete the object, and OLM makes the new one. What depends on it is down \
    until then:";
const READ_LOG: &str = "OLM keeps trying. Its log has what led to the error:";

pub fn unserved(case: &Case, kind: &str, api: &str) -> Finding {
    let plain = format!("its bundle holds a {kind} of {api}, which the cluster does not serve");
    let (why, advice) = match api.split('/').next() {
        Some("cert-manager.io") => {
            let why = "its bundle has a webhook, whose certificate OLM v1 gets from cert-manager, \
                and cert-manager is not installed";
            (why.to_owned(), INSTALL_CERT_MANAGER)
        }
        Some("monitoring.coreos.com") => (plain, INSTALL_PROMETHEUS),
        _ => (plain, INSTALL_PROVIDER),
    };
    case.finding(
        codes::PLAN_API_ABSENT,
        why,
        case.or_other_version(case.then_wake([comment(advice)])),
    )
}

pub fn long_name(case: &Case) -> Finding {
    let why = "its name has more than the 53 characters that Helm allows a release";
    let fix = [comment("Create it again under a shorter name:"), case.delete()];
    case.finding(codes::EXTENSION_INVALID, why, fix)
}

pub fn interrupted(case: &Case) -> Finding {
    let namespace = controllers::deployment(case.context, OPERATOR_CONTROLLER).namespace;
    let pending = format!(
        "owner=operator-controller,name={},status in (pending-install,pending-upgrade)",
        case.install.name()
    );
    let forget = Command::kubectl(&namespace, "delete secret -l").value(pending);
    let why = "operator-controller was stopped while it applied the bundle, and its Helm release \
        stays pending";
    let fix = case.then_wake([comment(FORGET_ATTEMPT), choice::run(forget)]);
    case.finding(codes::STALE_FAILURE, why, fix)
}

pub fn refused(case: &Case) -> Finding {
    let message = case.message();
    if let Some(obstacle) = obstacle::find(case.context, message) {
        let why = format!("its bundle cannot be applied: {}", obstacle.why);
        let finding = case.finding(codes::PLAN_FAILED, why, case.then_wake(obstacle.fix));
        // The server of a webhook may only be starting.
        return finding.may_pass(case.error.mentions(&["failed calling webhook"]));
    }
    if let Some((kind, name)) = invalid_object(message) {
        return invalid(case, kind, name);
    }
    let (code, why) = match case.stage {
        Stage::Plan => (codes::PLAN_FAILED, "OLM fails to apply its bundle"),
        _ => (codes::EXTENSION_NOT_INSTALLED, "OLM fails with an error of no known kind"),
    };
    let fix = [
        comment(READ_LOG),
        controllers::logs(case.context, OPERATOR_CONTROLLER),
        look::describe(EXTENSION, &global(case.install.name())),
    ];
    case.finding(code, why, fix).may_pass(case.error.code == "Retrying")
}

/// Of `KIND.GROUP "NAME" is invalid: `
fn invalid_object(message: &str) -> Option<(&str, &str)> {
    let (kind, name) = message.split_once("\" is invalid: ")?.0.rsplit_once(" \"")?;
    Some((kind.rsplit([' ', '[']).next()?.split('.').next()?, name))
}

fn invalid(case: &Case, kind: &str, name: &str) -> Finding {
    let is_crd = kind == "CustomResourceDefinition";
    if is_crd && crd::is_known_refusal(case) {
        return crd::unsafe_change(case, name);
    }
    if is_crd && let Some(obstacle) = obstacle::unusable_crd(case.context, name) {
        let why = format!("its bundle cannot be applied: {}", obstacle.why);
        return case.finding(codes::CRD_CONFLICT, why, case.then_wake(obstacle.fix));
    }
    let field = between(case.message(), " is invalid: ", ": ").unwrap_or("a field");
    let field = field.trim_start_matches('[');
    let is_fixed = case.error.mentions(&["is immutable", "cannot change", "may not change"]);
    let replaceable = REPLACEABLE.iter().find(|(own, _)| is_fixed && *own == kind);
    let Some((_, resource)) = replaceable else {
        let why = format!("the API server refuses {field} of the {kind} {name} in its bundle");
        let fix = case.or_other_version([comment(FOR_THE_AUTHOR)]);
        return case.finding(codes::PLAN_FAILED, why, fix);
    };
    let namespace = if kind.starts_with("Cluster") { "" } else { &case.extension.id.namespace };
    let why = format!("its bundle changes {field} of the {kind} {name}, which cannot be changed");
    let fix = [comment(REPLACE), choice::delete(resource, &Id::new(namespace, name))];
    case.finding(codes::PLAN_FAILED, why, case.or_other_version(case.then_wake(fix)))
}

/// Helm applies each object that it can, and OLM rolls none of them back.
pub fn half_applied(case: &Case, fault: &Fault) -> Option<String> {
    let has_begun = matches!(fault, Fault::Denied | Fault::Refused | Fault::Interrupted)
        && !case.error.mentions(&["dry-run", "pre-authorization", "existing resource for CRD"]);
    let deployments = &case.install.deployments;
    if !has_begun || deployments.is_empty() {
        return None;
    }
    let Some(version) = &case.extension.version else {
        let names = listed(deployments.iter().map(|deployment| &deployment.id), 3);
        return Some(format!(
            "it is half applied: the Deployment {names} is there without the rest"
        ));
    };
    let wanted = case.install.wanted().filter(|wanted| wanted != version)?;
    Some(format!("OLM rolls nothing back, so some objects may be of {wanted} already"))
}
