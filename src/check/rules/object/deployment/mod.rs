//! What keeps the Deployments that OLM makes from a ClusterServiceVersion from getting a pod.
//!
//! `constraints.txt` has what is asked of single fields, and the modules what relates several.
//! Each OLM reads and changes a Deployment in its own way, so each gets a review of its own.

mod annotations;
mod constraints;
mod containers;
mod fields;
mod forms;
mod resources;
mod review;
mod rollout;
#[cfg(test)]
mod tests;
mod volumes;

use std::collections::BTreeMap;

use super::Validator;
use super::validator::V1_REFUSES;
use crate::olm::field::Field;
use crate::olm::install::serving;
use crate::olm::names::NameForm;
use crate::olm::target::{Olm, Targets};
use crate::olm::types::Type;
use crate::report::codes::check as codes;
use annotations::Inherited;
use constraints::Struct;
use review::Review;

pub fn validate(validator: &mut Validator, csv: &Field) {
    let entries = csv.get("spec.install.spec.deployments");
    if entries.is_empty() {
        return;
    }
    let (annotations, servers) =
        (csv.get("metadata.annotations"), serving::servers(&csv.get("spec")));
    validator.derived("operator's Deployment", |validator| {
        repeated_names(validator, &entries);
        let inherited = Inherited::validate(validator, &annotations);
        for entry in entries.items() {
            let is_server = servers.contains(entry.get("name").text());
            for olm in Olm::BOTH {
                deployment(&mut Review::new(validator, olm), &entry, &inherited, is_server);
            }
        }
    });
}

fn deployment(review: &mut Review, entry: &Field, inherited: &Inherited, is_server: bool) {
    let (name, spec) = (review.get(entry, "name"), review.get(entry, "spec"));
    review.has_pods = review.get(&spec, "replicas").value.as_f64() != Some(0.0);
    review.validator.on(review.targets, |validator| {
        validator.require_name(&name, NameForm::Subdomain);
    });
    forms::labels(review, &review.get(entry, "label"));
    let template = review.get(&spec, "template");
    forms::labels(review, &review.get(&template, "metadata.labels"));
    annotations::validate(review, &template, inherited);
    rollout::validate(review, &spec);
    fields::validate(review, entry, Struct::named("Entry"));
    let pod = review.get(&template, "spec");
    containers::validate(review, &pod);
    volumes::validate(review, &pod, is_server);
}

fn repeated_names(validator: &mut Validator, entries: &Field) {
    let mut specs = BTreeMap::new();
    for entry in entries.items() {
        let (name, spec) = (entry.get("name"), entry.get("spec").value);
        let Some(earlier) = specs.insert(name.text(), spec) else { continue };
        let (problem, fix) = ("is that of an earlier Deployment", "rename one, or keep only one");
        validator.on(Targets::V1, |validator| {
            validator.report(codes::DUPLICATE_ENTRY, V1_REFUSES, &name, problem, fix);
        });
        let type_ = Type::named("DeploymentSpec");
        if type_.encode(earlier) != type_.encode(spec) {
            let outcome = "OLM would overwrite one Deployment with the other for ever";
            validator.on(Targets::CLASSIC, |validator| {
                validator.report(codes::WILL_NOT_START, outcome, &name, problem, fix);
            });
        }
    }
}
