//! A version fails, and the catalog then offers another in its place.

use serde_json::{Value, json};

use super::Case;
use super::admin::assert_says;
use crate::doctor::olm::classic::operator::Operator;
use crate::doctor::olm::install::{DEPLOYMENT, with_image};
use crate::doctor::olm::node::CRASHING;
use crate::doctor::state::with;

pub const CASES: &[Case] = &[
    ("left-plan", |operator| leave_first(operator, "plan-failed", with_bad_step)),
    ("left-csv", |operator| leave_first(operator, "csv-failed", with_bad_deployment)),
    ("left-crash", |operator| leave_first(operator, "pod-crashing", crashing)),
    ("skipped-plan", |operator| leave_upgrade(operator, "plan-failed", with_bad_step)),
    ("skipped-csv", |operator| leave_upgrade(operator, "csv-failed", with_bad_deployment)),
    ("skipped-crash", |operator| leave_upgrade(operator, "pod-crashing", crashing)),
    ("left-both", |operator| {
        let library = operator.with_library();
        library.publish(1, &with_bad_step(library.csv(1)));
        operator.subscribe(json!({}));
        operator.await_plan("Failed");
        library.await_subscribed("hub");
        let own = operator.package().requires(1, &library.name, ">=1.0.0");
        operator.serve("hub", &[own, library.package().channel("stable", &[2])]);
        let finding = operator.is_stuck_on("plan-failed", "now offers left-both-library.v2.0.0");
        assert_says(&finding, "as a dependency of left-both.v1.0.0");
        operator.may_change_dependency(&library, "hub");
        operator.accept_new_plan(&finding);
        library.await_csv(2, "Succeeded");
        operator.succeeds(1);
        operator.doctor("--wait 5m").succeeds();
    }),
    ("needy", |operator| {
        let library = operator.neighbour("lib");
        library.publish(1, &crashing(library.csv(1)));
        operator.serve("preferred", &[library.package().channel("stable", &[1])]);
        operator.patch("catalogsources", "preferred", json!({"spec": {"priority": 10}}));
        operator.serve("plain", &[library.package()]);
        operator.serve("hub", &[operator.package().requires(1, &library.name, ">=1.0.0")]);
        operator.install();
        let origin = "needy-lib.v1.0.0 as a dependency of needy.v1.0.0, from the catalog \
            needy/preferred, whose priority is 10; it is also in needy/plain (priority 0)";
        operator.reports("pod-crashing", origin);
        operator.serve("preferred", &[library.package().channel("stable", &[2])]);
        let report = operator.reports("pod-crashing", "now offers needy-lib.v2.0.0");
        operator.may_change_dependency(&library, "preferred");
        operator.accept_new_plan(&report["findings"][0]);
        library.await_csv(2, "Succeeded");
        operator.succeeds(1);
        operator.doctor("--wait 5m").succeeds();
    }),
];

type Spoil = fn(Value) -> Vec<Value>;

fn with_bad_step(csv: Value) -> Vec<Value> {
    vec![csv, json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "portless"}})]
}

fn with_bad_deployment(csv: Value) -> Vec<Value> {
    vec![with(csv, &format!("{DEPLOYMENT}.template.spec.containers.0.name"), "No_Label")]
}

fn crashing(csv: Value) -> Vec<Value> {
    vec![with_image(csv, CRASHING)]
}

fn leave_first(operator: &Operator, code: &str, spoil: Spoil) {
    operator.publish(1, &spoil(operator.csv(1)));
    operator.subscribe(json!({"startingCSV": operator.csv_name(1)}));
    operator.await_value(
        "subscriptions",
        &operator.name,
        "/status/installedCSV",
        &operator.csv_name(1),
    );
    operator.serve("hub", &[operator.package().channel("first", &[2])]);
    leave_for(operator, code, 2);
}

fn leave_upgrade(operator: &Operator, code: &str, spoil: Spoil) {
    operator.publish(1, &operator.with_api(1, json!({})));
    operator.install();
    operator.create_widget("kept", json!({}));
    let [csv, crd] = operator.with_api(2, json!({}));
    operator.upgrade_to(&[spoil(csv), vec![crd]].concat());
    operator.await_value(
        "subscriptions",
        &operator.name,
        "/status/installedCSV",
        &operator.csv_name(2),
    );
    operator.publish(3, &operator.with_api(3, json!({})));
    operator.serve("hub", &[operator.package().channel("stable", &[1, 2, 3]).skips(3, 1, 2)]);
    leave_for(operator, code, 3);
}

fn leave_for(operator: &Operator, code: &str, version: u8) {
    let finding = operator.is_stuck_on(code, &format!("now offers {}", operator.csv_name(version)));
    assert_says(&finding, "Leave the failed version");
    operator.accept_new_plan(&finding);
    operator.succeeds(version);
    operator.doctor("--wait 5m").succeeds();
}
