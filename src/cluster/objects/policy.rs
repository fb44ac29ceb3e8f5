//! A NetworkPolicy, as far as it says which pods it selects.

use serde_json::Value as Json;

use super::{Fields, Id, Labels};

#[derive(Debug)]
pub struct NetworkPolicy {
    pub id: Id,
    pub limits_egress: bool,
    pub limits_ingress: bool,
    /// Whether it lets everybody in at the port on which catalogs serve.
    pub admits_all_to_catalogs: bool,
    selector: Json,
}

impl NetworkPolicy {
    pub fn of(policy: &Json) -> Self {
        let is_open = |rule: &Json| {
            let ports = rule.list("/ports");
            rule.list("/from").is_empty()
                && (ports.is_empty() || ports.iter().any(|it| it["port"] == 50051))
        };
        let kinds = policy.list("/spec/policyTypes");
        Self {
            limits_ingress: kinds.is_empty() || kinds.iter().any(|kind| kind == "Ingress"),
            admits_all_to_catalogs: policy.list("/spec/ingress").iter().any(is_open),
            id: Id::of(policy),
            limits_egress: kinds.iter().any(|kind| kind == "Egress"),
            selector: policy.at("/spec/podSelector").clone(),
        }
    }

    pub fn selects(&self, labels: &Labels) -> bool {
        let holds = |expression: &Json| {
            let value = labels.get(expression.str("/key"));
            let is_listed =
                expression.list("/values").iter().any(|it| value.is_some_and(|v| it == v));
            match expression.str("/operator") {
                "In" => is_listed,
                "NotIn" => !is_listed,
                "Exists" => value.is_some(),
                _ => value.is_none(),
            }
        };
        labels.include(&self.selector.labels("/matchLabels"))
            && self.selector.list("/matchExpressions").iter().all(holds)
    }
}
