//! Who has made an object and keeps it, by the marks that each tool leaves.

use std::fmt;

use serde_json::Value as Json;

use super::{Fields, Id};

const CSV_LABELS: [&str; 2] = ["olm.owner", "olm.owner.namespace"];
pub const EXTENSION_LABEL: &str = "olm.operatorframework.io/owner-name";
const FLUX_LABELS: [&str; 2] =
    ["kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace"];
const ARGO_LABEL: &str = "argocd.argoproj.io/instance";
const TOOL_LABEL: &str = "app.kubernetes.io/managed-by";
pub const MANAGER_LABELS: [&str; 7] = [
    CSV_LABELS[0],
    CSV_LABELS[1],
    EXTENSION_LABEL,
    FLUX_LABELS[0],
    FLUX_LABELS[1],
    ARGO_LABEL,
    TOOL_LABEL,
];

const HELM_ANNOTATIONS: [&str; 2] = ["meta.helm.sh/release-name", "meta.helm.sh/release-namespace"];
/// `APPLICATION:GROUP/KIND:NAMESPACE/NAME`
const ARGO_ANNOTATION: &str = "argocd.argoproj.io/tracking-id";
pub const MANAGER_ANNOTATIONS: [&str; 3] =
    [HELM_ANNOTATIONS[0], HELM_ANNOTATIONS[1], ARGO_ANNOTATION];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Manager {
    Csv(Id),
    Extension(String),
    /// A release.
    Helm(Id),
    /// An application.
    ArgoCd(String),
    /// A Kustomization.
    Flux(Id),
    Object {
        kind: String,
        name: String,
    },
    Tool(String),
}

impl Manager {
    pub fn of(object: &Json) -> Option<Self> {
        let pair = |read: fn(&Json, &str) -> Option<String>, [name, namespace]: [&str; 2]| {
            let namespace = read(object, namespace).unwrap_or(object.text("/metadata/namespace"));
            Some(Id { namespace, name: read(object, name)? })
        };
        // OLM v1 installs with Helm, so its own label comes first.
        if let Some(name) = object.label(EXTENSION_LABEL) {
            return Some(Self::Extension(name));
        }
        if let Some(release) = pair(Json::annotation, HELM_ANNOTATIONS) {
            return Some(Self::Helm(release));
        }
        if let Some(csv) = pair(Json::label, CSV_LABELS) {
            return Some(Self::Csv(csv));
        }
        if let Some(kustomization) = pair(Json::label, FLUX_LABELS) {
            return Some(Self::Flux(kustomization));
        }
        if let Some(tracked) = object.annotation(ARGO_ANNOTATION).or(object.label(ARGO_LABEL)) {
            return Some(Self::ArgoCd(tracked.split(':').next().unwrap_or_default().to_owned()));
        }
        let Some(owner) = object.list("/metadata/ownerReferences").first() else {
            return object.label(TOOL_LABEL).map(Self::Tool);
        };
        let (kind, name) = (owner.text("/kind"), owner.text("/name"));
        Some(match kind.as_str() {
            "ClusterServiceVersion" => Self::Csv(Id { name, ..Id::from_metadata(object) }),
            "ClusterExtension" => Self::Extension(name),
            _ => Self::Object { kind, name },
        })
    }

    pub fn is_olm(&self) -> bool {
        matches!(self, Self::Csv(_) | Self::Extension(_))
    }
}

impl fmt::Display for Manager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Csv(id) => write!(f, "the CSV {id}"),
            Self::Extension(name) => write!(f, "the ClusterExtension {name}"),
            Self::Helm(id) => write!(f, "the Helm release {id}"),
            Self::ArgoCd(name) => write!(f, "the Argo CD application {name}"),
            Self::Flux(id) => write!(f, "the Flux Kustomization {id}"),
            Self::Object { kind, name } => write!(f, "the {kind} {name}"),
            Self::Tool(name) => write!(f, "{name}"),
        }
    }
}
