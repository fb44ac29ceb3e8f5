//! Applies the rules for two bundles along a package's edges.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{CheckedPackage, Member};
use crate::base::text::listed;
use crate::check::findings::Finding;
use crate::check::judge::Judge;
use crate::check::rules::upgrade::{self, Upgrade};
use crate::olm::catalog::Bundle;
use crate::olm::graph::Graph;
use crate::olm::stored_versions::StoredVersions;
use crate::olm::version::Range;
use crate::report::codes::Severity;

const OTHER_VERSIONS_SHOWN: usize = 3;

pub fn check(checked: &CheckedPackage, graphs: &[Graph], findings: &mut Vec<Finding>) {
    let mut bundles: Vec<_> = checked.package.bundles.iter().collect();
    bundles.sort_by_key(|bundle| &bundle.version);
    let heads: BTreeSet<_> = graphs.iter().map(|graph| graph.head().name()).collect();
    let predecessors = predecessors(checked, &bundles, graphs);

    let mut stored = Vec::new();
    for (bundle, earlier) in bundles.iter().zip(&predecessors) {
        let Some(member) = checked.member(&bundle.name) else { return };
        let mut own = StoredVersions::new(&member.outline);
        for &old in earlier.iter().filter(|&&old| !checked.is_inferred(bundles[old], bundle)) {
            // One with a higher version has no history yet.
            if let Some(history) = stored.get(old) {
                own.inherit(history, &member.outline);
            }
        }
        stored.push(own);
    }

    for (bundle, earlier) in bundles.iter().zip(&predecessors) {
        for new in checked.members_named(&bundle.name) {
            let can_be_mended = new.can_be_mended || heads.contains(bundle.name.as_str());
            let mut broken = Broken::default();
            for &index in earlier.iter().rev() {
                let Some(old) = checked.member(&bundles[index].name) else { continue };
                let knows_history = !predecessors[index].is_empty();
                let is_inferred = checked.is_inferred(bundles[index], bundle);
                for mut finding in new.upgrade_from(old, &stored[index], knows_history) {
                    if is_inferred && can_be_mended {
                        finding.severity = finding.severity.max(Severity::Warning);
                    }
                    if !checked.is_folder {
                        finding.line = finding.line.or(bundle.origin.line);
                    }
                    broken.add(finding, bundles[index], can_be_mended);
                }
            }
            findings.extend(broken.into_findings());
        }
    }
}

/// For each of `bundles`, which are sorted by version: what it names, what OLM upgrades to it, and
/// the newest within its range, which may be in another channel.
fn predecessors(
    checked: &CheckedPackage,
    bundles: &[&Bundle],
    graphs: &[Graph],
) -> Vec<Vec<usize>> {
    let indices: HashMap<_, _> = bundles.iter().map(|bundle| &*bundle.name).zip(0..).collect();
    let versions: Vec<_> = bundles.iter().filter_map(|bundle| bundle.version.as_ref()).collect();
    let unversioned = bundles.len() - versions.len();
    let mut predecessors = vec![Vec::new(); bundles.len()];
    for entry in checked.package.channels.iter().flat_map(|channel| &channel.entries) {
        let Some(&new) = indices.get(&*entry.name) else { continue };
        predecessors[new].extend(entry.named().filter_map(|name| indices.get(name)));
        let lower = &versions[..new.saturating_sub(unversioned)];
        let spans = Range::parse(&entry.skip_range).map_or(Vec::new(), |range| range.spans(lower));
        predecessors[new].extend(spans.iter().map(|span| unversioned + span.end - 1).max());
    }
    for graph in graphs {
        for node in &graph.nodes {
            if let Some(next) = graph.next(node) {
                predecessors[indices[next.name()]].push(indices[node.name()]);
            }
        }
    }
    for (own, earlier) in predecessors.iter_mut().enumerate() {
        earlier.retain(|&old| old != own);
        earlier.sort_unstable();
        earlier.dedup();
    }
    predecessors
}

impl CheckedPackage {
    pub fn is_inferred(&self, old: &Bundle, new: &Bundle) -> bool {
        let edge = (&old.name, &new.name);
        self.inferred.binary_search_by(|(from, to)| (from, to).cmp(&edge)).is_ok()
    }
}

impl Member {
    pub fn upgrade_from(
        &self,
        old: &Self,
        stored: &StoredVersions,
        knows_history: bool,
    ) -> Vec<Finding> {
        let Judge { olm, releases, .. } = self.judge;
        let (old, new) = (&*old.outline, &*self.outline);
        let findings = upgrade::check(&Upgrade { old, new, stored, knows_history, olm, releases });
        let graded = findings.into_iter().filter_map(|finding| self.judge.grade(finding));
        graded.map(|finding| finding.in_bundle(&self.source)).collect()
    }
}

/// The faults of the upgrades to one bundle, each once.
#[derive(Default)]
pub struct Broken {
    /// With the versions after the first from which it fails alike.
    findings: Vec<(Finding, Vec<String>)>,
    indices: BTreeMap<String, usize>,
}

impl Broken {
    /// What nobody can mend any more weighs one degree less.
    pub fn add(&mut self, mut finding: Finding, old: &Bundle, can_be_mended: bool) {
        finding.severity = match finding.severity {
            severity if can_be_mended => severity,
            Severity::Error => Severity::Warning,
            Severity::Warning => Severity::Note,
            Severity::Note => return,
        };
        let Finding { severity, code, file, facts, .. } = &finding;
        let (file, field) = (file.as_deref(), facts.field.as_deref());
        let key =
            [Some(severity.name()), Some(code.name), file, field].map(Option::unwrap_or_default);
        // What is dropped has no field of its own, so only the message tells two such apart.
        let key = key.join("\n") + &finding.message.replace(&old.name, "");
        let index = *self.indices.entry(key).or_insert(self.findings.len());
        match self.findings.get_mut(index) {
            Some((_, others)) => others.extend(old.version.as_ref().map(ToString::to_string)),
            None => self.findings.push((finding, Vec::new())),
        }
    }

    pub fn into_findings(self) -> impl Iterator<Item = Finding> {
        self.findings.into_iter().map(|(mut finding, others)| {
            if !others.is_empty() {
                let others = listed(others, OTHER_VERSIONS_SHOWN);
                finding.message += &format!("; the same holds from {others}");
            }
            finding
        })
    }
}
