//! What shows only beside a package's other bundles: its channels, and upgrades that cannot work.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Finding;
use super::channels::at_annotation;
use super::findings::brief;
use super::manifests::Manifests;
use crate::base::text::listed;
use crate::olm::bundle::{Bundle, DEFAULT_CHANNEL_KEY};
use crate::olm::crd::Crd;
use crate::olm::csv::Csv;
use crate::olm::field::{Located, Place};
use crate::olm::version;
use crate::report::codes::{Code, Severity, check as codes};

/// What is kept of a bundle until its siblings have been read.
pub struct Release {
    bundle: String,
    package: String,
    channels: Vec<String>,
    default_channel: String,
    default_channel_at: (PathBuf, Option<usize>),
    /// Empty where the bundle has no ClusterServiceVersion.
    lineage: Lineage,
    csv_file: PathBuf,
    crds: BTreeMap<String, (PathBuf, Rc<Crd>)>,
}

/// What bears on an upgrade to it or from it.
#[derive(Default)]
struct Lineage {
    name: String,
    version: Option<version::Version>,
    replaces: Option<(String, Place)>,
    skips: Vec<(String, Place)>,
    skip_range: String,
    selectors: Vec<Selector>,
}

struct Selector {
    deployment: String,
    text: String,
    place: Place,
}

impl Lineage {
    fn new(csv: &Csv) -> Self {
        let pair = |name: &Located<String>| (name.value.clone(), name.place.clone());
        let selectors = csv.deployments.iter().map(|deployment| Selector {
            deployment: deployment.name.clone(),
            text: deployment.selector.value.to_string(),
            place: deployment.selector.place.clone(),
        });
        Self {
            name: csv.name.clone(),
            version: csv.version.as_deref().and_then(version::parse_tolerantly),
            replaces: csv.replaces.as_ref().map(pair),
            skips: csv.skips.iter().map(pair).collect(),
            skip_range: csv.skip_range.clone(),
            selectors: selectors.collect(),
        }
    }
}

impl Release {
    pub fn new(
        name: &str,
        bundle: &Bundle,
        manifests: &Manifests,
        shown: &dyn Fn(&Path) -> PathBuf,
    ) -> Self {
        let (annotations, csv) = (&bundle.annotations, manifests.contents.csv());
        let crds = manifests.contents.crds.iter();
        Self {
            bundle: name.to_owned(),
            package: annotations.package().trim().to_owned(),
            channels: annotations.channels().map(str::to_owned).collect(),
            default_channel: annotations.get(DEFAULT_CHANNEL_KEY).trim().to_owned(),
            default_channel_at: (
                shown(&bundle.annotations_file.path),
                annotations.line_of(DEFAULT_CHANNEL_KEY),
            ),
            lineage: csv.map(|(_, csv)| Lineage::new(csv)).unwrap_or_default(),
            csv_file: csv.map(|(file, _)| shown(&file.path)).unwrap_or_default(),
            crds: crds
                .map(|(file, crd)| (crd.name.clone(), (shown(&file.path), Rc::clone(crd))))
                .collect(),
        }
    }

    fn shares_a_channel(&self, other: &Self) -> bool {
        self.channels.iter().any(|channel| other.channels.contains(channel))
    }

    fn in_csv(&self, place: &Place, code: Code, message: String, fix: &str) -> Finding {
        place.finding(code, message, fix).at(&self.csv_file, Some(place.line))
    }
}

pub fn findings(releases: &[Release], is_whole: impl Fn(&[&str]) -> bool) -> Vec<Finding> {
    let mut packages: BTreeMap<_, Vec<_>> = BTreeMap::new();
    releases.iter().for_each(|release| packages.entry(&release.package).or_default().push(release));
    let mut findings = Vec::new();
    for (name, releases) in packages {
        let names: Vec<_> = releases.iter().map(|release| release.bundle.as_str()).collect();
        let package = Package {
            is_whole: !name.is_empty() && is_whole(&names),
            channels: releases.iter().flat_map(|it| &it.channels).map(String::as_str).collect(),
            by_name: releases.iter().map(|&it| (it.lineage.name.as_str(), it)).collect(),
        };
        for release in releases {
            let mut own = Vec::from_iter(package.default_channel(release));
            if !name.is_empty() {
                own.extend(package.links(release));
                own.extend(upgrades(&package.predecessors(release), release));
            }
            own.iter_mut().for_each(|finding| finding.facts.bundle.clone_from(&release.bundle));
            findings.extend(own);
        }
    }
    findings
}

struct Package<'r> {
    is_whole: bool,
    channels: BTreeSet<&'r str>,
    by_name: BTreeMap<&'r str, &'r Release>,
}

impl<'r> Package<'r> {
    fn default_channel(&self, release: &Release) -> Option<Finding> {
        let default = release.default_channel.as_str();
        if default.is_empty() || release.channels.is_empty() || self.channels.contains(default) {
            return None;
        }
        let (default, channels) = (brief(default), brief(&listed(&release.channels, 10)));
        let rest = match self.is_whole {
            true => "and no other bundle of the package is in it",
            false => "so another bundle of the package must supply it",
        };
        let finding = codes::DEFAULT_CHANNEL_ELSEWHERE.finding(
            format_args!("the default channel {default:?} is not among the bundle's channels ({channels}), {rest}"),
            "unless another bundle is in that channel, make one of its own channels the default: \
             opm would fail with \"FOREIGN KEY constraint failed\"",
        );
        let (file, line) = &release.default_channel_at;
        Some(at_annotation(finding, DEFAULT_CHANNEL_KEY).at(file, *line))
    }

