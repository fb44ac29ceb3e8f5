//! The findings so far, and which installs they explain.

use std::collections::{BTreeMap, BTreeSet};

use super::unpack::Unpack;
use crate::cluster::Choice;
use crate::cluster::objects::Id;
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::install::Install;

/// What a live cluster should be asked for, beyond what shows how far each install has got.
#[derive(Default)]
pub struct Wanted {
    pub events_in: BTreeSet<String>,
    pub pods_in: BTreeSet<String>,
    pub resolver_events: bool,
    pub packages: BTreeSet<Id>,
    pub bundles: BTreeSet<Id>,
    pub logs: Vec<Id>,
}

pub struct Verdicts<'s> {
    pub findings: Vec<Finding>,
    /// Installs that are on their way at another stage than they seem to be, such as upgrades.
    pub under_way: BTreeMap<&'s Id, Stage>,
    pub unpacks: Vec<Unpack<'s>>,
    pub wanted: Wanted,
    /// For each Subscription that is stuck, the place of its finding.
    places: BTreeMap<Id, usize>,
    installed: BTreeSet<&'s Id>,
    choice: &'s Choice,
}

impl<'s> Verdicts<'s> {
    pub fn new(context: &'s Context) -> Self {
        Self {
            findings: Vec::new(),
            under_way: BTreeMap::new(),
            unpacks: Vec::new(),
            wanted: Wanted::default(),
            places: BTreeMap::new(),
            installed: context
                .installs
                .iter()
                .filter(|it| it.is_installed())
                .map(Install::id)
                .collect(),
            choice: &context.snapshot.coverage.choice,
        }
    }

    /// Returns the finding's place.
    pub fn add(&mut self, finding: Finding) -> usize {
        let place = self.findings.len();
        // An operator runs on without its catalog. At later stages, an upgrade of it is stuck.
        let stops_upgrade = finding.facts.stage > Stage::Catalog;
        let waiting = finding
            .facts
            .subscriptions
            .iter()
            .filter(|id| stops_upgrade || !self.installed.contains(id));
        let held = finding.facts.held_up.iter().filter(|id| !self.installed.contains(id));
        for id in waiting.chain(held) {
            self.places.entry(id.clone()).or_insert(place);
        }
        self.findings.push(finding);
        place
    }

    pub fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        findings.into_iter().for_each(|finding| _ = self.add(finding));
    }

    pub fn hold_up(&mut self, subscription: &Id, place: usize) {
        self.findings[place].facts.held_up.insert(subscription.clone());
        self.places.insert(subscription.clone(), place);
    }

    pub fn place_of(&self, subscription: &Id) -> Option<usize> {
        self.places.get(subscription).copied()
    }

    pub fn finding_of(&self, subscription: &Id) -> Option<&Finding> {
        self.findings.get(self.place_of(subscription)?)
    }

    /// Not installed, and with no finding so far.
    pub fn is_unexplained(&self, install: &Install) -> bool {
        !install.is_installed() && !self.places.contains_key(install.id())
    }

    /// With `--subscription`, keeps only what explains one of those.
    pub fn drop_unchosen(&mut self) {
        if self.choice.subscriptions.is_empty() {
            return;
        }
        let (choice, all) = (self.choice, std::mem::take(&mut self.findings));
        self.places.clear();
        self.extend(all.into_iter().filter(|finding| {
            let facts = &finding.facts;
            facts.subscriptions.iter().chain(&facts.held_up).any(|id| choice.has_subscription(id))
        }));
    }
}
