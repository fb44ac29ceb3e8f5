//! What the bundles in a folder declare of their channels and edges, and whether it agrees.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Member;
use crate::base::text::listed;
use crate::check::findings::{Finding, brief};
use crate::check::rules::bundle::Checked;
use crate::olm::bundle::DEFAULT_CHANNEL_KEY;
use crate::olm::catalog::{Entry, Origin};
use crate::olm::csv::Csv;
use crate::olm::field::Located;
use crate::olm::version::{self, Version};
use crate::report::codes::{Severity, check as codes};

pub struct Declared {
    pub member: Member,
    pub package: String,
    pub version: Option<Version>,
    pub replaces: Option<Located<String>>,
    pub skips: Vec<Located<String>>,
    skip_range: String,
    /// Sorted, and each once.
    pub channels: Vec<String>,
    pub default_channel: String,
    default_channel_line: Option<usize>,
    annotations_file: PathBuf,
}

impl Declared {
    /// `shown` gives a path as the report shows it.
    pub fn new(member: Member, checked: &Checked, shown: &dyn Fn(&Path) -> PathBuf) -> Self {
        let (annotations, no_csv) = (&checked.bundle.annotations, Csv::default());
        let csv = checked.contents.csv().map_or(&no_csv, |(_, csv)| csv);
        let mut channels: Vec<_> = annotations.channels().map(str::to_owned).collect();
        channels.sort();
        channels.dedup();
        Self {
            member,
            package: annotations.package().trim().to_owned(),
            version: csv.version.as_deref().and_then(version::parse_tolerantly),
            replaces: csv.replaces.clone(),
            skips: csv.skips.clone(),
            skip_range: csv.skip_range.clone(),
            channels,
            default_channel: annotations.get(DEFAULT_CHANNEL_KEY).trim().to_owned(),
            default_channel_line: annotations.line_of(DEFAULT_CHANNEL_KEY),
            annotations_file: shown(&checked.bundle.annotations_file.path),
        }
    }

    pub fn entry(&self) -> Entry {
        Entry {
            name: self.member.name.clone(),
            replaces: self.replaces.as_ref().map(|old| old.value.clone()).unwrap_or_default(),
            skips: self.skips.iter().map(|old| old.value.clone()).collect(),
            skip_range: self.skip_range.clone(),
            origin: self.origin(),
        }
    }

    pub fn origin(&self) -> Origin {
        let edge = self.replaces.iter().chain(&self.skips).next();
        Origin { file: self.csv_file().into(), line: edge.map(|edge| edge.place.line) }
    }

    /// As far as the graph goes. A folder `latest` often is.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        (&self.version, &self.channels, &self.skip_range)
            == (&other.version, &other.channels, &other.skip_range)
            && self.entry().named().eq(other.entry().named())
    }

    fn csv_file(&self) -> &Path {
        &self.member.outline.csv_file
    }

    /// Whether the subscribers of `old` can be offered this version. A file-based catalog may put
    /// a bundle with no channel anywhere.
    fn is_reachable_from(&self, old: &Self) -> bool {
        let is_shared = |channel| old.channels.binary_search(channel).is_ok();
        old.channels.is_empty() || self.channels.is_empty() || self.channels.iter().any(is_shared)
    }
}

/// `is_whole` tells whether these are all the bundles that their package has.
pub fn check(
    bundles: &[Declared],
    by_name: &BTreeMap<&str, &Declared>,
    is_whole: bool,
    findings: &mut Vec<Finding>,
) {
    let siblings = Siblings::new(bundles, by_name, is_whole);
    for bundle in bundles {
        let mut own = Vec::from_iter(siblings.default_channel(bundle));
        if !bundle.package.is_empty() {
            own.extend(siblings.edge_to_itself(bundle));
            own.extend(siblings.replaces(bundle));
            own.extend(siblings.skips(bundle));
        }
        findings.extend(own.into_iter().map(|finding| finding.in_bundle(&bundle.member.source)));
    }
}

struct Siblings<'d> {
    by_name: &'d BTreeMap<&'d str, &'d Declared>,
    is_whole: bool,
    channels: BTreeSet<&'d str>,
    /// The names of those that another bundle replaces, and that another skips.
    replaced: BTreeSet<&'d str>,
    skipped: BTreeSet<&'d str>,
}

