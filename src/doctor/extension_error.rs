//! Reads the error that operator-controller puts into the conditions of a ClusterExtension.
//!
//! It is a chain of Go errors from the first step that failed, and its reason is nearly always
//! `Retrying`. The phrases are those of releases 1.0 to 1.11, of Helm and of Boxcutter.

use super::finding::Stage;
use crate::cluster::objects::{Id, Reason};

const NO_ACCOUNT: [&str; 2] = ["service account \"", "serviceaccounts \""];
const STALE_TOKEN: [&str; 2] = [": Unauthorized", "asked for the client to provide credentials"];
const DENIED: [&str; 4] = [
    "is forbidden: User \"",
    "attempting to grant RBAC permissions",
    "cannot set blockOwnerDeletion",
    "service account requires the following permissions",
];
const INVALID_SOURCE: [&str; 2] = ["desired version range", "desired catalog selector is invalid"];
const INVALID_CONFIG: [&str; 5] = [
    "invalid ClusterExtension configuration",
    "invalid bundle configuration",
    "invalid deploymentConfig",
    "invalid target namespaces",
    "invalid watch namespace",
];
const BAD_ENTRY: [&str; 2] =
    ["error finding upgrade edges", "error getting resolved bundle version"];
const PULL: [&str; 8] = [
    "error creating image source",
    "error copying image",
    "error getting manifest",
    "error parsing image reference",
    "error resolving canonical reference",
    "error loading policy context",
    "error applying image",
    "error unpacking image",
];
const UNSUPPORTED: [(&str, Feature); 9] = [
    ("has a dependency declared", Feature::Dependency),
    ("does not support AllNamespaces", Feature::InstallMode),
    ("do not support targeting all namespaces", Feature::InstallMode),
    ("must support at least one of", Feature::MultiNamespace),
    // The typo is OLM's.
    ("apiServiceDefin", Feature::ApiService),
    ("webhookDefinitions are not supported", Feature::Webhook),
    ("conversion webhooks are only supported", Feature::Conversion),
    ("contains forbidden rule", Feature::WebhookRule),
    ("unsupported resource", Feature::Kind),
];
const MALFORMED: [&str; 19] = [
    "error converting YAML to JSON",
    "error unmarshaling JSON",
    "subdirectories are not allowed",
    "error parsing objects in",
    "no ClusterServiceVersion found",
    "metadata/annotations.yaml",
    "properties.yaml",
    "csv.metadata.annotations",
    "open manifests",
    "cluster service version contains duplicate",
    "invalid cluster service version",
    "not found in bundle",
    "bundle contains duplicate",
    "package name is empty",
    "webhook of type '",
    "duplicate webhook '",
    "conversion webhook '",
    "conversion webhooks [",
    "custom resource definition '",
];

