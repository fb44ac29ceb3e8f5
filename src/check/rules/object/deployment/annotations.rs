//! A pod's annotations, among which both OLMs put those of the ClusterServiceVersion.

use std::collections::BTreeSet;

use super::forms::is_relative_path;
use super::review::Review;
use crate::check::rules::object::metadata::{self, MAX_ANNOTATION_BYTES};
use crate::olm::field::Field;
use crate::olm::target::Olm;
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
    /// The first few that the API server interprets.
    interpreted: Vec<(&'d str, Field<'d, 'p>)>,
}

impl<'d, 'p> Inherited<'d, 'p> {
    const MAX_INTERPRETED: usize = 20;

    pub fn new(all: &'p Field<'d, 'p>) -> Self {
        let interpreted = all.entries().filter(|(key, _)| is_interpreted(key));
        let interpreted = interpreted.take(Self::MAX_INTERPRETED).collect();
        Self { all, bytes: bytes(all), interpreted }
    }
}

pub fn validate(review: &mut Review, template: &Field, inherited: &Inherited) {
    let own = review.get(template, "metadata.annotations");
    review.validator.on(review.targets, |validator| metadata::annotations(validator, &own));
    size(review, &own, inherited);
    if inherited.interpreted.is_empty() && !own.entries().any(|(key, _)| is_interpreted(key)) {
        return;
    }
    let mut containers = BTreeSet::new();
    for list in ["spec.containers", "spec.initContainers"] {
        for container in review.get(template, list).items() {
            containers.insert(review.get(&container, "name").text());
        }
    }
    // Where both have a key, classic OLM takes the ClusterServiceVersion's value, and v1 the pod's.
    for (key, annotation) in own.entries() {
        if review.olm == Olm::V1 || !inherited.all.key(key).is_set() {
            interpret(review, key, &annotation, &containers);
        }
    }
    for (key, annotation) in &inherited.interpreted {
        if review.olm == Olm::Classic || !own.key(key).is_set() {
            interpret(review, key, annotation, &containers);
        }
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

fn is_interpreted(key: &str) -> bool {
    [SECCOMP, DELETION_COST, TOLERATIONS, MIRROR].contains(&key)
        || key.starts_with(CONTAINER_SECCOMP)
        || key.starts_with(APP_ARMOR)
}

fn interpret(review: &mut Review, key: &str, annotation: &Field, containers: &BTreeSet<&str>) {
    let text = annotation.text();
    if key == DELETION_COST {
        let is_plain = text == "0" || !text.starts_with(['+', '0']);
        if !is_plain || text.parse::<i32>().is_err() {
            review.invalid(annotation, &"use a whole number of 32 bits, in quotes");
        }
        return;
    }
    if !is_interpreted(key) {
        return;
    }
    // A profile has to agree with that of a security context, for one.
    review.validator.leave_to_cluster("deprecated pod annotations");
    let is_built_in = matches!(text, "runtime/default" | "unconfined");
    let local = text.strip_prefix("localhost/");
    let is_profile = match key.strip_prefix(APP_ARMOR) {
        Some(name) if !containers.contains(name) => {
            let fix = "end its key with the name of one";
            return review.refuse(annotation, &"names no container of the pod", &fix);
        }
        Some(_) => is_built_in || text.is_empty() || local.is_some(),
        None if key == TOLERATIONS || key == MIRROR => return,
        None => is_built_in || text == "docker/default" || local.is_some_and(is_relative_path),
    };
    if !is_profile {
        review.invalid(annotation, &"use runtime/default, or localhost/ and a profile's name");
    }
}
