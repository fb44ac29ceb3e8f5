//! The OperatorGroup is missing or wrong.

use serde_json::json;

use super::Case;
use super::admin::assert_says;
use crate::doctor::load::apply_choice;
use crate::doctor::olm::classic::operator::Operator;
use crate::doctor::olm::classic::{has_package_server, is_old};
use crate::doctor::state::with;
use crate::support::{EACH_SECOND, eventually};

pub const CASES: &[Case] = &[
    ("no-group", |operator| {
        operator.delete("operatorgroups", "group");
        operator.subscribe(json!({}));
        operator.is_fixed_by(&operator.is_stuck_on("no-operator-group", "no-group"), 1);
    }),
    ("no-group-own", |operator| create_group_for(operator, "OwnNamespace", "this namespace:")),
    ("no-group-all", |operator| {
        create_group_for(operator, "AllNamespaces", "all namespaces:");
        // OLM would copy its CSV into the namespace of every other case.
        operator.delete("namespaces", &operator.namespace);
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
        operator.kubectl("create serviceaccount weak");
        operator.change_group(json!({"spec": {"serviceAccountName": "weak"}}));
        operator.subscribe(json!({}));
        if is_old() {
            operator.await_plan("Failed");
            let finding = operator.is_stuck_on("operator-group-account", "no token Secret");
            apply_choice(&finding, "Secret");
            eventually(EACH_SECOND, || {
                let secret = operator.get("secrets", "weak-token");
                if secret["data"]["token"].is_string() { Ok(()) } else { Err(secret.to_string()) }
            });
            operator.apply_fix(&finding);
            operator.await_plan("Failed");
        }
        let finding = operator.is_stuck_on("operator-group-account", "forbidden");
        operator.kubectl(
            "create rolebinding strong --clusterrole cluster-admin --serviceaccount account:weak",
        );
        operator.is_fixed_by(&finding, 1);
    }),
];

/// Only the package server tells which mode the operator supports.
fn create_group_for(operator: &Operator, mode: &str, watched: &str) {
    operator.delete("operatorgroups", "group");
    operator.publish(1, &[with(operator.csv(1), "spec.installModes.0.type", mode)]);
    operator.subscribe(json!({}));
    let finding = operator.is_stuck_on("no-operator-group", &operator.namespace);
    let both = operator.doctor_without(&["packagemanifests"], "").prints("Or to watch all:");
    assert_eq!(both.stdout.matches("#   printf").count(), 2, "{}", both.stdout);
    if has_package_server() {
        assert_says(&finding, &format!("its operators watch {watched}"));
        operator.is_fixed_by(&finding, 1);
    }
}
