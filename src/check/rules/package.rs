//! Rules that compare a package's bundles: their channels, and upgrades that cannot work.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::bundle::Checked;
use super::upgrade::{self, Upgrade};
use crate::base::text::listed;
use crate::check::findings::{Finding, brief};
use crate::check::judge::Judge;
use crate::olm::bundle::DEFAULT_CHANNEL_KEY;
use crate::olm::csv::Csv;
use crate::olm::field::Located;
use crate::olm::graph::{Edge, UpgradeGraph, Vertex};
use crate::olm::outline::Outline;
use crate::olm::stored_versions::StoredVersions;
use crate::report::codes::{Severity, check as codes};

#[derive(Default)]
pub struct Packages(BTreeMap<String, Vec<Member>>);

type Member = Vertex<Kept>;

/// What is kept of a bundle until its siblings have been read.
struct Kept {
    source: String,
    default_channel: String,
    default_channel_line: Option<usize>,
    annotations_file: PathBuf,
    outline: Rc<Outline>,
    judge: Judge,
}

impl Packages {
    /// `relative` gives a path as the report shows it.
    pub fn add(
        &mut self,
        source: &str,
        checked: &Checked,
        outline: Rc<Outline>,
        judge: Judge,
        relative: &dyn Fn(&Path) -> PathBuf,
    ) {
        let Checked { bundle, contents, .. } = checked;
        let (annotations, no_csv) = (&bundle.annotations, Csv::default());
        let csv = contents.csv().map_or(&no_csv, |(_, csv)| csv);
        let kept = Kept {
            source: source.to_owned(),
            default_channel: annotations.get(DEFAULT_CHANNEL_KEY).trim().to_owned(),
            default_channel_line: annotations.line_of(DEFAULT_CHANNEL_KEY),
            annotations_file: relative(&bundle.annotations_file.path),
            outline,
            judge,
        };
        let member = Vertex::new(csv, annotations.channels().map(str::to_owned).collect(), kept);
        let Self(packages) = self;
        packages.entry(annotations.package().trim().to_owned()).or_default().push(member);
    }

    /// `is_whole` tells whether these sources are all the bundles that their package has.
    pub fn check(&self, is_whole: impl Fn(&[&str]) -> bool) -> Vec<Finding> {
        let (Self(packages), mut findings) = (self, Vec::new());
        for (name, members) in packages {
            let sources: Vec<_> = members.iter().map(|member| &*member.bundle.source).collect();
            let is_whole = !name.is_empty() && is_whole(&sources);
            let package = Package::new(members, is_whole);
            for member in members {
                let mut own = Vec::new();
                own.extend(package.default_channel(member));
                if !name.is_empty() {
                    own.extend(package.edge_to_itself(member));
                    own.extend(package.replaces(member));
                    own.extend(package.skips(member));
                    package.upgrades(member, &mut own);
                }
                let source = &member.bundle.source;
                findings.extend(own.into_iter().map(|finding| finding.in_bundle(source)));
            }
        }
        findings
    }
}

struct Package<'m> {
    graph: UpgradeGraph<'m, Kept>,
    is_whole: bool,
    /// The names of those that another bundle replaces, and that another skips.
    replaced: BTreeSet<&'m str>,
    skipped: BTreeSet<&'m str>,
}

impl<'m> Package<'m> {
    fn new(members: &'m [Member], is_whole: bool) -> Self {
        let (mut replaced, mut skipped) = (BTreeSet::new(), BTreeSet::new());
        for member in members {
            let other =
                |old: &'m Located<String>| (old.value != member.name).then_some(&*old.value);
            replaced.extend(member.replaces.iter().filter_map(other));
            skipped.extend(member.skips.iter().filter_map(other));
        }
        Self { graph: UpgradeGraph::new(members), is_whole, replaced, skipped }
    }

