//! The Subscription's own `spec.config` breaks the operator.

use serde_json::json;

use super::Case;
use super::admin::assert_says;

pub const CASES: &[Case] = &[
    ("config", |operator| {
        let resources = json!({"requests": {"memory": "2Gi"}, "limits": {"memory": "64Mi"}});
        operator.subscribe(json!({"config": {"resources": resources}}));
        let finding = operator
            .is_stuck_on("csv-failed", "spec.config.resources of the Subscription config/config");
        operator.accept_editing(&finding, "s/64Mi/2Gi/");
        operator.succeeds(1);
    }),
    ("secret", |operator| {
        operator.api.create("Secret", &operator.namespace, "proxy", json!({}));
        operator.subscribe(json!({"config": {"envFrom": [{"secretRef": {"name": "porxy"}}]}}));
        let finding = operator
            .is_stuck_on("pod-cannot-start", "secret/secret sets that in spec.config.envFrom");
        assert_says(&finding, "porxy");
        operator.accept_editing(&finding, "s/porxy/proxy/");
        operator.succeeds(1);
    }),
];
