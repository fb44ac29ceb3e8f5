//! OLM v1 resolves each ClusterExtension alone: the best bundle of each catalog, and then the best
//! catalog.

use super::{Candidate, Offer};
use crate::base::limits;
use crate::olm::catalog::{Bundle, Package};
use crate::olm::version;
use crate::olm::version_constraint::Constraint;

/// What one catalog has for an extension, within its channels and its range.
pub struct Source<'c> {
    pub catalog: usize,
    priority: i64,
    /// The highest version first, and what is deprecated after all else. Each has its entries.
    ranking: Vec<(Candidate<'c>, Vec<Offer<'c>>)>,
}

pub enum Refusal {
    NoBundle,
    /// These catalogs have one, and the same priority.
    Ambiguous([usize; 2]),
    /// cpb has stopped following it.
    PastLimit,
}

/// All that OLM installs, one bundle after the other.
pub struct Path<'c> {
    pub steps: Vec<Candidate<'c>>,
    /// What it resolves to from then on.
    pub end: Result<Candidate<'c>, Refusal>,
}

impl<'c> Source<'c> {
    /// No `channels` stand for all.
    pub fn new(
        (catalog, priority): (usize, i64),
        package: &'c Package,
        channels: &[String],
        range: Option<&Constraint>,
    ) -> Self {
        let mut ranking = Vec::new();
        for bundle in &package.bundles {
            ranking.push((Candidate::new(catalog, package, "", bundle), Vec::new()));
        }
        let is_wanted = |name: &String| channels.is_empty() || channels.contains(name);
        for channel in package.channels.iter().filter(|channel| is_wanted(&channel.name)) {
            for entry in &channel.entries {
                let found = package.bundles.binary_search_by(|bundle| bundle.name.cmp(&entry.name));
                if let Ok(index) = found {
                    let (candidate, offers) = &mut ranking[index];
                    offers.push(Offer::new(*candidate, entry));
                }
            }
        }
        ranking.retain(|(Candidate { bundle, .. }, offers)| {
            let is_allowed = |version| range.is_none_or(|range| range.allows(version));
            (channels.is_empty() || !offers.is_empty())
                && bundle.version.as_ref().is_some_and(is_allowed)
        });
        ranking.sort_by(|(Candidate { bundle: first, .. }, _), (second, _)| {
            let versions = second.bundle.version.as_ref().zip(first.version.as_ref());
            let by_version = versions.map(|(second, first)| version::by_release(second, first));
            let by_deprecation = first.is_deprecated.cmp(&second.bundle.is_deprecated);
            by_deprecation.then(by_version.unwrap_or(by_deprecation))
        });
        Self { catalog, priority, ranking }
    }

    fn best(&self, installed: Option<&Bundle>) -> Option<Candidate<'c>> {
        let best = self.ranking.iter().find(|(candidate, offers)| {
            installed.is_none_or(|installed| {
                candidate.bundle.version == installed.version
                    || offers.iter().any(|offer| offer.upgrades(installed))
            })
        });
        best.map(|(candidate, _)| *candidate)
    }
}

/// What a first install would get. Of rivals, the higher version counts.
pub fn goal<'c>(sources: &[Source<'c>]) -> Option<Candidate<'c>> {
    let offers = sources.iter().filter_map(|source| Some((source.best(None)?, source.priority)));
    let best = offers.max_by_key(|&(Candidate { bundle, .. }, priority)| {
        (!bundle.is_deprecated, priority, &bundle.version)
    });
    Some(best?.0)
}

pub fn follow<'c>(
    sources: &[Source<'c>],
    running: Option<&'c Bundle>,
    is_self_certified: bool,
) -> Path<'c> {
    let (mut steps, mut last) = (Vec::<Candidate>::new(), running);
    while steps.len() < limits::MAX_UPGRADE_STEPS {
        // A bundle of the same version and another name is a step, and has edges of its own.
        let is_new = |next: &Candidate| {
            let Bundle { name, version, .. } = next.bundle;
            last.is_none_or(|last| (&last.name, &last.version) != (name, version))
                && !steps.iter().any(|earlier| earlier.is(next))
        };
        match resolve(sources, last.filter(|_| !is_self_certified)) {
            Ok(next) if is_new(&next) => {
                last = Some(next.bundle);
                steps.push(next);
            }
            end => return Path { steps, end },
        }
    }
    Path { steps, end: Err(Refusal::PastLimit) }
}

/// With `installed`, it follows only an edge from that, or stays.
fn resolve<'c>(
    sources: &[Source<'c>],
    installed: Option<&Bundle>,
) -> Result<Candidate<'c>, Refusal> {
    let mut best: Option<(_, Candidate, usize)> = None;
    let mut rivals = None;
    for source in sources {
        let Some(candidate) = source.best(installed) else { continue };
        let rank = (!candidate.bundle.is_deprecated, source.priority);
        match best {
            Some((best_rank, ..)) if rank < best_rank => {}
            Some((best_rank, _, catalog)) if rank == best_rank => {
                rivals = Some([catalog, source.catalog]);
            }
            _ => (best, rivals) = (Some((rank, candidate, source.catalog)), None),
        }
    }
    match (best, rivals) {
        (_, Some(rivals)) => Err(Refusal::Ambiguous(rivals)),
        (Some((_, candidate, _)), None) => Ok(candidate),
        (None, None) => Err(Refusal::NoBundle),
    }
}
