//! What has been deleted does not go.

use serde_json::json;

use super::Case;
use super::admin::{assert_says, paste_unchecked, uncommented};
use crate::doctor::olm::classic::operator::Operator;
use crate::support::{EACH_SECOND, eventually};

pub const CASES: &[Case] = &[
    ("finalizer", |operator| {
        // OLM may write the status of a deleted Subscription into a new one of its name.
        operator.offer();
        operator.create_subscription("earlier", json!({}));
        operator.await_csv(1, "Succeeded");
        let csv = operator.csv_name(1);
        let held = json!({"metadata": {"finalizers": ["backup.example.org/hold"]}});
        operator.patch("clusterserviceversions", &csv, held);
        operator.delete("subscriptions", "earlier");
        operator.delete("clusterserviceversions", &csv);
        operator.subscribe(json!({}));
        operator.accept(&operator.is_stuck_on("deletion-blocked", "backup.example.org/hold"));
        operator.succeeds(1);
    }),
    ("terminating", |operator| {
        operator.publish(1, &operator.with_api(1, json!({})));
        operator.install();
        let held = json!({"metadata": {"finalizers": ["terminating.example.com/clean-up"]}});
        operator.create_widget("held", held);
        operator.delete("namespaces", &operator.namespace);
        let report = operator.reports("deletion-blocked", "terminating.example.com/clean-up");
        assert_says(&report["findings"][0], &operator.crd_name());
        paste_unchecked(&uncommented(&report["findings"][0]).replace("NAME", "held"));
        await_end(operator);
    }),
];

/// No namespace can be deleted meanwhile.
pub const DEAD_API: Case = ("dead-api", |operator| {
    let spec = json!({
        "group": "metrics.example.com",
        "version": "v1",
        "groupPriorityMinimum": 100,
        "versionPriority": 100,
        "insecureSkipTLSVerify": true,
        "service": {"namespace": operator.namespace, "name": "gone"},
    });
    let name = "v1.metrics.example.com";
    operator.api.create("APIService", "", name, json!({"spec": spec}));
    operator.await_value("apiservices", name, "/status/conditions/0/reason", "ServiceNotFound");
    operator.delete("namespaces", &operator.namespace);
    let cause = format!("APIService {name} calls the Service dead-api/gone, which does not exist");
    paste_unchecked(&uncommented(&operator.reports("deletion-blocked", &cause)["findings"][0]));
    await_end(operator);
});

fn await_end(operator: &Operator) {
    eventually(EACH_SECOND, || {
        operator.has("namespaces", &operator.namespace, "/reason", "NotFound")
    });
}
