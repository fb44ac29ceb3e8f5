//! What an admin writes to install an operator: a Subscription, and an OperatorGroup.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{
    Fields, FromJson, GENERATED_ANNOTATION, Id, Labels, NO_GLOBAL_ANNOTATION, PROVIDED_ANNOTATION,
    RETRY_ANNOTATION, Reason, TIMEOUT_ANNOTATION, WAKE_ANNOTATION,
};
use crate::base::clock;
use crate::base::credentials::masked;
use crate::base::text::shortened;

/// The resolver lists every version of a package twice, and the cause may stand between the lists.
const MAX_MESSAGE_BYTES: usize = 65536;

/// Its conditions often outlive what they tell of.
pub struct Subscription {
    pub id: Id,
    pub uid: Option<String>,
    pub package: String,
    pub channel: Option<String>,
    pub starting_csv: Option<String>,
    pub catalog: Id,
    pub is_manual: bool,
    /// The fields of `spec.config` that are set. Each overrides the bundle's Deployments.
    pub config_fields: Vec<String>,
    pub node_selector: Labels,
    /// The Secrets, ConfigMaps and claims that `spec.config` names.
    pub config_references: Vec<String>,
    /// The plan that has made it, for a dependency.
    pub generated_by: Option<String>,
    pub created: Option<SystemTime>,
    /// When its `spec` was last changed, at the latest. kubectl's output does not tell.
    pub edited: Option<SystemTime>,
    /// When one of our fixes last woke OLM.
    pub woken: Option<SystemTime>,
    pub updated: Option<SystemTime>,

    /// Whether the catalog operator has ever looked at it.
    pub has_status: bool,
    pub state: String,
    pub plan: Option<String>,
    pub current_csv: Option<String>,
    /// OLM sets it once the CSV exists, however that fares.
    pub installed_csv: Option<String>,
    /// The type and the reason of each condition that holds.
    pub conditions: Vec<(String, Reason)>,
}

impl FromJson for Subscription {
    fn from_json(subscription: &Json) -> Option<Self> {
        let conditions = subscription.list("/status/conditions").iter();
        let holding = conditions.filter(|condition| condition["status"] == "True");
        let conditions = holding.map(|condition| {
            let message = shortened(&masked(condition.str("/message")), MAX_MESSAGE_BYTES).into();
            (condition.text("/type"), Reason { code: condition.text("/reason"), message })
        });
        let spec = &subscription["spec"];
        let plan = subscription.optional("/status/installPlanRef/name");
        let writers = subscription.list("/metadata/managedFields").iter();
        let editors = writers.filter(|writer| writer["fieldsV1"].get("f:spec").is_some());
        let edited = editors.filter_map(|editor| editor.time("/time")).max();
        let config = spec["config"].as_object().into_iter().flatten();
        Some(Self {
            id: Id::from_metadata(subscription),
            config_fields: config.map(|(field, _)| field.clone()).collect(),
            node_selector: spec.labels("/config/nodeSelector"),
            config_references: references(&spec["config"]),
            generated_by: subscription.annotation(GENERATED_ANNOTATION),
            uid: subscription.optional("/metadata/uid"),
            package: spec.text("/name"),
            channel: spec.optional("/channel"),
            starting_csv: spec.optional("/startingCSV"),
            catalog: Id { namespace: spec.text("/sourceNamespace"), name: spec.text("/source") },
            is_manual: spec.str("/installPlanApproval") == "Manual",
            created: subscription.created(),
            edited: edited.filter(|_| subscription["metadata"]["generation"] != 1),
            woken: subscription.annotation(WAKE_ANNOTATION).as_deref().and_then(clock::parse),
            updated: subscription.time("/status/lastUpdated"),
            has_status: subscription["status"].as_object().is_some_and(|status| !status.is_empty()),
            state: subscription.text("/status/state"),
            plan: plan.or_else(|| subscription.optional("/status/installplan/name")),
            current_csv: subscription.optional("/status/currentCSV"),
            installed_csv: subscription.optional("/status/installedCSV"),
            conditions: conditions.collect(),
        })
    }
}

fn references(config: &Json) -> Vec<String> {
    let mut names = Vec::new();
    for (list, name) in [
        ("/env", "/valueFrom/secretKeyRef/name"),
        ("/env", "/valueFrom/configMapKeyRef/name"),
        ("/envFrom", "/secretRef/name"),
        ("/envFrom", "/configMapRef/name"),
        ("/volumes", "/secret/secretName"),
        ("/volumes", "/configMap/name"),
        ("/volumes", "/persistentVolumeClaim/claimName"),
    ] {
        names.extend(config.list(list).iter().filter_map(|entry| entry.optional(name)));
    }
    names
}

