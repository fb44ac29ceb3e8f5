//! A ClusterServiceVersion, from a file, a ConfigMap or a cluster.
//!
//! Decoding never fails: a field that is absent or has the wrong type is empty. To report that is
//! the job of `check`.

mod pod;
mod required;

use std::fmt;

pub use pod::{Container, ImageField, PodSpec};
pub use required::Required;

use super::field::{Field, Located, Place};
use super::version::{self, Version};

/// Before an architecture's name, in the labels. With no such label, OLM assumes amd64.
pub const ARCH_LABEL: &str = "operatorframework.io/arch.";

pub const ALL_NAMESPACES: &str = "AllNamespaces";
pub const INSTALL_MODES: [&str; 4] =
    ["OwnNamespace", "SingleNamespace", "MultiNamespace", ALL_NAMESPACES];

#[derive(Debug, Default)]
pub struct Csv {
    pub name: String,
    /// Those that are labelled `supported`. `None` if no label names any.
    pub architectures: Option<Vec<String>>,
    pub labels_line: usize,
    /// As it is written, which need not be a semantic version.
    pub version: Option<String>,
    pub replaces: Option<Located<String>>,
    pub skips: Vec<Located<String>>,
    pub skip_range: String,
    /// The JSON of the annotation `olm.properties`.
    pub properties: Option<Located<String>>,
    /// `None` if OLM cannot parse it, too.
    pub min_kube_version: Option<Located<Version>>,
    /// Those that it supports.
    pub install_modes: Vec<String>,
    pub install_modes_line: usize,
    pub owned_crds: Vec<CrdDescription>,
    pub webhooks: Vec<Webhook>,
    /// The ServiceAccounts that it gives permissions to, sorted.
    pub accounts: Vec<String>,
    pub deployments: Vec<DeploymentSpec>,
    pub related_images: Vec<ImageField>,
}

/// One version of a CRD, as a ClusterServiceVersion lists it.
#[derive(Debug)]
pub struct CrdDescription {
    pub name: String,
    pub version: String,
    pub kind: String,
    pub place: Place,
}

#[derive(Debug)]
pub struct Webhook {
    pub deployment: String,
    /// That of its Service.
    pub port: i64,
    /// Empty unless it is a conversion webhook.
    pub converted_crds: Vec<String>,
    pub line: usize,
}

#[derive(Debug)]
pub struct DeploymentSpec {
    pub name: String,
    pub selector: Located<Selector>,
    pub pod: PodSpec,
}

#[derive(Debug)]
pub struct Selector {
    pub match_labels: Vec<(String, String)>,
    /// Each as kubectl prints it.
    pub match_expressions: Vec<String>,
}

impl Csv {
    pub fn decode(object: &Field) -> Self {
        let (labels, spec) = (object.get("metadata.labels"), object.get("spec"));
        let (version, min_kube) = (spec.get("version").text(), spec.get("minKubeVersion"));
        let owned = spec.get("customresourcedefinitions.owned");
        let annotations = object.get("metadata.annotations");
        let properties = annotations.key("olm.properties");
        let related = spec.get("relatedImages");
        let (modes, deployments) = (spec.get("installModes"), spec.get("install.spec.deployments"));
        let supported = modes.items().filter(|mode| mode.get("supported").is_true());
        let related_images = related.items().map(|entry| ImageField::decode(entry.get("image")));
        Self {
            name: object.get("metadata.name").name(),
            architectures: architectures(&labels),
            labels_line: labels.value.line(),
            version: (!version.is_empty()).then(|| version.to_owned()),
            replaces: reference(spec.get("replaces")),
            skips: spec.get("skips").items().filter_map(reference).collect(),
            skip_range: annotations.key("olm.skipRange").text().to_owned(),
            properties: properties.value.as_str().map(|json| properties.locate(json.to_owned())),
            min_kube_version: version::parse_min_kube_version(min_kube.text())
                .map(|version| min_kube.locate(version)),
            install_modes: supported.map(|mode| mode.get("type").text().to_owned()).collect(),
            install_modes_line: modes.value.line(),
            owned_crds: owned.items().map(CrdDescription::decode).collect(),
            webhooks: spec.get("webhookdefinitions").items().map(Webhook::decode).collect(),
            accounts: accounts(&spec.get("install.spec")),
            deployments: deployments.items().map(DeploymentSpec::decode).collect(),
            related_images: related_images.collect(),
        }
    }

    pub fn supports_amd64(&self) -> bool {
        self.architectures.as_ref().is_none_or(|names| names.iter().any(|name| name == "amd64"))
    }
}

