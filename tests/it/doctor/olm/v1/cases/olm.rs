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
    ("controller-down", |extension| {
        extension.install();
        extension.in_namespace(NAMESPACE).scale(CONTROLLERS[1], 0);
        extension.upgrade_to(&[extension.csv(2)]);
        let finding = extension.is_stuck_on("olm-not-running", "operator-controller");
        extension.doctor("--extension controller-down --wait 1s").exits(1);
        extension.choose(&finding, &["scale --replicas=1"]);
        extension.succeeds(2);
    }),
    ("catalogd-down", |extension| {
        extension.in_namespace(NAMESPACE).scale(CONTROLLERS[0], 0);
        let image = extension.push_catalog(&extension.name, &[extension.package()]);
        extension.set_catalog(&extension.name, &image);
        extension.create_extension(json!({}));
        let finding = extension.is_stuck_on("olm-not-running", r#""extensions":["catalogd-down"]"#);
        extension.choose(&finding, &["scale --replicas=1"]);
        extension.succeeds(1);
    }),
];
