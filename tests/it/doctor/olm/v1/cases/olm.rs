//! OLM v1 itself is down, or something else that all extensions share. These run one at a time.

use serde_json::json;

use super::Case;
use crate::doctor::olm::v1::NAMESPACE;

const CONTROLLERS: [&str; 2] =
    ["catalogd-controller-manager", "operator-controller-controller-manager"];

pub const CASES: &[Case] = &[
    // Both start again with empty caches, which leaves nothing to report.
    ("restart", |extension| {
        extension.offer();
        for controller in CONTROLLERS {
            extension.in_namespace(NAMESPACE).scale(controller, 0);
        }
        extension.create_extension(json!({}));
        for controller in CONTROLLERS {
            extension.in_namespace(NAMESPACE).scale(controller, 1);
        }
        extension.succeeds(1);
        extension.stays_healthy_until(1);
    }),
];
