//! OLM calls the extension installed, and all is not well.

use serde_json::json;

use super::Case;
use crate::doctor::olm::install::with_image;
use crate::doctor::olm::node::CRASHING;
use crate::doctor::olm::v1::extension::{NAME_LABEL, asking_for};

pub const CASES: &[Case] = &[
    ("crash", |extension| {
        extension.install();
        extension.upgrade_to(&[with_image(extension.csv(2), CRASHING)]);
        extension.doctor("--extension crash --wait 30s").exits(1);
        assert_eq!(extension.is_stuck_on("pod-crashing", "WATCH_NAMESPACE")["stage"], "pods");
    }),
    ("retired", |extension| {
        let package = extension.package().deprecates("olm.package", "", "Use another.");
        extension.serve("retired", &[package]);
        extension.install();
        extension.reports("deprecated", "Use another.");
        extension.doctor("--wait 1m").succeeds();
    }),
    ("twice", |extension| {
        extension.install();
        let second = extension.elsewhere("second").neighbour("second");
        let own =
            json!({"packageName": "twice", "selector": {"matchLabels": {NAME_LABEL: "twice"}}});
        second.create_extension(asking_for(own));
        extension.reports("installed-twice", "twice-second");
    }),
];
