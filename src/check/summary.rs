//! What `check` examined, as JSON and as text.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::findings::{Facts, Finding};
use super::folding::Versions;
use super::rules::bundle::size::Size;
use super::rules::properties::CEL_CONSTRAINT;
use super::verdict::{CODES_SHOWN, CatalogVerdict, Verdict};
use super::{CheckedCatalog, Options, Sizes};
use crate::base::text::{counted, listed};
use crate::olm::target::{Gates, KubeVersion, Olm, OpenShiftVersion, Release, Releases, Unpacker};
use crate::report::{self, Describe, size_table};

const FILES_SHOWN: usize = 5;
const BAR_CELLS: u64 = 20;

pub type Report = report::Report<Summary, Facts>;

#[derive(Serialize)]
pub struct Summary {
    /// None for several bundles, for one that does not unpack, and on OLM v1.
    pub size: Option<Size>,
    pub olm: Olm,
    /// These two are for the bundles that name no releases, or for all if a release was named.
    pub kube_version: KubeVersion,
    pub openshift_version: Option<OpenShiftVersion>,
    pub unpacker: Unpacker,
    /// Those of the cluster's OLM v1.
    pub feature_gates: Option<Gates>,
    /// The API server that was asked.
    pub cluster: Option<String>,
    pub bundles: Vec<Verdict>,
    pub catalogs: Vec<CatalogVerdict>,
    /// What the rules of a package could not see.
    pub not_judged: BTreeSet<&'static str>,
    /// With their packages, if the options asked for those.
    #[serde(skip)]
    pub checked: Vec<CheckedCatalog>,
    #[serde(skip)]
    release: Release,
    #[serde(skip)]
    wants_size: bool,
}

impl Summary {
    pub(super) fn new(options: &Options, size: Option<Size>, bundles: Vec<Verdict>) -> Self {
        let target = options.target;
        let release = target.release.unwrap_or(Release::DEFAULT);
        Self {
            size,
            olm: target.olm,
            kube_version: release.kube_version(),
            openshift_version: release.openshift_version(),
            unpacker: target.unpacker,
            feature_gates: target.gates,
            cluster: options.cluster.as_ref().map(|cluster| cluster.address()),
            bundles,
            catalogs: Vec::new(),
            not_judged: BTreeSet::new(),
            checked: Vec::new(),
            release,
            wants_size: options.sizes == Sizes::Always,
        }
    }

    /// Fills the verdicts in, once the findings have been graded and sorted.
    pub fn tally(&mut self, findings: &[Finding]) {
        let mut by_bundle: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for finding in findings {
            by_bundle.entry(&finding.facts.bundle).or_default().push(finding);
        }
        for verdict in &mut self.bundles {
            verdict.tally(by_bundle.get(&verdict.bundle).map_or(&[], Vec::as_slice));
        }
        for CatalogVerdict { catalog, tally, .. } in &mut self.catalogs {
            for finding in findings {
                let rest = finding.facts.bundle.strip_prefix(&*catalog);
                if rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('#')) {
                    tally.add(finding);
                }
            }
        }
    }

    fn releases(&self) -> String {
        let default = Releases::only(self.release);
        let bundles = self.bundles.iter().filter_map(|verdict| verdict.releases);
        let judged: Vec<_> = bundles.chain(self.catalogs.iter().map(|own| own.releases)).collect();
        let first = judged.first().unwrap_or(&default);
        let own = if self.catalogs.is_empty() {
            "bundle's own releases"
        } else {
            "source's own releases"
        };
        if judged.iter().all(|releases| releases == first) {
            first.to_string()
        } else if judged.contains(&default) {
            format!("{default} (or a {own} of OpenShift)")
        } else {
            format!("each {own} of OpenShift")
        }
    }

    fn not_judged_in_packages(&self) -> Vec<String> {
        let mut subjects: Vec<_> = self.not_judged.iter().map(ToString::to_string).collect();
        let unseen = self.catalogs.iter().map(|own| own.bundles - own.embedded_bundles).sum();
        if unseen > 0 {
            let bundles = counted(unseen, "bundle");
            subjects.push(format!("the manifests of {bundles}, which are only in images"));
        }
        if self.catalogs.iter().any(|catalog| !catalog.has_judged_dependencies) {
            subjects.push("some dependencies".to_owned());
        }
        subjects
    }

    /// "CEL rules (3 bundles)" for each thing that no dry run judges either, or for the others.
    fn not_judged(&self, by_nobody: bool) -> Vec<String> {
        let mut counts: BTreeMap<_, usize> = BTreeMap::new();
        for subject in self.bundles.iter().flat_map(|verdict| &verdict.not_judged) {
            if (*subject == CEL_CONSTRAINT) == by_nobody {
                *counts.entry(subject).or_default() += 1;
            }
        }
        let describe = |(subject, count): (&&str, usize)| match self.bundles.len() {
            1 => (*subject).to_owned(),
            _ => format!("{subject} ({})", counted(count, "bundle")),
        };
        counts.into_iter().map(describe).collect()
    }
}

impl Describe for Summary {
    fn lines(&self) -> Vec<String> {
        let bundles: Vec<_> = self.bundles.iter().filter(|own| own.catalog.is_none()).collect();
        let mut lines = match (&self.size, &bundles[..], &self.catalogs[..]) {
            (_, [], []) => vec!["None of these files belongs to a bundle or a catalog.".to_owned()],
            (Some(size), ..) if self.wants_size || size.is_near_limit() => size_lines(size),
            (_, [], _) | (_, [_], []) => Vec::new(),
            _ => verdict_lines(&bundles, &Versions::new(&self.bundles)),
        };
        lines.extend(v1_line(&bundles));
        lines.extend(self.catalogs.iter().map(catalog_line));
        lines
    }

