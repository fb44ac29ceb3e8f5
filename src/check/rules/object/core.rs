//! What the API server asks of Services, ConfigMaps, Secrets and Kubernetes' other small kinds.

use super::{Validator, metadata};
use crate::olm::configmap::DATA_LIMIT;
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::olm::target::{Targets, table};
use crate::olm::types::decode_base64;
use crate::report::codes::check as codes;

const MAX_PRIORITY: f64 = 1e9;

pub fn validate(validator: &mut Validator, kind: &str, object: &Field) {
    match kind {
        "Service" => {
            let name = object.get("metadata.name");
            service_name(validator, &name, name.text());
            service(validator, &object.get("spec"));
        }
        "ConfigMap" => configmap(validator, object),
        "Secret" => secret(validator, object),
        "PodDisruptionBudget" => disruption_budget(validator, &object.get("spec")),
        "PriorityClass" => priority_class(validator, object),
        _ => {}
    }
}

/// What older releases ask beyond [`NameForm::Label`].
pub fn service_name(validator: &mut Validator, field: &Field, name: &str) {
    if NameForm::Label.allows(name) {
        validator.on(Targets::before(table::SERVICE_NAME_MAY_START_WITH_DIGIT), |validator| {
            validator.form(codes::INVALID_NAME, field, name, NameForm::LetterLabel);
        });
    }
}

fn service(validator: &mut Validator, spec: &Field) {
    let (type_, ports) = (spec.get("type"), spec.get("ports"));
    validator.one_of(&type_, &["", "ClusterIP", "NodePort", "LoadBalancer", "ExternalName"]);
    validator.one_of(&spec.get("sessionAffinity"), &["", "None", "ClientIP"]);
    metadata::labels(validator, &spec.get("selector"));
    let is_headless =
        spec.get("clusterIP").text() == "None" || spec.get("clusterIPs").texts().eq(["None"]);
    if type_.text() == "ExternalName" {
        validator.require(&spec.get("externalName"));
    } else if !is_headless {
        validator.require(&ports);
    }
    for port in ports.items() {
        let (name, target) = (port.get("name"), port.get("targetPort"));
        if ports.items().len() > 1 || !name.is_empty() {
            validator.require_name(&name, NameForm::Label);
        }
        if validator.require(&port.get("port")) {
            port_number(validator, &port.get("port"));
        }
        validator.one_of(&port.get("protocol"), &["", "TCP", "UDP", "SCTP"]);
        match target.text() {
            "" => port_number(validator, &target),
            name => validator.form(codes::INVALID_NAME, &target, name, NameForm::PortName),
        }
    }
    if ports.items().all(|port| !port.get("name").is_empty()) {
        validator.distinct(&ports, |port| format!("the name {:?}", port.get("name").text()));
    }
    validator.distinct(&ports, |port| {
        let protocol = port.get("protocol").text();
        let protocol = if protocol.is_empty() { "TCP" } else { protocol };
        format!("port {}/{protocol}", port.get("port").number())
    });
}

/// Zero means none.
pub fn port_number(validator: &mut Validator, port: &Field) {
    if !(0.0..=65535.0).contains(&port.number()) {
        validator.invalid(port, format_args!("is {}", port.number()), "use a port from 1 to 65535");
    }
}

fn configmap(validator: &mut Validator, object: &Field) {
    data(validator, &object.get("data"), &object.get("binaryData"));
}

fn secret(validator: &mut Validator, object: &Field) {
    let (text, binary) = (object.get("stringData"), object.get("data"));
    data(validator, &text, &binary);
    let needed: &[&str] = match object.get("type").text() {
        "kubernetes.io/tls" => &["tls.crt", "tls.key"],
        "kubernetes.io/dockerconfigjson" => &[".dockerconfigjson"],
        "kubernetes.io/dockercfg" => &[".dockercfg"],
        "kubernetes.io/ssh-auth" => &["ssh-privatekey"],
        "kubernetes.io/service-account-token" => {
            let annotations = object.get("metadata.annotations");
            validator.require(&annotations.key("kubernetes.io/service-account.name"));
            &[]
        }
        _ => &[],
    };
    for key in needed {
        if !text.entries().chain(binary.entries()).any(|(present, _)| present == *key) {
            validator.require(&binary.key(key));
        }
    }
}

fn data(validator: &mut Validator, text: &Field, binary: &Field) {
    for (key, value) in text.entries().chain(binary.entries()) {
        validator.form(codes::INVALID_NAME, &value, key, NameForm::DataKey);
    }
    let decoded =
        binary.entries().filter_map(|(_, value)| Some(decode_base64(value.text())?.len()));
    let total = text.entries().map(|(_, value)| value.text().len()).chain(decoded).sum::<usize>();
    if total as u64 > DATA_LIMIT {
        let problem = format_args!("brings it to {total} bytes, above the limit of {DATA_LIMIT}");
        let field = if text.is_empty() { binary } else { text };
        let fix = "split it, or move data to an image";
        validator.refuse(codes::OBJECT_TOO_LARGE, field, problem, fix);
    }
}

fn disruption_budget(validator: &mut Validator, spec: &Field) {
    metadata::selector(validator, &spec.get("selector"));
    let max = spec.get("maxUnavailable");
    if max.is_set() && spec.get("minAvailable").is_set() {
        validator.invalid(&max, "is set together with minAvailable", "keep one of the two");
    }
}

fn priority_class(validator: &mut Validator, object: &Field) {
    let (name, value) = (object.get("metadata.name"), object.get("value"));
    if name.text().starts_with("system-") {
        let fix = "rename it";
        validator.refuse(codes::INVALID_NAME, &name, "starts with the reserved system-", fix);
    } else if value.number() > MAX_PRIORITY {
        let fix = "use 1000000000 or less";
        validator.invalid(&value, "is in the range of the system's classes", fix);
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::assert_object;

    #[test]
    fn a_service_needs_valid_and_distinct_ports() {
        let cases: &[(&str, &[&str])] = &[
            ("spec/ports = []", &["missing-field spec.ports"]),
            ("spec = {clusterIP: None}", &[]),
            ("spec/ports/0/port = 65536", &["invalid-value spec.ports[0].port"]),
            ("spec/ports/0/targetPort = a--b", &["invalid-name spec.ports[0].targetPort"]),
            (
                "spec/ports = [{name: a, port: 1}, {name: b, port: 1}]",
                &["duplicate-entry spec.ports[1]"],
            ),
        ];
        assert_object("{kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}]}}", cases);
    }

    #[test]
    fn a_secret_needs_the_keys_of_its_type() {
        let cases: &[(&str, &[&str])] = &[
            ("type = kubernetes.io/tls", &["missing-field data[tls.key]"]),
            ("data = {a: b}", &["wrong-type data[a]"]),
            ("stringData = {a b: c}", &["invalid-name stringData[a b]"]),
        ];
        assert_object("{kind: Secret, metadata: {name: a}, stringData: {tls.crt: a}}", cases);
    }
}
