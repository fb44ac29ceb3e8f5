//! What the API server asks of a Service.

use std::collections::BTreeSet;
use std::net::IpAddr;

use super::{PROTOCOLS, addresses, choice, distinct_texts, in_range, port_number};
use crate::check::rules::object::{Validator, metadata};
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::olm::target::{Targets, table};
use crate::report::codes::check as codes;

const MAX_AFFINITY_SECONDS: i32 = 24 * 60 * 60;

pub fn validate(validator: &mut Validator, object: &Field) {
    let (own_name, spec) = (object.get("metadata.name"), object.get("spec"));
    name(validator, &own_name, own_name.text());
    let type_ = spec.get("type");
    validator.one_of(&type_, &["", "ClusterIP", "NodePort", "LoadBalancer", "ExternalName"]);
    metadata::labels(validator, &spec.get("selector"));
    if type_.text() == "ExternalName" {
        external_name(validator, &spec);
    } else {
        cluster_ips(validator, &spec);
        ip_families(validator, &spec);
    }
    ports(validator, &spec.get("ports"), type_.text());
    external_traffic(validator, &spec);
    load_balancer(validator, &spec);
    routing(validator, &spec);
}

/// What older releases ask beyond [`NameForm::Label`].
pub fn name(validator: &mut Validator, field: &Field, name: &str) {
    if NameForm::Label.allows(name) {
        validator.on(Targets::before(table::SERVICE_NAME_MAY_START_WITH_DIGIT), |validator| {
            validator.form(codes::INVALID_NAME, field, name, NameForm::LetterLabel);
        });
    }
}

pub fn target_port(validator: &mut Validator, target: &Field) {
    match target.text() {
        "" => port_number(validator, target),
        digits if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
            let problem = "is a number in quotes, and so is taken for a port's name";
            validator.refuse(codes::INVALID_NAME, target, problem, "remove the quotes");
        }
        name => validator.form(codes::INVALID_NAME, target, name, NameForm::PortName),
    }
}

fn misplaced(validator: &mut Validator, field: &Field, needs: &str) {
    validator.invalid(field, format_args!("is only for a Service {needs}"), "remove it");
}

fn external_name(validator: &mut Validator, spec: &Field) {
    let name = spec.get("externalName");
    if validator.require(&name) {
        let host = name.text().strip_suffix('.').unwrap_or(name.text());
        validator.form(codes::INVALID_NAME, &name, host, NameForm::Subdomain);
    }
    for name in ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"] {
        let field = spec.get(name);
        if !field.is_empty() {
            misplaced(validator, &field, "whose type is not ExternalName");
        }
    }
}

fn cluster_ips(validator: &mut Validator, spec: &Field) {
    let (primary, all) = (spec.get("clusterIP"), spec.get("clusterIPs"));
    if all.texts().next().is_some_and(|first| primary.is_empty() || first != primary.text()) {
        validator.invalid(&all, "does not start with clusterIP", "remove it");
    }
    if primary.text() != "None" {
        validator.require(&spec.get("ports"));
        if !primary.is_empty() && addresses::address(validator, &primary).is_some() {
            validator.leave_to_cluster("a Service's fixed address");
        }
    } else if matches!(spec.get("type").text(), "NodePort" | "LoadBalancer") {
        let fix = "remove it, or use the type ClusterIP";
        validator.invalid(&primary, "is None, which this type does not allow", fix);
    } else if all.items().len() > 1 {
        validator.invalid(&all, "has more than None", "remove it");
    }
}

fn ip_families(validator: &mut Validator, spec: &Field) {
    let (families, policy) = (spec.get("ipFamilies"), spec.get("ipFamilyPolicy"));
    choice(validator, &policy, &["SingleStack", "PreferDualStack", "RequireDualStack"]);
    for family in families.items() {
        validator.one_of(&family, &["IPv4", "IPv6"]);
    }
    distinct_texts(validator, &families);
    let has_both = families.contains("IPv4") && families.contains("IPv6");
    // A Service with neither an address nor a selector is dual-stack by default.
    let is_manual = spec.get("clusterIP").text() == "None" && spec.get("selector").is_empty();
    if has_both && (policy.text() == "SingleStack" || !policy.is_set() && !is_manual) {
        let fix = "set ipFamilyPolicy to PreferDualStack, and remove this list";
        validator.invalid(&families, "has two families, but the Service is single-stack", fix);
    } else if families.contains("IPv6") || policy.text() == "RequireDualStack" {
        validator.leave_to_cluster("a Service's need for IPv6");
    }
}

fn ports(validator: &mut Validator, ports: &Field, type_: &str) {
    let (mut numbers, mut node_ports) = (BTreeSet::new(), BTreeSet::new());
    for port in ports.items() {
        let (name, number, node_port) = (port.get("name"), port.get("port"), port.get("nodePort"));
        if ports.items().len() > 1 || !name.is_empty() {
            validator.require_name(&name, NameForm::Label);
        }
        validator.require(&number);
        port_number(validator, &number);
        target_port(validator, &port.get("targetPort"));
        let (protocol, application) = (port.get("protocol"), port.get("appProtocol"));
        if !protocol.is_empty() {
            validator.one_of(&protocol, &PROTOCOLS);
        }
        qualified_name(validator, &application);
        let protocol = if protocol.is_empty() { "TCP" } else { protocol.text() };
        let mut repeated = (!numbers.insert((protocol, number.number() as i64))).then_some(number);
        if !node_port.is_empty() && matches!(type_, "" | "ClusterIP") {
            misplaced(validator, &node_port, "of the type NodePort or LoadBalancer");
        } else if !node_port.is_empty() {
            addresses::node_port(validator, &node_port);
            if !node_ports.insert((protocol, node_port.number() as i64)) {
                repeated = Some(node_port);
            }
        }
        if let Some(repeated) = repeated {
            let problem = format_args!("repeats port {}", repeated.number());
            validator.refuse(codes::DUPLICATE_ENTRY, &port, problem, "keep one of the two");
        }
    }
    if ports.items().all(|port| !port.get("name").is_empty()) {
        validator.distinct(ports, |port| format!("the name {:?}", port.get("name").text()));
    }
}

