//! What the API server asks of the Deployments that OLM makes from a ClusterServiceVersion.

use super::{Validator, metadata};
use crate::check::findings::shown;
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::report::codes::check as codes;

const NO_POD: &str = "the API server would refuse the operator's Deployment";

pub fn validate(validator: &mut Validator, csv: &Field) {
    validator.derived("operator's Deployment", |validator| {
        for entry in csv.get("spec.install.spec.deployments").items() {
            deployment(validator, &entry);
        }
    });
}

/// Its names and labels. The rest of a pod's validation is left to a cluster.
fn deployment(validator: &mut Validator, named: &Field) {
    validator.require_name(&named.get("name"), NameForm::Subdomain);
    metadata::labels(validator, &named.get("label"));
    let template = named.get("spec.template");
    let labels = template.get("metadata.labels");
    metadata::labels(validator, &labels);
    metadata::annotations(validator, &template.get("metadata.annotations"));
    for (key, wanted) in named.get("spec.selector.matchLabels").entries() {
        let is_met = labels.key(key).value == wanted.value;
        if template.is_set() && !is_met {
            let (problem, fix) = ("is not among the pod's labels", "give the pod the same label");
            validator.report(codes::WILL_NOT_START, NO_POD, &wanted, problem, fix);
        }
    }
    let (main, init) = (template.get("spec.containers"), template.get("spec.initContainers"));
    for container in main.items().chain(init.items()) {
        let (name, image) = (container.get("name"), container.get("image"));
        if !NameForm::Label.allows(name.text()) {
            let problem = format_args!("is {}", shown(name.value));
            let fix = format_args!("use {}", NameForm::Label.rule());
            validator.report(codes::WILL_NOT_START, NO_POD, &name, problem, fix);
        }
        if image.is_empty() {
            let fix = "name the container's image";
            validator.report(codes::WILL_NOT_START, NO_POD, &image, "is missing", fix);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CSV, assert_object};

    #[test]
    fn a_deployment_needs_its_labels_and_images() {
        let cases: &[(&str, &[&str])] = &[
            ("@/spec/template/metadata = {}", &["will-not-start @.spec.selector.matchLabels[app]"]),
            (
                "@/spec/template/spec/InitContainers = [{name: b}]",
                &["will-not-start @.spec.template.spec.initContainers[0].image"],
            ),
        ];
        assert_object(CSV, cases);
    }
}
