//! OLM has chosen a bundle, and cannot pull it or turn it into objects.

use serde_json::json;

use super::case::Case;
use super::pull::{self, Failure};
use crate::cluster::objects::OPERATOR_CONTROLLER;
use crate::doctor::extension_error::{Feature, between};
use crate::doctor::finding::Finding;
use crate::doctor::fix::{FOR_THE_AUTHOR, comment};
use crate::report::codes::doctor as codes;

const MODES_GATE: &str = "SingleOwnNamespaceInstallSupport";
const WEBHOOK_GATES: [&str; 2] =
    ["WebhookProviderCertManager", "WebhookProviderOpenshiftServiceCA"];

const USE_CLASSIC: &str = "Install it with a Subscription of classic OLM, or ask its author for a \
    bundle that OLM v1 takes.";
const ALLOW_MODES: &str = "OLM v1 takes OwnNamespace and SingleNamespace only with the gate \
    SingleOwnNamespaceInstallSupport and with spec.config.inline.watchNamespace. Its experimental \
    manifests have both.";
const ALLOW_WEBHOOKS: &str = "Update OLM v1 to 1.6 or later, and run operator-controller with the \
    gate WebhookProviderCertManager, or on OpenShift WebhookProviderOpenshiftServiceCA.";
const NAME_WATCHED: &str = "Name the namespace that the operator is to watch. That is its own if \
    it supports only OwnNamespace, and another if only SingleNamespace:";
const CORRECT_CONFIG: &str = "Correct the field that the evidence names, or take it out. \
    watchNamespace needs a bundle with OwnNamespace or SingleNamespace, and deploymentConfig the \
    gate DeploymentConfig:";

pub fn not_pulled(case: &Case) -> Finding {
    let (failure, image) = (Failure::of(case.error), pull::image_in(case.message()));
    let named = image.as_ref().map_or_else(String::new, |image| format!(" {image}"));
    let why = format!("operator-controller cannot pull the bundle image{named}: {}", failure.why);
    let fix = case.or_other_version(case.then_wake(failure.fix(image.as_deref())));
    let mut finding = case.finding(failure.code, why, fix);
    finding.facts.image = image;
    finding.may_pass(failure.may_pass())
}

pub fn unsupported(case: &Case, feature: Feature) -> Finding {
    let what = match feature {
        Feature::Dependency => {
            "declares a dependency. OLM v1 resolves none, and refuses the bundle even where what \
             it needs is installed"
        }
        Feature::InstallMode => "does not support the install mode AllNamespaces",
        Feature::MultiNamespace => "supports no install mode that OLM v1 has",
        Feature::ApiService => "owns an APIService, which OLM v1 does not install",
        Feature::Webhook => "has a webhook, and this OLM v1 has no provider of certificates",
        Feature::Conversion => {
            "has a conversion webhook, which OLM v1 takes only where AllNamespaces is the one \
             install mode"
        }
        Feature::WebhookRule => "has a webhook for all API groups, for OLM's or for other webhooks",
        Feature::Kind => "holds a kind of object that OLM does not install",
    };
    let (gates, mut fix): (&[_], _) = match feature {
        Feature::InstallMode => (&[MODES_GATE], vec![comment(ALLOW_MODES), comment(USE_CLASSIC)]),
        Feature::Webhook => (&WEBHOOK_GATES, vec![comment(ALLOW_WEBHOOKS), comment(USE_CLASSIC)]),
        // Classic OLM refuses these too.
        Feature::Conversion | Feature::WebhookRule | Feature::Kind => {
            (&[], vec![comment(FOR_THE_AUTHOR)])
        }
        _ => (&[], vec![comment(USE_CLASSIC)]),
    };
    fix.extend(case.other_version());
    let mut finding = case.finding(codes::BUNDLE_UNSUPPORTED, format!("its bundle {what}"), fix);
    finding.facts.related.extend(gates.iter().filter_map(|gate| describe_gate(case, gate)));
    finding
}

fn describe_gate(case: &Case, gate: &str) -> Option<String> {
    let template = case.context.olm.component(OPERATOR_CONTROLLER)?.template?;
    Some(match template.feature_gate(gate) {
        Some(value) => format!("operator-controller runs with --feature-gates={gate}={value}"),
        None => format!("the arguments of operator-controller do not turn on the gate {gate}"),
    })
}

pub fn malformed(case: &Case) -> Finding {
    let fix = case.or_other_version([comment(FOR_THE_AUTHOR)]);
    case.finding(codes::BAD_BUNDLE, "its bundle is malformed", fix)
}

pub fn invalid_config(case: &Case) -> Finding {
    let watching = |namespace: &str| {
        let config = json!({"configType": "Inline", "inline": {"watchNamespace": namespace}});
        [comment(NAME_WATCHED), case.patch(json!({"config": config}))]
    };
    let own = &case.extension.id.namespace;
    let (why, fix) = if case.error.mentions(&["required field \"watchNamespace\""]) {
        let why = "its bundle cannot watch all namespaces, and spec.config names no watchNamespace";
        (why.to_owned(), watching(own))
    } else if case.error.mentions(&["only supports OwnNamespace"]) {
        (format!("its operator can watch only its own namespace, {own}"), watching(own))
    } else if case.error.mentions(&["must be different from", "targeting own namespace"]) {
        (format!("its operator has to watch another namespace than {own}"), watching("NAMESPACE"))
    } else {
        let why = match between(case.message(), "unknown field \"", "\"") {
            Some(field) => format!("its spec.config sets {field}, which this bundle does not take"),
            None => "its spec.config does not suit the bundle".to_owned(),
        };
        (why, [comment(CORRECT_CONFIG), case.edit()])
    };
    case.finding(codes::EXTENSION_INVALID, why, fix)
}