    fn links(&self, release: &Release) -> Vec<Finding> {
        let Lineage { name, replaces, skips, .. } = &release.lineage;
        let is_absent = |name: &str| self.is_whole && !self.by_name.contains_key(name);
        let mut findings = Vec::new();
        if let Some((replaced, place)) = replaces {
            let old = self.by_name.get(replaced.as_str());
            if is_absent(replaced) || replaced == name {
                let message =
                    format!("{name} replaces {replaced}, which is no other bundle of the package");
                let fix = "name the ClusterServiceVersion before it, or leave `replaces` out";
                findings.push(release.in_csv(place, codes::REPLACES_UNKNOWN, message, fix));
            } else if let Some(old) = old.filter(|old| !self.leads_to(old, release)) {
                let message = format!(
                    "no channel of {replaced} ({}) leads to {name} ({}), so its subscribers are never upgraded to it",
                    brief(&listed(&old.channels, 10)),
                    brief(&listed(&release.channels, 10))
                );
                let fix =
                    "add one of those channels to this bundle, or tell users to change channels";
                findings.push(release.in_csv(place, codes::UPGRADE_UNREACHABLE, message, fix));
            }
        }
        let mut unknown = skips.iter().filter(|(skipped, _)| is_absent(skipped)).peekable();
        if let Some(&(_, place)) = unknown.peek() {
            let message = format!(
                "{name} skips what the package does not have: {}",
                listed(unknown.map(|it| &it.0), 3)
            );
            let fix = "check the spelling; a bundle that was withdrawn may stay listed";
            findings.push(release.in_csv(place, codes::SKIPS_UNKNOWN, message, fix));
        }
        findings
    }

    /// A file-based catalog may put a bundle with no channel anywhere.
    fn leads_to(&self, old: &Release, new: &Release) -> bool {
        old.channels.is_empty() || new.channels.is_empty() || old.shares_a_channel(new)
    }

    /// Those that it names, and the newest in its skip range. With neither, catalogs go by version.
    fn predecessors(&self, new: &Release) -> Vec<Predecessor<'r>> {
        let Lineage { name, version, replaces, skips, skip_range, .. } = &new.lineage;
        let mut found = Vec::new();
        for (named, _) in replaces.iter().chain(skips).filter(|(named, _)| named != name) {
            let old = self.by_name.get(named.as_str());
            found.extend(old.map(|&release| Predecessor { release, is_certain: true }));
        }
        let is_before = |old: &&Release| {
            let Some((old_version, version)) = old.lineage.version.as_ref().zip(version.as_ref())
            else {
                return false;
            };
            old_version < version
                && match skip_range.as_str() {
                    "" => replaces.is_none() && old.shares_a_channel(new),
                    range => version::is_within(range, old_version),
                }
        };
        let earlier = self.by_name.values().copied().filter(is_before);
        let newest = earlier.max_by_key(|old| &old.lineage.version);
        // Of a part of a package, it is not known which bundles one catalog has together.
        let is_certain = self.is_whole && !skip_range.is_empty();
        found.extend(newest.map(|release| Predecessor { release, is_certain }));
        found
    }
}

struct Predecessor<'r> {
    release: &'r Release,
    /// Whether the new bundle declares the upgrade. A catalog may or may not have any other.
    is_certain: bool,
}

impl Predecessor<'_> {
    fn severity(&self) -> Severity {
        if self.is_certain { Severity::Error } else { Severity::Warning }
    }
}

/// One finding for each Deployment and each CRD, about the first predecessor that it breaks with.
fn upgrades(predecessors: &[Predecessor], new: &Release) -> Vec<Finding> {
    let mut findings = Vec::new();
    for selector in &new.lineage.selectors {
        findings.extend(predecessors.iter().find_map(|old| changed_selector(old, new, selector)));
    }
    for (file, crd) in new.crds.values() {
        findings.extend(predecessors.iter().find_map(|old| dropped_version(old, file, crd)));
    }
    findings
}

fn changed_selector(old: &Predecessor, new: &Release, selector: &Selector) -> Option<Finding> {
    let Lineage { name, selectors, .. } = &old.release.lineage;
    let was = selectors.iter().find(|was| was.deployment == selector.deployment)?;
    if was.text == selector.text {
        return None;
    }
    let message = format!(
        "an upgrade from {name} fails: the selector of the Deployment {} cannot be changed, but \
         goes from {} to {}",
        selector.deployment,
        brief(&was.text),
        brief(&selector.text)
    );
    let fix = "keep the old selector, or give the Deployment a new name";
    let finding = new.in_csv(&selector.place, codes::UPGRADE_CHANGES_SELECTOR, message, fix);
    Some(finding.with_severity(old.severity()))
}

fn dropped_version(old: &Predecessor, file: &Path, crd: &Crd) -> Option<Finding> {
    let (_, was) = old.release.crds.get(&crd.name)?;
    let stored = &was.versions.iter().find(|version| version.is_stored)?.name;
    if crd.version(stored).is_some() {
        return None;
    }
    let message = format!(
        "an upgrade from {} fails: it stores {} as {stored}, which this CRD drops",
        old.release.lineage.name, crd.name
    );
    let fix = format!("keep {stored} in spec.versions until a release has migrated its objects");
    let finding = crd.versions_place.finding(codes::UPGRADE_DROPS_VERSION, message, fix);
    Some(finding.with_severity(old.severity()).at(file, Some(crd.versions_place.line)))
}
