//! A NetworkPolicy, as far as it says which pods it selects.

use serde_json::Value as Json;

use super::{Fields, Id, Labels, Object};

#[derive(Debug)]
pub struct NetworkPolicy {
    pub id: Id,
    pub limits_egress: bool,
    pub limits_ingress: bool,
    /// Whether it lets everybody in at the port on which catalogs serve.
    pub admits_all_to_catalogs: bool,
    selector: Json,
}

impl Object for NetworkPolicy {
    fn from_json(policy: &Json) -> Option<Self> {
        let is_open = |rule: &Json| {
            let ports = rule.list("/ports");
            rule.list("/from").is_empty()
                && (ports.is_empty() || ports.iter().any(|port| port["port"] == 50051))
        };
        let kinds = policy.list("/spec/policyTypes");
        Some(Self {
            limits_ingress: kinds.is_empty() || kinds.iter().any(|kind| kind == "Ingress"),
            admits_all_to_catalogs: policy.list("/spec/ingress").iter().any(is_open),
            id: Id::from_metadata(policy),
            limits_egress: kinds.iter().any(|kind| kind == "Egress"),
            selector: policy.at("/spec/podSelector").clone(),
        })
    }
}

impl NetworkPolicy {
    pub fn selects(&self, labels: &Labels) -> bool {
        let holds = |expression: &Json| {
            let value = labels.get(expression.str("/key"));
            let values = expression.list("/values");
            let is_listed = value.is_some_and(|value| values.iter().any(|listed| listed == value));
            match expression.str("/operator") {
                "In" => is_listed,
                "NotIn" => !is_listed,
                "Exists" => value.is_some(),
                _ => value.is_none(),
            }
        };
        labels.match_all(&self.selector.labels("/matchLabels"))
            && self.selector.list("/matchExpressions").iter().all(holds)
    }
}
