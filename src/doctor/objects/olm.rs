//! OLM's own kinds, and the ConfigMap that it makes for a bundle.

use serde_json::Value as Json;

use super::{Fields, Id, Reason, is_hashed};
use crate::last_failure::LastFailure;

const PACKAGE: &str = "operators.operatorframework.io.bundle.package.v1";

#[derive(Debug)]
pub struct ConfigMap {
    pub id: Id,
    pub catalog: Option<String>,
    /// Set once a bundle is stored in it.
    pub package: Option<String>,
    pub last_failure: Option<LastFailure>,
}

impl ConfigMap {
    /// `None` for one that is not a bundle's.
    pub fn of(configmap: &Json) -> Option<Self> {
        let id = Id::of(configmap);
        let owner = configmap.entry("/metadata/ownerReferences", "kind", "CatalogSource");
        let last_failure = LastFailure::of(configmap);
        (is_hashed(&id.name) || owner.is_some() || last_failure.is_some()).then(|| Self {
            id,
            catalog: owner.and_then(|owner| owner.optional("/name")),
            package: configmap.at("/metadata/annotations")[PACKAGE].as_str().map(str::to_owned),
            last_failure,
        })
    }
}

#[derive(Debug)]
pub struct Subscription {
    pub id: Id,
    pub package: String,
    pub catalog: Id,
    pub install_plan: Option<String>,
    /// The CSVs that it has installed or is installing.
    pub csvs: Vec<String>,
    pub is_waiting: bool,
    pub unpack_failure: Option<Reason>,
}

impl Subscription {
    pub fn of(subscription: &Json) -> Self {
        let holds = |kind| subscription.condition(kind, "True");
        // Before 0.25, the InstallPlan did the unpacking.
        let through_plan =
            |kind| holds(kind).filter(|it| it.str("/message").to_lowercase().contains("unpack"));
        let failure = holds("BundleUnpackFailed").or_else(|| through_plan("InstallPlanFailed"));
        let pending = holds("BundleUnpacking").or_else(|| through_plan("InstallPlanPending"));
        let csvs = ["/status/currentCSV", "/status/installedCSV"];
        Self {
            id: Id::of(subscription),
            package: subscription.text("/spec/name"),
            catalog: Id {
                namespace: subscription.text("/spec/sourceNamespace"),
                name: subscription.text("/spec/source"),
            },
            install_plan: subscription.optional("/status/installPlanRef/name"),
            csvs: csvs.iter().filter_map(|it| subscription.optional(it)).collect(),
            is_waiting: failure.or(pending).is_some(),
            unpack_failure: failure.map(Reason::of),
        }
    }
}

/// A plan that still lacks a bundle.
#[derive(Debug)]
pub struct InstallPlan {
    pub id: Id,
    pub has_failed: bool,
    pub lookups: Vec<Lookup>,
}

#[derive(Debug)]
pub struct Lookup {
    pub bundle_image: String,
    pub csv: String,
    pub catalog: Id,
}

impl InstallPlan {
    pub fn of(plan: &Json) -> Option<Self> {
        let lookup = |lookup: &Json| Lookup {
            bundle_image: lookup.text("/path"),
            csv: lookup.text("/identifier"),
            catalog: Id {
                namespace: lookup.text("/catalogSourceRef/namespace"),
                name: lookup.text("/catalogSourceRef/name"),
            },
        };
        let lookups: Vec<_> = plan.list("/status/bundleLookups").iter().map(lookup).collect();
        let phase = plan.str("/status/phase");
        (phase != "Complete" && !lookups.is_empty()).then(|| Self {
            id: Id::of(plan),
            has_failed: phase == "Failed",
            lookups,
        })
    }
}

/// A ClusterServiceVersion that has failed.
#[derive(Debug)]
pub struct Csv {
    pub id: Id,
    pub reason: Reason,
    pub install_modes: Vec<String>,
}

impl Csv {
    pub fn of(csv: &Json) -> Option<Self> {
        let is_copy = csv.labels("/metadata/labels").contains_key("olm.copiedFrom")
            || csv.str("/status/reason") == "Copied";
        let supported = csv.list("/spec/installModes").iter().filter(|it| it["supported"] == true);
        (csv.str("/status/phase") == "Failed" && !is_copy).then(|| Self {
            id: Id::of(csv),
            reason: Reason::of(csv.at("/status")),
            install_modes: supported.map(|mode| mode.text("/type")).collect(),
        })
    }
}
