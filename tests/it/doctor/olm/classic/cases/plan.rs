//! The InstallPlan waits or fails.

use serde_json::{Value, json};

use super::Case;
use crate::doctor::olm::classic::is_old;
use crate::doctor::state::with;

pub const CASES: &[Case] = &[
    ("approval", |operator| {
        operator.subscribe(json!({"installPlanApproval": "Manual"}));
        let finding = operator.is_stuck_on("approval-needed", "approval/approval is Manual");
        operator.apply_fix(&finding);
        operator.doctor("--wait 6m").succeeds();
        operator.succeeds(1);
        operator.delete("clusterserviceversions", "approval.v1.0.0");
        operator.apply_fix(&operator.is_stuck_on("csv-missing", "approval.v1.0.0"));
        operator.is_fixed_by(&operator.is_stuck_on("approval-needed", "approval.v1.0.0"), 1);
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
        operator.await_plan("Failed");
        operator.is_stuck_on("plan-failed", "Service portless");
    }),
    ("quota", |operator| {
        operator.kubectl("create quota none --hard services=0");
        operator.await_value("resourcequotas", "none", "/status/hard/services", "0");
        let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}});
        let service = with(service, "spec.ports", [json!({"port": 80})]);
        operator.publish(1, &[operator.csv(1), service]);
        operator.subscribe(json!({}));
        // Later releases never give up on a step that is forbidden.
        if is_old() {
            operator.await_plan("Failed");
        }
        let finding = operator.is_stuck_on("plan-failed", "exceeded quota");
        operator.delete("resourcequotas", "none");
        operator.is_fixed_by(&finding, 1);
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
        let widget = operator.create_widget("w", json!({}));
        operator.upgrade_to(&[
            operator.csv(2),
            operator.crd(json!({"required": ["size"], "properties": {"size": {"type": "string"}}})),
        ]);
        let finding = operator.is_stuck_on("crd-conflict", "--subresource=status");
        operator.api.change("DELETE", &widget, Value::Null);
        operator.is_fixed_by(&finding, 2);
    }),
];
