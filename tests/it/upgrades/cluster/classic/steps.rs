//! Whether the next version works in its namespace.

use serde_json::json;

use super::stable;
use crate::doctor::olm::classic::Classic;
use crate::upgrades::cluster::Case;

pub const CASES: &[Case<Classic>] = &[("addon", |trial| {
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
})];
