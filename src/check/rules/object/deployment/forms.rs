//! The forms of text, and the checks, that the table of constraints names.

use super::constraints::Test;
use super::review::Review;
use super::{containers, resources, rollout, volumes};
use crate::check::rules::object::core::addresses;
use crate::check::rules::object::metadata;
use crate::olm::field::Field;
use crate::olm::names::NameForm;

pub type Check = fn(&mut Review, &Field);

#[derive(Clone, Copy)]
pub struct Form {
    allows: Allows,
    /// Completes "use ...".
    rule: &'static str,
}

#[derive(Clone, Copy)]
enum Allows {
    Name(NameForm),
    Text(fn(&str) -> bool),
}

impl Form {
    /// Tells whether the field has this form.
    pub fn validate(self, review: &mut Review, field: &Field) -> bool {
        let is_allowed = match self.allows {
            Allows::Name(form) => form.allows(field.text()),
            Allows::Text(allows) => allows(field.text()),
        };
        if !is_allowed {
            review.invalid(field, &format_args!("use {}", self.rule));
        }
        is_allowed
    }
}

pub fn named(word: &str) -> Option<Test> {
    let name = |form: NameForm| Test::Form(Form { allows: Allows::Name(form), rule: form.rule() });
    let text = |allows, rule| Test::Form(Form { allows: Allows::Text(allows), rule });
    Some(match word {
        "label" => name(NameForm::Label),
        "subdomain" => name(NameForm::Subdomain),
        "qualified-name" => name(NameForm::QualifiedName),
        "label-value" => name(NameForm::LabelValue),
        "data-key" => name(NameForm::DataKey),
        "port-name" => name(NameForm::PortName),
        "variable" => text(is_variable, "printable ASCII characters other than '='"),
        "plain-variable" => text(
            is_plain_variable,
            "letters, digits, '_', '-' and '.', with no digit first, before Kubernetes 1.32",
        ),
        "variable-field" => text(
            is_variable_field,
            "metadata.annotations['KEY'], metadata.labels['KEY'], metadata.name, \
             metadata.namespace, metadata.uid, spec.nodeName, spec.serviceAccountName, \
             status.hostIP or status.podIP",
        ),
        "file-field" => text(
            is_file_field,
            "metadata.annotations or metadata.labels, perhaps with ['KEY'], or metadata.name, \
             metadata.namespace or metadata.uid",
        ),
        "resource-field" => text(
            is_resource_field,
            "limits. or requests. and then cpu, memory, ephemeral-storage or hugepages-SIZE",
        ),
        "direct-path" => text(is_direct_path, "a path with no '..'"),
        "relative-path" => text(is_relative_path, "a path with no '/' first and no '..'"),
        "file-path" => text(is_file_path, "a path with no '/' first and no '..'"),
        "absolute-path" => text(|path| path.starts_with('/'), "a path that starts with '/'"),
        "trimmed" => text(|name| name.trim() == name, "a name with no white space around it"),
        "header" => text(is_header, "letters, digits and '-'"),
        "ip" => text(|address| addresses::parse_address(address).is_some(), "an IP address"),
        "strict-ip" => {
            text(addresses::is_plain, "no leading zeros, and no IPv4 address within IPv6")
        }
        "finalizer" => text(is_finalizer, "a name of the form DOMAIN/NAME"),
        "search-domain" => text(is_search_domain, "a lower-case domain"),
        "plain-search-domain" => text(
            |domain| domain != "." && !domain.contains('_'),
            "a domain with no '_' before Kubernetes 1.33",
        ),
        "sysctl" => text(is_sysctl, "a lower-case name such as net.ipv4.tcp_syncookies"),
        "driver" => text(is_driver, "a domain of up to 63 characters"),
        "labels" => Test::Check(labels),
        "port" => Test::Check(port),
        "mode" => Test::Check(volumes::mode),
        "projected-paths" => Test::Check(volumes::projected_paths),
        "image" => Test::Check(containers::image),
        "escalation" => Test::Check(containers::escalation),
        "resources" => Test::Check(resources::validate),
        "divisor" => Test::Check(resources::divisor),
        "not-negative" => Test::Check(resources::not_negative),
        "rolling-update" => Test::Check(rollout::rolling_update),
        _ => return None,
    })
}

pub fn labels(review: &mut Review, labels: &Field) {
    review.validator.on(review.targets, |validator| metadata::labels(validator, labels));
}

fn port(review: &mut Review, port: &Field) {
    match port.value.as_str() {
        Some(name) if NameForm::PortName.allows(name) => {}
        Some(_) => review.invalid(port, &"use a number without quotes, or the name of a port"),
        None => _ = review.range(port, 1, Some(65535)),
    }
}

fn is_variable(name: &str) -> bool {
    name.bytes().all(|byte| (b' '..=b'~').contains(&byte) && byte != b'=')
}

fn is_plain_variable(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        && !name.starts_with(|first: char| first.is_ascii_digit())
        && !name.starts_with("..")
        && name != "."
}

fn is_variable_field(path: &str) -> bool {
    // spec.host is the old name of spec.nodeName.
    is_metadata_field(path)
        || matches!(path, "spec.nodeName" | "spec.host" | "spec.serviceAccountName")
        || matches!(path, "status.hostIP" | "status.hostIPs" | "status.podIP" | "status.podIPs")
}

fn is_file_field(path: &str) -> bool {
    is_metadata_field(path) || matches!(path, "metadata.labels" | "metadata.annotations")
}

fn is_metadata_field(path: &str) -> bool {
    match path.strip_suffix("']").and_then(|path| path.split_once("['")) {
        Some(("metadata.labels", key)) => NameForm::QualifiedName.allows(key),
        Some(("metadata.annotations", key)) => NameForm::QualifiedName.allows(&key.to_lowercase()),
        _ => matches!(path, "metadata.name" | "metadata.namespace" | "metadata.uid"),
    }
}

fn is_resource_field(path: &str) -> bool {
    let name = path.strip_prefix("limits.").or(path.strip_prefix("requests."));
    name.is_some_and(resources::is_standard)
}

fn is_direct_path(path: &str) -> bool {
    path.split('/').all(|step| step != "..")
}

pub fn is_relative_path(path: &str) -> bool {
    !path.starts_with('/') && is_direct_path(path)
}

/// The kubelet keeps the names that start with two dots for itself.
fn is_file_path(path: &str) -> bool {
    !path.starts_with("..") && is_relative_path(path)
}

fn is_header(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

fn is_finalizer(name: &str) -> bool {
    name.contains('/') || matches!(name, "kubernetes" | "orphan" | "foregroundDeletion")
}

fn is_search_domain(text: &str) -> bool {
    let domain = text.strip_suffix('.').unwrap_or(text);
    let is_label = |label: &str| {
        NameForm::Subdomain.allows(&label.strip_prefix('_').unwrap_or(label).replace('_', "-"))
    };
    text == "."
        || domain.len() <= NameForm::Subdomain.max_bytes() && domain.split('.').all(is_label)
}

fn is_sysctl(name: &str) -> bool {
    NameForm::Subdomain.allows(&name.replace('_', "-").replace('/', "."))
}

fn is_driver(name: &str) -> bool {
    name.len() <= NameForm::Label.max_bytes() && NameForm::Subdomain.allows(&name.to_lowercase())
}
