//! To approve a plan would change an operator that runs, or what that has made.

use serde_json::json;

use super::Case;
use super::admin::assert_says;
use crate::doctor::olm::api::text;

pub const CASES: &[Case] = &[
    ("newcomer", |operator| {
        let pinned = operator.neighbour("pinned");
        operator.serve("hub", &[operator.package(), pinned.package()]);
        pinned.install();
        // Nothing resolves until it is corrected, so the upgrade gets no plan of its own.
        operator.subscribe(json!({"channel": "absent"}));
        pinned.change_subscription(json!({"installPlanApproval": "Manual", "channel": "stable"}));
        operator.change_subscription(json!({"channel": "first"}));
        let plan = operator.await_plan("RequiresApproval");
        let finding = operator.is_stuck_on(
            "approval-needed",
            "upgrades newcomer-pinned.v1.0.0 to newcomer-pinned.v2.0.0, installs newcomer.v1.0.0",
        );
        assert_says(&finding, "newcomer/newcomer-pinned is Manual");
        pinned.is_fixed_by(&finding, 1);
        assert_eq!(operator.get("installplans", &plan)["spec"]["approved"], false);
        pinned.may_change("subscriptions", &operator.namespace, &operator.name);
        pinned.accept(&finding);
        pinned.succeeds(2);
        operator.succeeds(1);
    }),
    ("overwriting", |operator| {
        operator.publish(1, &operator.with_api(1, json!({})));
        operator.elsewhere("first").install();
        operator.subscribe(json!({"installPlanApproval": "Manual"}));
        let writer = "also written by the CSV overwriting-first/overwriting.v1.0.0";
        let finding = operator.is_stuck_on("approval-needed", writer);
        assert!(text(&finding, "/fix").lines().all(|line| line.starts_with('#')), "{finding:#}");
    }),
    ("pinned", |operator| {
        operator.install();
        operator.change_subscription(json!({"installPlanApproval": "Manual", "channel": "stable"}));
        let finding =
            operator.is_stuck_on("approval-needed", "upgrades pinned.v1.0.0 to pinned.v2.0.0");
        assert!(text(&finding, "/fix").lines().all(|line| line.starts_with('#')), "{finding:#}");
        operator.accept(&finding);
        operator.succeeds(2);
    }),
];
