//! A pod's annotations, among which both OLMs put those of the ClusterServiceVersion.

use std::collections::BTreeSet;

use super::forms::is_relative_path;
use super::review::Review;
use crate::check::rules::object::Validator;
use crate::check::rules::object::metadata::{self, MAX_ANNOTATION_BYTES};
use crate::olm::field::Field;
use crate::olm::target::{Olm, Targets};
use crate::report::codes::check as codes;

const SECCOMP: &str = "seccomp.security.alpha.kubernetes.io/pod";
const CONTAINER_SECCOMP: &str = "container.seccomp.security.alpha.kubernetes.io/";
const APP_ARMOR: &str = "container.apparmor.security.beta.kubernetes.io/";
const DELETION_COST: &str = "controller.kubernetes.io/pod-deletion-cost";
const TOLERATIONS: &str = "scheduler.alpha.kubernetes.io/tolerations";
const MIRROR: &str = "kubernetes.io/config.mirror";

/// Those of the ClusterServiceVersion, read once for all its Deployments.
pub struct Inherited<'d, 'p> {
    all: &'p Field<'d, 'p>,
    bytes: usize,
    of_containers: Vec<(&'d str, Field<'d, 'p>)>,
}

impl<'d, 'p> Inherited<'d, 'p> {
    pub fn validate(validator: &mut Validator, all: &'p Field<'d, 'p>) -> Self {
        // For classic OLM, the API server has validated their keys in the ClusterServiceVersion.
        validator.on(Targets::V1, |validator| metadata::annotations(validator, all));
        let review = &mut Review { targets: Targets::ALL, ..Review::new(validator, Olm::Classic) };
        for (key, annotation) in all.entries() {
            value(review, key, &annotation);
        }
        Self { all, bytes: bytes(all), of_containers: of_containers(all) }
    }
}

pub fn validate(review: &mut Review, template: &Field, inherited: &Inherited) {
    let own = review.get(template, "metadata.annotations");
    review.validator.on(review.targets, |validator| metadata::annotations(validator, &own));
    size(review, &own, inherited);
    for (key, annotation) in own.entries() {
        // Where both have a key, classic OLM takes the ClusterServiceVersion's value.
        if review.olm == Olm::V1 || !inherited.all.key(key).is_set() {
            value(review, key, &annotation);
        }
    }
    containers(review, template, &of_containers(&own));
    containers(review, template, &inherited.of_containers);
}

/// Those that need a container, with its name.
fn of_containers<'d, 'p>(annotations: &'p Field<'d, '_>) -> Vec<(&'d str, Field<'d, 'p>)> {
    let named = |(key, annotation): (&'d str, _)| Some((key.strip_prefix(APP_ARMOR)?, annotation));
    annotations.entries().filter_map(named).collect()
}

fn containers(review: &mut Review, template: &Field, annotations: &[(&str, Field)]) {
    if annotations.is_empty() {
        return;
    }
    let mut names = BTreeSet::new();
    for list in ["spec.containers", "spec.initContainers"] {
        for container in review.get(template, list).items() {
            names.insert(review.get(&container, "name").text());
        }
    }
    if let Some((_, annotation)) = annotations.iter().find(|(name, _)| !names.contains(name)) {
        let fix = "end its key with the name of one";
        review.refuse(annotation, &"names no container of the pod", &fix);
    }
}

fn bytes(annotations: &Field) -> usize {
    annotations.entries().map(|(key, annotation)| key.len() + annotation.text().len()).sum()
}

/// Either's size alone has been judged.
fn size(review: &mut Review, own: &Field, inherited: &Inherited) {
    let own_bytes = bytes(own);
    let mut total = own_bytes + inherited.bytes;
    for (key, annotation) in own.entries() {
        let other = inherited.all.key(key);
        if other.is_set() {
            let replaced = if review.olm == Olm::Classic { annotation } else { other };
            total -= key.len() + replaced.text().len();
        }
    }
    if total > MAX_ANNOTATION_BYTES && own_bytes.max(inherited.bytes) <= MAX_ANNOTATION_BYTES {
        let problem = format!(
            "has {total} bytes with those of the ClusterServiceVersion, above the limit of \
             {MAX_ANNOTATION_BYTES}"
        );
        let fix = "shorten the largest, which is often alm-examples".to_owned();
        review.validator.on(review.targets, |validator| {
            validator.refuse(codes::ANNOTATIONS_TOO_LARGE, own, problem, fix);
        });
    }
}

fn value(review: &mut Review, key: &str, annotation: &Field) {
    let text = annotation.text();
    if key == DELETION_COST {
        let is_plain = text == "0" || !text.starts_with(['+', '0']);
        if !is_plain || text.parse::<i32>().is_err() {
            review.invalid(annotation, &"use a whole number of 32 bits, in quotes");
        }
        return;
    }
    let is_built_in = matches!(text, "runtime/default" | "unconfined");
    let local = text.strip_prefix("localhost/");
    let is_valid = if key.starts_with(APP_ARMOR) {
        is_built_in || text.is_empty() || local.is_some()
    } else if key == SECCOMP || key.starts_with(CONTAINER_SECCOMP) {
        is_built_in || text == "docker/default" || local.is_some_and(is_relative_path)
    } else if key == TOLERATIONS || key == MIRROR {
        true
    } else {
        return;
    };
    if !is_valid {
        review.invalid(annotation, &"use runtime/default, or localhost/ and a profile's name");
    }
    // A profile has to agree with that of a security context, for one.
    review.validator.leave_to_cluster("deprecated pod annotations");
}
