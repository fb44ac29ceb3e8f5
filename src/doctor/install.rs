//! The things that are installed, and how far each has got.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::extension_error::{self, Fault};
use super::finding::Stage;
use super::{operator, resolver_error};
use crate::cluster::objects::{
    Deployment, Extension, Id, InstallPlan, InstalledCsv, Manager, Subscription,
};
use crate::cluster::{Gap, Kind, Lookup, Snapshot};
use crate::olm::version::Version;

/// Half of the time that OLM gives a Job or a Deployment. Either takes seconds.
pub const STUCK_AFTER: Duration = Duration::from_secs(300);
/// An operator may take a while to clean up.
pub const TIME_TO_FINALIZE: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Standing {
    /// It was seen to run.
    Installed,
    At(Stage),
    /// What would tell was not seen. No rule of a stage speaks of such an install.
    Unseen(Gap),
}

impl Standing {
    fn of_csv(cluster: &Snapshot, csv: &InstalledCsv) -> Self {
        if !csv.has_succeeded() {
            return Self::At(Stage::Csv);
        }
        match operator::has_ready_pods(cluster, csv) {
            Ok(true) => Self::Installed,
            Ok(false) => Self::At(Stage::Csv),
            Err(gap) => Self::Unseen(gap),
        }
    }

    pub fn stage(&self) -> Option<Stage> {
        if let Self::At(stage) = self { Some(*stage) } else { None }
    }
}

#[derive(Clone, Copy)]
pub enum Install<'s> {
    Subscription(&'s Subscribed<'s>),
    Extension(&'s Extended<'s>),
    Csv(&'s Unsubscribed<'s>),
}

pub type InstallKey<'s> = (Kind, &'s Id);

impl<'s> Install<'s> {
    pub fn key(self) -> InstallKey<'s> {
        match self {
            Self::Subscription(install) => (Kind::Subscription, install.id()),
            Self::Extension(install) => (Kind::ClusterExtension, &install.extension.id),
            Self::Csv(install) => (Kind::ClusterServiceVersion, &install.csv.id),
        }
    }

    pub fn subscription_id(&self) -> Option<&'s Id> {
        if let Self::Subscription(install) = self { Some(install.id()) } else { None }
    }

    pub fn standing(self) -> &'s Standing {
        match self {
            Self::Subscription(install) => &install.standing,
            Self::Extension(install) => &install.standing,
            Self::Csv(install) => &install.standing,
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

/// The install of a ClusterExtension. OLM v1 calls it installed once its objects are applied.
pub struct Extended<'s> {
    pub extension: &'s Extension,
    /// What OLM says of its present `spec`.
    pub fault: Option<Fault<'s>>,
    /// Those that are meant to have a pod.
    pub deployments: Vec<&'s Deployment>,
    pub standing: Standing,
}

impl<'s> Extended<'s> {
    pub fn all(cluster: &'s Snapshot) -> Vec<Self> {
        cluster.extensions().seen().map(|extension| Self::new(extension, cluster)).collect()
    }

    fn new(extension: &'s Extension, cluster: &'s Snapshot) -> Self {
        let (Id { namespace, name }, status) = (&extension.id, &extension.status);
        let manager = Some(Manager::Extension(name.clone()));
        let mut deployments = Vec::from_iter(cluster.deployments().seen_in(namespace));
        deployments.retain(|deployment| deployment.manager == manager);
        // Hardly any bundle has none, so only a cluster that was asked for them is believed.
        let has_all_deployments = !deployments.is_empty()
            || (cluster.coverage.has_extension_deployments
                && cluster.deployments().gap(namespace).is_none());
        deployments.retain(|deployment| !deployment.is_idle);
        let are_ready =
            deployments.iter().all(|own| operator::is_rolled_out(own) && !own.is_behind);
        let fault = status.obstacle.as_ref().filter(|_| extension.deletion.is_none());
        let fault = fault.map(Fault::new);
        let standing = match &fault {
            _ if extension.deletion.is_some() => Standing::At(Stage::Deletion),
            Some(fault) => Standing::At(fault.stage()),
            None if !status.is_current => Standing::At(Stage::Resolution),
            None if !are_ready => Standing::At(Stage::Pods),
            None if !has_all_deployments
                && extension.rollout.is_some()
                && let Some(gap) = cluster.deployments().gap(namespace) =>
            {
                Standing::Unseen(gap)
            }
            None if extension.rollout.is_some() || !status.has_result => Standing::At(Stage::Plan),
            // Boxcutter repeats the last success until it has made the next revision.
            None if is_pinned_elsewhere(extension) => Standing::At(Stage::Plan),
            None if has_all_deployments => Standing::Installed,
            None => Standing::Unseen(Gap { kind: Kind::Deployment, namespace: namespace.clone() }),
        };
        Self { extension, fault, deployments, standing }
    }

