//! A NetworkPolicy, and whether a pod's policies let some traffic pass.

use serde_json::Value as Json;

use super::{Fields, FromJson, Id, Labels};

const NAMESPACE_LABEL: &str = "kubernetes.io/metadata.name";

pub struct NetworkPolicy {
    pub id: Id,
    selector: Json,
    /// The rules of a direction. `None` where the policy does not limit it.
    ingress: Option<Vec<Json>>,
    egress: Option<Vec<Json>>,
}

#[derive(Clone, Copy)]
pub enum Direction {
    Ingress,
    Egress,
}

/// One connection of the pod that the policies select.
pub struct Traffic<'a> {
    pub direction: Direction,
    pub peer: Peer<'a>,
    /// The TCP port that is listened on, and any that it may be instead.
    pub ports: &'a [u64],
    pub port_name: &'a str,
}

pub enum Peer<'a> {
    Pod {
        namespace: &'a str,
        labels: &'a Labels,
    },
    /// A pod that was not seen.
    AnyPod,
    /// It is on a node's network, or outside the cluster.
    Host,
}

/// `Maybe` where that depends on an address, or on a label that was not seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Passes {
    No,
    Maybe,
    Yes,
}

impl FromJson for NetworkPolicy {
    fn from_json(policy: &Json) -> Option<Self> {
        let types = policy.list("/spec/policyTypes");
        let [ingress, egress] = ["/spec/ingress", "/spec/egress"].map(|rules| policy.list(rules));
        let limits = |direction: &str, by_default| {
            if types.is_empty() { by_default } else { types.iter().any(|own| own == direction) }
        };
        Some(Self {
            id: Id::from_metadata(policy),
            selector: policy.at("/spec/podSelector").clone(),
            ingress: limits("Ingress", true).then(|| ingress.to_vec()),
            egress: limits("Egress", !egress.is_empty()).then(|| egress.to_vec()),
        })
    }
}

impl NetworkPolicy {
    pub fn selects(&self, pod: &Labels) -> bool {
        pod.match_selector(&self.selector)
    }

    /// `None` if it has no say. Policies add up: one that lets traffic pass is enough.
    pub fn passes(&self, traffic: &Traffic) -> Option<Passes> {
        let (rules, peers) = match traffic.direction {
            Direction::Ingress => (self.ingress.as_ref()?, "/from"),
            Direction::Egress => (self.egress.as_ref()?, "/to"),
        };
        let by_rule = rules.iter().map(|rule| {
            let by_peer = rule.list(peers).iter().map(|peer| self.matches(peer, &traffic.peer));
            let by_port = rule.list("/ports").iter().map(|port| opens(port, traffic));
            by_peer.max().unwrap_or(Passes::Yes).min(by_port.max().unwrap_or(Passes::Yes))
        });
        Some(by_rule.max().unwrap_or(Passes::No))
    }

    fn matches(&self, entry: &Json, peer: &Peer) -> Passes {
        if entry.has("/ipBlock") {
            let is_all =
                entry.str("/ipBlock/cidr").ends_with("/0") && !entry.has("/ipBlock/except");
            return if is_all { Passes::Yes } else { Passes::Maybe };
        }
        let namespaces = &entry["namespaceSelector"];
        let &Peer::Pod { namespace, labels } = peer else {
            // Some network plugins let a selector stand for pods on a node's network.
            let may_match = matches!(peer, Peer::AnyPod) || namespaces.to_string().contains("api");
            return if may_match { Passes::Maybe } else { Passes::No };
        };
        let name = Labels(vec![(NAMESPACE_LABEL.to_owned(), namespace.to_owned())]);
        let is_in_namespace = if namespaces.is_null() {
            namespace == self.id.namespace
        } else {
            name.match_selector(namespaces)
        };
        if !labels.match_selector(&entry["podSelector"]) {
            Passes::No
        } else if selector_keys(namespaces).any(|key| key != NAMESPACE_LABEL) {
            Passes::Maybe
        } else if is_in_namespace {
            Passes::Yes
        } else {
            Passes::No
        }
    }
}