    fn default_channel(&self, Vertex { channels, bundle, .. }: &Member) -> Option<Finding> {
        let default = &bundle.default_channel;
        if default.is_empty() || channels.is_empty() || self.graph.has_channel(default) {
            return None;
        }
        let rest = if self.is_whole {
            "and no other bundle of the package is in it"
        } else {
            "so another bundle of the package must supply it"
        };
        let (default, own) = (brief(default), brief(&listed(channels, 10)));
        let message = format!(
            "the default channel {default:?} is not among the bundle's channels ({own}), {rest}"
        );
        let fix = "unless another bundle is in that channel, make one of its own channels the \
                   default: opm would fail with \"FOREIGN KEY constraint failed\"";
        let finding: Finding = codes::DEFAULT_CHANNEL_ELSEWHERE.finding(message, fix);
        let finding = finding.at(&bundle.annotations_file, bundle.default_channel_line);
        Some(finding.on_annotation(DEFAULT_CHANNEL_KEY))
    }

    fn lacks(&self, name: &str) -> bool {
        self.is_whole && self.graph.get(name).is_none()
    }

    /// Such a bundle cannot be a channel's head, nor on the chain that leads to it unless skipped.
    fn edge_to_itself(&self, member: &Member) -> Option<Finding> {
        let name = member.name.as_str();
        let is_own = |old: &&Located<String>| old.value == name;
        let (edge, verb, is_passed_by) = match member.replaces.iter().find(is_own) {
            Some(edge) => (edge, "replaces", false),
            None => (member.skips.iter().find(is_own)?, "skips", self.replaced.contains(name)),
        };
        let message =
            format!("{name} {verb} itself, so `opm validate` refuses a channel that ends in it");
        let fix = "name an earlier ClusterServiceVersion there, or remove the entry";
        let mut finding = edge.place.finding(codes::OPM_REFUSES, message, fix);
        if is_passed_by || self.skipped.contains(name) {
            finding.severity = Severity::Warning;
        }
        Some(finding.in_file(&member.bundle.outline.csv_file))
    }

    fn replaces(&self, new: &Member) -> Option<Finding> {
        let (name, Located { value: replaced, place }) = (&new.name, new.replaces.as_ref()?);
        if replaced == name {
            return None;
        }
        if self.lacks(replaced) {
            let message =
                format!("{name} replaces {replaced}, which is not another bundle of the package");
            let fix = "name the ClusterServiceVersion before it, or leave `replaces` out";
            let finding = place.finding(codes::REPLACES_UNKNOWN, message, fix);
            return Some(finding.in_file(&new.bundle.outline.csv_file));
        }
        let old = self.graph.get(replaced).filter(|old| !new.is_reachable_from(old))?;
        let [from, to] = [old, new].map(|member| brief(&listed(&member.channels, 10)));
        let message = format!(
            "no channel of {replaced} ({from}) leads to {name} ({to}), so its subscribers are \
             never upgraded to it"
        );
        let fix = "add one of those channels to this bundle, or tell users to change channels";
        Some(
            place
                .finding(codes::UPGRADE_UNREACHABLE, message, fix)
                .in_file(&new.bundle.outline.csv_file),
        )
    }

    fn skips(&self, new: &Member) -> Option<Finding> {
        let unknown: Vec<_> = new.skips.iter().filter(|old| self.lacks(&old.value)).collect();
        let place = &unknown.first()?.place;
        let names = listed(unknown.iter().map(|old| &old.value), 3);
        let message = format!("{} skips what the package does not have: {names}", new.name);
        let fix = "check the spelling; a bundle that was withdrawn may stay listed";
        Some(
            place.finding(codes::SKIPS_UNKNOWN, message, fix).in_file(&new.bundle.outline.csv_file),
        )
    }