fn architectures(labels: &Field) -> Option<Vec<String>> {
    let mut supported = None;
    for (key, value) in labels.entries() {
        if let Some(architecture) = key.strip_prefix(ARCH_LABEL) {
            let supported: &mut Vec<_> = supported.get_or_insert_default();
            if value.text() == "supported" {
                supported.push(architecture.to_owned());
            }
        }
    }
    supported
}

fn accounts(strategy: &Field) -> Vec<String> {
    let mut names = Vec::new();
    for list in ["permissions", "clusterPermissions"] {
        names
            .extend(strategy.get(list).items().map(|entry| entry.get("serviceAccountName").name()));
    }
    names.sort();
    names
}

/// The name of another ClusterServiceVersion.
fn reference(field: Field) -> Option<Located<String>> {
    (!field.is_empty()).then(|| field.locate(field.name()))
}

impl CrdDescription {
    fn decode(entry: Field) -> Self {
        let [name, version, kind] = ["name", "version", "kind"].map(|key| entry.get(key).name());
        Self { name, version, kind, place: entry.place() }
    }
}

impl Webhook {
    pub const DEFAULT_PORT: i64 = 443;

    fn decode(entry: Field) -> Self {
        let port = entry.get("containerPort").value.as_i64().filter(|&port| port > 0);
        let mut converted_crds = Vec::new();
        if entry.get("type").text() == "ConversionWebhook" {
            converted_crds.extend(entry.get("conversionCRDs").items().map(|crd| crd.name()));
        }
        Self {
            deployment: entry.get("deploymentName").name(),
            port: port.unwrap_or(Self::DEFAULT_PORT),
            converted_crds,
            line: entry.value.line(),
        }
    }
}

impl DeploymentSpec {
    fn decode(entry: Field) -> Self {
        let selector = entry.get("spec.selector");
        Self {
            name: entry.get("name").name(),
            selector: selector.locate(Selector::decode(&selector)),
            pod: PodSpec::decode(&entry.get("spec.template.spec")),
        }
    }
}

impl Selector {
    pub fn decode(selector: &Field) -> Self {
        let label = |(key, value): (&str, Field)| (key.to_owned(), value.text().to_owned());
        let expression = |expression: Field| {
            let [key, operator] = ["key", "operator"].map(|name| expression.get(name).text());
            let values: Vec<_> = expression.get("values").texts().collect();
            format!("{key} {operator} ({})", values.join(","))
        };
        Self {
            match_labels: selector.get("matchLabels").entries().map(label).collect(),
            match_expressions: selector.get("matchExpressions").items().map(expression).collect(),
        }
    }
}

/// As kubectl prints it.
impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let labels = self.match_labels.iter().map(|(key, value)| format!("{key}={value}"));
        let terms: Vec<_> = labels.chain(self.match_expressions.iter().cloned()).collect();
        f.write_str(&terms.join(","))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::base::yaml;

    impl Csv {
        pub fn from_json(object: &Json) -> Self {
            Self::decode(&Field::root(yaml::parse(object.to_string().as_bytes()).unwrap().root()))
        }
    }

    #[test]
    fn fields_match_in_any_letter_case_but_the_keys_of_maps_do_not() {
        let pod = json!({"containers": [{"name": "b"}], "InitContainer\u{17F}": [{"NAME": "a"}]});
        let csv = Csv::from_json(&json!({
            "metadata": {"Annotations": {"olm.skiprange": "<1.0.0"}},
            "Spec": {"install": {"spec": {"deployments": [{"spec": {"template": {"spec": pod}}}]}}},
        }));
        let names = csv.deployments[0].pod.containers.iter().map(|container| &container.name);
        assert_eq!(names.collect::<Vec<_>>(), ["a", "b"]);
        assert_eq!(csv.skip_range, "");
    }

    #[test]
    fn a_wrong_type_reads_as_empty() {
        let modes = json!([{"type": "AllNamespaces", "supported": "true"}]);
        let csv =
            Csv::from_json(&json!({"spec": {"version": 1, "skips": "a", "installModes": modes}}));
        assert!(csv.version.is_none() && csv.skips.is_empty() && csv.install_modes.is_empty());
    }

    #[test]
    fn amd64_is_assumed_only_with_no_arch_label() {
        for (label, value, expected) in [
            ("app".to_owned(), "a", true),
            (format!("{ARCH_LABEL}amd64"), "supported", true),
            (format!("{ARCH_LABEL}amd64"), "unsupported", false),
            (format!("{ARCH_LABEL}arm64"), "supported", false),
        ] {
            let csv = Csv::from_json(&json!({"metadata": {"labels": {&label: value}}}));
            assert_eq!(csv.supports_amd64(), expected, "{label}: {value}");
        }
    }
}