#[derive(Debug, PartialEq)]
pub enum Fault<'m> {
    /// Its namespace may be missing too.
    NoAccount,
    NoNamespace(&'m str),
    /// The controller has kept the token of an earlier account of the same name.
    StaleToken,
    InvalidSource,
    /// Helm takes its name for that of a release.
    LongName,
    /// The catalog of this name could not be read.
    Catalog(&'m str),
    BadEntry,
    NoBundle,
    /// The catalogs that have it.
    Ambiguous(Vec<&'m str>),
    Pull,
    Unsupported(Feature),
    Malformed,
    InvalidConfig,
    Denied,
    /// The check of upgrade safety refuses the CRD of this name.
    CrdChange(&'m str),
    Taken(Object<'m>),
    Unserved {
        kind: &'m str,
        api: &'m str,
    },
    /// Helm's release is marked as pending.
    Interrupted,
    /// Boxcutter has given up waiting for the objects.
    Deadline,
    /// Any other failure to apply a bundle.
    Refused,
    Unknown,
}

/// What a bundle may have under classic OLM, and not under v1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Feature {
    Dependency,
    InstallMode,
    MultiNamespace,
    ApiService,
    Webhook,
    Conversion,
    WebhookRule,
    Kind,
}

#[derive(Debug, PartialEq)]
pub struct Object<'m> {
    pub kind: &'m str,
    pub id: Id,
}

impl<'m> Fault<'m> {
    pub fn new(reason: &'m Reason) -> Self {
        let stated = Self::before_bundle(reason).or_else(|| Self::of_bundle(reason));
        stated.or_else(|| Self::of_objects(reason)).unwrap_or(Self::Unknown)
    }

    fn before_bundle(reason: &'m Reason) -> Option<Self> {
        let message = reason.message.as_str();
        let is_missing = |phrase: &&str| missing(message, phrase).is_some();
        Some(if let Some(catalog) = between(message, " from catalog \"", "\"") {
            Self::Catalog(catalog)
        } else if let Some(catalogs) = between(message, "with the same priority [", "]") {
            Self::Ambiguous(catalogs.split(' ').collect())
        } else if reason.mentions(&["no bundles found"]) {
            Self::NoBundle
        } else if reason.mentions(&INVALID_SOURCE) {
            Self::InvalidSource
        } else if reason.mentions(&["release name is invalid", "invalid release name"]) {
            Self::LongName
        } else if reason.mentions(&BAD_ENTRY) {
            Self::BadEntry
        } else if NO_ACCOUNT.iter().any(is_missing) {
            Self::NoAccount
        } else {
            return None;
        })
    }

    fn of_bundle(reason: &Reason) -> Option<Self> {
        let unsupported = UNSUPPORTED.iter().find(|(phrase, _)| reason.mentions(&[phrase]));
        Some(if reason.mentions(&PULL) {
            Self::Pull
        } else if reason.mentions(&["admission webhook \"", "ValidatingAdmissionPolicy '"]) {
            // A third party may say anything.
            Self::Refused
        } else if let Some((_, feature)) = unsupported {
            Self::Unsupported(*feature)
        } else if reason.code == "InvalidConfiguration" || reason.mentions(&INVALID_CONFIG) {
            Self::InvalidConfig
        } else if reason.mentions(&MALFORMED) {
            Self::Malformed
        } else {
            return None;
        })
    }

    fn of_objects(reason: &'m Reason) -> Option<Self> {
        let message = reason.message.as_str();
        let unserved = between(message, "no matches for kind \"", "\"").zip(between(
            message,
            "\" in version \"",
            "\"",
        ));
        Some(if let Some(crd) = between(message, "validating upgrade for CRD \"", "\"") {
            Self::CrdChange(crd)
        } else if let Some(object) = Object::in_the_way(message) {
            Self::Taken(object)
        } else if let Some((kind, api)) = unserved {
            Self::Unserved { kind, api }
        } else if let Some(namespace) = missing(message, "namespaces \"") {
            Self::NoNamespace(namespace)
        } else if reason.mentions(&DENIED) {
            Self::Denied
        } else if reason.mentions(&STALE_TOKEN) || message == "Unauthorized" {
            Self::StaleToken
        } else if reason.mentions(&["another operation (install/upgrade/rollback)"]) {
            Self::Interrupted
        } else if reason.code == "ProgressDeadlineExceeded"
            && (message.ends_with(" is rolling out.") || !message.contains("Last status"))
        {
            Self::Deadline
        } else if reason.mentions(&["resolved bundle", "validation error: ", "Last status"]) {
            Self::Refused
        } else {
            return None;
        })
    }

    pub fn stage(&self) -> Stage {
        match self {
            Self::Catalog(_) | Self::BadEntry => Stage::Catalog,
            Self::InvalidSource
            | Self::NoBundle
            | Self::Ambiguous(_)
            | Self::Unsupported(Feature::Dependency) => Stage::Resolution,
            Self::Pull => Stage::Unpack,
            Self::Unsupported(_) | Self::Malformed | Self::InvalidConfig => Stage::Bundle,
            Self::NoNamespace(_)
            | Self::Denied
            | Self::CrdChange(_)
            | Self::Taken(_)
            | Self::Unserved { .. }
            | Self::Interrupted
            | Self::Refused => Stage::Plan,
            Self::Deadline => Stage::Pods,
            Self::NoAccount | Self::StaleToken | Self::LongName | Self::Unknown => Stage::OlmV1,
        }
    }
}

impl<'m> Object<'m> {
    fn in_the_way(message: &'m str) -> Option<Self> {
        let before = |end| message.split_once(end).map(|(start, _)| start);
        // `KIND 'NAME' already exists in namespace 'NAMESPACE'`, or on an upgrade Helm's own
        // `KIND "NAME" in namespace "NAMESPACE" exists`.
        if let Some(start) = before(" and cannot be managed").or(before(" and cannot be imported"))
        {
            let mut parts = start.rsplit(['\'', '"']).skip(1);
            let (namespace, name, kind) = (parts.next()?, parts.nth(1)?, parts.next()?);
            let kind = kind.split_whitespace().next_back()?;
            return Some(Self { kind, id: Id::new(namespace, name) });
        }
        // Boxcutter's `Object KIND.GROUP/VERSION NAMESPACE/NAME`
        let (_, collisions) = message.split_once("object collisions")?;
        let mut words = collisions.split_whitespace().skip_while(|&word| word != "Object").skip(1);
        let (kind, (namespace, name)) =
            (words.next()?.split('.').next()?, words.next()?.split_once('/')?);
        Some(Self { kind, id: Id::new(namespace, name) })
    }
}

/// The version of the bundle that OLM has chosen.
pub fn resolved_version(message: &str) -> Option<&str> {
    let rolling_out = || message.strip_suffix(" is rolling out.")?.rsplit(' ').next();
    between(message, "\" with version \"", "\"").or_else(rolling_out)
}

pub fn between<'m>(message: &'m str, start: &str, end: &str) -> Option<&'m str> {
    Some(message.split_once(start)?.1.split_once(end)?.0)
}

/// Of `PHRASE"NAME" not found`
fn missing<'m>(message: &'m str, phrase: &str) -> Option<&'m str> {
    message.split(phrase).skip(1).find_map(|rest| {
        let (name, verdict) = rest.split_once('"')?;
        verdict.starts_with(" not found").then_some(name)
    })
}
