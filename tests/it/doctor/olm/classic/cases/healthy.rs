//! No finding at any moment of an install, of an upgrade in several steps, and of an uninstall.

use std::time::Duration;

use serde_json::json;

use super::Case;
use crate::support::eventually;

pub const HEALTHY: Case = ("healthy", |operator| {
    let library = operator.neighbour("library");
    let mut package = operator.package().channel("stable", &[1, 2, 3]);
    for version in 1..=3 {
        operator.publish(version, &operator.with_api(version, json!({})));
    }
    for version in 2..=3 {
        package = package.requires(version, &library.name, ">=1.0.0");
    }
    operator.serve("hub", &[package, library.package()]);
    operator.subscribe(json!({}));
    assert!(operator.stays_healthy_until(1));
    operator.create_widget("plain", json!({}));
    operator.change_subscription(json!({"channel": "stable"}));
    assert_eq!(operator.doctor("-o json").json()["subscriptions"][0]["state"], "in progress");
    assert!(operator.stays_healthy_until(3));
    operator.doctor("--wait 5m").succeeds().prints("cpb is in use, by the flags");

    operator.kubectl("delete subscriptions,clusterserviceversions --all --wait=false");
    assert_eq!(operator.doctor("-o json").json()["findings"], json!([]));
    operator.delete("namespaces", &operator.namespace);
    eventually(Duration::from_millis(300), || {
        let outcome = operator.doctor("-o json --strict");
        if outcome.stderr.contains("has no namespace") {
            return Ok(());
        }
        assert_eq!(outcome.succeeds().json()["findings"], json!([]));
        Err("the namespace is still there".to_owned())
    });
});