impl Subscription {
    pub fn condition(&self, kind: &str) -> Option<&Reason> {
        self.conditions.iter().find(|(name, _)| name == kind).map(|(_, reason)| reason)
    }

    /// The CSV that it has installed or is installing.
    pub fn target(&self) -> Option<&str> {
        self.current_csv.as_deref().or(self.installed_csv.as_deref())
    }

    /// Whether OLM has looked for the CSV that it once installed, and not found it.
    pub fn misses_csv(&self) -> bool {
        self.state == "UpgradePending"
            && self.installed_csv.is_some()
            && self.installed_csv == self.current_csv
    }

    /// When OLM was last given a reason to look at it.
    pub fn asked(&self) -> Option<SystemTime> {
        self.created.max(self.woken)
    }

    pub fn unpack_failure(&self) -> Option<&Reason> {
        // OLM files a failure to write the plan under the same condition.
        let own = self.condition("BundleUnpackFailed");
        own.filter(|failure| failure.code != "EnsureInstallPlanFailed")
            .or_else(|| self.unpacking_through_plan("InstallPlanFailed"))
    }

    /// Why OLM cannot install a bundle that it has unpacked.
    pub fn bundle_refusal(&self) -> Option<&Reason> {
        self.unpack_failure().filter(|failure| failure.code == "ErrorPreventedUnpacking")
    }

    pub fn claims_to_wait_for_bundle(&self) -> bool {
        self.unpack_failure().is_some()
            || self.condition("BundleUnpacking").is_some()
            || self.unpacking_through_plan("InstallPlanPending").is_some()
    }

    /// Why OLM could not write the plan, unless that was a race which it runs again.
    pub fn plan_write_failure(&self) -> Option<&Reason> {
        let failure = self.condition("BundleUnpackFailed")?;
        (failure.code == "EnsureInstallPlanFailed" && !failure.is_race()).then_some(failure)
    }

    /// Before 0.25, the InstallPlan did the unpacking.
    fn unpacking_through_plan(&self, kind: &str) -> Option<&Reason> {
        self.condition(kind).filter(|reason| reason.is_about_unpacking())
    }
}

pub struct OperatorGroup {
    pub id: Id,
    pub created: Option<SystemTime>,
    /// The service account with whose rights OLM installs, where it is not OLM's own.
    pub account: Option<String>,
    pub has_status: bool,
    pub has_found_account: bool,
    /// Its selector as JSON, if that matches no namespace.
    pub idle_selector: Option<String>,
    pub excludes_global_catalogs: bool,
    /// The namespaces that it selects. One with no name stands for all.
    pub targets: Vec<String>,
    /// The APIs that it claims in them, as `KIND.VERSION.GROUP`.
    pub provided_apis: Vec<String>,
    /// The name and the value of each annotation that has to be a duration.
    pub durations: Vec<(&'static str, String)>,
}

impl FromJson for OperatorGroup {
    fn from_json(group: &Json) -> Option<Self> {
        let annotations = group.at("/metadata/annotations");
        let durations = [TIMEOUT_ANNOTATION, RETRY_ANNOTATION].into_iter();
        let selects_nothing = group.has("/spec/selector")
            && group.list("/spec/targetNamespaces").is_empty()
            && group.list("/status/namespaces").is_empty();
        let provided = group.annotation(PROVIDED_ANNOTATION).unwrap_or_default();
        Some(Self {
            id: Id::from_metadata(group),
            targets: group.texts("/status/namespaces"),
            provided_apis: provided.split_terminator(',').map(|api| api.trim().into()).collect(),
            created: group.created(),
            account: group.optional("/spec/serviceAccountName"),
            has_status: group["status"].is_object(),
            has_found_account: group.has("/status/serviceAccountRef")
                && group.condition("OperatorGroupServiceAccount", "True").is_none(),
            idle_selector: selects_nothing.then(|| group.at("/spec/selector").to_string()),
            excludes_global_catalogs: annotations[NO_GLOBAL_ANNOTATION] == "true",
            durations: durations.filter_map(|name| Some((name, group.annotation(name)?))).collect(),
        })
    }
}