    fn last_line(&self, counts: Option<String>) -> Option<String> {
        if self.bundles.is_empty() && self.catalogs.is_empty() {
            return counts;
        }
        let releases = self.releases();
        let installer = match (self.olm, self.unpacker) {
            (Olm::V1, _) => "OLM v1",
            _ if self.bundles.iter().all(|verdict| verdict.catalog.is_some()) => "classic OLM",
            (Olm::Classic, Unpacker::Stock) => "stock OLM's unpack Job",
            (Olm::Classic, Unpacker::Cpb) => "cpb's unpack Job",
        };
        let mut line = match &self.cluster {
            Some(server) => {
                format!("Tried on {releases} at {server}, for {installer}; nothing was changed")
            }
            None => format!("Checked offline, for {releases} and {installer}"),
        };
        line.extend(counts.map(|counts| format!(": {counts}")));
        let (mut by_nobody, offline) = (self.not_judged(true), self.not_judged(false));
        by_nobody.extend(self.not_judged_in_packages());
        if !offline.is_empty() {
            line += &format!(". Not judged without --cluster: {}", offline.join(", "));
        }
        if !by_nobody.is_empty() {
            line += &format!(". Not judged: {}", by_nobody.join("; "));
        }
        Some(line + ".")
    }
}

/// Versions of a package that have the same outcome and codes share a line.
fn verdict_lines(verdicts: &[&Verdict], versions: &Versions) -> Vec<String> {
    let mut groups: Vec<(&Verdict, Vec<usize>)> = Vec::new();
    let mut known = BTreeMap::new();
    for verdict in
        verdicts.iter().filter(|verdict| verdict.tally.errors + verdict.tally.warnings > 0)
    {
        let Some((package, rank)) = versions.place_of(&verdict.bundle) else {
            groups.push((verdict, Vec::new()));
            continue;
        };
        let key = (package, verdict.tally.errors > 0, &verdict.tally.codes);
        let index = *known.entry(key).or_insert(groups.len());
        if index == groups.len() {
            groups.push((verdict, Vec::new()));
        }
        groups[index].1.push(rank);
    }
    let mut lines = Vec::new();
    for (verdict, mut ranks) in groups {
        ranks.sort_unstable();
        let name = match versions.place_of(&verdict.bundle) {
            Some((package, _)) if ranks.len() > 1 => versions.listed(package, &ranks),
            _ => verdict.bundle.clone(),
        };
        lines.push(verdict.tally.line(&name));
    }
    let passing = || verdicts.iter().filter(|verdict| verdict.tally.errors == 0);
    let (total, passed) = (verdicts.len(), passing().count());
    let (failed, warned) =
        (total - passed, passing().filter(|verdict| verdict.tally.warnings > 0).count());
    lines.push(format!(
        "Of {total} bundles, {failed} failed and {passed} passed, {warned} of those with a warning."
    ));
    lines
}

fn catalog_line(verdict: &CatalogVerdict) -> String {
    let CatalogVerdict { catalog, packages, channels, bundles, tally, .. } = verdict;
    let parts = [(packages, "package"), (channels, "channel"), (bundles, "bundle")];
    let parts = parts.map(|(&count, noun)| counted(count, noun));
    tally.line(&format!("{catalog} ({})", parts.join(", ")))
}

fn v1_line(verdicts: &[&Verdict]) -> Option<String> {
    const MORE: &str = "`--olm v1` tells what to change";
    let judged: Vec<_> = verdicts.iter().filter_map(|verdict| verdict.olm_v1.as_ref()).collect();
    let refused: Vec<_> = judged.iter().filter(|on_v1| !on_v1.installs).collect();
    let codes: BTreeSet<_> = refused.iter().flat_map(|on_v1| &on_v1.codes).collect();
    let codes = listed(codes.iter().map(|code| code.name), CODES_SHOWN);
    Some(match (verdicts.len(), &refused[..]) {
        _ if judged.is_empty() => return None,
        (1, []) => {
            format!("OLM v1 would take it{}.", judged[0].caveat)
        }
        (1, [on_v1]) => match &on_v1.reason {
            Some(reason) => format!("Not for OLM v1 ({codes}): {reason}; {MORE}."),
            None => format!("Not for OLM v1 ({codes})."),
        },
        (_, []) => format!("OLM v1 would take {} of them.", judged.len()),
        _ => {
            let (taken, refused) = (judged.len() - refused.len(), refused.len());
            format!("OLM v1 would take {taken} of them, and refuse {refused} ({codes}); {MORE}.")
        }
    })
}

fn size_lines(size: &Size) -> Vec<String> {
    let (files, limit) = (counted(size.files.len(), "file"), size.limit);
    let mut lines = vec![format!("Size of {files}, against the limit of {limit} bytes:")];
    for (label, bytes) in [
        ("raw", size.raw_bytes),
        ("stored by stock OLM", size.stock_bytes),
        ("stored by cpb", size.stored_bytes),
    ] {
        let filled = (bytes * BAR_CELLS).div_ceil(size.limit).min(BAR_CELLS) as usize;
        let bar = format!("{:.<width$}", "#".repeat(filled), width = BAR_CELLS as usize);
        let headroom = size_table::headroom(bytes, limit);
        lines.push(format!("  {label:<19} {bytes:>9}  [{bar}]  {headroom}"));
    }
    lines.push("Largest files, as stored by stock OLM:".to_owned());
    let row = |bytes: u64, name: &str| format!("  {bytes:>9}  {name}");
    lines.extend(size.files.iter().take(FILES_SHOWN).map(|file| row(file.stock_bytes, &file.name)));
    if size.icon_bytes > 0 {
        lines.push(row(size.icon_bytes, "(the icon, within the ClusterServiceVersion)"));
    }
    lines
}
