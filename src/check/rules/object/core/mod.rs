//! What the API server asks of Services, ConfigMaps, Secrets and Kubernetes' other small kinds.

pub mod addresses;
mod data;
mod network_policy;
mod scheduling;
pub mod service;

use super::Validator;
use crate::olm::field::Field;

const MAX_PORT: i32 = 65535;
const PROTOCOLS: [&str; 3] = ["TCP", "UDP", "SCTP"];

pub fn validate(validator: &mut Validator, kind: &str, object: &Field) {
    let spec = object.get("spec");
    match kind {
        "Service" => service::validate(validator, object),
        "ConfigMap" => data::configmap(validator, object),
        "Secret" => data::secret(validator, object),
        "NetworkPolicy" => network_policy::validate(validator, &spec),
        "PodDisruptionBudget" => scheduling::disruption_budget(validator, &spec),
        "PriorityClass" => scheduling::priority_class(validator, object),
        "Subscription" if !spec.get("config").is_empty() => {
            validator.leave_to_cluster("a Subscription's config");
        }
        _ => {}
    }
}

/// For a pointer in Go: it may be absent, but not empty.
pub fn choice(validator: &mut Validator, field: &Field, allowed: &[&str]) {
    if field.is_set() {
        validator.one_of(field, allowed);
    }
}

/// It may be absent.
pub fn in_range(validator: &mut Validator, field: &Field, least: i32, most: i32) {
    if field.is_set() && !(least.into()..=most.into()).contains(&field.number()) {
        let fix = format_args!("use a number from {least} to {most}");
        validator.invalid(field, format_args!("is {}", field.number()), fix);
    }
}

/// Zero means none.
pub fn port_number(validator: &mut Validator, port: &Field) {
    if !port.is_empty() {
        nonzero_port(validator, port);
    }
}

/// It may be absent.
pub fn nonzero_port(validator: &mut Validator, port: &Field) {
    in_range(validator, port, 1, MAX_PORT);
}

pub fn distinct_texts(validator: &mut Validator, list: &Field) {
    validator.distinct(list, |item| format!("{:?}", item.text()));
}
