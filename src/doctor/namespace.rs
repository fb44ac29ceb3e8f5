//! The installs of one namespace, which OLM resolves, unpacks and plans as one.

use std::collections::BTreeMap;
use std::time::SystemTime;

use super::context::Context;
use super::finding::Stage;
use super::fix::Kubectl;
use super::install::Subscribed;
use crate::cluster::objects::{Id, InstalledCsv, OperatorGroup};
use crate::cluster::within;

pub struct Namespace<'s> {
    pub context: &'s Context<'s>,
    pub kubectl: &'s Kubectl,
    pub name: &'s str,
    pub installs: &'s [Subscribed<'s>],
}

impl<'s> Namespace<'s> {
    /// Each that has a Subscription or a CSV.
    pub fn chosen(context: &'s Context) -> Vec<Self> {
        let mut all = BTreeMap::<&str, &[Subscribed]>::new();
        for csv in context.objects.csvs.keys() {
            all.insert(&csv.namespace, &[]);
        }
        for installs in context.installs.chunk_by(|a, b| a.id().namespace == b.id().namespace) {
            all.insert(&installs[0].id().namespace, installs);
        }
        all.retain(|name, _| context.coverage.choice.has_namespace(name));
        let kubectl = context.kubectl;
        all.into_iter().map(|(name, installs)| Self { context, kubectl, name, installs }).collect()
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

    pub fn csvs(&self) -> impl Iterator<Item = &'s InstalledCsv> + use<'s> {
        within(&self.context.objects.csvs, self.name, "")
    }

    pub fn csv(&self, name: &str) -> Option<&'s InstalledCsv> {
        self.context.objects.csvs.get(&self.id(name))
    }

    pub fn groups(&self) -> Vec<&'s OperatorGroup> {
        within(&self.context.objects.groups, self.name, "").collect()
    }

    /// When one of our fixes last woke OLM.
    pub fn woken(&self) -> Option<SystemTime> {
        self.installs.iter().filter_map(|install| install.subscription.woken).max()
    }

    /// The steps of the admin's, and after them the commands that wake OLM.
    pub fn then_wake(&self, steps: impl Into<Vec<String>>) -> Vec<String> {
        let mut fix = steps.into();
        fix.extend(self.kubectl.then_wake(self.installs.first().map(Subscribed::id)));
        fix
    }
}
