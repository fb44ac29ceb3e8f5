//! What becomes of one package's channels, and of those who subscribe to them.

use super::summary::{ChannelChange, PackageChange, State, Step};
use crate::base::limits;
use crate::base::text::listed;
use crate::check::{Broken, CheckedPackage, Finding, Subject, VERSIONS_SHOWN, brief};
use crate::olm::catalog::{Bundle, Channel, Package};
use crate::olm::graph::{Graph, Node};
use crate::olm::stored_versions::StoredVersions;
use crate::olm::target::Olm;
use crate::report::codes::{Severity, upgrades as codes};

pub fn compare(
    old: &CheckedPackage,
    new: &CheckedPackage,
    olm: Olm,
    findings: &mut Vec<Finding>,
) -> PackageChange {
    let mut change = PackageChange::new(Some(&old.package), Some(&new.package));
    let mut broken = Broken::default();
    for channel in &old.package.channels {
        let (running, old_head) = (running(&old.package, channel), head(&old.package, channel));
        let mut own = ChannelChange::new(&channel.name, State::Kept, old_head, None);
        match new.package.channel(&channel.name) {
            None => {
                own.state = State::Removed;
                let (ways, stuck) = ways_out(&new.package, running, olm);
                for way in &ways {
                    upgrades_into(old, new, way, &mut broken);
                }
                findings.push(removed_channel(&new.package, channel, &ways, stuck));
            }
            Some(kept) => {
                own.head = head(&new.package, kept).map(Into::into);
                let graph = Graph::new(&new.package, kept, olm, &running).filter(|_| kept.is_valid);
                match graph {
                    Some(graph) => {
                        own.versions = steps(&graph, &running);
                        findings.extend(new.stranded(&graph));
                        findings.extend(new.downgrade_into(&graph));
                        upgrades_into(old, new, &graph, &mut broken);
                    }
                    None => own.state = State::Unknown,
                }
            }
        }
        change.channels.push(own);
    }
    let channels = new.package.channels.iter();
    for channel in channels.filter(|channel| old.package.channel(&channel.name).is_none()) {
        change.channels.push(added_channel(new, channel, olm, findings));
    }
    findings.extend(broken.into_findings());
    change
}

pub fn added(new: &CheckedPackage, olm: Olm, findings: &mut Vec<Finding>) -> PackageChange {
    let mut change = PackageChange::new(None, Some(&new.package));
    for channel in &new.package.channels {
        change.channels.push(added_channel(new, channel, olm, findings));
    }
    change
}

fn added_channel(
    new: &CheckedPackage,
    channel: &Channel,
    olm: Olm,
    findings: &mut Vec<Finding>,
) -> ChannelChange {
    let graph = Graph::new(&new.package, channel, olm, &[]);
    findings.extend(graph.iter().filter(|_| channel.is_valid).filter_map(|own| new.stranded(own)));
    ChannelChange::new(&channel.name, State::Added, None, graph.map(|graph| graph.head().bundle))
}

pub fn removed(
    CheckedPackage { package, .. }: &CheckedPackage,
    catalog: &str,
    findings: &mut Vec<Finding>,
) -> PackageChange {
    let name = brief(&package.name);
    let message = format!("{catalog} has no package {name}, so its users get no more upgrades");
    let fix = "put it back, or have them uninstall it before they get this catalog";
    let finding: Finding = codes::PACKAGE_REMOVED.finding(message, fix);
    findings.push(finding.about(Subject {
        package: Some(package.name.clone()),
        versions: versions(package.bundles.iter().collect()),
        ..Subject::default()
    }));
    let mut change = PackageChange::new(Some(package), None);
    for channel in &package.channels {
        let head = head(package, channel);
        change.channels.push(ChannelChange::new(&channel.name, State::Removed, head, None));
    }
    change
}

/// What its subscribers may run.
fn running<'p>(package: &'p Package, channel: &Channel) -> Vec<&'p Bundle> {
    channel.entries.iter().filter_map(|entry| package.bundle(&entry.name)).collect()
}

