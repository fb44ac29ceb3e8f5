//! An InstallPlan.

use std::collections::BTreeSet;
use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, FromJson, Id, Properties, Reason, Subscription};

#[derive(Clone, Default)]
pub struct InstallPlan {
    pub id: Id,
    /// The name and the uid of each Subscription that was in its namespace when it was made.
    pub owners: Vec<(String, Option<String>)>,
    /// Each once, though old releases list them twice.
    pub csvs: Vec<String>,
    pub phase: String,
    pub is_approved: bool,
    pub created: Option<SystemTime>,
    /// When it was last seen to move.
    pub moved: Option<SystemTime>,
    /// Why it failed, or is being tried again.
    pub error: Option<Reason>,
    pub bundles: Vec<PlannedBundle>,
    pub steps: Vec<PlanStep>,
}

/// A bundle that the plan needs. One that its catalog embeds is not listed.
#[derive(Clone)]
pub struct PlannedBundle {
    pub image: String,
    pub csv: String,
    pub replaces: Option<String>,
    pub catalog: Id,
    pub properties: Properties,
    is_unfinished: bool,
}

#[derive(Clone)]
pub struct PlanStep {
    /// That of the bundle which it is from.
    pub csv: String,
    pub kind: String,
    pub name: String,
    pub status: String,
}

impl FromJson for InstallPlan {
    fn from_json(plan: &Json) -> Option<Self> {
        let bundle = |lookup: &Json| PlannedBundle {
            image: lookup.text("/path"),
            csv: lookup.text("/identifier"),
            replaces: lookup.optional("/replaces"),
            catalog: Id {
                namespace: lookup.text("/catalogSourceRef/namespace"),
                name: lookup.text("/catalogSourceRef/name"),
            },
            properties: Properties::parse(lookup.str("/properties")),
            is_unfinished: lookup.entry("/conditions", "status", "True").is_some(),
        };
        let step = |step: &Json| PlanStep {
            csv: step.text("/resolving"),
            kind: step.text("/resource/kind"),
            name: step.text("/resource/name"),
            status: step.text("/status"),
        };
        let condition = plan.entry("/status/conditions", "type", "Installed");
        let failure = condition.filter(|installed| installed["status"] != "True").map(Reason::new);
        // The message is the newer of the two, and the condition has the reason.
        let error = match (failure, plan.optional("/status/message")) {
            (failure, Some(message)) => Some(Reason { message, ..failure.unwrap_or_default() }),
            (failure, None) => failure.filter(|failure| !failure.message.is_empty()),
        };
        let created = plan.created();
        let ended = condition.and_then(|installed| installed.time("/lastTransitionTime"));
        let csvs = BTreeSet::from_iter(plan.texts("/spec/clusterServiceVersionNames"));
        let owners = plan.list("/metadata/ownerReferences").iter();
        Some(Self {
            id: Id::from_metadata(plan),
            owners: owners.map(|owner| (owner.text("/name"), owner.optional("/uid"))).collect(),
            csvs: csvs.into_iter().collect(),
            phase: plan.text("/status/phase"),
            is_approved: plan["spec"]["approved"] == true,
            created,
            moved: created.max(plan.time("/status/startTime")).max(ended),
            error,
            bundles: plan.list("/status/bundleLookups").iter().map(bundle).collect(),
            steps: plan.list("/status/plan").iter().map(step).collect(),
        })
    }
}

impl PlanStep {
    pub fn is_done(&self) -> bool {
        matches!(self.status.as_str(), "Created" | "Present")
    }
}

impl InstallPlan {
    /// What a Subscription tells of an unfinished plan that was not seen itself.
    pub fn implied_by(subscription: &Subscription) -> Option<Self> {
        let failure = subscription.condition("InstallPlanFailed");
        let reason = failure.or(subscription.condition("InstallPlanPending"))?;
        Some(Self {
            id: Id::new(&subscription.id.namespace, subscription.plan.as_ref()?),
            csvs: subscription.current_csv.iter().cloned().collect(),
            phase: if failure.is_some() { "Failed".to_owned() } else { reason.code.clone() },
            moved: subscription.updated,
            error: if reason.message.is_empty() { None } else { Some(reason.clone()) },
            ..Self::default()
        })
    }

    /// The first that is not done.
    pub fn next_step(&self) -> Option<&PlanStep> {
        self.steps.iter().find(|step| !step.is_done())
    }

    pub fn bundle(&self, csv: &str) -> Option<&PlannedBundle> {
        self.bundles.iter().find(|bundle| bundle.csv == csv)
    }

    /// OLM writes a plan's steps right after it has made the plan, and never again.
    pub fn lacks_status(&self) -> bool {
        self.phase.is_empty() && self.steps.is_empty() && self.bundles.is_empty()
    }

    pub fn is_complete(&self) -> bool {
        self.phase == "Complete"
    }

    pub fn has_failed(&self) -> bool {
        self.phase == "Failed"
    }

    pub fn awaits_approval(&self) -> bool {
        self.phase == "RequiresApproval" && !self.is_approved
    }

    /// Before 0.25, a plan was made first, and then waited for its bundles.
    pub fn waits_for_bundle(&self) -> bool {
        let is_bare = self.steps.is_empty() && !self.bundles.is_empty() && self.has_failed();
        if self.is_complete() || self.awaits_approval() {
            return false;
        }
        match &self.error {
            Some(error) => error.is_about_unpacking(),
            None => is_bare || self.bundles.iter().any(|bundle| bundle.is_unfinished),
        }
    }
}
