//! What other rules need to know of a ClusterServiceVersion.

use crate::check::findings::{Place, brief};
use crate::job::extract::pack::stock;
use crate::olm::field::Field;
use crate::olm::kinds::ARCH_LABEL;
use crate::olm::version::{self, Version};

/// Only one whose JSON etcd would store is read into this, which bounds it.
pub struct Csv {
    pub lineage: Lineage,
    pub owned: Vec<CrdUse>,
    pub min_kube_version: Option<(Version, Place)>,
    pub claims_amd64: bool,
    /// What the icons take in stock OLM's ConfigMap, where sizes are wanted.
    pub icon_bytes: u64,
}

pub struct CrdUse {
    pub name: String,
    pub version: String,
    pub kind: String,
    pub place: Place,
}

/// What bears on an upgrade to it or from it.
#[derive(Clone, Default)]
pub struct Lineage {
    pub name: String,
    pub version: Option<Version>,
    pub replaces: Option<(String, Place)>,
    pub skips: Vec<(String, Place)>,
    pub skip_range: String,
    pub selectors: Vec<Selector>,
}

#[derive(Clone)]
pub struct Selector {
    pub deployment: String,
    /// As kubectl prints it.
    pub text: String,
    pub place: Place,
}

impl Csv {
    pub fn of(object: &Field, wants_sizes: bool) -> Self {
        let spec = object.get("spec");
        let owned = |crd: Field| CrdUse {
            name: brief(crd.get("name").text()),
            version: brief(crd.get("version").text()),
            kind: brief(crd.get("kind").text()),
            place: Place::of(&crd),
        };
        let icons = spec.get("icon");
        let icons = icons.items().filter(|_| wants_sizes);
        let icon: String = icons.map(|icon| icon.get("base64data").text()).collect();
        let least = spec.get("minKubeVersion");
        Self {
            lineage: Lineage::of(object),
            owned: spec.get("customresourcedefinitions.owned").items().map(owned).collect(),
            min_kube_version: min_kube_version(&least).map(|it| (it, Place::of(&least))),
            claims_amd64: claims_amd64(&object.get("metadata.labels")),
            icon_bytes: if icon.is_empty() { 0 } else { stock::stored_size(icon.as_bytes()) },
        }
    }
}

fn claims_amd64(labels: &Field) -> bool {
    labels.key(&format!("{ARCH_LABEL}amd64")).text() == "supported"
        || !labels.entries().any(|(key, _)| key.starts_with(ARCH_LABEL))
}

/// OLM's parser for this one takes leading zeros, but wants all three numbers.
pub fn min_kube_version(field: &Field) -> Option<Version> {
    let text = field.text();
    version::parse_tolerantly(text).filter(|_| text.matches('.').count() >= 2)
}

impl Lineage {
    fn of(object: &Field) -> Self {
        let spec = object.get("spec");
        let name = |it: Field| (!it.is_empty()).then(|| (brief(it.text()), Place::of(&it)));
        let range = object.get("metadata.annotations").key("olm.skipRange").text();
        Self {
            name: brief(object.get("metadata.name").text()),
            version: version::parse_tolerantly(spec.get("version").text()),
            replaces: name(spec.get("replaces")),
            skips: spec.get("skips").items().filter_map(name).collect(),
            skip_range: range.to_owned(),
            selectors: spec.get("install.spec.deployments").items().map(Selector::of).collect(),
        }
    }
}

impl Selector {
    fn of(deployment: Field) -> Self {
        let selector = deployment.get("spec.selector");
        let (labels, expressions) = (selector.get("matchLabels"), selector.get("matchExpressions"));
        let labels = labels.entries().map(|(key, value)| format!("{key}={}", value.text()));
        let expressions = expressions.items().map(|it| {
            let values: Vec<_> = it.get("values").texts().collect();
            format!("{} {} ({})", it.get("key").text(), it.get("operator").text(), values.join(","))
        });
        Self {
            deployment: brief(deployment.get("name").text()),
            text: labels.chain(expressions).collect::<Vec<_>>().join(","),
            place: Place::of(&selector),
        }
    }
}
