//! The Subscription's own `spec.config` breaks the operator.

use serde_json::{Value, json};

use super::Case;
use super::admin::assert_says;
use crate::doctor::olm::classic::is_old;
use crate::doctor::olm::classic::operator::Operator;

pub const CASES: &[Case] = &[
    ("config", |operator| {
        let resources = json!({"requests": {"memory": "2Gi"}, "limits": {"memory": "64Mi"}});
        subscribe_with(operator, json!({"resources": resources}));
        let finding = operator
            .is_stuck_on("csv-failed", "spec.config.resources of the Subscription config/config");
        operator.accept_editing(&finding, "s/64Mi/2Gi/");
        operator.succeeds(1);
    }),
    ("secret", |operator| {
        // It ignores `envFrom`.
        if is_old() {
            return;
        }
        operator.api.create("Secret", &operator.namespace, "proxy", json!({}));
        subscribe_with(operator, json!({"envFrom": [{"secretRef": {"name": "porxy"}}]}));
        let finding = operator
            .is_stuck_on("pod-cannot-start", "secret/secret sets that in spec.config.envFrom");
        assert_says(&finding, "porxy");
        operator.accept_editing(&finding, "s/porxy/proxy/");
        operator.succeeds(1);
    }),
];

/// OLM applies `config` only once the Subscription names its CSV, and 0.25 may not look again.
fn subscribe_with(operator: &Operator, config: Value) {
    operator.subscribe(json!({"config": config}));
    let csv = operator.csv_name(1);
    operator.await_value("subscriptions", &operator.name, "/status/installedCSV", &csv);
    operator.kubectl(&format!("annotate clusterserviceversion {csv} touched=yes"));
}
