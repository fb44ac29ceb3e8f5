//! What extends the API server, and so can make it refuse a request.

use serde_json::Value as Json;

use super::{Deletion, Fields, FromJson, Id, Manager, Reason};
use crate::base::credentials::masked;

/// OLM notes each CSV whose plan has written a CRD, as `NAMESPACE/NAME`.
pub const ALONGSIDE_PREFIX: &str = "operatorframework.io/installed-alongside-";
/// Classic OLM labels all that an operator is made of with `PACKAGE.NAMESPACE` after this.
pub const COMPONENT_PREFIX: &str = "operators.coreos.com/";

pub struct InstalledCrd {
    pub name: String,
    pub manager: Option<Manager>,
    /// The CSVs with which classic OLM has written it.
    pub installed_with: Vec<Id>,
    /// Whether either OLM has left a mark on it.
    pub is_from_olm: bool,
    pub served_versions: Vec<String>,
    pub stored_versions: Vec<String>,
    /// The Service of its conversion webhook.
    pub conversion: Option<Id>,
    /// Why its names are not accepted, or it is not established.
    pub refusal: Option<Reason>,
    pub deletion: Option<Deletion>,
}

impl FromJson for InstalledCrd {
    fn from_json(crd: &Json) -> Option<Self> {
        let mut installed_with = Vec::new();
        for (key, value) in crd.labels("/metadata/annotations").0 {
            if key.starts_with(ALONGSIDE_PREFIX)
                && let Some((namespace, name)) = masked(&value).split_once('/')
            {
                installed_with.push(Id::new(namespace, name));
            }
        }
        let (labels, manager) = (crd.labels("/metadata/labels"), Manager::of(crd));
        let is_component = labels.0.iter().any(|(key, _)| key.starts_with(COMPONENT_PREFIX));
        let served = crd.list("/spec/versions").iter().filter(|version| version["served"] == true);
        let refusal =
            ["NamesAccepted", "Established"].iter().find_map(|kind| crd.condition(kind, "False"));
        Some(Self {
            name: crd.text("/metadata/name"),
            is_from_olm: is_component
                || !installed_with.is_empty()
                || manager.as_ref().is_some_and(Manager::is_olm),
            manager,
            installed_with,
            served_versions: served.map(|version| version.text("/name")).collect(),
            stored_versions: crd.texts("/status/storedVersions"),
            conversion: service(crd.at("/spec/conversion/webhook/clientConfig")),
            refusal: refusal.map(Reason::new),
            deletion: Deletion::of(crd),
        })
    }
}

/// A validating or a mutating one.
pub struct WebhookConfiguration {
    pub name: String,
    pub manager: Option<Manager>,
    pub webhooks: Vec<Webhook>,
}

pub struct Webhook {
    pub name: String,
    /// `None` where it has a URL.
    pub service: Option<Id>,
}

impl FromJson for WebhookConfiguration {
    fn from_json(configuration: &Json) -> Option<Self> {
        let webhook = |webhook: &Json| Webhook {
            name: webhook.text("/name"),
            service: service(&webhook["clientConfig"]),
        };
        Some(Self {
            name: configuration.text("/metadata/name"),
            manager: Manager::of(configuration),
            webhooks: configuration.list("/webhooks").iter().map(webhook).collect(),
        })
    }
}

pub struct ApiService {
    pub manager: Option<Manager>,
    /// `None` where the API server itself serves it.
    pub service: Option<Id>,
    pub outage: Option<Reason>,
}

impl FromJson for ApiService {
    fn from_json(api: &Json) -> Option<Self> {
        Some(Self {
            manager: Manager::of(api),
            service: service(&api["spec"]),
            outage: api.condition("Available", "False").map(Reason::new),
        })
    }
}

/// An object of which it only matters that it exists, and whose it is.
pub struct Managed {
    pub manager: Option<Manager>,
}

impl FromJson for Managed {
    fn from_json(object: &Json) -> Option<Self> {
        Some(Self { manager: Manager::of(object) })
    }
}

fn service(holder: &Json) -> Option<Id> {
    let name = holder.optional("/service/name")?;
    Some(Id { namespace: holder.text("/service/namespace"), name })
}
