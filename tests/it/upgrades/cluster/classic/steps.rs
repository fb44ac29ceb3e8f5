//! Whether the next version works in its namespace.

use serde_json::{Value, json};

use super::admin::{crd_with, publish_with_crd, stable};
use crate::doctor::olm::classic::Classic;
use crate::doctor::olm::install::DEPLOYMENT;
use crate::doctor::state::with;
use crate::upgrades::cluster::Case;

pub const CASES: &[Case<Classic>] = &[
    ("needed", |trial| {
        trial.publish(2, &[with_modes(trial.csv(2), &["AllNamespaces"])]);
        trial.start_with(&[trial]);
        trial.try_out(&[stable(trial, &[1, 2])]);
        trial.expects(trial, "would fail", &[2], &["upgrade-drops-install-mode"]);
        trial.fails_with(trial, "OwnNamespace InstallModeType not supported");
    }),
    ("unneeded", |trial| {
        trial.publish(1, &[with_modes(trial.csv(1), &["OwnNamespace", "AllNamespaces"])]);
        trial.start_with(&[trial]);
        trial.try_out(&[stable(trial, &[1, 2])]);
        trial.expects(trial, "behind", &[2], &[]);
        trial.comes_true(trial);
    }),
    ("selector", |trial| {
        let csv = with(trial.csv(2), &format!("{DEPLOYMENT}.selector.matchLabels.tier"), "new");
        let csv = with(csv, &format!("{DEPLOYMENT}.template.metadata.labels.tier"), "new");
        trial.publish(2, &[csv]);
        trial.start_with(&[trial]);
        trial.try_out(&[stable(trial, &[1, 2])]);
        trial.expects(trial, "would fail", &[2], &["upgrade-changes-selector"]);
        trial.fails_with(trial, "field is immutable");
    }),
    ("squatted", |trial| {
        trial.start_with(&[trial]);
        trial.kubectl("create deployment other --image=none --replicas=0");
        trial.publish(2, &[with(trial.csv(2), "spec.install.spec.deployments.0.name", "other")]);
        trial.needs_cluster();
        trial.try_out(&[stable(trial, &[1, 2])]);
        trial.expects(trial, "would fail", &[2], &["upgrade-changes-selector"]);
        trial.fails_with(trial, "field is immutable");
    }),
    ("headless", |trial| {
        trial.start_with(&[trial]);
        trial.kubectl("create service clusterip metrics --tcp=80");
        let service = json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"name": "metrics"},
            "spec": {"clusterIP": "None", "ports": [{"port": 80}]},
        });
        trial.publish(2, &[trial.csv(2), service]);
        trial.needs_cluster();
        trial.try_out(&[stable(trial, &[1, 2])]);
        trial.expects(trial, "would fail", &[2], &["upgrade-changes-immutable"]);
        trial.fails_with(trial, "may not change once set");
    }),
    ("frozen", |trial| {
        trial.start_with(&[trial]);
        trial.api.create("ConfigMap", &trial.namespace, "settings", json!({"immutable": true}));
        let own =
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}});
        trial.publish(2, &[trial.csv(2), with(own, "data.level", "high")]);
        trial.needs_cluster();
        trial.try_out(&[stable(trial, &[1, 2])]);
        trial.expects(trial, "would fail", &[2], &["upgrade-changes-immutable"]);
        trial.fails_with(trial, "field is immutable");
    }),
    ("undeclared", |trial| {
        trial.start_with(&[trial]);
        // First, so that the catalog does not learn of the requirement.
        trial.propose("hub", &[stable(trial, &[1, 2])]);
        let oars = json!([{"name": "oars.absent.example.com", "version": "v1", "kind": "Oar"}]);
        trial.publish(2, &[with(trial.csv(2), "spec.customresourcedefinitions.required", oars)]);
        trial.needs_cluster();
        trial.predict("");
        trial.switch("hub");
        trial.expects(trial, "would fail", &[2], &["required-api-absent"]);
        trial.fails_with(trial, "RequirementsNotMet");
    }),
    ("addon", |trial| {
        trial.start_with(&[trial]);
        let monitor = json!({
            "apiVersion": "monitoring.coreos.com/v1",
            "kind": "ServiceMonitor",
            "metadata": {"name": "metrics"},
            "spec": {"selector": {}, "endpoints": []},
        });
        trial.publish(2, &[trial.csv(2), monitor]);
        trial.needs_cluster();
        trial.try_out(&[stable(trial, &[1, 2])]);
        trial.expects(trial, "would fail", &[2], &["missing-api"]);
        trial.fails_with(trial, "not found on the cluster");
    }),
    ("gone", |trial| {
        publish_with_crd(trial, 1, crd_with(trial, &["v1"]));
        publish_with_crd(trial, 2, crd_with(trial, &["v1", "v2"]));
        trial.start_with(&[trial]);
        let package = stable(trial, &[2]).edges(2, json!({"replaces": trial.csv_name(1)}));
        trial.propose("hub", &[package]);
        trial.predict("");
        trial.expects(trial, "behind", &[2], &[]);
        // The collection, which has the unpacked bundle.
        trial.delete("configmaps", "");
        trial.predict("");
        trial.expects(trial, "behind", &[2], &["partly-judged"]);
        trial.switch("hub");
        trial.comes_true(trial);
    }),
];

fn with_modes(csv: Value, modes: &[&str]) -> Value {
    let modes = modes.iter().map(|mode| json!({"type": mode, "supported": true}));
    with(csv, "spec.installModes", Vec::from_iter(modes))
}
