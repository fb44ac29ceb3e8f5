//! OLM calls the operator installed, and all is not well.

use std::time::Duration;

use serde_json::json;

use super::Case;
use super::admin::assert_says;
use crate::doctor::olm::classic::{Classic, is_old};
use crate::doctor::olm::suite::Olm;
use crate::support::eventually;

pub const CASES: &[Case] = &[
    ("scaled", |operator| {
        operator.install();
        operator.scale("scaled", 0);
        operator
            .accept(&operator.is_stuck_on("operator-not-running", "scaled/scaled is scaled to 0"));
        operator.doctor("--wait 5m").succeeds();
        operator.succeeds(1);
    }),
    ("deprecated", |operator| {
        // It knows of no deprecation.
        if is_old() {
            return;
        }
        let package = operator.package().deprecates("olm.channel", "first", "move to stable");
        operator.serve("hub", &[package]);
        operator.install();
        operator.doctor("--wait 5m").succeeds();
        let report = operator.reports("deprecated", "move to stable");
        assert_says(
            &report["findings"][0],
            "the channel of the Subscription deprecated/deprecated",
        );
        operator.is_fixed_by(&report["findings"][0], 1);
    }),
    ("unsubscribed", |operator| {
        operator.install();
        operator.delete("subscriptions", &operator.name);
        operator.reports("no-subscription", "unsubscribed/unsubscribed.v1.0.0");
    }),
    ("halfway", |operator| {
        operator.serve("hub", &[operator.package().channel("stable", &[1, 2, 3])]);
        operator.install();
        let refusal =
            json!({"type": "Upgradeable", "status": "False", "reason": "Busy", "message": "wait"});
        let overrides = json!({"spec": {"overrides": [refusal]}});
        operator.patch("operatorconditions", "halfway.v1.0.0", overrides);
        operator.change_subscription(json!({"channel": "stable"}));
        operator.accept(&operator.is_stuck_on("upgrade-held", "wait"));
        // An OLM that lags may resolve once more after the old CSV has gone, and then goes on.
        let has_stalled = eventually(Duration::from_secs(4), || {
            let has_stalled = operator.doctor("").stdout.contains("[stale-failure]");
            if has_stalled { Ok(true) } else { Classic::has_installed(operator, 3).map(|()| false) }
        });
        if has_stalled {
            operator.apply_fix(&operator.is_stuck_on("stale-failure", "has halfway.v3.0.0"));
        }
        operator.succeeds(3);
    }),
];
