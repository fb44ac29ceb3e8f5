//! What OLM v1 does not support in an object, or only with a feature gate.

use super::validator::V1_REFUSES;
use super::{Validator, csv};
use crate::check::Options;
use crate::olm::field::Field;
use crate::olm::install::v1::{HELM_HOOK, is_left_to_a_hook};
use crate::olm::target::{Gates, OpenShiftVersion, Targets, table};
use crate::report::codes::check as codes;

pub fn validate(validator: &mut Validator, object: &Field, options: &Options) {
    let (spec, gates) = (object.get("spec"), options.target.gates);
    install_modes(validator, &spec.get("installModes"), gates);
    let apis = spec.get("apiservicedefinitions.owned");
    if !apis.is_empty() {
        let message = "the operator owns an APIService, which OLM v1 does not install";
        let fix = "serve the API as a CRD, or let the operator create the APIService, its Service \
                   and its certificate";
        validator.push(apis.place().finding(codes::V1_API_SERVICE, message, fix));
    }
    let hooks = spec.get("webhookdefinitions");
    if !hooks.is_empty() {
        webhooks(validator, &hooks, options);
    }
}

pub fn helm_hook(validator: &mut Validator, metadata: &Field) {
    let annotations = metadata.get("annotations");
    let hook = annotations.key(HELM_HOOK);
    if is_left_to_a_hook(&hook) {
        let (outcome, problem) = ("OLM v1 would not create the object", "makes it a hook of Helm");
        validator.report(codes::V1_HELM_HOOK, outcome, &hook, problem, "remove the annotation");
    }
}

fn install_modes(validator: &mut Validator, modes: &Field, gates: Option<Gates>) {
    if csv::supports(modes, "AllNamespaces") {
        return;
    }
    let is_narrow = csv::supports(modes, "OwnNamespace") || csv::supports(modes, "SingleNamespace");
    let finding = if is_narrow && gates.is_some_and(|gates| gates.single_own_namespace) {
        let message = "the operator does not support AllNamespaces, so OLM v1 has to be told which \
                       namespace it watches";
        let fix = "set spec.config.inline.watchNamespace in the ClusterExtension";
        modes.place().finding(codes::NO_ALL_NAMESPACES, message, fix)
    } else {
        let message = "the operator does not support AllNamespaces, which OLM v1 needs";
        let mut fix = "make the operator watch all namespaces, and then set `supported: true` on \
                       AllNamespaces"
            .to_owned();
        if is_narrow {
            fix +=
                "; only v1's experimental gate SingleOwnNamespaceInstallSupport takes it as it is";
        }
        modes.place().finding(codes::V1_INSTALL_MODE, message, fix)
    };
    validator.push(finding);
}

fn webhooks(validator: &mut Validator, hooks: &Field, options: &Options) {
    let Some(gates) = options.target.gates else {
        let since = table::V1_WEBHOOKS_ON_OPENSHIFT;
        let first = OpenShiftVersion::with(since);
        let message =
            format!("the operator has webhooks, which OLM v1 refuses before OpenShift {first}");
        let fix = format!("install it there with classic OLM, and with v1 only from {first}");
        let refused = hooks.place().finding(codes::V1_WEBHOOKS, message, fix);
        validator.push(refused.on(Targets::OPENSHIFT).on(Targets::before(since)));
        // A cluster is asked for it instead.
        if options.cluster.is_none() {
            let message =
                "OLM v1 gets the certificates of the operator's webhooks from cert-manager";
            let fix = "install it only where cert-manager is";
            let note = hooks.place().finding(codes::NEEDS_CERT_MANAGER, message, fix);
            validator.push(note.on(Targets::KUBERNETES));
        }
        return;
    };
    if gates.webhook_provider.is_none() {
        let problem = "is set, and this cluster's OLM v1 has no provider of certificates";
        let fix = "turn its gate WebhookProviderCertManager on, which is the default from 1.6; on \
                   OpenShift, upgrade to 4.21";
        validator.report(codes::V1_WEBHOOKS, V1_REFUSES, hooks, problem, fix);
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CSV, V1, assert_object_on, openshift};
    use crate::olm::target::{Gates, Olm, Target};

    const OWN: &str = "spec/installModes/0/type = OwnNamespace";
    const WEBHOOK: &str = "spec/webhookdefinitions = [{type: MutatingAdmissionWebhook, \
        generateName: a.b.io, deploymentName: a, sideEffects: None, containerPort: 443, \
        admissionReviewVersions: [v1]}]";

    #[test]
    fn v1_needs_all_namespaces_and_no_api_service() {
        let api = "spec/apiservicedefinitions/owned = \
                   [{group: a.io, version: v1, kind: A, name: as, deploymentName: a}]";
        let cases: &[(&str, &[&str])] = &[
            (OWN, &["v1-install-mode spec.installModes"]),
            (api, &["v1-api-service spec.apiservicedefinitions.owned"]),
            (WEBHOOK, &["needs-cert-manager spec.webhookdefinitions"]),
            ("spec/minKubeVersion = '1.25'; spec/install/strategy = helm", &[]),
        ];
        assert_object_on(V1, CSV, cases);
    }

    #[test]
    fn gates_and_releases_decide_on_modes_and_webhooks() {
        let refused = (WEBHOOK, &["v1-webhooks spec.webhookdefinitions"][..]);
        assert_object_on(Target { olm: Olm::V1, ..openshift(20) }, CSV, &[refused]);
        assert_object_on(Target { olm: Olm::V1, ..openshift(21) }, CSV, &[(WEBHOOK, &[])]);
        let gates = Some(Gates { webhook_provider: None, single_own_namespace: true });
        let cases = [
            refused,
            (OWN, &["no-all-namespaces spec.installModes"]),
            ("spec/installModes/0/type = MultiNamespace", &["v1-install-mode spec.installModes"]),
        ];
        assert_object_on(Target { gates, ..V1 }, CSV, &cases);
    }
}
