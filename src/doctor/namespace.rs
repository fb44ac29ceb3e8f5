//! The installs of one namespace, which OLM resolves, unpacks and plans as one.

use std::collections::BTreeSet;
use std::time::SystemTime;

use super::context::Context;
use super::finding::Stage;
use super::fix::{self, Step};
use super::install::{Subscribed, TIME_TO_FINALIZE};
use crate::cluster::Lookup;
use crate::cluster::objects::{Id, InstalledCsv, OperatorGroup};

pub struct Namespace<'s> {
    pub context: &'s Context<'s>,
    pub name: &'s str,
    pub installs: &'s [Subscribed<'s>],
}

impl<'s> Namespace<'s> {
    /// Each that has a Subscription or a CSV. While one is deleted, all in it looks broken.
    pub fn chosen(context: &'s Context) -> Vec<Self> {
        let csvs = context.cluster.csvs().seen().map(|csv| &csv.id);
        let ids = csvs.chain(context.installs.iter().map(Subscribed::id));
        let mut names = BTreeSet::from_iter(ids.map(|id| id.namespace.as_str()));
        names.retain(|name| context.coverage.choice.has_namespace(name));
        for namespace in context.cluster.namespaces().seen() {
            if let Some(deletion) = &namespace.deletion
                && !context.may_have_lasted(deletion.since, TIME_TO_FINALIZE)
            {
                names.remove(namespace.name.as_str());
            }
        }
        let namespace = |name| Self { context, name, installs: context.installs_in(name) };
        names.into_iter().map(namespace).collect()
    }

    pub fn id(&self, name: &str) -> Id {
        Id::new(self.name, name)
    }

    pub fn installs_at(&self, stage: Stage) -> Vec<&'s Subscribed<'s>> {
        self.installs.iter().filter(|install| install.is_at(stage)).collect()
    }

    pub fn installs_without_plan(&self) -> impl Iterator<Item = &'s Subscribed<'s>> + use<'s> {
        self.installs.iter().filter(|install| install.has_no_plan_yet())
    }

    /// Those that need the namespace's next plan, to be installed or to be upgraded.
    pub fn installs_between_plans(&self) -> impl Iterator<Item = &'s Subscribed<'s>> + use<'s> {
        self.installs.iter().filter(|install| install.is_installed() || install.has_no_plan_yet())
    }

    /// Those that were seen.
    pub fn csvs(&self) -> impl Iterator<Item = &'s InstalledCsv> + use<'s> {
        self.context.cluster.csvs().seen_in(self.name)
    }

    pub fn csv(&self, name: &str) -> Lookup<&'s InstalledCsv> {
        self.context.cluster.csvs().get(&self.id(name))
    }

    /// Those that were seen.
    pub fn groups(&self) -> Vec<&'s OperatorGroup> {
        self.context.cluster.groups().seen_in(self.name).collect()
    }

    /// When one of our fixes last woke OLM.
    pub fn woken(&self) -> Option<SystemTime> {
        self.installs.iter().filter_map(|install| install.subscription.woken).max()
    }

    /// The steps of the admin's, and after them those that wake OLM.
    pub fn then_wake(&self, steps: impl Into<Vec<Step>>) -> Vec<Step> {
        let mut steps = steps.into();
        steps.extend(fix::then_wake(self.installs.first().map(Subscribed::id)));
        steps
    }
}
