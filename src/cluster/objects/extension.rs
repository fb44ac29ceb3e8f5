//! What an admin writes for OLM v1: a ClusterExtension, and the ClusterCatalogs that it draws on.

use std::fmt;
use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Deletion, Fields, FromJson, Id, Labels, Reason};

/// catalogd's webhook gives each catalog this label, with its name.
pub const CATALOG_NAME_LABEL: &str = "olm.operatorframework.io/metadata.name";
/// Reasons of the condition `Progressing`.
const OBSTACLES: [&str; 4] =
    ["Retrying", "Blocked", "InvalidConfiguration", "ProgressDeadlineExceeded"];
const PREFLIGHT: &str = "/spec/install/preflight/crdUpgradeSafety/enforcement";
pub const DEPRECATIONS: [&str; 3] = ["PackageDeprecated", "ChannelDeprecated", "BundleDeprecated"];

pub struct Extension {
    /// It is cluster-scoped. The namespace is where its operator runs.
    pub id: Id,
    pub package: String,
    pub channels: Vec<String>,
    /// The version, or the range of versions, that it asks for.
    pub range: Option<String>,
    pub selector: CatalogSelector,
    pub service_account: Option<String>,
    /// Whether it may move to a version that no upgrade edge leads to.
    pub is_self_certified: bool,
    /// Whether it turns off the check of its CRDs' changes.
    pub skips_preflight: bool,
    pub deletion: Option<Deletion>,