fn qualified_name(validator: &mut Validator, field: &Field) {
    if field.is_set() {
        validator.form(codes::INVALID_NAME, field, field.text(), NameForm::QualifiedName);
    }
}

fn external_traffic(validator: &mut Validator, spec: &Field) {
    let (external_ips, policy) = (spec.get("externalIPs"), spec.get("externalTrafficPolicy"));
    for entry in external_ips.items() {
        if addresses::address(validator, &entry).is_some_and(is_local) {
            let fix = "use an address that reaches the cluster";
            validator.invalid(&entry, "is unspecified, a loopback or link-local", fix);
        }
    }
    let is_exposed = match spec.get("type").text() {
        "" | "ClusterIP" => !external_ips.is_empty(),
        type_ => type_ != "ExternalName",
    };
    if is_exposed {
        validator.one_of(&policy, &["", "Cluster", "Local"]);
    } else if !policy.is_empty() {
        misplaced(validator, &policy, "that can be reached from outside");
    }
    let health_port = spec.get("healthCheckNodePort");
    if health_port.is_empty() {
        return;
    }
    if spec.get("type").text() == "LoadBalancer" && policy.text() == "Local" {
        addresses::node_port(validator, &health_port);
    } else {
        let needs = "of the type LoadBalancer whose externalTrafficPolicy is Local";
        misplaced(validator, &health_port, needs);
    }
}

fn is_local(address: IpAddr) -> bool {
    let is_link_local = match address {
        IpAddr::V4(address) => matches!(address.octets(), [169, 254, ..] | [224, 0, 0, _]),
        IpAddr::V6(address) => address.is_unicast_link_local() || address.segments()[0] == 0xff02,
    };
    is_link_local || address.is_unspecified() || address.is_loopback()
}

fn load_balancer(validator: &mut Validator, spec: &Field) {
    let (ranges, class) = (spec.get("loadBalancerSourceRanges"), spec.get("loadBalancerClass"));
    if spec.get("type").text() == "LoadBalancer" {
        qualified_name(validator, &class);
        for range in ranges.items() {
            addresses::network(validator, &range, range.text().trim());
        }
        return;
    }
    let allocates = spec.get("allocateLoadBalancerNodePorts");
    for (field, is_used) in
        [(ranges, !ranges.is_empty()), (class, class.is_set()), (allocates, allocates.is_set())]
    {
        if is_used {
            misplaced(validator, &field, "of the type LoadBalancer");
        }
    }
}

fn routing(validator: &mut Validator, spec: &Field) {
    let affinity = spec.get("sessionAffinity");
    validator.one_of(&affinity, &["", "None", "ClientIP"]);
    if affinity.text() == "ClientIP" {
        let timeout = spec.get("sessionAffinityConfig.clientIP.timeoutSeconds");
        in_range(validator, &timeout, 1, MAX_AFFINITY_SECONDS);
    }
    choice(validator, &spec.get("internalTrafficPolicy"), &["Cluster", "Local"]);
    let distribution = spec.get("trafficDistribution");
    let mut refusers = Targets::since(table::TRAFFIC_DISTRIBUTION);
    if matches!(distribution.text(), "PreferSameZone" | "PreferSameNode") {
        refusers = refusers.and(Targets::before(table::PREFER_SAME_ZONE));
    }
    validator.on(refusers, |validator| choice(validator, &distribution, &["PreferClose"]));
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{assert_object, assert_object_on, kubernetes};

    const SERVICE: &str = "{kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}]}}";

    #[test]
    fn a_service_needs_valid_and_distinct_ports() {
        let cases: &[(&str, &[&str])] = &[
            ("spec/ports = []", &["missing-field spec.ports"]),
            ("spec = {clusterIP: None}", &[]),
            ("spec/ports/0/port = 65536", &["invalid-value spec.ports[0].port"]),
            ("spec/ports/0/targetPort = a--b", &["invalid-name spec.ports[0].targetPort"]),
            ("spec/ports/0/nodePort = 30000", &["invalid-value spec.ports[0].nodePort"]),
            ("spec/type = NodePort; spec/ports/0/nodePort = 30000", &[]),
            (
                "spec/type = NodePort; spec/ports/0/nodePort = 80",
                &["invalid-value spec.ports[0].nodePort"],
            ),
            (
                "spec/ports = [{name: a, port: 1}, {name: b, port: 1}]",
                &["duplicate-entry spec.ports[1]"],
            ),
        ];
        assert_object(SERVICE, cases);
    }

    #[test]
    fn the_release_decides_on_the_traffic_distribution() {
        let edit = "spec/trafficDistribution = PreferSameNode";
        let refused = &["invalid-value spec.trafficDistribution"][..];
        for (minor, expected) in [(30, &[][..]), (33, refused), (34, &[])] {
            assert_object_on(kubernetes(minor), SERVICE, &[(edit, expected)]);
        }
    }
}
