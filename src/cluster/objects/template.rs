//! What a pod has in common with the Job or the Deployment that made it.

use serde_json::Value as Json;

use super::{ADOPTED_ANNOTATION, Fields, Labels, UNPACK_LABEL};
use crate::base::credentials::masked;
use crate::olm::unpacker::{self, CATALOG_OPERATOR, command};

pub const OLM_OPERATOR: &str = "olm-operator";
pub const OPERATOR_CONTROLLER: &str = "operator-controller";
pub const CATALOGD: &str = "catalogd";
/// HyperShift's, on the pods of a tenant's control plane.
const HOSTED_LABELS: [&str; 2] = [
    "hypershift.openshift.io/control-plane-component",
    "hypershift.openshift.io/hosted-control-plane",
];
const EXTRACT: [&str; 3] = ["alpha", "bundle", "extract"];
/// The flags of the catalog operator that a diagnosis reads.
const FLAGS: [&str; 3] = ["namespace", "util-image", "kubeconfig"];
const GATES_FLAG: &str = "--feature-gates=";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct PodTemplate {
    pub labels: Labels,
    pub service_account: Option<String>,
    /// Each container's name and image, in the order in which they run.
    pub images: Vec<(String, String)>,

    /// Set for an unpack pod alone, as are the next three.
    pub configmap: Option<String>,
    pub bundle_image: Option<String>,
    /// OLM before 0.19 does not ask for gzip.
    pub predates_gzip: bool,
    /// Whether one of cpb's policies has changed its images.
    pub is_adopted: bool,

    /// Set for the catalog operator alone, as is the next.
    pub global_namespace: Option<String>,
    pub util_image: Option<String>,
    /// Whether it is part of the control plane of another cluster, which this one hosts.
    pub is_hosted: bool,
    /// Each as `NAME=VALUE`.
    feature_gates: Vec<String>,
}

impl PodTemplate {
    pub fn new(pod: &Json) -> Self {
        let containers =
            || pod.list("/spec/initContainers").iter().chain(pod.list("/spec/containers"));
        let commands: Vec<_> = containers().map(command).collect();
        let extract = commands.iter().find_map(|words| words.get(1..)?.strip_prefix(&EXTRACT));
        // Before 0.26, only its command tells an unpack Job from any other.
        let written = extract.and_then(|flags| flag(flags, "c"));
        let labels = pod.labels("/metadata/labels");
        let is_operator = classic_component(&labels).is_some();
        let operator_commands = if is_operator { &commands[..] } else { &[] };
        let [global_namespace, util_image, kubeconfig] =
            FLAGS.map(|name| operator_commands.iter().find_map(|words| flag(words, name)));
        let variable = containers().find_map(|spec| spec.entry("/env", "name", "CONTAINER_IMAGE"));
        let pull = pod.entry("/spec/initContainers", "name", "pull");
        let pulled_image = pull.and_then(|pull| pull.optional("/image"));
        Self {
            service_account: pod.optional("/spec/serviceAccountName"),
            images: containers().map(|spec| (spec.text("/name"), spec.text("/image"))).collect(),
            configmap: labels.get(UNPACK_LABEL).cloned().or(written),
            bundle_image: pulled_image.or_else(|| variable?.optional("/value")),
            predates_gzip: extract.is_some_and(|flags| !flags.contains(&"-z")),
            is_adopted: pod.annotation(ADOPTED_ANNOTATION).is_some(),
            global_namespace: global_namespace.filter(|name| !name.starts_with("$(")),
            util_image,
            is_hosted: kubeconfig.is_some_and(|path| !path.is_empty())
                || HOSTED_LABELS.iter().any(|label| labels.contains_key(label)),
            feature_gates: commands.iter().flat_map(|words| feature_gates(words)).collect(),
            labels,
        }
    }

    /// The last one wins.
    pub fn feature_gate(&self, name: &str) -> Option<&str> {
        self.feature_gates.iter().rev().find_map(|gate| gate.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn image_of(&self, container: &str) -> Option<&str> {
        self.images.iter().find(|(name, _)| name == container).map(|(_, image)| image.as_str())
    }

    /// Which controller of this cluster's OLM it is, classic or v1.
    pub fn olm_component(&self) -> Option<&'static str> {
        if self.is_hosted {
            return None;
        }
        let control_plane = self.labels.get("control-plane");
        let program = control_plane.and_then(|name| name.strip_suffix("-controller-manager"));
        let of_v1 = [OPERATOR_CONTROLLER, CATALOGD].into_iter().find(|&own| program == Some(own));
        classic_component(&self.labels).or(of_v1)
    }
}

fn classic_component(labels: &Labels) -> Option<&'static str> {
    let app = labels.get("app")?;
    [CATALOG_OPERATOR, OLM_OPERATOR].into_iter().find(|name| name == app)
}

fn flag(words: &[&str], name: &str) -> Option<String> {
    unpacker::flag(words, name).map(|value| masked(value).into_owned())
}

fn feature_gates(words: &[&str]) -> Vec<String> {
    let lists = words.iter().filter_map(|word| word.strip_prefix(GATES_FLAG));
    let gates = lists.flat_map(|list| list.split(',')).map(str::trim);
    let is_switch = |gate: &&str| gate.ends_with("=true") || gate.ends_with("=false");
    gates.filter(is_switch).map(|gate| masked(gate).into_owned()).collect()
}

/// A container's command line, cut down to what [`PodTemplate::new`] reads. The rest may be secret.
pub fn saved_args(container: &Json) -> Vec<String> {
    let words = command(container);
    let joined = |name: &str| Some(format!("--{name}={}", flag(&words, name)?));
    if !words.get(1..).is_some_and(|rest| rest.starts_with(&EXTRACT)) {
        let gates = feature_gates(&words).into_iter().map(|gate| format!("{GATES_FLAG}{gate}"));
        return FLAGS.into_iter().filter_map(joined).chain(gates).collect();
    }
    let mut saved: Vec<_> = ["opm"].into_iter().chain(EXTRACT).map(str::to_owned).collect();
    if let Some(configmap) = flag(&words, "c") {
        saved.push(format!("-c={configmap}"));
    }
    if words.contains(&"-z") {
        saved.push("-z".to_owned());
    }
    saved
}
