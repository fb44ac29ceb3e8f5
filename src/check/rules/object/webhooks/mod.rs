//! The webhooks and the APIServices of a ClusterServiceVersion, and all that OLM makes for them.

mod admission;
mod api_services;
pub mod client;
mod restrictions;
mod service;

use std::collections::BTreeSet;

use super::Validator;
use super::core::port_number;
use super::validator::V1_REFUSES;
use crate::check::findings::shown;
use crate::olm::field::Field;
use crate::olm::target::Targets;
use crate::report::codes::{Code, Severity, check as codes};

const VALIDATING: &str = "ValidatingAdmissionWebhook";
const MUTATING: &str = "MutatingAdmissionWebhook";
const CONVERSION: &str = "ConversionWebhook";

const STAYS_INSTALLING: &str = "the ClusterServiceVersion would stay Installing";

pub fn validate(validator: &mut Validator, spec: &Field) {
    let (webhooks, apis) =
        (spec.get("webhookdefinitions"), spec.get("apiservicedefinitions.owned"));
    if webhooks.is_empty() && apis.is_empty() {
        return;
    }
    // OLM v1 drops the list if its key is in another letter case.
    let readers =
        if spec.key("webhookdefinitions").is_set() { Targets::ALL } else { Targets::CLASSIC };
    validator.on(readers, |validator| servers(validator, spec, &webhooks));
}

fn servers(validator: &mut Validator, spec: &Field, webhooks: &Field) {
    let deployments = spec.get("install.spec.deployments");
    let deployments = deployments.items().map(|named| named.get("name").text()).collect();
    for webhook in webhooks.items() {
        for (targets, outcome) in [(Targets::CLASSIC, STAYS_INSTALLING), (Targets::V1, V1_REFUSES)]
        {
            validator.on(targets, |validator| {
                deployment(validator, codes::INVALID_WEBHOOK, outcome, &webhook, &deployments);
            });
        }
        settings(validator, &webhook);
    }
    restrictions::validate(validator, spec);
    validator.on(Targets::CLASSIC, |validator| {
        api_services::validate(validator, spec, &deployments);
    });
    service::validate(validator, spec);
}

/// `server` is a webhook or an APIService.
fn deployment(
    validator: &mut Validator,
    code: Code,
    outcome: &str,
    server: &Field,
    deployments: &BTreeSet<&str>,
) {
    let name = server.get("deploymentName");
    if !deployments.contains(name.text()) {
        let problem = format_args!("is {}, which names no Deployment", shown(name.value));
        let fix = "name the one of spec.install.spec.deployments that serves it";
        validator.report(code, outcome, &name, problem, fix);
    }
}

/// What the API server gets to see of a webhook.
fn settings(validator: &mut Validator, webhook: &Field) {
    let (type_, port) = (webhook.get("type"), webhook.get("containerPort"));
    // The CRD of ClusterServiceVersions has these two rules, and a default for the port.
    validator.on(Targets::CLASSIC, |validator| {
        validator.one_of(&type_, &[VALIDATING, MUTATING, CONVERSION]);
        port_number(validator, &port);
    });
    match type_.text() {
        VALIDATING | MUTATING => validator.derived("webhook's configuration", |validator| {
            client_config(validator, webhook);
            admission::validate(validator, webhook);
        }),
        CONVERSION if !webhook.get("conversionCRDs").is_empty() => {
            let subject = "conversion settings that OLM gives the CRDs";
            validator.derived(subject, |validator| client_config(validator, webhook));
        }
        CONVERSION => ignored_by_v1(validator, &webhook.get("conversionCRDs"), "name its CRDs"),
        _ => {
            let fix = format!("use one of {VALIDATING}, {MUTATING}, {CONVERSION}");
            ignored_by_v1(validator, &type_, &fix);
        }
    }
}

fn client_config(validator: &mut Validator, webhook: &Field) {
    let (port, versions) = (webhook.get("containerPort"), webhook.get("admissionReviewVersions"));
    validator.on(Targets::V1, |validator| {
        if port.is_empty() {
            let problem = "is missing, and OLM v1 sends port 0 where classic OLM sends 443";
            validator.refuse(codes::MISSING_FIELD, &port, problem, "set it to 443");
        }
        port_number(validator, &port);
    });
    client::path(validator, &webhook.get("webhookPath"));
    // Its type requires that it is there.
    if versions.is_set() {
        client::review_versions(validator, &versions);
    }
}

fn ignored_by_v1(validator: &mut Validator, field: &Field, fix: &str) {
    let message = format!("OLM v1 would register no webhook: {field} is {}", shown(field.value));
    let finding = field.place().finding(codes::INVALID_WEBHOOK, message, fix);
    validator.push(finding.with_severity(Severity::Warning).on(Targets::V1));
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CSV, STOCK, assert_object_on, edited, openshift};
    use crate::olm::target::{Olm, Target};

    pub const WEBHOOK: &str = "{type: MutatingAdmissionWebhook, generateName: a.b.io, \
        deploymentName: a, containerPort: 443, sideEffects: None, admissionReviewVersions: [v1]}";

    /// Each case has its edits, and the findings of classic OLM and of OLM v1, separated by `; `.
    /// In both, `#` stands for the list of webhooks, which has two valid ones.
    #[track_caller]
    pub fn assert_webhooks(cases: &[(&str, &str, &str)]) {
        let second = edited(WEBHOOK, "generateName = b.b.io");
        let csv = edited(CSV, &format!("spec/webhookdefinitions = [{WEBHOOK}, {second}]"));
        // On OpenShift, no note tells of cert-manager.
        let v1 = Target { olm: Olm::V1, ..openshift(21) };
        for &(edits, on_classic, on_v1) in cases {
            let edits = edits.replace('#', "spec/webhookdefinitions/");
            for (target, expected) in [(STOCK, on_classic), (v1, on_v1)] {
                let expected = expected.replace('#', "spec.webhookdefinitions");
                let expected: Vec<_> = expected.split_terminator("; ").collect();
                assert_object_on(target, &csv, &[(&edits, &expected)]);
            }
        }
    }

    #[test]
    fn a_webhook_needs_a_deployment_a_type_and_a_port() {
        let unknown = "invalid-webhook #[0].deploymentName";
        assert_webhooks(&[
            ("#0/deploymentName = b", unknown, unknown),
            ("#0/type = Other", "invalid-value #[0].type", "invalid-webhook #[0].type"),
            ("#0/containerPort = null", "", "missing-field #[0].containerPort"),
        ]);
    }
}
