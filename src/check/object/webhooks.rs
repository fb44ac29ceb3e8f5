//! What OLM asks of the webhooks that a ClusterServiceVersion defines.

use std::collections::BTreeSet;

use super::judge::FAILS;
use super::{Judge, core};
use crate::olm::field::Field;
use crate::olm::names::Form;
use crate::olm::plan;
use crate::report::codes::check as codes;

const CONVERSION: &str = "ConversionWebhook";
const TYPES: [&str; 3] = ["ValidatingAdmissionWebhook", "MutatingAdmissionWebhook", CONVERSION];

pub fn judge(judge: &mut Judge, spec: &Field) {
    let webhooks = spec.get("webhookdefinitions");
    let mut names = BTreeSet::new();
    for webhook in webhooks.items() {
        let (name, type_) = (webhook.get("generateName"), webhook.get("type"));
        judge.one_of(&type_, &TYPES);
        core::port_number(judge, &webhook.get("containerPort"));
        if !names.insert(name.text()) {
            judge.report(
                codes::WILL_NOT_START,
                FAILS,
                &name,
                "is that of an earlier webhook",
                "give each a name of its own",
            );
        }
        webhook.get("rules").items().for_each(|rule| of_rule(judge, &rule));
        if type_.text() == CONVERSION {
            conversion(judge, &webhook, spec);
        } else {
            judge.derived("webhook's configuration", |judge| admission(judge, &webhook));
        }
    }
    let served: BTreeSet<_> = webhooks.items().map(|it| it.get("deploymentName").text()).collect();
    judge.derived("Service that OLM makes for the webhooks", |judge| {
        for deployment in spec.get("install.spec.deployments").items() {
            let name = deployment.get("name");
            if served.contains(name.text()) {
                let service = plan::service_name(name.text());
                judge.form(codes::INVALID_NAME, &name, &service, Form::LetterLabel);
            }
        }
    });
}

/// Its names. The rest of its validation is left to a cluster.
fn admission(judge: &mut Judge, webhook: &Field) {
    let (name, path) = (webhook.get("generateName"), webhook.get("webhookPath"));
    if !Form::Subdomain.allows(name.text()) || name.text().matches('.').count() < 2 {
        let problem = "is no lower-case domain of three parts or more";
        judge.refuse(codes::INVALID_NAME, &name, problem, "use a name such as vwidget.example.com");
    } else {
        // OLM puts it in a label too.
        judge.form(codes::INVALID_LABEL, &name, name.text(), Form::LabelValue);
    }
    let is_path = path
        .text()
        .strip_prefix('/')
        .is_some_and(|steps| steps.split_terminator('/').all(|step| Form::Subdomain.allows(step)));
    if !path.is_empty() && !is_path {
        let fix = "start it with /, and use lower-case letters, digits, '-' and '.'";
        judge.invalid(&path, "is not of the allowed form", fix);
    }
}

fn forbid(judge: &mut Judge, field: &Field, problem: &str, fix: &str) {
    judge.report(codes::INVALID_WEBHOOK, FAILS, field, problem, fix);
}

/// OLM allows no webhook that could lock it, or the removal of webhooks, out.
fn of_rule(judge: &mut Judge, rule: &Field) {
    let guarded = ["*", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];
    let has_guarded = rule.get("resources").texts().any(|resource| guarded.contains(&resource));
    for group in rule.get("apiGroups").items() {
        let covered = match group.text() {
            "*" => "covers all groups",
            "operators.coreos.com" => "covers OLM's own group",
            "admissionregistration.k8s.io" if has_guarded => "covers webhook configurations",
            _ => continue,
        };
        forbid(judge, &group, covered, "name only the groups that the operator has to see");
    }
}

fn conversion(judge: &mut Judge, webhook: &Field, spec: &Field) {
    let modes = spec.get("installModes");
    let is_wrong = |mode: &Field| {
        mode.get("supported").is_true() != (mode.get("type").text() == "AllNamespaces")
    };
    if let Some(mode) = modes.items().find(is_wrong) {
        let problem = "does not go with a conversion webhook, which needs AllNamespaces alone";
        forbid(judge, &mode, problem, "support AllNamespaces, and no other install mode");
    }
    let crds = webhook.get("conversionCRDs");
    if crds.is_empty() {
        forbid(judge, &crds, "is missing or empty", "name the CRDs that it converts");
    }
    let owned = spec.get("customresourcedefinitions.owned");
    let owned: BTreeSet<_> = owned.items().map(|crd| crd.get("name").text()).collect();
    for crd in crds.items().filter(|crd| !owned.contains(crd.text())) {
        forbid(
            judge,
            &crd,
            "is no CRD that the operator owns",
            "list it under `owned`, or remove it",
        );
    }
}
