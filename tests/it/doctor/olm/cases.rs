//! The ways in which installs are broken. Where a fix is complete, it is pasted.

use std::time::Duration;

use serde_json::{Value, json};

use super::node::{CRASHING, GONE};
use super::operator::{DEPLOYMENT, Operator};
use crate::doctor::load::{apply_choice, apply_fix, doctor};
use crate::doctor::state::with;
use crate::support::eventually;

pub type Case = (&'static str, fn(&Operator));

pub const ALL: &[Case] = &[
    ("dead-catalog", |it| {
        it.create("CatalogSource", "dead", json!({"sourceType": "grpc", "address": "127.0.0.1:1"}));
        it.subscribe(json!({}));
        let finding = it.is_stuck_on("catalog-unreachable", "dead-catalog/dead");
        apply_choice(&finding, "delete catalogsource");
        it.is_cured_by(&finding, 1);
    }),
    ("no-catalog", |it| {
        it.subscribe(json!({"source": "hib"}));
        apply_choice(&it.is_stuck_on("catalog-missing", "no-catalog/hib"), "patch");
        it.succeeds(1);
    }),
    ("no-group", |it| {
        it.delete("operatorgroups", "group");
        it.subscribe(json!({}));
        it.is_cured_by(&it.is_stuck_on("no-operator-group", "no-group"), 1);
    }),
    ("two-groups", |it| {
        it.create("OperatorGroup", "second", json!({}));
        it.subscribe(json!({}));
        it.is_stuck_on("several-operator-groups", "group, second");
    }),
    ("duration", |it| {
        let timeout = json!({"operatorframework.io/bundle-unpack-timeout": "10min"});
        it.change_group(json!({"metadata": {"annotations": timeout}}));
        it.subscribe(json!({}));
        it.is_stuck_on("operator-group-invalid", "10min");
    }),
    ("account", |it| {
        it.api.change(
            "POST",
            "/api/v1/namespaces/account/serviceaccounts",
            json!({"metadata": {"name": "weak"}}),
        );
        it.change_group(json!({"spec": {"serviceAccountName": "weak"}}));
        it.subscribe(json!({}));
        it.is_stuck_on("operator-group-account", "forbidden");
    }),
    ("invisible", |it| {
        it.subscribe(json!({"sourceNamespace": "healthy"}));
        it.is_stuck_on("catalog-invisible", "healthy/hub");
    }),
    ("neighbour", |it| {
        it.create(
            "Subscription",
            "retired",
            json!({"name": "retired", "source": "hub", "sourceNamespace": it.name}),
        );
        it.subscribe(json!({}));
        let finding = it.is_stuck_on("no-such-package", r#""heldUp":["neighbour/neighbour"]"#);
        apply_choice(&finding, "delete");
        it.is_cured_by(&finding, 1);
    }),
    ("version", |it| {
        it.subscribe(json!({"startingCSV": "version.v0.9.0"}));
        it.is_stuck_on("no-such-version", "version.v0.9.0");
    }),
    ("twice", |it| {
        it.delete("operatorgroups", "group");
        it.subscribe(json!({}));
        let other = json!({"name": it.name, "channel": "stable", "source": "hub", "sourceNamespace": it.name, "startingCSV": "twice.v2.0.0"});
        it.create("Subscription", "twice-again", other);
        it.create("OperatorGroup", "group", json!({"targetNamespaces": [it.name]}));
        it.is_stuck_on("provider-conflict", "twice.v1.0.0, twice.v2.0.0");
    }),
    ("removed-api", |it| {
        it.publish(
            1,
            &[it.csv(1), with(it.crd(json!({})), "apiVersion", "apiextensions.k8s.io/v1beta1")],
        );
        it.subscribe(json!({}));
        it.is_stuck_on("plan-api-absent", "v1beta1");
    }),
    ("step", |it| {
        it.publish(
            1,
            &[
                it.csv(1),
                json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "portless"}}),
            ],
        );
        it.subscribe(json!({}));
        it.is_stuck_on("plan-failed", "Service portless");
    }),
    ("held", |it| {
        it.install();
        let refusal = json!({"type": "Upgradeable", "status": "False", "reason": "Busy", "message": "a migration runs"});
        let condition =
            "/apis/operators.coreos.com/v2/namespaces/held/operatorconditions/held.v1.0.0";
        it.api.change("PATCH", condition, json!({"spec": {"overrides": [refusal]}}));
        it.upgrade_to(&[it.csv(2)]);
        it.is_stuck_on("upgrade-held", "a migration runs");
    }),
    ("security", |it| {
        let level = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        it.api.change(
            "PATCH",
            "/api/v1/namespaces/security",
            json!({"metadata": {"labels": level}}),
        );
        it.subscribe(json!({}));
        assert_eq!(it.is_stuck_on("pod-security", "violates PodSecurity")["stage"], "pods");
    }),
    ("install-mode", |it| {
        it.change_group(json!({"spec": {"targetNamespaces": null}}));
        it.subscribe(json!({}));
        apply_choice(&it.is_stuck_on("csv-failed", "UnsupportedOperatorGroup"), "patch");
        it.succeeds(1);
    }),
    ("channel", |it| {
        it.subscribe(json!({"channel": "stabel"}));
        it.is_stuck_on("no-such-channel", "stabel");
        doctor("-n channel --subscription channel --wait 1h")
            .exits(1)
            .prints("error[no-such-channel]");
        doctor("-n channel --wait 1s --ignore no-such-channel")
            .fails(1, &["still waiting for channel/channel"]);
    }),
    ("dependency", |it| {
        it.subscribe(json!({}));
        it.is_stuck_on("dependency-missing", "package: absent");
    }),
    ("orphan", |it| {
        it.install();
        it.delete("subscriptions", it.name);
        it.subscribe(json!({}));
        it.is_cured_by(&it.is_stuck_on("orphaned-csv", "orphan.v1.0.0"), 1);
    }),
    ("unpack", |it| {
        // The Job would take over a minute to use up its tries.
        let deadline = json!({"operatorframework.io/bundle-unpack-timeout": "25s"});
        it.change_group(json!({"metadata": {"annotations": deadline}}));
        let stray = format!("{}/manifests/folder/a.yaml", it.publish(1, &[]));
        it.images.write(&stray, "a: 1");
        it.subscribe(json!({}));
        let finding = it.is_stuck_on("bad-bundle", "delete --ignore-not-found job");
        std::fs::remove_dir_all(it.images.path(&stray).parent().unwrap()).unwrap();
        it.change_group(json!({"metadata": {"annotations": null}}));
        it.is_cured_by(&finding, 1);
    }),
    ("no-plan", |it| {
        it.publish(1, &[it.crd(json!({}))]);
        it.subscribe(json!({}));
        assert_eq!(it.is_stuck_on("bad-bundle", "no-csv")["stage"], "bundle");
    }),
    ("approval", |it| {
        it.subscribe(json!({"installPlanApproval": "Manual"}));
        let finding = it.is_stuck_on("approval-needed", "approval/approval is Manual");
        apply_fix(&finding);
        doctor("-n approval --wait 6m").succeeds();
        it.delete("clusterserviceversions", "approval.v1.0.0");
        apply_fix(&it.is_stuck_on("csv-missing", "approval.v1.0.0"));
        it.is_cured_by(&it.is_stuck_on("approval-needed", "approval.v1.0.0"), 1);
    }),
    ("kind", |it| {
        it.publish(
            1,
            &[
                it.csv(1),
                json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "a"}}),
            ],
        );
        it.subscribe(json!({}));
        it.is_stuck_on("plan-unsupported-kind", "CronJob");
    }),
    ("schema", |it| {
        it.publish(1, &[it.csv(1), it.crd(json!({}))]);
        it.install();
        let widgets = "/apis/schema.example.com/v1/namespaces/schema/widgets";
        let widget = json!({"apiVersion": "schema.example.com/v1", "kind": "Widget", "metadata": {"name": "w"}});
        eventually(Duration::from_secs(1), || {
            let answer = it.api.send("POST", widgets, &widget);
            (answer["kind"] == "Widget").then_some(()).ok_or(answer.to_string())
        });
        it.upgrade_to(&[
            it.csv(2),
            it.crd(json!({"required": ["size"], "properties": {"size": {"type": "string"}}})),
        ]);
        let finding = it.is_stuck_on("crd-conflict", "--subresource=status");
        it.api.change("DELETE", &format!("{widgets}/w"), Value::Null);
        it.is_cured_by(&finding, 2);
    }),
    ("requirement", |it| {
        let route = json!({"group": "route.openshift.io", "version": "v1", "kind": "Route"});
        it.publish(1, &[with(it.csv(1), "spec.nativeAPIs", [route])]);
        it.subscribe(json!({}));
        it.is_stuck_on("requirement-unmet", "route.openshift.io");
    }),
    ("selector", |it| {
        it.install();
        let csv = with(it.csv(2), &format!("{DEPLOYMENT}.selector.matchLabels.tier"), "a");
        it.upgrade_to(&[with(csv, &format!("{DEPLOYMENT}.template.metadata.labels.tier"), "a")]);
        it.is_cured_by(&it.is_stuck_on("csv-failed", "immutable"), 2);
    }),
    ("image", |it| {
        it.publish(1, &[with_image(it.csv(1), GONE)]);
        it.subscribe(json!({}));
        assert_eq!(it.is_stuck_on("image-not-found", GONE)["stage"], "pods");
    }),
    ("crash", |it| {
        it.install();
        it.upgrade_to(&[with_image(it.csv(2), CRASHING)]);
        assert_eq!(
            it.is_stuck_on("pod-crashing", "WATCH_NAMESPACE")["replaces"],
            "crash/crash.v1.0.0"
        );
    }),
];

fn with_image(csv: Value, image: &str) -> Value {
    with(csv, &format!("{DEPLOYMENT}.template.spec.containers.0.image"), image)
}
