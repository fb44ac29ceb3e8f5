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
    ("dead-catalog", |operator| {
        operator.create(
            "CatalogSource",
            "dead",
            json!({"sourceType": "grpc", "address": "127.0.0.1:1"}),
        );
        operator.subscribe(json!({}));
        let finding = operator.is_stuck_on("catalog-unreachable", "dead-catalog/dead");
        apply_choice(&finding, "delete catalogsource");
        operator.is_fixed_by(&finding, 1);
    }),
    ("no-catalog", |operator| {
        operator.subscribe(json!({"source": "hib"}));
        apply_choice(&operator.is_stuck_on("catalog-missing", "no-catalog/hib"), "patch");
        operator.succeeds(1);
    }),
    ("no-group", |operator| {
        operator.delete("operatorgroups", "group");
        operator.subscribe(json!({}));
        operator.is_fixed_by(&operator.is_stuck_on("no-operator-group", "no-group"), 1);
    }),
    ("two-groups", |operator| {
        operator.create("OperatorGroup", "second", json!({}));
        operator.subscribe(json!({}));
        operator.is_stuck_on("several-operator-groups", "group, second");
    }),
    ("duration", |operator| {
        let timeout = json!({"operatorframework.io/bundle-unpack-timeout": "10min"});
        operator.change_group(json!({"metadata": {"annotations": timeout}}));
        operator.subscribe(json!({}));
        operator.is_stuck_on("operator-group-invalid", "10min");
    }),
    ("account", |operator| {
        operator.api.change(
            "POST",
            "/api/v1/namespaces/account/serviceaccounts",
            json!({"metadata": {"name": "weak"}}),
        );
        operator.change_group(json!({"spec": {"serviceAccountName": "weak"}}));
        operator.subscribe(json!({}));
        operator.is_stuck_on("operator-group-account", "forbidden");
    }),
    ("invisible", |operator| {
        operator.subscribe(json!({"sourceNamespace": "healthy"}));
        operator.is_stuck_on("catalog-invisible", "healthy/hub");
    }),
    ("neighbour", |operator| {
        operator.create(
            "Subscription",
            "retired",
            json!({"name": "retired", "source": "hub", "sourceNamespace": operator.name}),
        );
        operator.subscribe(json!({}));
        let finding =
            operator.is_stuck_on("no-such-package", r#""heldUp":["neighbour/neighbour"]"#);
        apply_choice(&finding, "delete");
        operator.is_fixed_by(&finding, 1);
    }),
    ("version", |operator| {
        operator.subscribe(json!({"startingCSV": "version.v0.9.0"}));
        operator.is_stuck_on("no-such-version", "version.v0.9.0");
    }),
    ("twice", |operator| {
        operator.delete("operatorgroups", "group");
        operator.subscribe(json!({}));
        let other = json!({
            "name": operator.name,
            "channel": "stable",
            "source": "hub",
            "sourceNamespace": operator.name,
            "startingCSV": "twice.v2.0.0",
        });
        operator.create("Subscription", "twice-again", other);
        operator.create("OperatorGroup", "group", json!({"targetNamespaces": [operator.name]}));
        operator.is_stuck_on("provider-conflict", "twice.v1.0.0, twice.v2.0.0");
    }),
    ("removed-api", |operator| {
        operator.publish(
            1,
            &[
                operator.csv(1),
                with(operator.crd(json!({})), "apiVersion", "apiextensions.k8s.io/v1beta1"),
            ],
        );
        operator.subscribe(json!({}));
        operator.is_stuck_on("plan-api-absent", "v1beta1");
    }),
    ("step", |operator| {
        operator.publish(
            1,
            &[
                operator.csv(1),
                json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "portless"}}),
            ],
        );
        operator.subscribe(json!({}));
        operator.is_stuck_on("plan-failed", "Service portless");
    }),
    ("held", |operator| {
        operator.install();
        let refusal = json!({
            "type": "Upgradeable",
            "status": "False",
            "reason": "Busy",
            "message": "a migration runs",
        });
        let condition =
            "/apis/operators.coreos.com/v2/namespaces/held/operatorconditions/held.v1.0.0";
        operator.api.change("PATCH", condition, json!({"spec": {"overrides": [refusal]}}));
        operator.upgrade_to(&[operator.csv(2)]);
        operator.is_stuck_on("upgrade-held", "a migration runs");
    }),
    ("security", |operator| {
        let level = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        operator.api.change(
            "PATCH",
            "/api/v1/namespaces/security",
            json!({"metadata": {"labels": level}}),
        );
        operator.subscribe(json!({}));
        assert_eq!(operator.is_stuck_on("pod-security", "violates PodSecurity")["stage"], "pods");
    }),
    ("install-mode", |operator| {
        operator.change_group(json!({"spec": {"targetNamespaces": null}}));
        operator.subscribe(json!({}));
        apply_choice(&operator.is_stuck_on("csv-failed", "UnsupportedOperatorGroup"), "patch");
        operator.succeeds(1);
    }),
    ("channel", |operator| {
        operator.subscribe(json!({"channel": "stabel"}));
        operator.is_stuck_on("no-such-channel", "stabel");
        doctor("-n channel --subscription channel --wait 1h")
            .exits(1)
            .prints("error[no-such-channel]");
        doctor("-n channel --wait 1s --ignore no-such-channel")
            .fails(1, &["still waiting for channel/channel"]);
    }),
    ("dependency", |operator| {
        operator.subscribe(json!({}));
        operator.is_stuck_on("dependency-missing", "package: absent");
    }),
    ("orphan", |operator| {
        operator.install();
        operator.delete("subscriptions", operator.name);
        operator.subscribe(json!({}));
        operator.is_fixed_by(&operator.is_stuck_on("orphaned-csv", "orphan.v1.0.0"), 1);
    }),
    ("unpack", |operator| {
        // The Job would take over a minute to use up its tries.
        let deadline = json!({"operatorframework.io/bundle-unpack-timeout": "25s"});
        operator.change_group(json!({"metadata": {"annotations": deadline}}));
        let stray = format!("{}/manifests/folder/a.yaml", operator.publish(1, &[]));
        operator.images.write(&stray, "a: 1");
        operator.subscribe(json!({}));
        let finding = operator.is_stuck_on("bad-bundle", "delete --ignore-not-found job");
        std::fs::remove_dir_all(operator.images.path(&stray).parent().unwrap()).unwrap();
        operator.change_group(json!({"metadata": {"annotations": null}}));
        operator.is_fixed_by(&finding, 1);
    }),
    ("no-plan", |operator| {
        operator.publish(1, &[operator.crd(json!({}))]);
        operator.subscribe(json!({}));
        assert_eq!(operator.is_stuck_on("bad-bundle", "no-csv")["stage"], "bundle");
    }),
    ("approval", |operator| {
        operator.subscribe(json!({"installPlanApproval": "Manual"}));
        let finding = operator.is_stuck_on("approval-needed", "approval/approval is Manual");
        apply_fix(&finding);
        doctor("-n approval --wait 6m").succeeds();
        operator.delete("clusterserviceversions", "approval.v1.0.0");
        apply_fix(&operator.is_stuck_on("csv-missing", "approval.v1.0.0"));
        operator.is_fixed_by(&operator.is_stuck_on("approval-needed", "approval.v1.0.0"), 1);
    }),
    ("kind", |operator| {
        operator.publish(
            1,
            &[
                operator.csv(1),
                json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "a"}}),
            ],
        );
        operator.subscribe(json!({}));
        operator.is_stuck_on("plan-unsupported-kind", "CronJob");
    }),
    ("schema", |operator| {
        operator.publish(1, &[operator.csv(1), operator.crd(json!({}))]);
        operator.install();
        let widgets = "/apis/schema.example.com/v1/namespaces/schema/widgets";
        let widget = json!({
            "apiVersion": "schema.example.com/v1",
            "kind": "Widget",
            "metadata": {"name": "w"},
        });
        eventually(Duration::from_secs(1), || {
            let answer = operator.api.send("POST", widgets, &widget);
            if answer["kind"] == "Widget" { Ok(()) } else { Err(answer.to_string()) }
        });
        operator.upgrade_to(&[
            operator.csv(2),
            operator.crd(json!({"required": ["size"], "properties": {"size": {"type": "string"}}})),
        ]);
        let finding = operator.is_stuck_on("crd-conflict", "--subresource=status");
        operator.api.change("DELETE", &format!("{widgets}/w"), Value::Null);
        operator.is_fixed_by(&finding, 2);
    }),
    ("requirement", |operator| {
        let route = json!({"group": "route.openshift.io", "version": "v1", "kind": "Route"});
        operator.publish(1, &[with(operator.csv(1), "spec.nativeAPIs", [route])]);
        operator.subscribe(json!({}));
        operator.is_stuck_on("requirement-unmet", "route.openshift.io");
    }),
    ("selector", |operator| {
        operator.install();
        let csv = with(operator.csv(2), &format!("{DEPLOYMENT}.selector.matchLabels.tier"), "a");
        operator.upgrade_to(&[with(
            csv,
            &format!("{DEPLOYMENT}.template.metadata.labels.tier"),
            "a",
        )]);
        operator.is_fixed_by(&operator.is_stuck_on("csv-failed", "immutable"), 2);
    }),
    ("image", |operator| {
        operator.publish(1, &[with_image(operator.csv(1), GONE)]);
        operator.subscribe(json!({}));
        assert_eq!(operator.is_stuck_on("image-not-found", GONE)["stage"], "pods");
    }),
    ("crash", |operator| {
        operator.install();
        operator.upgrade_to(&[with_image(operator.csv(2), CRASHING)]);
        assert_eq!(
            operator.is_stuck_on("pod-crashing", "WATCH_NAMESPACE")["replaces"],
            "crash/crash.v1.0.0"
        );
    }),
];

fn with_image(csv: Value, image: &str) -> Value {
    with(csv, &format!("{DEPLOYMENT}.template.spec.containers.0.image"), image)
}
