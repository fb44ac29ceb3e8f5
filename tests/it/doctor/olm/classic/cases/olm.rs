//! OLM itself is down.

use serde_json::json;

use super::Case;
use crate::doctor::load::apply_choice;
use crate::doctor::olm::classic::NAMESPACE;

pub const OUTAGE: Case = ("outage", |operator| {
    operator.offer();
    operator.in_namespace(NAMESPACE).scale("catalog-operator", 0);
    operator.subscribe(json!({}));
    let finding = operator.is_stuck_on("olm-not-running", "scaled to 0");
    operator.may_change("deployments", NAMESPACE, "catalog-operator");
    apply_choice(&finding, "scale");
    operator.is_fixed_by(&finding, 1);
});
