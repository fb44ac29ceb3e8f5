//! Classic OLM resolves a whole namespace at once, and again after each plan.

use std::cell::Cell;

use super::catalogs::Catalogs;
use super::search::{self, Solution};
use super::{Candidate, Obstacle, Offer};
use crate::base::limits;
use crate::olm::catalog::{Catalog, Package};

pub struct Namespace<'c> {
    catalogs: Catalogs<'c>,
    /// After those that were added come the ones that OLM makes for dependencies.
    subscriptions: Vec<Subscription<'c>>,
    /// The CSVs with no Subscription, which every solution has to keep.
    unsubscribed: Vec<Candidate<'c>>,
}

struct Subscription<'c> {
    /// In the order in which OLM prefers them.
    offers: Vec<Offer<'c>>,
    installed: Option<Candidate<'c>>,
    /// The only one that a first install may take.
    start: Option<Candidate<'c>>,
    /// What the plans so far have installed for it.
    path: Vec<Candidate<'c>>,
}

/// The next plan of a namespace. Each entry has the number of its Subscription.
#[derive(Default)]
pub struct Plan<'c> {
    pub dependencies: Vec<(usize, Candidate<'c>)>,
    pub doubts: Vec<(usize, Doubt<'c>)>,
}

/// Why OLM may pick another version.
#[derive(Clone, Copy)]
pub enum Doubt<'c> {
    /// This catalog may meet the dependency of a better one.
    Unread(usize),
    /// This catalog may have a dependency that OLM prefers.
    Supplier(usize),
    /// A constraint that only OLM can evaluate was taken to hold.
    Constraint,
    /// It picks this one if it looks at another Subscription first. That order is random.
    Race(Candidate<'c>),
    /// After a conflict that it finds late, it may settle for any solution.
    LateConflict,
}

impl<'c> Namespace<'c> {
    /// `visible` are the catalogs that it sees, by priority. `read` is called only for one that
    /// could decide something, and gives `None` if it cannot be had.
    pub fn new(visible: Vec<usize>, read: &'c dyn Fn(usize) -> Option<&'c Catalog>) -> Self {
        let catalogs = Catalogs { visible, read, steps: Cell::new(limits::MAX_CONSTRAINT_STEPS) };
        Self { catalogs, subscriptions: Vec::new(), unsubscribed: Vec::new() }
    }

    pub fn add_unsubscribed(&mut self, installed: Candidate<'c>) {
        self.unsubscribed.push(installed);
    }

    /// Subscriptions are numbered from 0. One with no `source` stays as it is.
    pub fn subscribe(
        &mut self,
        source: Option<(usize, &'c Package)>,
        channel: Option<&str>,
        start: Option<Candidate<'c>>,
        installed: Option<Candidate<'c>>,
    ) {
        let offers = source.map(|(catalog, package)| Offer::of_classic(catalog, package, channel));
        let offers = offers.unwrap_or_default();
        self.subscriptions.push(Subscription { offers, installed, start, path: Vec::new() });
    }

    /// The versions that a Subscription gets, in their order.
    pub fn path(&self, subscription: usize) -> &[Candidate<'c>] {
        &self.subscriptions[subscription].path
    }

    /// Carries out one plan after another, until there is no more to do. Returns the first.
    pub fn upgrade_all(&mut self) -> Result<Plan<'c>, Obstacle<'c>> {
        let mut solution = self.solve(0, false)?;
        let (dependencies, doubts) = (solution.dependencies.clone(), self.doubts(&solution));
        for _ in 0..limits::MAX_UPGRADE_STEPS {
            if !self.carry_out(solution) {
                return Ok(Plan { dependencies, doubts });
            }
            solution = self.solve(0, false)?;
        }
        Err(Obstacle::PastLimit)
    }

    /// The version that a Subscription would get if nothing stood in the way.
    pub fn preferred(&self, subscription: usize) -> Option<Candidate<'c>> {
        self.subscriptions[subscription].successors().first().copied()
    }

    /// Why a Subscription takes no edge from where it is. `None` if it has none.
    pub fn obstacle_for(&self, subscription: usize) -> Option<Obstacle<'c>> {
        self.preferred(subscription)?;
        self.solve(subscription, true).err()
    }

    /// The Subscription `first` chooses before the others. With `must_move`, it may not stay.
    fn solve(&self, first: usize, must_move: bool) -> Result<Solution<'c>, Obstacle<'c>> {
        let (mut choices, mut installed) = (Vec::new(), self.unsubscribed.clone());
        for (number, subscription) in self.subscriptions.iter().enumerate() {
            self.catalogs.spend(1 + subscription.offers.len())?;
            let mut candidates = subscription.successors();
            candidates.extend(subscription.installed.filter(|_| !must_move || number != first));
            installed.extend(subscription.installed);
            if !candidates.is_empty() {
                choices
                    .insert(if number == first { 0 } else { choices.len() }, (number, candidates));
            }
        }
        let mut solution = search::solve(&self.catalogs, &installed, &self.unsubscribed, choices)?;
        // OLM makes a plan only for an upgrade, and that brings what the others lack, too.
        let mut moving = Vec::new();
        for &(number, pick) in &solution.picks {
            if !self.subscriptions[number].has(pick) {
                moving.push(number);
            }
        }
        solution.dependencies.retain_mut(|(number, _)| {
            if !moving.contains(number) {
                let Some(&first) = moving.first() else { return false };
                *number = first;
            }
            true
        });
        Ok(solution)
    }

    fn doubts(&self, solution: &Solution<'c>) -> Vec<(usize, Doubt<'c>)> {
        let (mut doubts, mut has_late_conflict) = (Vec::new(), solution.has_late_conflict);
        for &(number, _) in &solution.dependencies {
            doubts.extend(solution.unread.map(|catalog| (number, Doubt::Supplier(catalog))));
        }
        for &(number, pick) in &solution.picks {
            let preferred = self.preferred(number);
            if solution.has_guessed && preferred.is_some() {
                doubts.push((number, Doubt::Constraint));
            }
            let has_yielded = preferred.is_some_and(|preferred| !preferred.is(&pick));
            let may_choose_dependency =
                !solution.dependencies.is_empty() && !pick.bundle.requirements.is_empty();
            if (has_yielded || may_choose_dependency)
                && let Ok(other) = self.solve(number, false)
            {
                let unread = other.unread.filter(|_| has_yielded);
                doubts.extend(unread.map(|catalog| (number, Doubt::Unread(catalog))));
                add_races(solution, &other, &mut doubts);
                has_late_conflict |= other.has_late_conflict;
            }
        }
        for &(number, pick) in solution.picks.iter().filter(|_| has_late_conflict) {
            if !self.subscriptions[number].has(pick) {
                doubts.push((number, Doubt::LateConflict));
            }
        }
        doubts
    }

    /// Returns whether anything changes.
    fn carry_out(&mut self, Solution { picks, dependencies, .. }: Solution<'c>) -> bool {
        let mut has_changed = false;
        for (number, pick) in picks {
            let subscription = &mut self.subscriptions[number];
            if subscription.has(pick) {
                continue;
            }
            has_changed = true;
            if subscription.path.iter().any(|earlier| earlier.is(&pick)) {
                // Its edges lead in a circle.
                subscription.offers.clear();
            } else {
                subscription.installed = Some(pick);
                subscription.path.push(pick);
            }
        }
        for (_, dependency) in dependencies {
            let source = dependency.catalog.and_then(|number| {
                Some((number, (self.catalogs.read)(number)?.package(dependency.package)?))
            });
            self.subscribe(source, Some(dependency.channel), None, Some(dependency));
        }
        has_changed
    }
}

