//! A catalog whose pod does not run, so that no install from it gets as far as a Job.

use std::collections::BTreeSet;

use super::attempt::Attempt;
use super::clue::Clue;
use super::kubectl::{Kubectl, in_registry, remark};
use super::objects::{Id, Pod, Role};
use super::present::Draft;
use super::rules::{is_for_another_cpu, lacks_platform};
use super::snapshot::Snapshot;
use super::trouble::Evidence;
use crate::finding::{Code, Finding};

const CATALOG_DOWN: Code = Code::error("catalog-pod-failed");

/// One pod for each CatalogSource that has any.
pub fn ill_pods(snapshot: &Snapshot) -> impl Iterator<Item = (Id, &Pod)> {
    let mut seen = BTreeSet::new();
    // OLM replaces one that has ended.
    snapshot.pods.values().filter(|pod| !pod.has_ended()).filter_map(move |pod| {
        let Role::Catalog { source } = &pod.role else {
            return None;
        };
        let catalog = Id::new(&pod.id.namespace, source);
        seen.insert(catalog.to_string()).then_some((catalog, pod))
    })
}

pub fn findings(
    snapshot: &Snapshot,
    is_used: &dyn Fn(&Id) -> bool,
    kubectl: &Kubectl,
) -> Vec<Finding> {
    let used = ill_pods(snapshot).filter(|(catalog, _)| is_used(catalog));
    used.filter_map(|(catalog, pod)| finding(&catalog, pod, snapshot, kubectl)).collect()
}

fn finding(catalog: &Id, pod: &Pod, snapshot: &Snapshot, kubectl: &Kubectl) -> Option<Finding> {
    let events: Vec<_> = snapshot.events.values().filter(|event| event.about == pod.id).collect();
    let attempt = Attempt::of_pod(pod, &events, snapshot);
    let container = &pod.ill_container()?.name;
    let image = pod.template.image_of(container);
    let is_about_cpu = |clue: &&Clue| is_for_another_cpu(clue) || lacks_platform(clue);
    let about_cpu = attempt.clues.iter().find(is_about_cpu);

    let mut draft = match about_cpu.and(image) {
        Some(image) => {
            let fix = vec![
                remark(
                    "See which platforms the image has, and name one that has that of the node:",
                ),
                format!("cpb audit {}", in_registry(image)),
                kubectl.run_in(&catalog.namespace, "edit catalogsource", &[&catalog.name]),
            ];
            let message = format!(
                "the catalog {catalog} is not served: {image} is not built for the node's CPU"
            );
            Draft::new(CATALOG_DOWN, message, fix)
        }
        None => {
            let fix = vec![
                remark("Mend what the evidence names. For more:"),
                kubectl.run_in(&catalog.namespace, "describe pod", &[&pod.id.name]),
                kubectl.logs(&catalog.namespace, &pod.id.name, container),
            ];
            Draft::new(CATALOG_DOWN, format!("a pod of the catalog {catalog} does not run"), fix)
        }
    };
    draft.subscriptions(snapshot.subscriptions.values().filter(|it| it.catalog == *catalog));
    draft.pods(vec![pod.id.to_string()]);
    draft.container(Some(container), image);
    draft.nodes(attempt.node.as_slice(), snapshot);
    let clue = about_cpu.or(attempt.clues.first())?;
    draft.evidence(&Evidence::quoting(clue, format!("pod {}", pod.id)));
    Some(draft.finish())
}