    pub status: Reconciliation,
    /// The one that OLM calls installed.
    pub version: Option<String>,
    pub bundle: Option<String>,
    /// Set while the Boxcutter runtime waits for the objects of a revision.
    pub rollout: Option<Reason>,
    /// What Boxcutter's probes say of an object that is not ready.
    pub unavailable: Option<Reason>,
    /// The type and the notice of each condition of deprecation that holds.
    pub deprecations: Vec<(&'static str, String)>,
    /// Whether the last attempt to resolve it found no catalog that has it.
    pub lacks_catalog_data: bool,
}

impl FromJson for Extension {
    fn from_json(extension: &Json) -> Option<Self> {
        let source = extension.at("/spec/source/catalog");
        let progress = extension.condition("Progressing", "True");
        let deprecation = |kind| Some((kind, extension.condition(kind, "True")?.text("/message")));
        // Boxcutter keeps the conditions of a revision that is not yet installed apart.
        let revisions = extension.list("/status/activeRevisions").iter().rev();
        let probes = revisions.chain([&extension["status"]]).find_map(|holder| {
            holder.entry("/conditions", "type", "Available").filter(|own| own["status"] == "False")
        });
        Some(Self {
            id: Id::new(&extension.text("/spec/namespace"), &extension.text("/metadata/name")),
            package: source.optional("/packageName").unwrap_or(extension.text("/spec/packageName")),
            channels: source.texts("/channels"),
            range: source.optional("/version"),
            selector: CatalogSelector(source["selector"].clone()),
            service_account: extension.optional("/spec/serviceAccount/name"),
            is_self_certified: source["upgradeConstraintPolicy"] == "SelfCertified",
            skips_preflight: extension.str(PREFLIGHT) == "None",
            deletion: Deletion::of(extension),
            bundle: extension.optional("/status/install/bundle/name"),
            status: Reconciliation::new(extension, "Installed"),
            version: extension.optional("/status/install/bundle/version"),
            rollout: progress.filter(|own| own["reason"] == "RollingOut").map(Reason::new),
            unavailable: probes.map(Reason::new),
            deprecations: DEPRECATIONS.into_iter().filter_map(deprecation).collect(),
            lacks_catalog_data: extension.condition("PackageDeprecated", "Unknown").is_some(),
        })
    }
}

pub struct ClusterCatalog {
    pub name: String,
    pub labels: Labels,
    pub image: Option<String>,
    /// The one that it serves, by digest.
    pub resolved_image: Option<String>,
    pub priority: i64,
    pub is_turned_off: bool,
    pub is_polled: bool,
    pub deletion: Option<Deletion>,
    pub status: Reconciliation,
}

impl FromJson for ClusterCatalog {
    fn from_json(catalog: &Json) -> Option<Self> {
        Some(Self {
            name: catalog.text("/metadata/name"),
            labels: catalog.labels("/metadata/labels"),
            image: catalog.optional("/spec/source/image/ref"),
            resolved_image: catalog.optional("/status/resolvedSource/image/ref"),
            priority: catalog["spec"]["priority"].as_i64().unwrap_or(0),
            is_turned_off: catalog["spec"]["availabilityMode"] == "Unavailable",
            is_polled: catalog.has("/spec/source/image/pollIntervalMinutes"),
            deletion: Deletion::of(catalog),
            status: Reconciliation::new(catalog, "Serving"),
        })
    }
}

/// How far its controller has got with an extension or a catalog. Both tell that in the same way.
pub struct Reconciliation {
    /// Whether it has conditions, and they are of its present `spec`.
    pub is_current: bool,
    pub has_conditions: bool,
    /// Installed or serving, though perhaps not what the `spec` asks for.
    pub has_result: bool,
    /// What keeps it from its present `spec`.
    pub obstacle: Option<Reason>,
    /// When anything but its status was last written. kubectl leaves out the fields that tell.
    pub asked: Option<SystemTime>,
    /// The latest of that and of its transitions. A new obstacle is no transition.
    pub moved: Option<SystemTime>,
    /// The latest of that and of the last change to its status.
    pub answered: Option<SystemTime>,
}

impl Reconciliation {
    fn new(object: &Json, goal: &str) -> Self {
        let conditions = object.list("/status/conditions");
        let goal = object.entry("/status/conditions", "type", goal);
        let progress = object.entry("/status/conditions", "type", "Progressing");
        let generation = object["metadata"]["generation"].as_u64();
        let observed = progress.or(goal).and_then(|own| own["observedGeneration"].as_u64());
        let is_behind = observed.is_some() && observed < generation;

        let failed = match progress {
            Some(progress) => OBSTACLES.contains(&progress.str("/reason")).then_some(progress),
            // Releases before 1.0 have a condition for each step.
            None => conditions.iter().find(|step| step.str("/reason").ends_with("Failed")),
        };
        let mut obstacle = failed.filter(|_| !is_behind).map(Reason::new);
        // Where it cannot tell what is installed, only that condition has the error.
        if let Some((obstacle, goal)) = obstacle.as_mut().zip(goal)
            && goal["status"] == "Unknown"
            && obstacle.mentions(&["to get installed bundle", "missing ServiceAccount"])
        {
            obstacle.message = goal.text("/message");
        }

        let written = |is_status: bool| {
            let writers = object.list("/metadata/managedFields").iter();
            let writers = writers.filter(|writer| (writer["subresource"] == "status") == is_status);
            writers.filter_map(|writer| writer.time("/time")).max()
        };
        let mut asked = written(false).or(object.created());
        // A change that only takes a field away leaves no time.
        if is_behind && (written(true).is_none() || asked < written(true)) {
            asked = None;
        }
        let transition = failed.or(progress).and_then(|own| own.time("/lastTransitionTime"));
        let moved = asked.max(transition).max(object.time("/status/lastUnpacked"));
        Self {
            is_current: !conditions.is_empty() && !is_behind,
            has_conditions: !conditions.is_empty(),
            has_result: goal.is_some_and(|goal| goal["status"] == "True"),
            obstacle,
            asked,
            moved,
            answered: moved.max(written(true)),
        }
    }
}

/// A LabelSelector. With no term, it picks every catalog.
pub struct CatalogSelector(Json);

impl CatalogSelector {
    pub fn picks(&self, catalog: &ClusterCatalog) -> bool {
        catalog.labels.match_selector(&self.0)
    }

    /// The catalog that it asks for by name.
    pub fn name(&self) -> Option<&str> {
        self.0["matchLabels"][CATALOG_NAME_LABEL].as_str()
    }
}

/// As kubectl takes it after `-l`.
impl fmt::Display for CatalogSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut terms = self.0.labels("/matchLabels").terms();
        for expression in self.0.list("/matchExpressions") {
            let (key, values) = (expression.text("/key"), expression.texts("/values").join(","));
            terms.push(match expression.str("/operator") {
                "Exists" => key,
                "DoesNotExist" => format!("!{key}"),
                operator => format!("{key} {} ({values})", operator.to_lowercase()),
            });
        }
        f.write_str(&terms.join(","))
    }
}