impl<'d> Siblings<'d> {
    fn new(
        bundles: &'d [Declared],
        by_name: &'d BTreeMap<&str, &Declared>,
        is_whole: bool,
    ) -> Self {
        let [mut channels, mut replaced, mut skipped] = [const { BTreeSet::new() }; 3];
        for bundle in bundles {
            let other =
                |old: &'d Located<String>| (old.value != bundle.member.name).then_some(&*old.value);
            channels.extend(bundle.channels.iter().map(String::as_str));
            replaced.extend(bundle.replaces.iter().filter_map(other));
            skipped.extend(bundle.skips.iter().filter_map(other));
        }
        Self { by_name, is_whole, channels, replaced, skipped }
    }

    fn default_channel(&self, bundle: &Declared) -> Option<Finding> {
        let (default, channels) = (&bundle.default_channel, &bundle.channels);
        if default.is_empty() || channels.is_empty() || self.channels.contains(default.as_str()) {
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
        self.is_whole && !self.by_name.contains_key(name)
    }

    /// Such a bundle cannot be a channel's head, nor on the chain that leads to it unless skipped.
    fn edge_to_itself(&self, bundle: &Declared) -> Option<Finding> {
        let name = bundle.member.name.as_str();
        let is_own = |old: &&Located<String>| old.value == name;
        let (edge, verb, is_passed_by) = match bundle.replaces.iter().find(is_own) {
            Some(edge) => (edge, "replaces", false),
            None => (bundle.skips.iter().find(is_own)?, "skips", self.replaced.contains(name)),
        };
        let message =
            format!("{name} {verb} itself, so `opm validate` refuses a channel that ends in it");
        let fix = "name an earlier ClusterServiceVersion there, or remove the entry";
        let mut finding = edge.place.finding(codes::OPM_REFUSES, message, fix);
        if is_passed_by || self.skipped.contains(name) {
            finding.severity = Severity::Warning;
        }
        Some(finding.in_file(bundle.csv_file()))
    }

    fn replaces(&self, new: &Declared) -> Option<Finding> {
        let (name, Located { value: replaced, place }) = (&new.member.name, new.replaces.as_ref()?);
        if replaced == name {
            return None;
        }
        if self.lacks(replaced) {
            let message =
                format!("{name} replaces {replaced}, which is not another bundle of the package");
            let fix = "name the ClusterServiceVersion before it, or leave `replaces` out";
            let finding = place.finding(codes::REPLACES_UNKNOWN, message, fix);
            return Some(finding.in_file(new.csv_file()));
        }
        let old = self
            .by_name
            .get(replaced.as_str())
            .copied()
            .filter(|old| !new.is_reachable_from(old))?;
        let [from, to] = [old, new].map(|bundle| brief(&listed(&bundle.channels, 10)));
        let message = format!(
            "no channel of {replaced} ({from}) leads to {name} ({to}), so its subscribers are \
             never upgraded to it"
        );
        let fix = "add one of those channels to this bundle, or tell users to change channels";
        Some(place.finding(codes::UPGRADE_UNREACHABLE, message, fix).in_file(new.csv_file()))
    }

    fn skips(&self, new: &Declared) -> Option<Finding> {
        let unknown: Vec<_> = new.skips.iter().filter(|old| self.lacks(&old.value)).collect();
        let place = &unknown.first()?.place;
        let names = listed(unknown.iter().map(|old| &old.value), 3);
        let message = format!("{} skips what the package does not have: {names}", new.member.name);
        let fix = "check the spelling; a bundle that was withdrawn may stay listed";
        Some(place.finding(codes::SKIPS_UNKNOWN, message, fix).in_file(new.csv_file()))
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
        let stranded = "error stranded csv.yaml";
        for (csv, channel, expected) in [
            ("spec/replaces = a.v1", "stable", &[][..]),
            ("spec/replaces = a.v0", "stable", &["warning replaces-unknown csv.yaml", stranded]),
            ("spec/replaces = a.v2", "stable", &["error opm-refuses csv.yaml", stranded]),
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
            assert_eq!(found[0], format!("{severity} opm-refuses csv.yaml"), "{own}, {later}");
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
