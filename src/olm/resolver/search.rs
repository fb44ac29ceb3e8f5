//! Finds what classic OLM's solver does. That takes its choices in turn, the Subscriptions before
//! the dependencies, and gives each the first candidate with which a solution is left.
//!
//! A dead end names the choices that caused it, and the search jumps back over all others. So one
//! conflict among a hundred operators does not cost every combination of them.

use std::collections::BTreeMap;

use super::catalogs::Catalogs;
use super::{Candidate, Obstacle};
use crate::base::limits;
use crate::olm::catalog::{Api, Requirement};

/// Picks and dependencies have the number of their Subscription.
#[derive(Default)]
pub struct Solution<'c> {
    pub picks: Vec<(usize, Candidate<'c>)>,
    pub dependencies: Vec<(usize, Candidate<'c>)>,
    /// A catalog that could have led to another.
    pub unread: Option<usize>,
    /// Whether it takes a constraint to hold that only OLM can evaluate.
    pub has_guessed: bool,
    /// Whether a dead end showed only by trying several candidates. OLM's solver then backs out of
    /// all choices that it has made meanwhile, and never offers them their best candidates again.
    pub has_late_conflict: bool,
}

/// `unsubscribed` are among `installed`, and have to stay.
pub fn solve<'c>(
    catalogs: &Catalogs<'c>,
    installed: &[Candidate<'c>],
    unsubscribed: &[Candidate<'c>],
    subscriptions: Vec<(usize, Vec<Candidate<'c>>)>,
) -> Result<Solution<'c>, Obstacle<'c>> {
    let mut choices = Vec::new();
    for &csv in unsubscribed {
        choices.push(Choice::Among(None, vec![csv]));
    }
    for (number, candidates) in subscriptions {
        choices.push(Choice::Among(Some(number), candidates));
    }
    let (chosen, holders, solution) = Default::default();
    let mut search = Search { catalogs, installed, choices, chosen, holders, solution };
    match search.decide(0) {
        Ok(()) => Ok(search.into_solution()),
        Err(end) => Err(search.solution.unread.map_or(*end.obstacle, Obstacle::Unread)),
    }
}

enum Choice<'c> {
    /// For the Subscription of this number.
    Among(Option<usize>, Vec<Candidate<'c>>),
    /// For the bundle at this place in `chosen`.
    Meet(usize, &'c Requirement),
}

struct Chosen<'c> {
    candidate: Candidate<'c>,
    /// The one that has it, or that needs it.
    subscription: Option<usize>,
    is_dependency: bool,
    /// Whether it has stood in the way of another.
    has_blocked: bool,
}

struct DeadEnd<'c> {
    /// The places in `chosen` of which one has to change.
    culprits: Vec<usize>,
    obstacle: Box<Obstacle<'c>>,
    /// Whether the obstacle is that of a candidate.
    has_cause: bool,
    /// How many of the candidates have failed by standing in the way of another.
    blockers: usize,
}

/// A namespace has one bundle of each package, and one provider of each API.
type Claim<'c> = [&'c str; 3];

struct Search<'s, 'c> {
    catalogs: &'s Catalogs<'c>,
    installed: &'s [Candidate<'c>],
    choices: Vec<Choice<'c>>,
    chosen: Vec<Chosen<'c>>,
    /// Places in `chosen`.
    holders: BTreeMap<Claim<'c>, usize>,
    solution: Solution<'c>,
}

