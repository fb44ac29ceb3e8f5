//! Lets one finding stand for all versions of a package that share it, in the text for people.

use std::cmp::Ordering;
use std::collections::HashMap;

use super::findings::{Finding, Mention};
use super::verdict::Verdict;
use crate::base::text::listed;
use crate::olm::version;

/// So many versions in a row are given by their ends.
const MIN_RUN: usize = 4;
const CATALOGS_SHOWN: usize = 12;
/// No port has so many.
const MIN_SIZE_DIGITS: usize = 6;

/// The newest version's finding is the one that is shown, since that is where it can be mended.
pub fn fold_versions(verdicts: &[Verdict], findings: &mut [Finding]) {
    let packages = Versions::new(verdicts);
    let mut shared: HashMap<_, Vec<(usize, usize)>> = HashMap::new();
    for (index, finding) in findings.iter().enumerate() {
        let Some((package, rank)) = packages.place_of(&finding.facts.bundle) else { continue };
        let text = format!("{} {}", finding.message, finding.fix.concat());
        let text = gist(&text, packages.version(package, rank));
        let key = (package, finding.code.name, finding.severity.name(), text);
        shared.entry(key).or_default().push((rank, index));
    }
    for ((package, ..), mut members) in shared {
        members.sort_unstable();
        let mut ranks: Vec<_> = members.iter().map(|&(rank, _)| rank).collect();
        ranks.dedup();
        let [_, .., newest] = ranks[..] else { continue };
        let versions = format!("{} versions: {}", ranks.len(), packages.listed(package, &ranks));
        for (rank, index) in members {
            findings[index].facts.mention =
                if rank == newest { Mention::Text(versions.clone()) } else { Mention::Folded };
        }
    }
    fold_catalogs(findings);
}

/// The catalogs of several releases share most of their packages. The last one's is shown.
fn fold_catalogs(findings: &mut [Finding]) {
    let mut order: Vec<_> = (0..findings.len()).collect();
    order.retain(|&index| findings[index].facts.subject.is_some() && !findings[index].is_flaw());
    let key = |&index: &usize| {
        let Finding { code, message, fix, .. } = &findings[index];
        (code.name, message, fix)
    };
    order.sort_by_key(key);
    let groups = order.chunk_by(|first, second| key(first) == key(second));
    let groups: Vec<_> = groups.filter(|group| group.len() > 1).collect();
    for group in groups {
        let names = group.iter().map(|&index| &findings[index].facts.bundle);
        let text = listed(names, CATALOGS_SHOWN);
        for &index in group {
            findings[index].facts.mention = Mention::Folded;
        }
        findings[group[group.len() - 1]].facts.mention = Mention::Text(text);
    }
}

/// Without what differs between versions that have the same fault: the version, which names of
/// files have in them, sizes in bytes, and the positions of a list's items.
fn gist(text: &str, version: &str) -> String {
    let (text, mut gist) = (text.replace(version, ""), String::new());
    for piece in text.split_inclusive(|character: char| !character.is_ascii_digit()) {
        let rest = piece.trim_start_matches(|character: char| character.is_ascii_digit());
        let is_size_or_position = piece.len() - rest.len() >= MIN_SIZE_DIGITS || rest == "]";
        gist += if is_size_or_position { rest } else { piece };
    }
    gist
}

/// The bundles of each package, in the order of their versions.
pub struct Versions<'v> {
    packages: Vec<Vec<&'v Verdict>>,
    places: HashMap<&'v str, (usize, usize)>,
}

impl<'v> Versions<'v> {
    pub fn new(verdicts: &'v [Verdict]) -> Self {
        let is_placed = |verdict: &&Verdict| verdict.package.is_some() && verdict.version.is_some();
        let package = |verdict: &'v Verdict| (&verdict.catalog, &verdict.package);
        let mut sorted: Vec<_> = verdicts.iter().filter(is_placed).collect();
        sorted.sort_by(|first, second| {
            package(first).cmp(&package(second)).then_with(|| by_version(first, second))
        });
        let packages = sorted.chunk_by(|first, second| package(first) == package(second));
        let packages: Vec<_> = packages.map(<[_]>::to_vec).collect();
        let mut places = HashMap::new();
        for (package, members) in packages.iter().enumerate() {
            for (rank, member) in members.iter().enumerate() {
                places.insert(member.bundle.as_str(), (package, rank));
            }
        }
        Self { packages, places }
    }

    /// The number of a bundle's package, and its rank among that package's versions.
    pub fn place_of(&self, bundle: &str) -> Option<(usize, usize)> {
        self.places.get(bundle).copied()
    }

    fn version(&self, package: usize, rank: usize) -> &'v str {
        self.packages[package][rank].version.as_deref().unwrap_or_default()
    }

    /// "etcd 0.6.1 to 0.9.2, 1.0.0", for ranks in their order.
    pub fn listed(&self, package: usize, ranks: &[usize]) -> String {
        let version = |&rank: &usize| self.version(package, rank);
        let mut parts = Vec::new();
        for run in ranks.chunk_by(|lower, higher| lower + 1 == *higher) {
            match run {
                [first, .., last] if run.len() >= MIN_RUN => {
                    parts.push(format!("{} to {}", version(first), version(last)));
                }
                _ => parts.extend(run.iter().map(|rank| version(rank).to_owned())),
            }
        }
        let name = self.packages[package][0].package.as_deref().unwrap_or_default();
        format!("{name} {}", parts.join(", "))
    }
}

fn by_version(first: &Verdict, second: &Verdict) -> Ordering {
    let parsed = |verdict: &Verdict| version::parse_tolerantly(verdict.version.as_deref()?);
    parsed(first).cmp(&parsed(second))
}

#[cfg(test)]
mod tests {
    use super::gist;

    #[test]
    fn versions_sizes_and_positions_do_not_tell_findings_apart() {
        let text = "a.v1.2.0.yaml has 1048577 bytes at env[12], port 8443 and Kubernetes 1.25";
        assert_eq!(
            gist(text, "1.2.0"),
            "a.v.yaml has  bytes at env[], port 8443 and Kubernetes 1.25"
        );
    }
}