    pub fn name(&self) -> &'s str {
        &self.extension.id.name
    }

    /// It is somebody else's, and so is read and saved only for this.
    pub fn deployment_in_the_way(&self) -> Option<&Id> {
        match &self.fault {
            Some(Fault::Taken(object)) if object.kind == "Deployment" => Some(&object.id),
            _ => None,
        }
    }

    /// While an earlier pod stands in for a new one, nothing tells of which version that is.
    pub fn running(&self) -> Option<&'s str> {
        let runs = |own: &&Deployment| operator::is_rolled_out(own) && !own.is_behind;
        let is_seen_to_run = self.standing == Standing::Installed
            || (!self.deployments.is_empty() && self.deployments.iter().all(runs));
        self.extension.version.as_deref().filter(|_| is_seen_to_run)
    }

    /// The version that OLM has chosen, or else the one or the range that the `spec` asks for.
    pub fn wanted(&self) -> Option<&'s str> {
        let Extension { status, rollout, range, version, .. } = self.extension;
        let rollout = rollout.as_ref().filter(|_| status.is_current);
        let progress = status.obstacle.as_ref().or(rollout);
        let chosen = progress.and_then(|own| extension_error::resolved_version(&own.message));
        let is_met =
            status.is_current && progress.is_none() && !is_pinned_elsewhere(self.extension);
        let asked = range.as_deref().filter(|_| !is_met);
        chosen.or(asked).or(version.as_deref())
    }
}

/// `None` for a range, which `1.2` is too.
pub fn exact_version(range: &str) -> Option<Version> {
    range.trim().trim_start_matches(['=', ' ', 'v']).parse().ok()
}

fn is_pinned_elsewhere(Extension { range, version, .. }: &Extension) -> bool {
    let [pinned, installed] = [range, version].map(|own| own.as_deref().and_then(exact_version));
    pinned.zip(installed).is_some_and(|(pinned, own)| pinned.cmp_precedence(&own).is_ne())
}

/// A CSV that no Subscription which was seen accounts for.
pub struct Unsubscribed<'s> {
    pub csv: &'s InstalledCsv,
    pub standing: Standing,
}

impl<'s> Unsubscribed<'s> {
    pub fn all(cluster: &'s Snapshot, subscribed: &[Subscribed<'s>]) -> Vec<Self> {
        let mut claimed = BTreeSet::new();
        for install in subscribed {
            let Subscription { id, current_csv, installed_csv, .. } = install.subscription;
            let planned = install.plan.iter().filter(|plan| !plan.is_complete());
            let names = current_csv.iter().chain(installed_csv);
            let names = names.chain(planned.flat_map(|plan| &plan.csvs));
            claimed.extend(names.map(|name| Id::new(&id.namespace, name)));
        }
        for csv in cluster.csvs().seen() {
            claimed.extend(csv.replaces().map(|name| Id::new(&csv.id.namespace, name)));
        }
        let mut installs = Vec::new();
        for csv in cluster.csvs().seen().filter(|csv| !claimed.contains(&csv.id)) {
            let standing = match unseen_subscriptions(cluster, &csv.id.namespace) {
                Some(gap) => Standing::Unseen(gap),
                None => Standing::of_csv(cluster, csv),
            };
            installs.push(Self { csv, standing });
        }
        installs
    }
}

/// A dump with no Subscription may be of a cluster that has none. But a plan is deleted with the
/// Subscriptions that own it, so one that is there proves that they are too.
pub fn unseen_subscriptions(cluster: &Snapshot, namespace: &str) -> Option<Gap> {
    let gap = cluster.subscriptions().gap(namespace)?;
    let has_owned_plan = cluster.plans().seen_in(namespace).any(|plan| !plan.owners.is_empty());
    let has_none = cluster.subscriptions().seen_in(namespace).next().is_none();
    let is_doubtful = cluster.coverage.is_live() || !cluster.coverage.failures.is_empty();
    (has_none && (has_owned_plan || is_doubtful)).then_some(gap)
}
