//! The things that are installed, and how far each has got.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

use super::finding::Stage;
use crate::cluster::objects::{Extension, Id, InstallPlan, InstalledCsv, Subscription};
use crate::cluster::{Kind, Snapshot};

/// What installs are made of, and so every rule reads.
pub const KINDS: [Kind; 5] = [
    Kind::Subscription,
    Kind::InstallPlan,
    Kind::ClusterServiceVersion,
    Kind::Deployment,
    Kind::ClusterExtension,
];

/// Half of the time that OLM gives a Job or a Deployment. Either takes seconds.
pub const STUCK_AFTER: Duration = Duration::from_secs(300);

#[derive(Clone, Copy)]
pub enum Install<'s> {
    Subscription(&'s Subscribed<'s>),
    Extension(&'s Extension),
    /// One that no Subscription accounts for.
    Csv(&'s InstalledCsv),
}

pub type InstallKey<'s> = (Kind, &'s Id);

impl<'s> Install<'s> {
    pub fn key(self) -> InstallKey<'s> {
        match self {
            Self::Subscription(install) => (Kind::Subscription, install.id()),
            Self::Extension(extension) => (Kind::ClusterExtension, &extension.id),
            Self::Csv(csv) => (Kind::ClusterServiceVersion, &csv.id),
        }
    }

    pub fn subscription_id(&self) -> Option<&'s Id> {
        if let Self::Subscription(install) = self { Some(install.id()) } else { None }
    }

    /// `None` once it is installed.
    pub fn stage(self) -> Option<Stage> {
        match self {
            Self::Subscription(install) => install.stage,
            Self::Extension(extension) => (!extension.is_done).then_some(Stage::OlmV1),
            Self::Csv(csv) => (!csv.is_running()).then_some(Stage::Csv),
        }
    }
}

impl<'s> From<&'s Subscribed<'s>> for Install<'s> {
    fn from(install: &'s Subscribed<'s>) -> Self {
        Self::Subscription(install)
    }
}

/// The install of a Subscription. Its own conditions mislead, so the plan and the CSV decide.
pub struct Subscribed<'s> {
    pub subscription: &'s Subscription,
    pub plan: Option<Cow<'s, InstallPlan>>,
    /// The CSV that it aims at, once that exists.
    pub csv: Option<&'s InstalledCsv>,
    /// `None` once it is installed.
    pub stage: Option<Stage>,
}

impl<'s> Subscribed<'s> {
    pub fn all(snapshot: &'s Snapshot) -> Vec<Self> {
        let subscriptions = &snapshot.objects.subscriptions;
        // A plan exists for a moment before its Subscription refers to it.
        let mut unclaimed = BTreeMap::<Id, &InstallPlan>::new();
        let plans = snapshot.objects.plans.values();
        for plan in plans.filter(|plan| plan.phase.is_empty() || plan.phase == "Installing") {
            for (name, uid) in &plan.owners {
                let id = Id::new(&plan.id.namespace, name);
                if subscriptions.get(&id).is_some_and(|owner| owner.uid == *uid) {
                    unclaimed.insert(id, plan);
                }
            }
        }
        let new =
            |(id, subscription)| Self::new(subscription, unclaimed.get(id).copied(), snapshot);
        subscriptions.iter().map(new).collect()
    }

    fn new(
        subscription: &'s Subscription,
        unclaimed: Option<&'s InstallPlan>,
        snapshot: &'s Snapshot,
    ) -> Self {
        let beside = |name: &str| Id::new(&subscription.id.namespace, name);
        let csv = subscription.target().and_then(|name| snapshot.objects.csvs.get(&beside(name)));
        let plan = match &subscription.plan {
            Some(name) => match snapshot.objects.plans.get(&beside(name)) {
                Some(plan) => Some(Cow::Borrowed(plan)),
                None => InstallPlan::implied_by(subscription).map(Cow::Owned),
            },
            None if csv.is_none() => unclaimed.map(Cow::Borrowed),
            None => None,
        };
        let plan = plan.filter(|plan| !csv.is_some_and(|csv| is_for_another(plan, csv)));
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
            (_, Some(csv)) if snapshot.objects.runs(csv) => return None,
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

    pub fn is_at(&self, stage: Stage) -> bool {
        self.stage == Some(stage)
    }

    pub fn is_installed(&self) -> bool {
        self.stage.is_none()
    }

    pub fn has_no_plan_yet(&self) -> bool {
        self.stage.is_some_and(|stage| stage < Stage::Plan)
    }

    /// An installed one may wait for an upgrade. At any other stage, the condition is left over.
    pub fn may_wait_for_bundle(&self) -> bool {
        self.is_at(Stage::Unpack)
            || (self.is_installed() && self.subscription.claims_to_wait_for_bundle())
    }
}

/// Old releases point every Subscription of a namespace at its latest plan.
fn is_for_another(plan: &InstallPlan, own: &InstalledCsv) -> bool {
    let is_done = own.is_running() && plan.awaits_approval();
    !plan.csvs.is_empty() && (is_done || !plan.csvs.contains(&own.id.name))
}
