//! The objects of the bundle cannot be applied.

use serde_json::json;

use super::Case;
use crate::doctor::olm::install::DEPLOYMENT;
use crate::doctor::olm::v1::extension::{NAME_LABEL, asking_for};
use crate::doctor::state::with;

pub const CASES: &[Case] = &[
    ("webhook", |extension| {
        let webhook = json!({
            "type": "ValidatingAdmissionWebhook",
            "generateName": "check.webhook.example.com",
            "deploymentName": "webhook",
            "containerPort": 443,
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        });
        extension.publish(1, &[with(extension.csv(1), "spec.webhookdefinitions", [webhook])]);
        extension.create_extension(json!({}));
        extension.is_stuck_on("plan-api-absent", "cert-manager is not installed");
    }),
    ("helm", |extension| {
        let [csv, crd] = extension.with_api(1, json!({}));
        let release =
            json!({"meta.helm.sh/release-name": "old", "meta.helm.sh/release-namespace": "helm"});
        let helms = with(crd.clone(), "metadata.annotations", release);
        extension.api.create("CustomResourceDefinition", "", &extension.crd_name(), helms);
        extension.create_widget("kept", json!({}));
        extension.publish(1, &[csv, crd]);
        extension.create_extension(json!({}));
        let finding = extension.is_stuck_on("object-conflict", "the Helm release helm/old");
        extension.choose(&finding, &["delete secret", "--overwrite"]);
        extension.succeeds(1);
    }),
    ("twin", |extension| {
        extension.publish(1, &extension.with_api(1, json!({})));
        let first = extension.elsewhere("first").neighbour("first");
        let own = json!({"packageName": "twin", "selector": {"matchLabels": {NAME_LABEL: "twin"}}});
        extension.offer();
        first.create_extension(asking_for(own));
        first.await_value(
            "clusterextensions",
            "twin-first",
            "/status/install/bundle/version",
            "1.0.0",
        );
        extension.create_widget("kept", json!({}));
        extension.create_extension(json!({}));
        let finding = extension.is_stuck_on("object-conflict", "the ClusterExtension twin-first");
        extension.may_change("clusterextensions", "", "twin-first");
        extension.choose(&finding, &["--cascade=orphan", "--overwrite"]);
        extension.succeeds(1);
    }),
    ("schema", |extension| {
        let size = json!({"properties": {"size": {"type": "integer"}}});
        extension.publish(1, &extension.with_api(1, size));
        extension.install();
        extension.create_widget("kept", json!({}));
        extension.upgrade_to(&extension.with_api(2, json!({})));
        let finding = extension.is_stuck_on("crd-conflict", "the change of size");
        extension.choose(&finding, &["get -A", "enforcement"]);
        extension.succeeds(2);
    }),
    ("immutable", |extension| {
        extension.install();
        let mut csv = extension.csv(2);
        for labels in ["selector.matchLabels", "template.metadata.labels"] {
            csv = with(csv, &format!("{DEPLOYMENT}.{labels}.tier"), "new");
        }
        extension.upgrade_to(&[csv]);
        let finding = extension.is_stuck_on("plan-failed", "spec.selector of the Deployment");
        extension.choose(&finding, &["delete deployment"]);
        extension.succeeds(2);
    }),
    ("stored", |extension| {
        extension.publish(1, &extension.with_api(1, json!({})));
        extension.install();
        extension.create_widget("kept", json!({}));
        let [csv, crd] = extension.with_api(2, json!({}));
        let csv = with(csv, "spec.customresourcedefinitions.owned.0.version", "v2");
        extension.upgrade_to(&[csv, with(crd, "spec.versions.0.name", "v2")]);
        let finding = extension.is_stuck_on("crd-conflict", "has stored resources");
        extension.choose(&finding, &[r#""version":"1.0.0""#]);
        extension.succeeds(1);
    }),
    ("dead-webhook", |extension| {
        let own = json!({"matchLabels": {"kubernetes.io/metadata.name": "dead-webhook"}});
        let webhook = json!({
            "name": "dead.example.com",
            "clientConfig": {"service": {"namespace": "dead-webhook", "name": "gone"}},
            "namespaceSelector": own,
            "rules": [{
                "apiGroups": ["apps"],
                "apiVersions": ["v1"],
                "resources": ["deployments"],
                "operations": ["CREATE"],
            }],
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        });
        let kind = "ValidatingWebhookConfiguration";
        extension.api.create(kind, "", "dead-webhook", json!({"webhooks": [webhook]}));
        extension.create_extension(json!({}));
        let finding = extension.is_stuck_on("plan-failed", "gone, which does not exist");
        extension.choose(&finding, &["delete validatingwebhookconfiguration"]);
        extension.succeeds(1);
    }),
];
