//! What belongs to somebody else is in the way.

use serde_json::{Value, json};

use super::Case;
use super::admin::{assert_says, paste_unchecked, uncommented};
use crate::doctor::olm::classic::operator::Operator;
use crate::doctor::state::with;
use crate::support::{EACH_SECOND, eventually};

pub const CASES: &[Case] = &[
    ("helm", |operator| {
        let release = json!({
            "meta.helm.sh/release-name": "legacy",
            "meta.helm.sh/release-namespace": "helm",
        });
        let labels = json!({"chart": "legacy"});
        let pod = json!({"containers": [{"name": "manager", "image": "registry.example/old:1"}]});
        let template = json!({"metadata": {"labels": labels}, "spec": pod});
        let spec = json!({"selector": {"matchLabels": labels}, "template": template});
        let deployment = json!({"metadata": {"annotations": release}, "spec": spec});
        operator.api.create("Deployment", "helm", "helm", deployment);
        operator.subscribe(json!({}));
        let finding = operator.is_stuck_on("csv-failed", "belongs to the Helm release helm/legacy");
        operator.may_change("deployments", "helm", "helm");
        operator.accept(&finding);
        operator.succeeds(1);
    }),
    ("no-retry", |operator| {
        operator.kubectl("create quota few --hard count/deployments.apps=0");
        operator.await_value("resourcequotas", "few", "/status/hard/count~1deployments.apps", "0");
        operator.subscribe(json!({}));
        let finding = operator.is_stuck_on("csv-failed", "the ResourceQuota few is used up");
        operator.kubectl("delete quota few");
        operator.accept(&finding);
        operator.succeeds(1);
    }),
    ("hook-csv", |operator| {
        leave_webhook(operator, "deployments");
        operator.subscribe(json!({}));
        let finding = operator.is_stuck_on("csv-failed", "ValidatingWebhookConfiguration hook-csv");
        assert_says(&finding, "the Service hook-csv/gone, which does not exist");
        operator.accept(&finding);
        operator.succeeds(1);
    }),
    ("hook-plan", |operator| {
        leave_webhook(operator, "services");
        let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}});
        operator.publish(1, &[operator.csv(1), with(service, "spec.ports", [json!({"port": 80})])]);
        operator.subscribe(json!({}));
        operator.await_plan("Failed");
        let finding =
            operator.is_stuck_on("plan-failed", "ValidatingWebhookConfiguration hook-plan");
        assert_says(&finding, "the Service hook-plan/gone, which does not exist");
        operator.accept(&finding);
        operator.await_plan("Complete");
        operator.succeeds(1);
    }),
    ("own-hook", |operator| {
        let rule = json!({
            "apiGroups": [""], "apiVersions": ["v1"],
            "operations": ["CREATE"], "resources": ["pods"],
        });
        let webhook = json!({
            "type": "ValidatingAdmissionWebhook",
            "generateName": "own-hook.example.com",
            "deploymentName": operator.name,
            "containerPort": 443,
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "failurePolicy": "Fail",
            "timeoutSeconds": 1,
            "rules": [rule],
        });
        operator.publish(1, &[with(operator.csv(1), "spec.webhookdefinitions", [webhook])]);
        operator.subscribe(json!({}));
        // The first pod may be made before the webhook.
        eventually(EACH_SECOND, || {
            let listed = operator.kubectl("get validatingwebhookconfigurations -o name").stdout;
            if listed.contains("own-hook") { Ok(()) } else { Err(listed) }
        });
        operator.kubectl("delete pods -l app=own-hook");
        let finding = operator.is_stuck_on("pod-refused", "only that pod would serve the webhook");
        paste_unchecked(&uncommented(&finding));
        operator.succeeds(1);
    }),
    ("conversion", |operator| {
        let [csv, crd] = operator.with_api(1, json!({}));
        operator.publish(1, &[csv, with_second_version(crd)]);
        operator.install();
        operator.create_widget("kept", json!({}));
        let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": gone(operator)});
        let conversion =
            json!({"spec": {"conversion": {"strategy": "Webhook", "webhook": webhook}}});
        operator.patch("customresourcedefinitions", &operator.crd_name(), conversion);
        // OLM 0.25 reads the resources only if the schema changes.
        let [csv, crd] = operator.with_api(2, json!({"properties": {"size": {"type": "string"}}}));
        operator.upgrade_to(&[csv, with_second_version(crd)]);
        operator.await_plan("Failed");
        let finding = operator.is_stuck_on("crd-conflict", "conversion/gone, which does not exist");
        operator.may_change("customresourcedefinitions", "", &operator.crd_name());
        operator.accept(&finding);
        operator.await_plan("Complete");
        operator.succeeds(2);
    }),
    ("immutable", |operator| {
        let settings = |level: &str| {
            let head = json!({"apiVersion": "v1", "kind": "ConfigMap", "immutable": true});
            with(with(head, "metadata.name", "settings"), "data.level", level)
        };
        // One from the version before would go with its CSV, perhaps before the plan has failed.
        operator.api.create("ConfigMap", "immutable", "settings", settings("low"));
        operator.publish(1, &[operator.csv(1), settings("high")]);
        operator.subscribe(json!({}));
        operator.await_plan("Failed");
        let finding = operator.is_stuck_on("plan-failed", "ConfigMap settings: it changes a field");
        operator.may_change("configmaps", "immutable", "settings");
        operator.accept(&finding);
        operator.await_plan("Complete");
        operator.succeeds(1);
        assert_eq!(operator.get("configmaps", "settings")["data"]["level"], "high");
    }),
    ("intersect", |operator| {
        let [csv, crd] = operator.with_api(1, json!({}));
        let modes = ["OwnNamespace", "MultiNamespace"];
        let modes = modes.map(|mode| json!({"type": mode, "supported": true}));
        operator.publish(1, &[with(csv, "spec.installModes", modes), crd]);
        let first = operator.elsewhere("first");
        first.install();
        let both = [&operator.namespace, &first.namespace];
        operator.change_group(json!({"spec": {"targetNamespaces": both}}));
        operator.subscribe(json!({}));
        let finding =
            operator.is_stuck_on("csv-failed", "the CSV intersect-first/intersect.v1.0.0 owns");
        assert_says(&finding, "both watch namespace intersect-first");
        operator.change_group(json!({"spec": {"targetNamespaces": [operator.namespace]}}));
        operator.succeeds(1);
        first.succeeds(1);
    }),
    ("overwritten", |operator| {
        operator.publish(1, &operator.with_api(1, json!({})));
        let [csv, crd] = operator.with_api(2, json!({}));
        let csv = with(csv, "spec.customresourcedefinitions.owned.0.version", "v2");
        operator
            .publish(2, &[csv, with(with_second_version(crd), "spec.versions.0.served", false)]);
        operator.install();
        let other = operator.elsewhere("other");
        other.subscribe(json!({"channel": "stable"}));
        other.succeeds(2);
        // OLM would notice only at its next resync.
        operator.kubectl("annotate clusterserviceversion overwritten.v1.0.0 touched=yes");
        operator.await_csv(1, "Pending");
        let writer = "also written by the CSV overwritten-other/overwritten.v2.0.0 (in v2)";
        operator.is_stuck_on("requirement-unmet", writer);
    }),
];

fn gone(operator: &Operator) -> Value {
    json!({"service": {"namespace": operator.namespace, "name": "gone"}})
}

/// One whose Service is gone, for this resource in the operator's namespace alone.
fn leave_webhook(operator: &Operator, resource: &str) {
    let (name, all) = (&operator.name, ["*"]);
    let rule = json!({
        "apiGroups": all, "apiVersions": all, "operations": ["CREATE"], "resources": [resource],
    });
    let webhook = json!({
        "name": format!("{name}.example.com"),
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": gone(operator),
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": operator.namespace}},
        "rules": [rule],
    });
    operator.api.create("ValidatingWebhookConfiguration", "", name, json!({"webhooks": [webhook]}));
    operator.may_change("validatingwebhookconfigurations", "", name);
}

fn with_second_version(crd: Value) -> Value {
    let first = crd["spec"]["versions"][0].clone();
    let second = with(with(first.clone(), "name", "v2"), "storage", false);
    with(crd, "spec.versions", [first, second])
}
