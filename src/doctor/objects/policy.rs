//! A NetworkPolicy, as far as it says which pods it selects.

use serde_json::Value as Json;

use super::{Fields, Id, Labels};

#[derive(Debug)]
pub struct NetworkPolicy {
    pub id: Id,
    pub limits_egress: bool,
    selector: Json,
}

impl NetworkPolicy {
    pub fn of(policy: &Json) -> Self {
        Self {
            id: Id::of(policy),
            limits_egress: policy.list("/spec/policyTypes").iter().any(|kind| kind == "Egress"),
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
        let wanted = self.selector.labels("/matchLabels");
        wanted.0.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.selector.list("/matchExpressions").iter().all(holds)
    }
}