    /// One finding for each field, about the first predecessor that it breaks.
    fn upgrades(&self, new: &Member, findings: &mut Vec<Finding>) {
        let (Judge { olm, releases, .. }, mut seen) = (new.bundle.judge, BTreeSet::new());
        for (old, edge) in self.graph.predecessors(new) {
            let (old, new) = (&old.bundle.outline, &new.bundle.outline);
            let stored = &StoredVersions::new(old);
            let upgrade = Upgrade { old, new, stored, knows_history: false, olm, releases };
            for finding in upgrade::check(&upgrade) {
                if seen.insert((finding.code, finding.file.clone(), finding.facts.field.clone())) {
                    let severity = finding.severity.max(self.severity(edge));
                    findings.push(finding.with_severity(severity));
                }
            }
        }
    }

    /// A broken upgrade is an error only if a catalog is sure to have it. Of a part of a package,
    /// it is not known which bundles one catalog has together.
    fn severity(&self, edge: Edge) -> Severity {
        match edge {
            Edge::Named => Severity::Error,
            Edge::SkipRange if self.is_whole => Severity::Error,
            Edge::SkipRange | Edge::Inferred => Severity::Warning,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CRD, CSV, STOCK, annotations, check_bundles, edited};

    /// A second version, with these changes from the first.
    fn upgrade(csv: &str, crd: &str, channel: &str) -> Vec<String> {
        let csv = edited(CSV, &format!("metadata/name = a.v2; spec/version = 2.0.0; {csv}"));
        let (crd, metadata) = (edited(CRD, crd), annotations(channel, ""));
        let new =
            [("csv.yaml", &*csv), ("crd.yaml", &crd), ("metadata/annotations.yaml", &metadata)];
        check_bundles(STOCK, &[&[("crd.yaml", CRD)], &new])
    }

    #[test]
    fn edges_must_lead_somewhere() {
        for (csv, channel, expected) in [
            ("spec/replaces = a.v1", "stable", &[][..]),
            ("spec/replaces = a.v0", "stable", &["warning replaces-unknown csv.yaml"]),
            ("spec/replaces = a.v2", "stable", &["error opm-refuses csv.yaml"]),
            ("spec/skips = [a.v1, a.v2]", "stable", &["error opm-refuses csv.yaml"]),
            ("spec/replaces = a.v1", "fast", &["warning upgrade-unreachable csv.yaml"]),
            ("spec/skips = [a.v1, a.v0]", "stable", &["note skips-unknown csv.yaml"]),
        ] {
            assert_eq!(upgrade(csv, "", channel), expected, "{csv}");
        }
    }

    #[test]
    fn a_later_bundle_can_lead_past_an_edge_to_itself() {
        for (own, later, severity) in [
            ("replaces = a.v1", "replaces = a.v1", "error"),
            ("replaces = a.v1", "skips = [a.v1]", "warning"),
            ("skips = [a.v1]", "replaces = a.v1", "warning"),
        ] {
            let old = edited(CSV, &format!("spec/{own}"));
            let new = edited(CSV, &format!("metadata/name = a.v2; spec/{later}"));
            let found = check_bundles(STOCK, &[&[("csv.yaml", &old)], &[("csv.yaml", &new)]]);
            assert_eq!(found, [format!("{severity} opm-refuses csv.yaml")], "{own}, {later}");
        }
    }

    #[test]
    fn a_broken_upgrade_is_an_error_only_if_it_is_declared() {
        for (edge, severity) in [
            ("spec/replaces = a.v1", "error"),
            ("metadata/annotations = {olm.skipRange: <2.0.0}", "error"),
            ("", "warning"),
        ] {
            let labels = "@/spec/selector/matchLabels/b = c; @/spec/template/metadata/labels/b = c";
            let found =
                upgrade(&format!("{labels}; {edge}"), "spec/versions/0/name = v2", "stable");
            let expected = ["upgrade-changes-selector csv.yaml", "upgrade-drops-version crd.yaml"];
            assert_eq!(found, expected.map(|finding| format!("{severity} {finding}")));
        }
    }
}