/// For what `other` has in place of the picks and the dependencies of `solution`.
fn add_races<'c>(solution: &Solution, other: &Solution<'c>, doubts: &mut Vec<(usize, Doubt<'c>)>) {
    for &(rival, instead) in &other.picks {
        if solution.picks.iter().any(|(own, pick)| *own == rival && !pick.is(&instead)) {
            doubts.push((rival, Doubt::Race(instead)));
        }
    }
    for &(rival, instead) in &other.dependencies {
        let mut own = solution.dependencies.iter().map(|(_, dependency)| dependency);
        if !own.any(|own| own.is_same_copy(&instead)) {
            doubts.push((rival, Doubt::Race(instead)));
        }
    }
}

impl<'c> Subscription<'c> {
    fn has(&self, candidate: Candidate) -> bool {
        self.installed.is_some_and(|installed| installed.is(&candidate))
    }

    fn successors(&self) -> Vec<Candidate<'c>> {
        let mut successors = Vec::new();
        match (self.installed, self.start) {
            (None, Some(start)) => successors.push(start),
            (None, None) => successors.extend(self.offers.iter().map(|offer| offer.candidate)),
            (Some(installed), _) => {
                for offer in self.offers.iter().filter(|offer| offer.upgrades(installed.bundle)) {
                    // Its own range holds it, and so it is preferred to all that follow.
                    if offer.candidate.is(&installed) {
                        break;
                    }
                    successors.push(offer.candidate);
                }
            }
        }
        successors
    }
}
