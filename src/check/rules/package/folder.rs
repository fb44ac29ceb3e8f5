//! Makes packages of the bundles in folders, as a catalog's pipeline would.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::CheckedPackage;
use super::declared::{self, Declared};
use crate::base::limits;
use crate::check::Options;
use crate::check::findings::Finding;
use crate::olm::bundle;
use crate::olm::catalog::{Bundle, Channel, Entry, Package};
use crate::olm::graph::Graph;
use crate::olm::pipeline::UpdateGraph;
use crate::olm::target::Olm;
use crate::olm::version;
use crate::report::codes::Severity;

const PARTIAL: &str = "the upgrades from other versions, for which name the package's folder";
const IN_A_CATALOG: &str = "the graph of a package whose ci.yaml puts it in a file-based catalog";
const AMBIGUOUS: &str =
    "the graph of a package with two bundles of one name, or one with no version";

/// By the package's name.
#[derive(Default)]
pub struct Folders(BTreeMap<String, Vec<Declared>>);

impl Folders {
    pub fn add(&mut self, declared: Declared) {
        let Self(packages) = self;
        packages.entry(declared.package.clone()).or_default().push(declared);
    }

    pub fn check(
        self,
        options: &Options,
        findings: &mut Vec<Finding>,
        not_judged: &mut BTreeSet<&'static str>,
    ) -> Vec<CheckedPackage> {
        let olm = options.target.olm;
        let (Self(packages), mut all) = (self, Vec::new());
        // A project has only its latest bundle.
        let may_be_whole = packages.values().flatten().nth(1).is_some();
        for (name, bundles) in packages {
            let sources: Vec<_> = bundles.iter().map(|bundle| &*bundle.member.source).collect();
            let has_all = bundle::have_no_other_siblings(&sources);
            let is_whole = may_be_whole && !name.is_empty() && has_all;
            let folder = Folder::new(&bundles, is_whole);
            if !has_all && sources.iter().any(|source| is_in_a_package_folder(source)) {
                not_judged.insert(PARTIAL);
            } else if is_whole && bundles.len() > 1 && !folder.knows_graph {
                let is_elsewhere = folder.update_graph == Some(UpdateGraph::FileBased);
                not_judged.insert(if is_elsewhere { IN_A_CATALOG } else { AMBIGUOUS });
            }
            declared::check(&bundles, &folder.by_name, is_whole, findings);
            if !name.is_empty() {
                let mut checked = folder.package(true);
                checked.mark_unpublished(options.published.as_ref());
                let own = checked.check(olm);
                let uncertain = folder.stranded_as_declared(&checked, olm, &own);
                findings.extend(own.into_iter().chain(uncertain));
                all.push(checked);
            }
        }
        all
    }
}

fn is_in_a_package_folder(source: &str) -> bool {
    let path = Path::new(source);
    bundle::is_named_like_a_version(path) && path.is_dir()
}

struct Folder<'d> {
    bundles: &'d [Declared],
    /// Of several with one name, the last counts.
    by_name: BTreeMap<&'d str, &'d Declared>,
    update_graph: Option<UpdateGraph>,
    /// Whether these are the bundles of one catalog, and its edges follow from them.
    knows_graph: bool,
}

impl<'d> Folder<'d> {
    fn new(bundles: &'d [Declared], is_whole: bool) -> Self {
        let by_name: BTreeMap<_, _> =
            bundles.iter().map(|bundle| (bundle.member.name.as_str(), bundle)).collect();
        let update_graph = match bundles {
            [first, _, ..] => UpdateGraph::beside(Path::new(&first.member.source)),
            _ => None,
        };
        let knows_graph = is_whole
            && bundles.iter().all(|bundle| bundle.is_copy_of(by_name[&*bundle.member.name]))
            && bundles.iter().all(|bundle| bundle.version.is_some())
            && update_graph != Some(UpdateGraph::FileBased);
        Self { bundles, by_name, update_graph, knows_graph }
    }

