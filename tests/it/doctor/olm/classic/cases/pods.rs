//! The operator's pods do not run.

use serde_json::json;

use super::Case;
use crate::doctor::olm::install::with_image;
use crate::doctor::olm::node::{CRASHING, GONE};

pub const CASES: &[Case] = &[
    ("security", |operator| {
        let level = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        operator.patch("namespaces", "security", json!({"metadata": {"labels": level}}));
        operator.subscribe(json!({}));
        assert_eq!(operator.is_stuck_on("pod-security", "violates PodSecurity")["stage"], "pods");
    }),
    ("image", |operator| {
        operator.publish(1, &[with_image(operator.csv(1), GONE)]);
        operator.subscribe(json!({}));
        assert_eq!(operator.is_stuck_on("image-not-found", GONE)["stage"], "pods");
    }),
    ("crash", |operator| {
        operator.install();
        operator.upgrade_to(&[with_image(operator.csv(2), CRASHING)]);
        assert_eq!(
            operator.is_stuck_on("pod-crashing", "WATCH_NAMESPACE")["replaces"],
            "crash/crash.v1.0.0"
        );
    }),
];
