//! The Service that OLM puts in front of each Deployment with a webhook or an APIService.

use std::collections::{BTreeMap, BTreeSet};

use super::{STAYS_INSTALLING, api_services};
use crate::check::rules::object::Validator;
use crate::check::rules::object::core::service;
use crate::olm::csv::Webhook;
use crate::olm::field::Field;
use crate::olm::install::serving;
use crate::olm::names::NameForm;
use crate::olm::target::{Olm, Targets};
use crate::report::codes::{Severity, check as codes};

pub fn validate(validator: &mut Validator, spec: &Field) {
    let (webhooks, apis) =
        (spec.get("webhookdefinitions"), spec.get("apiservicedefinitions.owned"));
    let served = serving::servers(spec);
    let with_apis: BTreeSet<_> = apis.items().map(|api| api.get("deploymentName").text()).collect();
    validator.derived("Service that OLM makes for the Deployment", |validator| {
        ports(validator, &webhooks, &apis);
        for deployment in spec.get("install.spec.deployments").items() {
            let name = deployment.get("name");
            if served.contains(name.text()) {
                service_name(validator, &name);
                let has_api = with_apis.contains(name.text());
                selector(validator, &deployment.get("spec.selector"), has_api);
            }
        }
    });
}

fn service_name(validator: &mut Validator, deployment: &Field) {
    // A name that no Deployment can have is another rule's error.
    if !NameForm::Subdomain.allows(deployment.text()) {
        return;
    }
    for olm in Olm::BOTH {
        let name = serving::service_name(olm, deployment.text());
        validator.on(Targets::olm(olm), |validator| {
            validator.form(codes::INVALID_NAME, deployment, &name, NameForm::Label);
            service::name(validator, deployment, &name);
        });
    }
}

/// Each port is named after its number, so it can have only one target.
fn ports(validator: &mut Validator, webhooks: &Field, apis: &Field) {
    let mut targets = BTreeMap::new();
    for api in api_services::registered(apis) {
        let port = service_port(&api);
        targets.insert((api.get("deploymentName").text(), port), ("", port));
    }
    for webhook in webhooks.items() {
        let (port, field) = (service_port(&webhook), webhook.get("targetPort"));
        service::target_port(validator, &field);
        let target = (field.text(), if field.is_set() { field.number() as i64 } else { port });
        let earlier = targets.entry((webhook.get("deploymentName").text(), port)).or_insert(target);
        if *earlier != target {
            let problem = format_args!("gives its port {port} a second target");
            let fix = "use the same targetPort wherever the containerPort is the same, or give \
                       this webhook another containerPort";
            validator.refuse(codes::DUPLICATE_ENTRY, &field, problem, fix);
        }
    }
}

fn service_port(server: &Field) -> i64 {
    let port = server.get("containerPort").number() as i64;
    if port > 0 { port } else { Webhook::DEFAULT_PORT }
}

/// OLM waits for an APIService to answer, but never calls a webhook.
fn selector(validator: &mut Validator, selector: &Field, has_api: bool) {
    let labels = selector.get("matchLabels");
    if !labels.is_empty() || selector.get("matchExpressions").is_empty() {
        return;
    }
    let problem = "is missing, so the Service that OLM makes would select no pod";
    let fix = "select the pods by matchLabels; a selector cannot change, so rename a Deployment \
               that has been published";
    if has_api {
        validator.on(Targets::CLASSIC, |validator| {
            validator.report(codes::WILL_NOT_START, STAYS_INSTALLING, &labels, problem, fix);
        });
    } else {
        let message = format_args!("no call would reach the webhooks: {labels} {problem}");
        let finding = labels.place().finding(codes::INVALID_WEBHOOK, message, fix);
        validator.push(finding.with_severity(Severity::Warning));
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::assert_webhooks;

    #[test]
    fn a_port_has_one_target() {
        let second = "duplicate-entry #[1].targetPort";
        assert_webhooks(&[
            ("#0/targetPort = 9443", second, second),
            ("#0/targetPort = 443", "", ""),
            ("#0/targetPort = 9443; #0/containerPort = 444", "", ""),
        ]);
    }

    #[test]
    fn each_olm_names_the_service_in_its_own_way() {
        let invalid = "invalid-name @.name";
        for (name, on_v1) in [("a.b", ""), (&"a".repeat(56), invalid), (&"a".repeat(57), "")] {
            let edits =
                format!("@/name = {name}; #0/deploymentName = {name}; #1/deploymentName = {name}");
            assert_webhooks(&[(&edits, invalid, on_v1)]);
        }
    }

    #[test]
    fn the_service_selects_by_labels_alone() {
        let edit = "@/spec/selector = {matchExpressions: [{key: app, operator: Exists}]}";
        let unreachable = "invalid-webhook @.spec.selector.matchLabels";
        assert_webhooks(&[(edit, unreachable, unreachable)]);
    }
}
