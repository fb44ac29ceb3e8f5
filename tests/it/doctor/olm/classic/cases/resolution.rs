//! The resolver finds no set of operators, or one that is easy to mistake for a fault.

use serde_json::json;

use super::Case;
use crate::doctor::load::apply_choice;
use crate::doctor::olm::install::with_image;
use crate::doctor::olm::node::CRASHING;

pub const CASES: &[Case] = &[
    ("neighbour", |operator| {
        operator.offer();
        operator.create_subscription("retired", json!({"name": "retired", "channel": null}));
        operator.subscribe(json!({}));
        let finding =
            operator.is_stuck_on("no-such-package", r#""heldUp":["neighbour/neighbour"]"#);
        apply_choice(&finding, "delete");
        operator.is_fixed_by(&finding, 1);
    }),
    ("version", |operator| {
        operator.subscribe(json!({"startingCSV": "version.v0.9.0"}));
        operator.is_stuck_on("no-such-version", "version.v0.9.0");
    }),
    ("twice", |operator| {
        operator.delete("operatorgroups", "group");
        operator.subscribe(json!({}));
        let second = json!({"channel": "stable", "startingCSV": "twice.v2.0.0"});
        operator.create_subscription("twice-again", second);
        operator.create("OperatorGroup", "group", json!({"targetNamespaces": [operator.name]}));
        operator.is_stuck_on("provider-conflict", "twice.v1.0.0, twice.v2.0.0");
    }),
    ("channel", |operator| {
        operator.subscribe(json!({"channel": "stabel"}));
        operator.is_stuck_on("no-such-channel", "stabel");
        operator
            .doctor("--subscription channel --wait 1h")
            .exits(1)
            .prints("error[no-such-channel]");
        operator
            .doctor("--wait 1s --ignore no-such-channel")
            .fails(1, &["still waiting for channel/channel"]);
    }),
    ("dependency", |operator| {
        operator.serve("hub", &[operator.package().requires(1, "absent", ">=1.0.0")]);
        operator.subscribe(json!({}));
        operator.is_stuck_on("dependency-missing", "package: absent");
    }),
    ("held-back", |operator| {
        let library = operator.neighbour("library");
        let own = operator.package().requires(1, &library.name, ">=2.0.0");
        operator.serve("hub", &[own, library.package()]);
        library.install();
        operator.subscribe(json!({}));
        let finding = operator.is_stuck_on("provider-conflict", "in channel first");
        operator.may_change("subscriptions", "held-back", &library.name);
        operator.may_change("clusterserviceversions", "held-back", &library.csv_name(1));
        operator.may_change("deployments", "held-back", &library.name);
        operator.accept(&finding);
        library.succeeds(2);
        operator.succeeds(1);
    }),
    ("orphan", |operator| {
        operator.install();
        operator.delete("subscriptions", &operator.name);
        operator.subscribe(json!({}));
        operator.is_fixed_by(&operator.is_stuck_on("orphaned-csv", "orphan.v1.0.0"), 1);
    }),
    ("downgrade", |operator| {
        operator.subscribe(json!({"channel": "stable"}));
        operator.succeeds(2);
        operator.delete("subscriptions", &operator.name);
        operator.subscribe(json!({}));
        let finding = operator.is_stuck_on("orphaned-csv", "may be an older version");
        operator.accept(&finding);
        operator.succeeds(1);
    }),
    ("priority", |operator| {
        let library = operator.neighbour("library");
        operator.serve("preferred", &[library.package().channel("stable", &[1])]);
        operator.patch("catalogsources", "preferred", json!({"spec": {"priority": 10}}));
        operator.serve("plain", &[library.package()]);
        operator.serve("hub", &[operator.package().requires(1, &library.name, ">=1.0.0")]);
        operator.install();
        let csv = library.csv_name(1);
        operator.await_value("clusterserviceversions", &csv, "/status/phase", "Succeeded");
        operator.doctor("--wait 5m").succeeds();
    }),
    ("skips", |operator| {
        operator.install();
        operator.publish(2, &[with_image(operator.csv(2), CRASHING)]);
        let package = operator.package().channel("first", &[1, 2, 3]).skips(3, 1, 2);
        operator.serve("hub", &[package.deprecates("olm.bundle", "skips.v2.0.0", "it crashes")]);
        operator.succeeds(3);
        operator.doctor("--wait 5m").succeeds();
    }),
];
