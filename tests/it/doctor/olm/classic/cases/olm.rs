//! OLM itself is down, or something else that all installs share. These run one at a time.

use serde_json::json;

use super::Case;
use crate::doctor::olm::classic::NAMESPACE;

pub const CASES: &[Case] = &[("outage", |operator| {
    operator.offer();
    operator.in_namespace(NAMESPACE).scale("catalog-operator", 0);
    operator.subscribe(json!({}));
    operator.may_change("deployments", NAMESPACE, "catalog-operator");
    operator.is_fixed_by(&operator.is_stuck_on("olm-not-running", "scaled to 0"), 1);
})];
