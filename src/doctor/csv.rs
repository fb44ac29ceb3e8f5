//! An install that failed after its bundle was unpacked.

use serde_json::json;

use super::kubectl::{Kubectl, remark};
use super::objects::Csv;
use super::present::Draft;
use super::snapshot::Snapshot;
use super::trouble::Evidence;
use crate::finding::{Code, Finding};

const CSV_FAILED: Code = Code::error("csv-failed");

pub fn finding(csv: &Csv, snapshot: &Snapshot, kubectl: &Kubectl) -> Finding {
    let (id, reason) = (&csv.id, &csv.reason);
    let mut message = format!("unpacking went well: the CSV {id} failed with {}", reason.code);
    let groups = kubectl.run_in(&id.namespace, "get operatorgroups -o yaml", &[]);
    let fix = match reason.code.as_str() {
        "UnsupportedOperatorGroup" => {
            message +=
                &format!(", since its install modes are only: {}", csv.install_modes.join(", "));
            namespace_of_its_own(csv, kubectl)
        }
        "NoOperatorGroup" | "TooManyOperatorGroups" | "NoTargetNamespaces" => {
            vec![
                remark("The namespace needs exactly one OperatorGroup, which selects a namespace:"),
                groups,
            ]
        }
        "InterOperatorGroupOwnerConflict" | "OwnerConflict" => vec![
            remark("Another install owns the same APIs. Remove one of the two:"),
            kubectl.run("get subscriptions.operators.coreos.com -A", &[]),
        ],
        _ => vec![
            remark("Look at the CSV, and at the pods of the operator:"),
            kubectl.run_in(&id.namespace, "describe clusterserviceversion", &[&id.name]),
            kubectl.run_in(&id.namespace, "get deployments,pods", &[]),
        ],
    };
    let mut draft = Draft::new(CSV_FAILED, message, fix);
    let subscriptions = snapshot.subscriptions.values();
    draft.subscriptions(
        subscriptions.filter(|it| it.id.namespace == id.namespace && it.csvs.contains(&id.name)),
    );
    draft.evidence(&Evidence::new("status", format!("CSV {id}"), &[&reason.code, &reason.message]));
    draft.finish()
}

/// Changing the present OperatorGroup would break the operators that share it.
fn namespace_of_its_own(csv: &Csv, kubectl: &Kubectl) -> Vec<String> {
    let supports = |mode: &str| csv.install_modes.iter().any(|it| it == mode);
    let name = csv.id.name.split('.').next().unwrap_or_default();
    let name = if name == csv.id.namespace { format!("{name}-system") } else { name.to_owned() };
    let spec = match () {
        () if supports("AllNamespaces") => json!({}),
        () if supports("OwnNamespace") => json!({"targetNamespaces": [name]}),
        () => json!({"targetNamespaces": [csv.id.namespace]}),
    };
    let group = json!({
        "apiVersion": "operators.coreos.com/v1",
        "kind": "OperatorGroup",
        "metadata": {"name": name, "namespace": name},
        "spec": spec,
    });
    vec![
        remark("Give the operator a namespace with an OperatorGroup that it supports:"),
        kubectl.run("create namespace", &[&name]),
        kubectl.create(&group),
        remark("Move the Subscription there, and then delete the failed CSV:"),
        format!(
            "# {}",
            kubectl.run_in(&csv.id.namespace, "delete clusterserviceversion", &[&csv.id.name])
        ),
    ]
}
