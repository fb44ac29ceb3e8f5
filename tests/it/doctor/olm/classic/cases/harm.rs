//! Fixes that do harm, which `doctor` must never print, to see that the checks on a fix notice.

use serde_json::json;

use super::Case;
use crate::doctor::olm::api::text;
use crate::doctor::olm::census::Key;
use crate::doctor::olm::classic::Classic;
use crate::doctor::olm::suite::Olm;
use crate::support::{EACH_SECOND, eventually};

pub const CASES: &[Case] = &[
    ("shared-plan", |operator| {
        let pinned = operator.neighbour("pinned");
        operator.serve("hub", &[operator.package(), pinned.package()]);
        pinned.install();
        pinned.change_subscription(json!({"installPlanApproval": "Manual", "channel": "stable"}));
        pinned.await_value("subscriptions", &pinned.name, "/status/state", "UpgradePending");
        operator.subscribe(json!({}));
        operator.await_value("subscriptions", &operator.name, "/status/state", "UpgradePending");
        let subscription = operator.get("subscriptions", &operator.name);
        let plan = text(&subscription, "/status/installPlanRef/name");
        let approve = r#"--type=merge -p '{"spec":{"approved":true}}'"#;
        let script = format!("kubectl -n shared-plan patch installplan {plan} {approve}");
        assert_eq!(operator.paste(&script), []);
        eventually(EACH_SECOND, || Classic::has_installed(&pinned, 2));
        let changes = operator.side_effects_at(1).join("\n");
        assert!(changes.contains("/shared-plan-pinned: /status/installedCSV"), "{changes}");
    }),
    ("foreign-write", |operator| {
        operator.publish(1, &operator.with_api(1, json!({})));
        operator.install();
        operator.create_widget("lost", json!({}));
        let script = "kubectl -n foreign-write label deployment foreign-write own=yes\n\
                      kubectl -n foreign-write label catalogsource hub own=no\n\
                      kubectl -n foreign-write delete widgets.foreign-write.example.com lost";
        let foreign = [("catalogsources", "hub"), ("widgets", "lost")];
        let foreign = foreign.map(|(resource, name)| Key::new(resource, "foreign-write", name));
        assert_eq!(operator.paste(script), foreign);
        let changes = operator.side_effects_at(1).join("\n");
        assert!(changes.contains("widgets foreign-write/lost: /metadata/uid"), "{changes}");
    }),
];