    /// With `infers`, a bundle that replaces none may be taken to replace the version before it.
    fn package(&self, infers: bool) -> CheckedPackage {
        let mut by_version: Vec<_> = self.by_name.values().copied().collect();
        by_version.sort_by_key(|bundle| &bundle.version);
        let mut by_channel: BTreeMap<&str, Vec<&Declared>> = BTreeMap::new();
        for &bundle in &by_version {
            // A file-based catalog may put a bundle with no channel anywhere.
            let unnamed = bundle.channels.is_empty().then_some("");
            for channel in bundle.channels.iter().map(String::as_str).chain(unnamed) {
                by_channel.entry(channel).or_default().push(bundle);
            }
        }
        let (mut channels, mut inferred) = (Vec::new(), Vec::new());
        let mut room = limits::MAX_IMPLIED_ENTRIES;
        for (name, own) in by_channel {
            let mut entries: Vec<_> = own.iter().map(|bundle| bundle.entry()).collect();
            let mut is_valid = self.knows_graph && !name.is_empty();
            if self.update_graph == Some(UpdateGraph::Semver) {
                order_by_version(&mut entries);
            } else {
                if infers && self.update_graph != Some(UpdateGraph::Replaces) && !name.is_empty() {
                    infer_replaces(&own, &mut entries, &mut inferred);
                }
                is_valid &= self.add_replaced(&own, &mut entries, &mut room);
            }
            let origin = own[own.len() - 1].origin();
            channels.push(Channel { name: name.to_owned(), entries, is_valid, origin });
        }
        inferred.sort();
        let newest = by_version[by_version.len() - 1];
        let mut defaults = by_version.iter().map(|bundle| &bundle.default_channel);
        let bundle = |own: &&Declared| {
            Bundle::new(own.member.name.clone(), own.version.clone(), own.origin())
        };
        let package = Package {
            name: newest.package.clone(),
            default_channel: defaults.rfind(|name| !name.is_empty()).cloned().unwrap_or_default(),
            channels,
            bundles: self.by_name.values().map(bundle).collect(),
            deprecations: Vec::new(),
            origin: newest.origin(),
        };
        let mut members: Vec<_> = self.bundles.iter().map(|own| own.member.clone()).collect();
        members.sort_by(|first, second| first.name.cmp(&second.name));
        CheckedPackage { package, members, inferred, is_folder: true }
    }

    /// `opm` follows `replaces` through the bundles of other channels. Tells whether there was
    /// `room` for all that lie between the channel's `own`.
    fn add_replaced(&self, own: &[&Declared], entries: &mut Vec<Entry>, room: &mut usize) -> bool {
        let mut names: BTreeSet<_> = own.iter().map(|bundle| bundle.member.name.as_str()).collect();
        for mut current in own.iter().copied() {
            while let Some(replaced) = &current.replaces
                && let Some(&replaced) = self.by_name.get(replaced.value.as_str())
                && replaced.version > own[0].version
                && names.insert(&replaced.member.name)
            {
                let Some(left) = room.checked_sub(1) else { return false };
                *room = left;
                entries.push(replaced.entry());
                current = replaced;
            }
        }
        true
    }

    /// Warns where only an inferred edge leads on, in a channel whose other edges are declared.
    fn stranded_as_declared(
        &self,
        checked: &CheckedPackage,
        olm: Olm,
        known: &[Finding],
    ) -> Vec<Finding> {
        if checked.inferred.is_empty() || !self.knows_graph {
            return Vec::new();
        }
        let (declared, mut findings) = (self.package(false), Vec::new());
        let subjects = known.iter().filter_map(|finding| finding.facts.subject.as_ref());
        let stranding = subjects.filter(|subject| !subject.versions.is_empty());
        let reported: BTreeSet<_> = stranding.filter_map(|own| own.channel.as_deref()).collect();
        for channel in &declared.package.channels {
            let has_edge =
                |entry: &Entry| entry.named().any(|name| self.by_name.contains_key(name));
            if channel.is_valid
                && !reported.contains(channel.name.as_str())
                && channel.entries.iter().any(has_edge)
                && let Some(graph) = Graph::new(&declared.package, channel, olm, &[])
                && let Some(mut finding) = declared.stranded(&graph)
            {
                finding.message += ", unless the catalog orders the channel by version";
                findings.push(declared.in_its_bundle(finding).with_severity(Severity::Warning));
            }
        }
        findings
    }
}

/// As `opm index add --mode=semver`.
fn order_by_version(entries: &mut [Entry]) {
    let mut previous = String::new();
    for entry in entries {
        entry.replaces = std::mem::replace(&mut previous, entry.name.clone());
        entry.skips.clear();
    }
}

/// `entries` are those of `bundles`, which are sorted by version.
fn infer_replaces(
    bundles: &[&Declared],
    entries: &mut [Entry],
    inferred: &mut Vec<(String, String)>,
) {
    let skips = bundles.iter().flat_map(|bundle| &bundle.skips);
    let skipped: BTreeSet<_> = skips.map(|name| name.value.as_str()).collect();
    let mut previous: Option<&Declared> = None;
    for (&bundle, entry) in bundles.iter().zip(entries) {
        if entry.replaces.is_empty()
            && let Some(Declared { member: old, version: Some(version), .. }) = previous
        {
            entry.replaces.clone_from(&old.name);
            if !version::is_within(&entry.skip_range, version) {
                inferred.push((old.name.clone(), entry.name.clone()));
            }
        }
        if !skipped.contains(bundle.member.name.as_str()) {
            previous = Some(bundle);
        }
    }
}