/// It is the same for both OLMs.
fn head<'p>(package: &'p Package, channel: &'p Channel) -> Option<&'p Bundle> {
    Some(Graph::new(package, channel, Olm::Classic, &[])?.head().bundle)
}

fn steps(graph: &Graph, running: &[&Bundle]) -> Vec<Step> {
    let nodes = running.iter().filter_map(|bundle| graph.node(&bundle.name));
    let step = |node: &Node| Step {
        name: node.name().to_owned(),
        version: node.version.to_string(),
        next: graph.next(node).map(|next| next.name().to_owned()),
        stranded: node.is_stranded,
    };
    nodes.map(step).collect()
}

/// From the versions that the channel does not have. `check` has judged its own edges.
fn upgrades_into(old: &CheckedPackage, new: &CheckedPackage, graph: &Graph, broken: &mut Broken) {
    for node in graph.nodes.iter().rev().filter(|node| node.entry.is_none()) {
        if let Some(from) = old.member(node.name())
            && let Some(to) = graph.next(node).and_then(|next| new.member(next.name()))
        {
            let can_be_mended = to.can_be_mended || node.next == Some(graph.head);
            for finding in to.upgrade_from(from, &StoredVersions::new(&from.outline), false) {
                broken.add(finding, node.bundle, can_be_mended);
            }
        }
    }
}

/// The channels that the subscribers of a removed one can change to, and the versions with none.
fn ways_out<'p>(
    new: &'p Package,
    mut stuck: Vec<&'p Bundle>,
    olm: Olm,
) -> (Vec<Graph<'p>>, Vec<&'p Bundle>) {
    let others = new.channels.iter().filter(|channel| channel.name != new.default_channel);
    let candidates = new.channel(&new.default_channel).into_iter().chain(others);
    let mut ways = Vec::new();
    for channel in candidates.filter(|own| own.is_valid).take(limits::MAX_CHANNELS_TRIED) {
        let Some(graph) = Graph::new(new, channel, olm, &stuck) else { continue };
        let has_a_way = |node: &Node| !node.is_stranded && node.version <= graph.head().version;
        let before = stuck.len();
        stuck.retain(|bundle| !graph.node(&bundle.name).is_some_and(has_a_way));
        if stuck.len() < before {
            ways.push(graph);
        }
        if stuck.is_empty() {
            break;
        }
    }
    (ways, stuck)
}

fn removed_channel(
    new: &Package,
    channel: &Channel,
    ways: &[Graph],
    stuck: Vec<&Bundle>,
) -> Finding {
    let ways: Vec<_> = ways.iter().map(|way| brief(&way.channel.name)).collect();
    let (package, name, versions) = (brief(&new.name), brief(&channel.name), versions(stuck));
    let mut message = format!("{package} no longer has the channel {name}");
    let mut finding: Finding = if versions.is_empty() {
        let fix = format!("put it back, or have its subscribers change to {}", ways.join(" or "));
        codes::CHANNEL_REMOVED.finding(message, fix).with_severity(Severity::Warning)
    } else {
        let stuck = brief(&listed(&versions, VERSIONS_SHOWN));
        message += &format!(", and no other channel upgrades {stuck}");
        let fix = "put it back, or let a higher version in another channel cover those with \
                   its skipRange";
        codes::CHANNEL_REMOVED.finding(message, fix)
    };
    finding = finding.at(&new.origin.file, new.origin.line);
    let (package, channel) = (Some(new.name.clone()), Some(channel.name.clone()));
    finding.about(Subject { package, channel, versions, ..Subject::default() })
}

fn versions(mut bundles: Vec<&Bundle>) -> Vec<String> {
    bundles.sort_by_key(|bundle| &bundle.version);
    bundles.iter().filter_map(|bundle| Some(bundle.version.as_ref()?.to_string())).collect()
}