fn selector_keys(selector: &Json) -> impl Iterator<Item = &str> {
    let labels = selector["matchLabels"].as_object().into_iter().flat_map(|labels| labels.keys());
    let expressions = selector.list("/matchExpressions").iter();
    labels.map(String::as_str).chain(expressions.map(|expression| expression.str("/key")))
}

fn opens(entry: &Json, traffic: &Traffic) -> Passes {
    let first = entry["port"].as_u64();
    let range = first.unwrap_or(1)..=entry["endPort"].as_u64().or(first).unwrap_or(u64::MAX);
    let place = match entry["port"].as_str() {
        _ if !matches!(entry.str("/protocol"), "" | "TCP") => None,
        Some(name) => (name == traffic.port_name).then_some(0),
        None => traffic.ports.iter().position(|port| range.contains(port)),
    };
    match place {
        Some(0) => Passes::Yes,
        Some(_) => Passes::Maybe,
        None => Passes::No,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn passes(spec: Json, direction: Direction, peer: Peer) -> Option<Passes> {
        let policy = json!({"metadata": {"namespace": "own"}, "spec": spec});
        let traffic = Traffic { direction, peer, ports: &[6443, 443], port_name: "https" };
        NetworkPolicy::from_json(&policy).unwrap().passes(&traffic)
    }

    #[test]
    fn egress_to_a_host_goes_by_port_and_address() {
        for (rule, expected) in [
            (json!({}), Passes::Yes),
            (json!({"ports": [{"port": 6443}]}), Passes::Yes),
            (json!({"ports": [{"port": 6000, "endPort": 7000}]}), Passes::Yes),
            (json!({"ports": [{"protocol": "TCP"}]}), Passes::Yes),
            (json!({"to": [{"ipBlock": {"cidr": "0.0.0.0/0"}}]}), Passes::Yes),
            (json!({"ports": [{"port": 443}]}), Passes::Maybe),
            (json!({"to": [{"ipBlock": {"cidr": "10.0.0.0/8"}}]}), Passes::Maybe),
            (json!({"ports": [{"port": 53}]}), Passes::No),
            (json!({"ports": [{"port": 6443, "protocol": "UDP"}]}), Passes::No),
            (json!({"to": [{"podSelector": {}}]}), Passes::No),
        ] {
            let spec = json!({"egress": [rule]});
            assert_eq!(passes(spec, Direction::Egress, Peer::Host), Some(expected), "{rule}");
        }
        assert_eq!(passes(json!({}), Direction::Egress, Peer::Host), None);
    }

    #[test]
    fn ingress_from_a_pod_goes_by_its_namespace_and_labels() {
        let labels = &Labels(vec![("app".to_owned(), "olm".to_owned())]);
        let named = |name| json!({"matchLabels": {NAMESPACE_LABEL: name}});
        for (peer, expected) in [
            (json!({"namespaceSelector": {}}), Passes::Yes),
            (json!({"namespaceSelector": named("olm")}), Passes::Yes),
            (json!({"namespaceSelector": {"matchLabels": {"team": "a"}}}), Passes::Maybe),
            (json!({"namespaceSelector": named("other")}), Passes::No),
            (json!({"podSelector": {}}), Passes::No),
            (json!({"namespaceSelector": {}, "podSelector": named("a")}), Passes::No),
        ] {
            let (spec, pod) =
                (json!({"ingress": [{"from": [peer]}]}), Peer::Pod { namespace: "olm", labels });
            assert_eq!(passes(spec, Direction::Ingress, pod), Some(expected), "{peer}");
        }
        assert_eq!(passes(json!({}), Direction::Ingress, Peer::AnyPod), Some(Passes::No));
    }
}
