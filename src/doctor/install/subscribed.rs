//! The install of a Subscription.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::Standing;
use crate::cluster::objects::{Id, InstallPlan, InstalledCsv, Subscription};
use crate::cluster::{Lookup, Snapshot};
use crate::doctor::finding::Stage;
use crate::doctor::resolver_error;

/// A Subscription's own conditions mislead, so the plan and the CSV decide.
pub struct Subscribed<'s> {
    pub subscription: &'s Subscription,
    pub plan: Option<Cow<'s, InstallPlan>>,
    /// The CSV that it aims at, once that exists.
    pub csv: Option<&'s InstalledCsv>,
    /// The version before that, while it is still there.
    pub previous: Option<&'s InstalledCsv>,
    pub standing: Standing,
}

impl<'s> Subscribed<'s> {
    pub fn all(cluster: &'s Snapshot) -> Vec<Self> {
        // A plan exists for a moment before its Subscription refers to it.
        let mut unclaimed = BTreeMap::<Id, &InstallPlan>::new();
        let plans = cluster.plans().seen();
        for plan in plans.filter(|plan| plan.phase.is_empty() || plan.phase == "Installing") {
            for (name, uid) in &plan.owners {
                let id = Id::new(&plan.id.namespace, name);
                if cluster.subscriptions().get(&id).found().is_some_and(|owner| owner.uid == *uid) {
                    unclaimed.insert(id, plan);
                }
            }
        }
        let mut installs = Vec::new();
        for subscription in cluster.subscriptions().seen() {
            installs.push(Self::new(
                subscription,
                unclaimed.get(&subscription.id).copied(),
                cluster,
            ));
        }
        installs
    }

    fn new(
        subscription: &'s Subscription,
        unclaimed: Option<&'s InstallPlan>,
        cluster: &'s Snapshot,
    ) -> Self {
        let beside = |name: &str| Id::new(&subscription.id.namespace, name);
        let find_csv = |name: &str| cluster.csvs().get(&beside(name)).found();
        let csv = subscription.target().and_then(find_csv);
        let before = csv.map_or(subscription.installed_csv.as_deref(), InstalledCsv::replaces);
        let mut unseen_plan = None;
        let plan = match subscription.plan.as_ref().map(|name| cluster.plans().get(&beside(name))) {
            Some(Lookup::Found(plan)) => Some(Cow::Borrowed(plan)),
            Some(Lookup::Unseen(gap)) if subscription.condition("InstallPlanMissing").is_none() => {
                unseen_plan = Some(gap);
                InstallPlan::implied_by(subscription).map(Cow::Owned)
            }
            None if csv.is_none() => unclaimed.map(Cow::Borrowed),
            _ => None,
        };
        let plan =
            plan.map(|plan| later_plan(cluster, subscription, &plan).map_or(plan, Cow::Borrowed));
        let plan = plan.filter(|plan| !csv.is_some_and(|csv| is_for_another(plan, csv)));
        let standing = match (plan.as_deref(), unseen_plan) {
            (Some(plan), _) if plan.waits_for_bundle() => Standing::At(Stage::Unpack),
            (Some(plan), _) if !plan.is_complete() => Standing::At(Stage::Plan),
            // The CSV may well succeed while a later step of its plan fails.
            (_, Some(gap)) => Standing::Unseen(gap),
            _ if let Some(csv) = csv => Standing::of_csv(cluster, csv),
            (plan, _) => without_csv(cluster, subscription, plan.is_some()),
        };
        Self { subscription, plan, csv, previous: before.and_then(find_csv), standing }
    }

    pub fn id(&self) -> &'s Id {
        &self.subscription.id
    }

    pub fn is_at(&self, stage: Stage) -> bool {
        self.standing == Standing::At(stage)
    }

    pub fn is_installed(&self) -> bool {
        self.standing == Standing::Installed
    }

    pub fn is_unseen(&self) -> bool {
        matches!(self.standing, Standing::Unseen(_))
    }

    pub fn has_no_plan_yet(&self) -> bool {
        self.standing.stage().is_some_and(|stage| stage < Stage::Plan)
    }

    /// An installed one may wait for an upgrade. At any other stage, the condition is left over.
    pub fn may_wait_for_bundle(&self) -> bool {
        match self.standing {
            Standing::At(stage) => stage == Stage::Unpack,
            _ => self.subscription.claims_to_wait_for_bundle(),
        }
    }

    /// A CSV after its own that the catalog has, if the resolver's error happens to name one.
    pub fn offered_csv(&self) -> Option<&'s str> {
        let error = self.subscription.condition("ResolutionFailed")?;
        let own = self.subscription.target()?;
        resolver_error::successor(&error.message, &self.id().name, own)
    }
}

fn without_csv(cluster: &Snapshot, subscription: &Subscription, has_plan: bool) -> Standing {
    let is_past_plan = has_plan || subscription.state == "AtLatestKnown";
    match cluster.csvs().gap(&subscription.id.namespace) {
        _ if subscription.misses_csv() => Standing::At(Stage::Csv),
        Some(gap) if is_past_plan => Standing::Unseen(gap),
        _ if is_past_plan => Standing::At(Stage::Csv),
        _ if subscription.plan.is_some() => Standing::At(Stage::Plan),
        _ if subscription.claims_to_wait_for_bundle() => Standing::At(Stage::Unpack),
        _ => Standing::At(Stage::Resolution),
    }
}

/// OLM may write a Subscription's old status back, with a failed plan that it has replaced.
fn later_plan<'s>(
    cluster: &'s Snapshot,
    own: &Subscription,
    plan: &InstallPlan,
) -> Option<&'s InstallPlan> {
    let target = own.target().filter(|_| plan.has_failed())?;
    cluster.plans().seen_in(&plan.id.namespace).find(|later| {
        later.is_complete()
            && later.created > plan.created
            && later.csvs.iter().any(|csv| csv == target)
    })
}

/// Old releases point every Subscription of a namespace at its latest plan.
fn is_for_another(plan: &InstallPlan, own: &InstalledCsv) -> bool {
    let is_done = own.has_succeeded() && plan.awaits_approval();
    !plan.csvs.is_empty() && (is_done || !plan.csvs.contains(&own.id.name))
}
