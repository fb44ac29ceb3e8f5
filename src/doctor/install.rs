//! How far a Subscription has got. Its own conditions mislead, so the plan and the CSV decide.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::finding::Stage;
use crate::cluster::objects::{Id, InstallPlan, InstalledCsv, Subscription};
use crate::cluster::{Kind, Snapshot};

pub struct Install<'s> {
    pub subscription: &'s Subscription,
    pub plan: Option<Cow<'s, InstallPlan>>,
    /// The CSV that it aims at, once that exists.
    pub csv: Option<&'s InstalledCsv>,
    /// `None` once it is installed.
    pub stage: Option<Stage>,
}

impl<'s> Install<'s> {
    pub fn all(snapshot: &'s Snapshot) -> Vec<Self> {
        // A plan exists for a moment before its Subscription refers to it.
        let mut unclaimed = BTreeMap::<Id, &InstallPlan>::new();
        for plan in snapshot
            .plans
            .values()
            .filter(|plan| plan.phase.is_empty() || plan.phase == "Installing")
        {
            for (name, uid) in &plan.owners {
                let id = Id::new(&plan.id.namespace, name);
                if snapshot.subscriptions.get(&id).is_some_and(|it| it.uid == *uid) {
                    unclaimed.insert(id, plan);
                }
            }
        }
        let of = |it: &'s Subscription| Self::of(it, unclaimed.get(&it.id).copied(), snapshot);
        snapshot.subscriptions.values().map(of).collect()
    }

    fn of(
        subscription: &'s Subscription,
        unclaimed: Option<&'s InstallPlan>,
        snapshot: &'s Snapshot,
    ) -> Self {
        let beside = |name: &str| Id::new(&subscription.id.namespace, name);
        let csv = subscription.target().and_then(|name| snapshot.csvs.get(&beside(name)));
        let plan = match &subscription.plan {
            Some(name) => (snapshot.plans.get(&beside(name)).map(Cow::Borrowed))
                .or_else(|| InstallPlan::implied_by(subscription).map(Cow::Owned)),
            None => unclaimed.filter(|_| csv.is_none()).map(Cow::Borrowed),
        };
        // Old releases point every Subscription of a namespace at its latest plan.
        let is_anothers = |plan: &InstallPlan| {
            csv.is_some_and(|csv| {
                !plan.csvs.contains(&csv.id.name) || (csv.is_running() && plan.awaits_approval())
            }) && !plan.csvs.is_empty()
        };
        let plan = plan.filter(|plan| !is_anothers(plan));
        let mut install = Self { subscription, plan, csv, stage: None };
        install.stage = install.find_stage(snapshot);
        install
    }

    fn find_stage(&self, snapshot: &Snapshot) -> Option<Stage> {
        let subscription = self.subscription;
        let waits = subscription.claims_to_wait_for_bundle();
        let is_past_plan = subscription.state == "AtLatestKnown";
        let may_be_upgrade = is_past_plan
            && !snapshot.coverage.has_all(Kind::ClusterServiceVersion, &subscription.id.namespace);
        Some(match (self.plan.as_deref(), self.csv) {
            (Some(plan), _) if plan.waits_for_bundle() => Stage::Unpack,
            (Some(plan), _) if !plan.is_complete() => Stage::Plan,
            (_, Some(csv)) if snapshot.runs(csv) => return None,
            (_, Some(_)) => Stage::Csv,
            _ if waits && may_be_upgrade => Stage::Unpack,
            (Some(_), None) => Stage::Csv,
            _ if is_past_plan => Stage::Csv,
            _ if waits => Stage::Unpack,
            _ if subscription.plan.is_some() => Stage::Plan,
            _ => Stage::Resolution,
        })
    }

    pub fn id(&self) -> &'s Id {
        &self.subscription.id
    }

    pub fn is_installed(&self) -> bool {
        self.stage.is_none()
    }

    pub fn has_no_plan_yet(&self) -> bool {
        self.stage.is_some_and(|stage| stage < Stage::Plan)
    }

    /// An installed one may wait for an upgrade. At any other stage, the condition is left over.
    pub fn may_wait_for_bundle(&self) -> bool {
        self.stage == Some(Stage::Unpack)
            || (self.is_installed() && self.subscription.claims_to_wait_for_bundle())
    }
}
