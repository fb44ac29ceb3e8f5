//! The CSV stays Pending, or fails.

use serde_json::json;

use super::Case;
use crate::doctor::load::apply_choice;
use crate::doctor::olm::install::DEPLOYMENT;
use crate::doctor::state::with;

pub const CASES: &[Case] = &[
    ("held", |operator| {
        operator.install();
        let refusal = json!({
            "type": "Upgradeable",
            "status": "False",
            "reason": "Busy",
            "message": "a migration runs",
        });
        let overrides = json!({"spec": {"overrides": [refusal]}});
        operator.patch("operatorconditions", "held.v1.0.0", overrides);
        operator.upgrade_to(&[operator.csv(2)]);
        operator.is_stuck_on("upgrade-held", "a migration runs");
    }),
    ("install-mode", |operator| {
        operator.change_group(json!({"spec": {"targetNamespaces": null}}));
        operator.subscribe(json!({}));
        apply_choice(&operator.is_stuck_on("csv-failed", "UnsupportedOperatorGroup"), "patch");
        operator.succeeds(1);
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
    ("outgrown", |operator| {
        operator.publish(1, &[with(operator.csv(1), "spec.minKubeVersion", "9.0.0")]);
        operator.subscribe(json!({}));
        operator.await_csv(1, "Pending");
        operator.upgrade_to(&[operator.csv(2)]);
        let cause = "waits to replace outgrown.v1.0.0";
        operator.accept(&operator.is_stuck_on("requirement-unmet", cause));
        operator.succeeds(2);
    }),
    ("old-cluster", |operator| {
        operator.publish(1, &[with(operator.csv(1), "spec.minKubeVersion", "9.0.0")]);
        operator.subscribe(json!({}));
        operator.await_plan("Complete");
        let csv = operator.csv_name(1);
        operator.await_value(
            "clusterserviceversions",
            &csv,
            "/status/reason",
            "RequirementsNotMet",
        );
        operator.doctor("").exits(1).prints("Upgrade the cluster");
        operator.is_stuck_on("requirement-unmet", "9.0.0");
    }),
];
