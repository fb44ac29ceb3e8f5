//! What the API server asks of a NetworkPolicy.

use super::{PROTOCOLS, addresses, choice, nonzero_port};
use crate::base::yaml::Kind;
use crate::check::rules::object::{Validator, metadata};
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::report::codes::check as codes;

const POLICY_TYPES: [&str; 2] = ["Ingress", "Egress"];

pub fn validate(validator: &mut Validator, spec: &Field) {
    metadata::selector(validator, &spec.get("podSelector"));
    for (rules, peers) in [("ingress", "from"), ("egress", "to")] {
        for rule in spec.get(rules).items() {
            for entry in rule.get("ports").items() {
                port(validator, &entry);
            }
            for entry in rule.get(peers).items() {
                peer(validator, &entry);
            }
        }
    }
    let types = spec.get("policyTypes");
    if types.items().len() > POLICY_TYPES.len() {
        validator.invalid(&types, "has more than two entries", "name each direction once");
    }
    for type_ in types.items() {
        validator.one_of(&type_, &POLICY_TYPES);
    }
}

fn port(validator: &mut Validator, entry: &Field) {
    choice(validator, &entry.get("protocol"), &PROTOCOLS);
    let (first, last) = (entry.get("port"), entry.get("endPort"));
    let is_named = first.value.kind() == Kind::String;
    if is_named {
        validator.form(codes::INVALID_NAME, &first, first.text(), NameForm::PortName);
    } else {
        nonzero_port(validator, &first);
    }
    if last.is_set() && (is_named || !first.is_set() || last.number() < first.number()) {
        let fix = "give the first number of the range as port, and the last as endPort";
        validator.invalid(&last, "ends no range of ports", fix);
    } else {
        nonzero_port(validator, &last);
    }
}

fn peer(validator: &mut Validator, peer: &Field) {
    let (pods, namespaces) = (peer.get("podSelector"), peer.get("namespaceSelector"));
    metadata::selector(validator, &pods);
    metadata::selector(validator, &namespaces);
    let block = peer.get("ipBlock");
    match (block.is_set(), pods.is_set() || namespaces.is_set()) {
        (false, false) => {
            let fix = "give it a podSelector, a namespaceSelector or an ipBlock";
            validator.refuse(codes::MISSING_FIELD, peer, "names no peer", fix);
        }
        (true, true) => {
            validator.invalid(&block, "shares an entry with a selector", "give it one of its own");
        }
        (true, false) => ip_block(validator, &block),
        (false, true) => {}
    }
}

fn ip_block(validator: &mut Validator, block: &Field) {
    let cidr = block.get("cidr");
    let Some(whole) = addresses::network(validator, &cidr, cidr.text()) else { return };
    for exception in block.get("except").items() {
        let part = addresses::network(validator, &exception, exception.text());
        if part.is_some_and(|part| !part.is_strictly_within(&whole)) {
            let fix = "name a smaller network within it";
            validator.invalid(&exception, "is not a part of cidr", fix);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{assert_object, assert_object_on, kubernetes};

    const POLICY: &str = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, \
        metadata: {name: a}, \
        spec: {egress: [{ports: [{port: 80}], to: [{ipBlock: {cidr: 10.0.0.0/8}}]}]}}";

    #[test]
    fn only_newer_releases_refuse_an_ambiguous_network() {
        let refused = &["invalid-value spec.egress[0].to[0].ipBlock.cidr"][..];
        for (cidr, expected) in [
            ("010.0.0.0/8", refused),
            ("10.0.0.1/8", refused),
            ("::1/127", refused),
            ("0.0.0.0/0", &[]),
            ("10.0.0.1/32", &[]),
            ("::1/128", &[]),
        ] {
            let edit = format!("spec/egress/0/to/0/ipBlock/cidr = '{cidr}'");
            assert_object_on(kubernetes(35), POLICY, &[(&edit, &[])]);
            assert_object_on(kubernetes(36), POLICY, &[(&edit, expected)]);
        }
    }

    #[test]
    fn peers_and_ports_are_validated() {
        for (edit, code, field) in [
            ("ports/0/port = '80'", "invalid-name", "ports[0].port"),
            ("ports/0/endPort = 79", "invalid-value", "ports[0].endPort"),
            ("to/0 = {}", "missing-field", "to[0]"),
            ("to/0/podSelector = {}", "invalid-value", "to[0].ipBlock"),
            ("to/0/ipBlock/cidr = 10.0.0.0/33", "invalid-value", "to[0].ipBlock.cidr"),
            (
                "to/0/ipBlock/except = [10.1.0.0/16, 11.1.0.0/16]",
                "invalid-value",
                "to[0].ipBlock.except[1]",
            ),
        ] {
            let finding = format!("{code} spec.egress[0].{field}");
            assert_object(POLICY, &[(&format!("spec/egress/0/{edit}"), &[&finding])]);
        }
    }
}
