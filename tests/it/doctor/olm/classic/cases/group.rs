//! The OperatorGroup is missing or wrong.

use serde_json::json;

use super::Case;
use crate::doctor::load::apply_choice;
use crate::doctor::olm::classic::is_old;
use crate::support::{EACH_SECOND, eventually};

pub const CASES: &[Case] = &[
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
        operator.kubectl("create serviceaccount weak");
        operator.change_group(json!({"spec": {"serviceAccountName": "weak"}}));
        operator.subscribe(json!({}));
        if is_old() {
            operator.await_failed_plan();
            let finding = operator.is_stuck_on("operator-group-account", "no token Secret");
            apply_choice(&finding, "Secret");
            eventually(EACH_SECOND, || {
                let secret = operator.get("secrets", "weak-token");
                if secret["data"]["token"].is_string() { Ok(()) } else { Err(secret.to_string()) }
            });
            operator.apply_fix(&finding);
            operator.await_failed_plan();
        }
        let finding = operator.is_stuck_on("operator-group-account", "forbidden");
        operator.kubectl(
            "create rolebinding strong --clusterrole cluster-admin --serviceaccount account:weak",
        );
        operator.is_fixed_by(&finding, 1);
    }),
];
