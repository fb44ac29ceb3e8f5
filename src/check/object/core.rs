//! What the API server asks of Services, ConfigMaps, Secrets and Kubernetes' other small kinds.

use super::{Judge, metadata};
use crate::olm::configmap::DATA_LIMIT;
use crate::olm::field::Field;
use crate::olm::names::Form;
use crate::olm::types::decode_base64;
use crate::report::codes::check as codes;

const HIGHEST_PRIORITY: f64 = 1e9;

pub fn service(judge: &mut Judge, spec: &Field) {
    let (type_, ports) = (spec.get("type"), spec.get("ports"));
    judge.one_of(&type_, &["", "ClusterIP", "NodePort", "LoadBalancer", "ExternalName"]);
    judge.one_of(&spec.get("sessionAffinity"), &["", "None", "ClientIP"]);
    metadata::labels(judge, &spec.get("selector"));
    let is_headless =
        spec.get("clusterIP").text() == "None" || spec.get("clusterIPs").texts().eq(["None"]);
    if type_.text() == "ExternalName" {
        judge.require(&spec.get("externalName"));
    } else if !is_headless {
        judge.require(&ports);
    }
    for port in ports.items() {
        let (name, target) = (port.get("name"), port.get("targetPort"));
        if ports.items().len() > 1 || !name.is_empty() {
            judge.require_name(&name, Form::Label);
        }
        if judge.require(&port.get("port")) {
            port_number(judge, &port.get("port"));
        }
        judge.one_of(&port.get("protocol"), &["", "TCP", "UDP", "SCTP"]);
        match target.text() {
            "" => port_number(judge, &target),
            name => judge.form(codes::INVALID_NAME, &target, name, Form::PortName),
        }
    }
    if ports.items().all(|port| !port.get("name").is_empty()) {
        judge.distinct(&ports, |port| format!("the name {:?}", port.get("name").text()));
    }
    judge.distinct(&ports, |port| {
        let protocol = port.get("protocol").text();
        format!(
            "port {}/{}",
            port.get("port").number(),
            if protocol.is_empty() { "TCP" } else { protocol }
        )
    });
}

/// Zero stands for none.
pub fn port_number(judge: &mut Judge, port: &Field) {
    if !(0.0..=65535.0).contains(&port.number()) {
        judge.invalid(port, format_args!("is {}", port.number()), "use a port from 1 to 65535");
    }
}

pub fn configmap(judge: &mut Judge, object: &Field) {
    data(judge, &object.get("data"), &object.get("binaryData"));
}

pub fn secret(judge: &mut Judge, object: &Field) {
    let (text, binary) = (object.get("stringData"), object.get("data"));
    data(judge, &text, &binary);
    let needed: &[&str] = match object.get("type").text() {
        "kubernetes.io/tls" => &["tls.crt", "tls.key"],
        "kubernetes.io/dockerconfigjson" => &[".dockerconfigjson"],
        "kubernetes.io/dockercfg" => &[".dockercfg"],
        "kubernetes.io/ssh-auth" => &["ssh-privatekey"],
        "kubernetes.io/service-account-token" => {
            let annotations = object.get("metadata.annotations");
            judge.require(&annotations.key("kubernetes.io/service-account.name"));
            &[]
        }
        _ => &[],
    };
    for key in needed {
        if !text.entries().chain(binary.entries()).any(|(present, _)| present == *key) {
            judge.require(&binary.key(key));
        }
    }
}

fn data(judge: &mut Judge, text: &Field, binary: &Field) {
    for (key, value) in text.entries().chain(binary.entries()) {
        judge.form(codes::INVALID_NAME, &value, key, Form::DataKey);
    }
    let decoded =
        binary.entries().filter_map(|(_, value)| Some(decode_base64(value.text())?.len()));
    let total = text.entries().map(|(_, value)| value.text().len()).chain(decoded).sum::<usize>();
    if total as u64 > DATA_LIMIT {
        let problem = format_args!("brings it to {total} bytes, above the limit of {DATA_LIMIT}");
        let field = if text.is_empty() { binary } else { text };
        judge.refuse(codes::OBJECT_TOO_LARGE, field, problem, "split it, or move data to an image");
    }
}

pub fn disruption_budget(judge: &mut Judge, spec: &Field) {
    let most = spec.get("maxUnavailable");
    if most.is_set() && spec.get("minAvailable").is_set() {
        judge.invalid(&most, "is set beside minAvailable", "keep one of the two");
    }
}

pub fn priority_class(judge: &mut Judge, object: &Field) {
    let (name, value) = (object.get("metadata.name"), object.get("value"));
    if name.text().starts_with("system-") {
        judge.refuse(codes::INVALID_NAME, &name, "starts with the reserved system-", "rename it");
    } else if value.number() > HIGHEST_PRIORITY {
        judge.invalid(&value, "is in the range of the system's classes", "use 1000000000 or less");
    }
}
