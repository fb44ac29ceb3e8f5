//! Whether OLM installs an object's kind, and takes it for what it is.

use super::Validator;
use crate::check::findings::{Finding, brief};
use crate::check::judge::Judge;
use crate::olm::apis::{self, Provider};
use crate::olm::field::Field;
use crate::olm::kinds::BundleKind;
use crate::olm::target::{Olm, Target, Targets, table};
use crate::report::codes::{Severity, check as codes};

const LET_OPERATOR: &str = "remove it from the bundle, and let the operator create it";

/// Gives the kind, and the OLMs whose newest release installs it.
pub fn validate(
    validator: &mut Validator,
    object: &Field,
) -> Option<(&'static BundleKind, Targets)> {
    let field = object.get("kind");
    let (kind, name) = (BundleKind::named(field.text()), field.name());
    let mut installers = Targets::ALL;
    for (olm, other) in [(Olm::Classic, Targets::V1), (Olm::V1, Targets::CLASSIC)] {
        let (who, mut targets) = (olm.name(), Targets::olm(olm));
        let (message, fix) = if !kind.is_some_and(|kind| kind.is_installed_by(olm)) {
            installers = installers.and(other);
            let outcome = if olm == Olm::V1 { "refuse the bundle" } else { "fail the InstallPlan" };
            (format!("{who} does not install the kind {name}, and would {outcome}"), remedy(&name))
        } else if let Some(first) = table::first_openshift_to_install(olm, &name) {
            targets = targets.and(Targets::OPENSHIFT).and(Targets::before(first.kube_version()));
            let message = format!("{who} installs the kind {name} only from OpenShift {first}");
            (message, format!("{LET_OPERATOR}; or publish it only for {first} and later"))
        } else {
            continue;
        };
        validator.push(field.place().finding(codes::UNSUPPORTED_KIND, message, fix).on(targets));
    }
    Some((kind?, installers))
}

fn remedy(kind: &str) -> String {
    let remedy = match kind {
        "Deployment" => "move it to spec.install.spec.deployments of the ClusterServiceVersion",
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
            "move it to spec.webhookdefinitions of the ClusterServiceVersion"
        }
        "List" => "put each item in a file of its own",
        "Kustomization" | "Namespace" => "remove it from the bundle",
        _ => LET_OPERATOR,
    };
    remedy.to_owned()
}

/// Classic OLM goes by the kind alone, so it sends a custom resource that is called Service as a
/// Service. To mend what the API server then refuses would install an object that nobody meant.
pub fn recognise_sample(
    kind: &BundleKind,
    object: &Field,
    readers: Targets,
    findings: &mut Vec<Finding>,
) {
    let (name, api_version) = (kind.name, object.get("apiVersion"));
    let Some(own_api) = kind.fixed_api else { return };
    let is_custom = kind.is_add_on_at(api_version.text())
        && matches!(apis::provider(api_version.text(), name), Provider::AddOn);
    if !is_custom || !readers.has_olm(Olm::Classic) {
        return;
    }
    let judge = Judge::new(&Target::DEFAULT, Olm::Classic, None);
    let is_refused = findings.iter().any(|finding| judge.fails(finding));
    for finding in findings.iter_mut() {
        finding.facts.targets = finding.facts.targets.and(Targets::V1);
    }
    let (severity, outcome) = match is_refused {
        true => (Severity::Error, "which the API server refuses"),
        false => (Severity::Warning, "and installs that"),
    };
    let written = brief(api_version.text());
    let message = format!("OLM takes this {written} {name} for a {own_api} {name}, {outcome}");
    let fix = format!(
        "remove it from the bundle: a sample belongs in the annotation alm-examples. If a real \
         {name} was meant, write apiVersion: {own_api}"
    );
    let finding = api_version.place().finding(codes::SAMPLE_RESOURCE, message, fix);
    findings.push(finding.with_severity(severity).on(Targets::CLASSIC));
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{V1, assert_object, assert_object_on, openshift};
    use crate::olm::target::{Olm, Target};

    const ACCOUNT: &str = "{kind: ServiceAccount, metadata: {name: a}}";
    const UNSUPPORTED: &[&str] = &["unsupported-kind kind"];

    #[test]
    fn each_olm_and_release_has_its_kinds() {
        assert_object(
            ACCOUNT,
            &[("kind = Deployment", UNSUPPORTED), ("kind = PodMonitor", UNSUPPORTED)],
        );
        assert_object_on(
            V1,
            ACCOUNT,
            &[("kind = Subscription", UNSUPPORTED), ("kind = PodMonitor", &[])],
        );
        assert_object_on(openshift(19), ACCOUNT, &[("kind = ConsolePlugin", UNSUPPORTED)]);
        assert_object_on(openshift(20), ACCOUNT, &[("kind = ConsolePlugin", &[])]);
        let v1 = Target { olm: Olm::V1, ..openshift(20) };
        assert_object_on(v1, ACCOUNT, &[("kind = PodMonitor", UNSUPPORTED)]);
    }

    #[test]
    fn a_sample_with_a_built_in_kind_is_to_be_removed() {
        let sample = (
            "kind = Service; apiVersion = a.io/v1; spec = {}",
            &["sample-resource apiVersion"][..],
        );
        assert_object(
            ACCOUNT,
            &[sample, ("kind = Role; apiVersion = authorization.openshift.io/v1", &[])],
        );
        assert_object_on(V1, ACCOUNT, &[(sample.0, &[])]);
    }
}
