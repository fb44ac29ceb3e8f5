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
    ("no-target", |operator| {
        let selector = json!({"matchLabels": {"team": "no-target"}});
        operator.delete("operatorgroups", "group");
        operator.create("OperatorGroup", "group", json!({"selector": selector}));
        operator.subscribe(json!({}));
        let finding = operator.is_stuck_on("operator-group-invalid", "matches no namespace");
        operator.kubectl("label namespace no-target team=no-target");
        operator.may_change("operatorgroups", "no-target", "group");
        operator.is_fixed_by(&finding, 1);
    }),
    ("no-account", |operator| {
        operator.change_group(json!({"spec": {"serviceAccountName": "late"}}));
        operator.subscribe(json!({}));
        let finding = operator.is_stuck_on("operator-group-account", "late, which does not exist");
        operator.kubectl(
            "create rolebinding all --clusterrole cluster-admin --serviceaccount no-account:late",
        );
        apply_choice(&finding, "create serviceaccount");
        operator.may_change("operatorgroups", "no-account", "group");
        // 0.25 also needs a token Secret, as the next case shows.
        if !is_old() {
            operator.is_fixed_by(&finding, 1);
        }
    }),
    ("static-apis", |operator| {
        operator.change_group(json!({"spec": {"staticProvidedAPIs": true}}));
        operator.publish(1, &operator.with_api(1, json!({})));
        operator.subscribe(json!({}));
        let finding = operator.is_stuck_on("csv-failed", "Widget.v1.static-apis.example.com");
        operator.may_change("operatorgroups", "static-apis", "group");
        operator.accept(&finding);
        operator.succeeds(1);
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