impl<'c> Search<'_, 'c> {
    /// Makes all choices from `level` on.
    fn decide(&mut self, mut level: usize) -> Result<(), DeadEnd<'c>> {
        while level < self.choices.len() && self.is_settled(level)? {
            level += 1;
        }
        let mut end = DeadEnd::from(Obstacle::PastLimit);
        match self.choices.get(level) {
            None => return Ok(()),
            Some(_) if self.chosen.len() == limits::MAX_RESOLVED_BUNDLES => {}
            Some(Choice::Among(subscription, candidates)) => {
                let subscription = *subscription;
                for candidate in candidates.clone() {
                    let chosen = Chosen {
                        candidate,
                        subscription,
                        is_dependency: false,
                        has_blocked: false,
                    };
                    if self.attempt(chosen, level, &mut end)? {
                        return Ok(());
                    }
                }
            }
            Some(&Choice::Meet(place, requirement)) => return self.meet(place, requirement, level),
        }
        self.solution.has_late_conflict |= end.blockers > 1;
        Err(end)
    }

    fn is_settled(&mut self, level: usize) -> Result<bool, Obstacle<'c>> {
        let mut is_known = true;
        for Chosen { candidate, .. } in &self.chosen {
            let answer = match &self.choices[level] {
                Choice::Among(_, candidates) => {
                    Some(candidates.iter().any(|own| own.is_same_copy(candidate)))
                }
                Choice::Meet(_, requirement) => self.catalogs.compare(*candidate, requirement)?,
            };
            if answer == Some(true) {
                return Ok(true);
            }
            is_known &= answer.is_some();
        }
        self.solution.has_guessed |= !is_known;
        Ok(!is_known)
    }

    /// What is installed comes first, then the catalog of the bundle that needs it.
    fn meet(
        &mut self,
        place: usize,
        requirement: &'c Requirement,
        level: usize,
    ) -> Result<(), DeadEnd<'c>> {
        let Chosen { candidate: by, subscription, .. } = self.chosen[place];
        let unmet = |holder| Obstacle::Unmet { by, requirement, holder };
        if let Requirement::Package { name, .. } = requirement
            && let Some(&holder) = self.holders.get(&package_claim(name))
        {
            self.chosen[holder].has_blocked = true;
            let obstacle = unmet(Some(self.chosen[holder].candidate));
            return Err(DeadEnd { culprits: vec![place, holder], ..obstacle.into() });
        }
        let mut end = DeadEnd { culprits: vec![place], ..unmet(None).into() };
        let own = by.catalog.filter(|_| !self.installed.iter().any(|installed| installed.is(&by)));
        let others = self.catalogs.visible.iter().copied().filter(|&other| Some(other) != own);
        for catalog in [None].into_iter().chain(own.into_iter().chain(others).map(Some)) {
            let mut candidates = self.installed.to_vec();
            if let Some(number) = catalog {
                let offered = self.catalogs.offered(number, requirement)?;
                self.solution.unread = self.solution.unread.or(offered.is_none().then_some(number));
                candidates = offered.unwrap_or_default();
            }
            candidates.retain(|own| own.bundle.meets(requirement, own.package) == Some(true));
            for candidate in candidates {
                let chosen =
                    Chosen { candidate, subscription, is_dependency: true, has_blocked: false };
                if self.attempt(chosen, level, &mut end)? {
                    return Ok(());
                }
            }
        }
        if let Obstacle::Conflict { holder, api: None, .. } = *end.obstacle {
            *end.obstacle = unmet(Some(holder));
        }
        self.solution.has_late_conflict |= end.blockers > 1;
        Err(end)
    }

    /// Returns whether it leads to a solution, and adds to `end` if not. An error means that no
    /// other candidate can help.
    fn attempt(
        &mut self,
        chosen: Chosen<'c>,
        level: usize,
        end: &mut DeadEnd<'c>,
    ) -> Result<bool, DeadEnd<'c>> {
        let (candidate, place) = (chosen.candidate, self.chosen.len());
        self.catalogs.spend(1 + place + candidate.bundle.apis.len())?;
        for (claim, api) in claims(candidate) {
            if let Some(&culprit) = self.holders.get(&claim) {
                self.chosen[culprit].has_blocked = true;
                let holder = self.chosen[culprit].candidate;
                end.add(vec![culprit], Obstacle::Conflict { candidate, holder, api });
                return Ok(false);
            }
        }
        self.holders.extend(claims(candidate).map(|(claim, _)| (claim, place)));
        self.chosen.push(chosen);
        let earlier_choices = self.choices.len();
        for (requirement, _) in &candidate.bundle.requirements {
            self.choices.push(Choice::Meet(place, requirement));
        }
        let Err(mut later) = self.decide(level + 1) else { return Ok(true) };
        self.choices.truncate(earlier_choices);
        end.blockers += usize::from(self.chosen.pop().is_some_and(|own| own.has_blocked));
        for (claim, _) in claims(candidate) {
            self.holders.remove(&claim);
        }
        if !later.culprits.contains(&place) {
            return Err(later);
        }
        later.culprits.retain(|&culprit| culprit != place);
        end.add(later.culprits, *later.obstacle);
        Ok(false)
    }

    fn into_solution(mut self) -> Solution<'c> {
        for choice in &self.choices {
            let Choice::Among(Some(number), candidates) = choice else { continue };
            let is_chosen = |own: &&Candidate| {
                self.chosen.iter().any(|chosen| chosen.candidate.is_same_copy(own))
            };
            self.solution
                .picks
                .extend(candidates.iter().find(is_chosen).map(|&own| (*number, own)));
        }
        for chosen in self.chosen.iter().filter(|chosen| chosen.is_dependency) {
            let needed_by = chosen.subscription.unwrap_or_default();
            self.solution.dependencies.push((needed_by, chosen.candidate));
        }
        self.solution
    }
}

fn package_claim(name: &str) -> Claim<'_> {
    ["", "", name]
}

fn claims<'c>(
    Candidate { package, bundle, .. }: Candidate<'c>,
) -> impl Iterator<Item = (Claim<'c>, Option<&'c Api>)> {
    let apis = bundle.apis.iter().map(|api| ([&*api.group, &*api.version, &*api.kind], Some(api)));
    (!package.is_empty()).then_some((package_claim(package), None)).into_iter().chain(apis)
}

impl<'c> DeadEnd<'c> {
    /// The obstacle of the first candidate stands for all, unless only a later one's tells of a
    /// choice before them.
    fn add(&mut self, mut culprits: Vec<usize>, obstacle: Obstacle<'c>) {
        culprits.retain(|culprit| !self.culprits.contains(culprit));
        if !self.has_cause || (!culprits.is_empty() && self.culprits.is_empty()) {
            (*self.obstacle, self.has_cause) = (obstacle, true);
        }
        self.culprits.append(&mut culprits);
    }
}

/// With no culprit, it ends the whole search.
impl<'c> From<Obstacle<'c>> for DeadEnd<'c> {
    fn from(obstacle: Obstacle<'c>) -> Self {
        Self { culprits: Vec::new(), obstacle: obstacle.into(), has_cause: false, blockers: 0 }
    }
}
