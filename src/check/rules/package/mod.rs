//! Rules that see a whole package, be it a catalog's or a folder of bundles: its graph, and the
//! upgrades along its edges.

mod dead_end;
mod declared;
mod edges;
mod folder;
mod stranded;
mod upgrades;

use std::collections::HashSet;
use std::rc::Rc;

pub use declared::Declared;
pub use folder::Folders;
pub use upgrades::Broken;

use crate::check::findings::{Finding, Subject};
use crate::check::judge::Judge;
use crate::olm::catalog::{Channel, Package};
use crate::olm::graph::{Graph, Node};
use crate::olm::outline::Outline;
use crate::olm::target::{Olm, Targets};
use crate::report::codes::Code;

/// The versions that a message lists. JSON has them all.
pub const VERSIONS_SHOWN: usize = 8;

pub struct CheckedPackage {
    pub package: Package,
    /// Sorted by their names in the package. Several folders may hold bundles of one name.
    members: Vec<Member>,
    /// `(old, new)` for each `replaces` that no bundle declares, but that a catalog ordered by
    /// version would have. Sorted.
    inferred: Vec<(String, String)>,
    is_folder: bool,
}

/// What is kept of a bundle until its siblings have been read.
#[derive(Clone)]
pub struct Member {
    /// In its package.
    pub name: String,
    /// As findings name it.
    pub source: String,
    pub outline: Rc<Outline>,
    pub judge: Judge,
    /// Whether it is the user's to change: they named it, or it is new in its catalog.
    pub can_be_mended: bool,
}

/// Each bundle as `PACKAGE/NAME`.
pub struct Published(HashSet<String>);

impl Published {
    pub fn new<'p>(packages: impl Iterator<Item = &'p CheckedPackage>) -> Self {
        let mut names = HashSet::new();
        for CheckedPackage { package, members, .. } in packages {
            names.extend(members.iter().map(|own| format!("{}/{}", package.name, own.name)));
        }
        Self(names)
    }
}

impl CheckedPackage {
    /// `members` are in the order of the package's bundles.
    pub fn from_catalog(package: Package, members: Vec<Member>) -> Self {
        Self { package, members, inferred: Vec::new(), is_folder: false }
    }

    pub fn mark_unpublished(&mut self, published: Option<&Published>) {
        let Some(Published(names)) = published else { return };
        for member in &mut self.members {
            let name = format!("{}/{}", self.package.name, member.name);
            member.can_be_mended |= !names.contains(&name);
        }
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members_named(name).last()
    }

    fn members_named(&self, name: &str) -> &[Member] {
        let start = self.members.partition_point(|member| *member.name < *name);
        let end = self.members.partition_point(|member| *member.name <= *name);
        &self.members[start..end]
    }

    pub fn check(&self, olm: Olm) -> Vec<Finding> {
        let graph = |channel| Graph::new(&self.package, channel, olm, &[]);
        let graphs: Vec<_> = self.package.channels.iter().filter_map(graph).collect();
        let valid: Vec<_> = graphs.iter().filter(|graph| graph.channel.is_valid).collect();
        let mut findings: Vec<_> = valid.iter().filter_map(|graph| self.stranded(graph)).collect();
        dead_end::check(self, &valid, &mut findings);
        edges::check(self, &valid, &mut findings);
        if self.is_folder {
            findings = findings.into_iter().map(|finding| self.in_its_bundle(finding)).collect();
        }
        upgrades::check(self, &graphs, &mut findings);
        findings
    }

    fn in_its_bundle(&self, finding: Finding) -> Finding {
        match finding.facts.subject.as_ref().and_then(|subject| self.member(&subject.entry)) {
            Some(member) => finding.in_bundle(&member.source),
            None => finding,
        }
    }

    /// As its author spells it.
    fn skip_range_key(&self) -> &'static str {
        if self.is_folder { "olm.skipRange" } else { "skipRange" }
    }
}

/// A finding at the entry of `node`.
fn finding_at(graph: &Graph, node: &Node, code: Code, message: String, fix: String) -> Finding {
    let origin = node.entry.map_or(&graph.channel.origin, |entry| &entry.origin);
    let subject = subject(graph.package, graph.channel);
    let finding = origin.finding(code, message, fix).on(Targets::olm(graph.olm));
    finding.about(Subject { entry: node.name().to_owned(), ..subject })
}

fn subject(package: &Package, channel: &Channel) -> Subject {
    let (package, channel) = (Some(package.name.clone()), Some(channel.name.clone()));
    Subject { package, channel, ..Subject::default() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::olm::graph::tests::package;

    /// `CODE: MESSAGE; FIX` for each finding on these channels.
    pub fn found(olm: Olm, channels: &[(&str, &str)]) -> Vec<String> {
        let findings = CheckedPackage::from_catalog(package(channels), Vec::new()).check(olm);
        let line = |Finding { code, message, fix, .. }: &Finding| {
            format!("{}: {message}; {}", code.name, fix.concat())
        };
        findings.iter().map(line).collect()
    }

    /// With no `words` there is no finding of that code, and else one that has them all.
    #[track_caller]
    pub fn assert_finding(olm: Olm, channels: &[(&str, &str)], code: &str, words: &[&str]) {
        let mut found = found(olm, channels);
        found.retain(|line| line.starts_with(code));
        assert_eq!(found.len(), words.len().min(1), "{channels:?}: {found:?}");
        for word in words {
            assert!(found[0].contains(word), "no {word:?} in {found:?}");
        }
    }
}
