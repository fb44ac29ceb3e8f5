//! The OperatorGroup is missing or wrong.

use serde_json::json;

use super::Case;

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
        operator.is_stuck_on("operator-group-account", "forbidden");
    }),
];
