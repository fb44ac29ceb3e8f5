//! What the API server asks of the conversion settings that a CRD comes with.

use crate::check::rules::object::Validator;
use crate::check::rules::object::core::nonzero_port;
use crate::check::rules::object::webhooks::client;
use crate::net::http::Trust;
use crate::olm::field::Field;
use crate::olm::target::{Targets, table};
use crate::olm::types::decode_base64;
use crate::report::codes::{Severity, check as codes};

pub fn validate(validator: &mut Validator, conversion: &Field) {
    if !conversion.is_set() {
        return;
    }
    let (strategy, webhook) = (conversion.get("strategy"), conversion.get("webhook"));
    let (config, versions) = (webhook.get("clientConfig"), webhook.get("conversionReviewVersions"));
    validator.one_of(&strategy, &["None", "Webhook"]);
    match strategy.text() {
        "None" if config.is_set() || !versions.is_empty() => {
            validator.invalid(&webhook, "is set, but the strategy is None", "remove it");
        }
        "Webhook" => {
            client::review_versions(validator, &versions);
            client_config(validator, &config);
        }
        _ => {}
    }
}

fn client_config(validator: &mut Validator, config: &Field) {
    let (service, url) = (config.get("service"), config.get("url"));
    if service.is_set() == url.is_set() {
        let fix = "name the webhook's service";
        validator.invalid(config, "needs exactly one of url and service", fix);
    } else if service.is_set() {
        validator.require(&service.get("name"));
        validator.require(&service.get("namespace"));
        nonzero_port(validator, &service.get("port"));
        client::path(validator, &service.get("path"));
    } else {
        client::url(validator, &url);
    }
    ca_bundle(validator, &config.get("caBundle"));
}

fn ca_bundle(validator: &mut Validator, ca: &Field) {
    let pem = decode_base64(ca.text()).unwrap_or_default();
    if pem.is_empty() || Trust::validate_ca(&pem).is_ok() {
        return;
    }
    let since = table::CA_BUNDLE_IS_VALIDATED;
    // OLM v1 waits for no CRD, and replaces the settings before it sends them.
    for (targets, severity, outcome) in [
        (Targets::CLASSIC, Severity::Error, "and OLM waits for it"),
        (Targets::V1, Severity::Warning, "unless a conversion webhook of the operator names it"),
    ] {
        let message = format_args!(
            "the caBundle holds no certificate, so since Kubernetes {since} the CRD is never \
             established, {outcome}"
        );
        let finding =
            ca.place().finding(codes::CRD_NOT_ESTABLISHED, message, "remove it: OLM sets its own");
        validator.push(finding.with_severity(severity).on(targets).on(Targets::since(since)));
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CRD, assert_object, edited};

    #[test]
    fn the_client_config_is_validated() {
        let conversion = "spec/conversion = {strategy: Webhook, webhook: \
            {conversionReviewVersions: [v1], clientConfig: {service: {name: a, namespace: a}}}}";
        for (edit, code, field) in [
            ("/service/port = 0", "invalid-value", "service.port"),
            ("/service/path = convert", "invalid-value", "service.path"),
            (" = {url: 'http://a'}", "invalid-value", "url"),
            ("/caBundle = Cg==", "crd-not-established", "caBundle"),
        ] {
            let edit = format!("spec/conversion/webhook/clientConfig{edit}");
            let finding = format!("{code} spec.conversion.webhook.clientConfig.{field}");
            assert_object(&edited(CRD, conversion), &[(&edit, &[&finding])]);
        }
    }
}
