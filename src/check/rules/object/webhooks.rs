//! What OLM asks of the webhooks that a ClusterServiceVersion defines.

use std::collections::BTreeSet;

use super::validator::FAILS;
use super::{Validator, core};
use crate::olm::field::Field;
use crate::olm::install::serving;
use crate::olm::names::NameForm;
use crate::olm::target::Olm;
use crate::report::codes::check as codes;

const CONVERSION: &str = "ConversionWebhook";
const TYPES: [&str; 3] = ["ValidatingAdmissionWebhook", "MutatingAdmissionWebhook", CONVERSION];

pub fn validate(validator: &mut Validator, spec: &Field) {
    let webhooks = spec.get("webhookdefinitions");
    let mut names = BTreeSet::new();
    for webhook in webhooks.items() {
        let (name, type_) = (webhook.get("generateName"), webhook.get("type"));
        validator.one_of(&type_, &TYPES);
        core::port_number(validator, &webhook.get("containerPort"));
        if !names.insert(name.text()) {
            let problem = "is already used by an earlier webhook";
            let fix = "give each a name of its own";
            validator.report(codes::WILL_NOT_START, FAILS, &name, problem, fix);
        }
        for rule in webhook.get("rules").items() {
            lockout(validator, &rule);
        }
        if type_.text() == CONVERSION {
            conversion(validator, &webhook, spec);
        } else {
            let subject = "webhook's configuration";
            validator.derived(subject, |validator| admission(validator, &webhook));
        }
    }
    let served: BTreeSet<_> =
        webhooks.items().map(|webhook| webhook.get("deploymentName").text()).collect();
    validator.derived("Service that OLM makes for the webhooks", |validator| {
        for deployment in spec.get("install.spec.deployments").items() {
            let name = deployment.get("name");
            if served.contains(name.text()) {
                let service = serving::service_name(Olm::Classic, name.text());
                validator.form(codes::INVALID_NAME, &name, &service, NameForm::Label);
                core::service_name(validator, &name, &service);
            }
        }
    });
}

/// Its names. The rest of its validation is left to a cluster.
fn admission(validator: &mut Validator, webhook: &Field) {
    let (name, path) = (webhook.get("generateName"), webhook.get("webhookPath"));
    if !NameForm::Subdomain.allows(name.text()) || name.text().matches('.').count() < 2 {
        let problem = "is not a lower-case domain of three parts or more";
        let fix = "use a name such as vwidget.example.com";
        validator.refuse(codes::INVALID_NAME, &name, problem, fix);
    } else {
        // OLM puts it in a label too.
        validator.form(codes::INVALID_LABEL, &name, name.text(), NameForm::LabelValue);
    }
    let is_valid =
        |steps: &str| steps.split_terminator('/').all(|step| NameForm::Subdomain.allows(step));
    if !path.is_empty() && !path.text().strip_prefix('/').is_some_and(is_valid) {
        let fix = "start it with /, and use lower-case letters, digits, '-' and '.'";
        validator.invalid(&path, "is not of the allowed form", fix);
    }
}

fn forbid(validator: &mut Validator, field: &Field, problem: &str, fix: &str) {
    validator.report(codes::INVALID_WEBHOOK, FAILS, field, problem, fix);
}

/// OLM allows no webhook that could block OLM itself, or the removal of webhooks.
fn lockout(validator: &mut Validator, rule: &Field) {
    let guarded = ["*", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];
    let has_guarded = rule.get("resources").texts().any(|resource| guarded.contains(&resource));
    for group in rule.get("apiGroups").items() {
        let covered = match group.text() {
            "*" => "covers all groups",
            "operators.coreos.com" => "covers OLM's own group",
            "admissionregistration.k8s.io" if has_guarded => "covers webhook configurations",
            _ => continue,
        };
        forbid(validator, &group, covered, "name only the groups that the operator has to see");
    }
}

fn conversion(validator: &mut Validator, webhook: &Field, spec: &Field) {
    let modes = spec.get("installModes");
    let is_wrong = |mode: &Field| {
        mode.get("supported").is_true() != (mode.get("type").text() == "AllNamespaces")
    };
    if let Some(mode) = modes.items().find(is_wrong) {
        let problem = "conflicts with a conversion webhook, which needs AllNamespaces alone";
        forbid(validator, &mode, problem, "support AllNamespaces, and no other install mode");
    }
    let crds = webhook.get("conversionCRDs");
    if crds.is_empty() {
        forbid(validator, &crds, "is missing or empty", "name the CRDs that it converts");
    }
    let owned = spec.get("customresourcedefinitions.owned");
    let owned: BTreeSet<_> = owned.items().map(|crd| crd.get("name").text()).collect();
    for crd in crds.items().filter(|crd| !owned.contains(crd.text())) {
        let fix = "list it under `owned`, or remove it";
        forbid(validator, &crd, "is not a CRD that the operator owns", fix);
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CSV, assert_object, edited};

    const WEBHOOK: &str = "{type: MutatingAdmissionWebhook, generateName: a.b.io, \
                           deploymentName: a, sideEffects: None, admissionReviewVersions: [v1]}";

    #[test]
    fn olm_and_the_api_server_must_both_take_a_webhook() {
        let csv = edited(CSV, &format!("spec/webhookdefinitions = [{WEBHOOK}]"));
        for (edit, code, field) in [
            ("generateName = a.io", "invalid-name", "generateName"),
            ("webhookPath = a", "invalid-value", "webhookPath"),
            ("rules = [{apiGroups: ['*']}]", "invalid-webhook", "rules[0].apiGroups[0]"),
            ("type = ConversionWebhook", "invalid-webhook", "conversionCRDs"),
        ] {
            let finding = format!("{code} spec.webhookdefinitions[0].{field}");
            assert_object(&csv, &[(&format!("spec/webhookdefinitions/0/{edit}"), &[&finding])]);
        }
    }
}
