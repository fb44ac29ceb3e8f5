//! Rules that see a whole file-based catalog.

mod dependencies;

use std::collections::BTreeSet;

use crate::check::findings::{Finding, Subject, brief};
use crate::olm::catalog::{Bundle, Catalog, Flaw, FlawKind, Package};
use crate::olm::graph::Graph;
use crate::olm::target::{Olm, Target};
use crate::report::codes::check as codes;

/// Tells whether every dependency could be judged.
pub fn check(catalog: &Catalog, target: &Target, findings: &mut Vec<Finding>) -> bool {
    findings.extend(catalog.flaws.iter().map(finding_for));
    if target.olm == Olm::Classic {
        return !catalog.is_incomplete && dependencies::check(catalog, findings);
    }
    for package in &catalog.packages {
        let mut heads = BTreeSet::new();
        for channel in &package.channels {
            if let Some(graph) = Graph::new(package, channel, Olm::V1, &[])
                && heads.insert(graph.head().name())
            {
                refused_by_v1(package, graph.head().bundle, target, findings);
            }
        }
    }
    true
}

fn finding_for(Flaw { kind, message, fix, origin, package, channel, .. }: &Flaw) -> Finding {
    let code = match kind {
        FlawKind::Invalid => codes::INVALID_CATALOG,
        FlawKind::Unreadable => codes::UNREADABLE,
        FlawKind::PastLimit => codes::PAST_LIMIT,
    };
    let message = match (package, channel) {
        (Some(package), Some(channel)) => format!("in channel {channel} of {package}: {message}"),
        (Some(package), None) => format!("in package {package}: {message}"),
        (None, _) => message.clone(),
    };
    let subject =
        Subject { package: package.clone(), channel: channel.clone(), ..Subject::default() };
    origin.finding(code, message, fix).about(subject)
}

/// As much as the properties of a head tell.
fn refused_by_v1(package: &Package, head: &Bundle, target: &Target, findings: &mut Vec<Finding>) {
    let name = brief(&head.name);
    let mut add = |finding: Finding| {
        findings.push(finding.about(Subject {
            package: Some(package.name.clone()),
            versions: head.version.iter().map(ToString::to_string).collect(),
            ..Subject::default()
        }));
    };
    if let Some((required, origin)) = head.dependency_for_v1() {
        let message = format!("{name} requires {required}, and OLM v1 supports no dependencies");
        let fix = "install it with classic OLM, until a version of it has none";
        add(origin.finding(codes::V1_DEPENDENCY, message, fix));
    }
    let is_narrow_taken = target.gates.is_some_and(|gates| gates.single_own_namespace);
    let is_taken =
        |mode: &String| mode == "AllNamespaces" || is_narrow_taken && mode != "MultiNamespace";
    if !head.has_objects
        && head.install_modes.as_ref().is_some_and(|modes| !modes.iter().any(is_taken))
    {
        let message = format!("{name} does not support AllNamespaces, which OLM v1 needs");
        let fix = "install it with classic OLM, until a version of it supports that mode";
        add(head.origin.finding(codes::V1_INSTALL_MODE, message, fix));
    }
}
