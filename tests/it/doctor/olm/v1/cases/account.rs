//! The namespace or the service account is missing, or the account lacks a right.

use serde_json::json;

use super::Case;
use crate::doctor::assert_contains;
use crate::doctor::state::with;

pub const CASES: &[Case] = &[
    ("namespace", |extension| {
        let extension = extension.in_namespace("namespace-absent");
        extension.create_extension(json!({}));
        let finding = extension.is_stuck_on("namespace-missing", "namespace-absent does not exist");
        extension.choose(&finding, &["create "]);
        extension.succeeds(1);
    }),
    ("account", |extension| {
        extension.create_extension(json!({"serviceAccount": {"name": "absent"}}));
        let finding = extension.is_stuck_on("installer-account", "account/absent does not exist");
        extension.choose(&finding, &["create "]);
        extension.succeeds(1);
    }),
    ("rights", |extension| {
        extension.api.create("ServiceAccount", "rights", "weak", json!({}));
        extension.create_extension(json!({"serviceAccount": {"name": "weak"}}));
        let finding = extension.is_stuck_on("installer-account", "weak may not get deployments");
        extension.choose(&finding, &["rights-deployments"]);
        extension.succeeds(1);
    }),
    ("escalation", |extension| {
        let making = json!({
            "apiGroups": ["", "apps", "rbac.authorization.k8s.io"],
            "resources": ["serviceaccounts", "deployments", "clusterroles", "clusterrolebindings"],
            "verbs": ["get", "list", "watch", "create", "update", "patch", "delete"],
        });
        extension.api.create("ClusterRole", "", "escalation-maker", json!({"rules": [making]}));
        extension.create_installer("maker", "escalation-maker");
        let reading = json!({"apiGroups": [""], "resources": ["nodes"], "verbs": ["get"]});
        let permissions = [json!({"serviceAccountName": "operator", "rules": [reading]})];
        let csv = with(extension.csv(1), "spec.install.spec.clusterPermissions", permissions);
        extension.publish(1, &[csv]);
        extension.create_extension(json!({"serviceAccount": {"name": "maker"}}));
        let finding = extension.is_stuck_on("installer-account", "it is half applied");
        assert_contains(&finding["message"], "may not grant the operator rights");
        extension.choose(&finding, &["cluster-admin"]);
        extension.succeeds(1);
    }),
];
