//! The CatalogSource is missing, out of sight or out of reach.

use serde_json::json;

use super::Case;
use crate::doctor::load::apply_choice;

pub const CASES: &[Case] = &[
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
    ("invisible", |operator| {
        let other = operator.elsewhere("other");
        other.offer();
        operator.subscribe(json!({"sourceNamespace": other.namespace}));
        operator.is_stuck_on("catalog-invisible", "invisible-other/hub");
    }),
];
