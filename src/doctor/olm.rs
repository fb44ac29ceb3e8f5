//! What was seen of this cluster's own OLM: the two operators of classic OLM, and the two of v1.

use std::collections::{BTreeMap, BTreeSet};

use crate::cluster::Snapshot;
use crate::cluster::objects::{Deployment, Id, Pod, PodTemplate};
use crate::olm::unpacker::CATALOG_OPERATOR;

/// OLM's own package server is a CSV that OLM's manifests keep up to date.
pub const PACKAGE_SERVER: &str = "packageserver";
const ON_OPENSHIFT: &str = "openshift-operator-lifecycle-manager";
const USUAL_NAMESPACES: [&str; 5] =
    [ON_OPENSHIFT, "olm", "openshift-operator-controller", "openshift-catalogd", "olmv1-system"];

pub struct Olm<'s> {
    components: BTreeMap<&'s str, Component<'s>>,
}

#[derive(Default)]
pub struct Component<'s> {
    pub namespace: &'s str,
    pub deployment: Option<&'s Deployment>,
    /// Those that have not ended.
    pub pods: Vec<&'s Pod>,
    pub has_ready_pod: bool,
    /// That of its Deployment, or else of a pod.
    pub template: Option<&'s PodTemplate>,
}

impl<'s> Olm<'s> {
    pub fn new(cluster: &'s Snapshot) -> Self {
        let mut seen = BTreeMap::<(&str, &str), Component>::new();
        for deployment in cluster.deployments().seen() {
            let Some(name) = deployment.template.olm_component() else { continue };
            let component = seen.entry((name, &deployment.id.namespace)).or_default();
            component.deployment.get_or_insert(deployment);
            component.template.get_or_insert(&deployment.template);
        }
        for pod in cluster.pods().seen() {
            let Some(name) = pod.template.olm_component() else { continue };
            let component = seen.entry((name, &pod.id.namespace)).or_default();
            component.template.get_or_insert(&pod.template);
            component.has_ready_pod |= pod.is_ready;
            if !pod.has_ended() && !pod.is_deleted {
                component.pods.push(pod);
            }
        }
        // A cluster that hosts control planes has one more of each for every tenant.
        let catalogs = BTreeSet::from_iter(cluster.catalogs().seen().map(|own| &*own.id.namespace));
        let mut candidates = Vec::from_iter(seen);
        candidates.sort_by_key(|((_, namespace), component)| {
            let is_usual = USUAL_NAMESPACES.contains(namespace);
            (is_usual, catalogs.contains(namespace), component.has_ready_pod)
        });
        let mut components = BTreeMap::new();
        for ((name, namespace), component) in candidates {
            components.insert(name, Component { namespace, ..component });
        }
        Self { components }
    }

    pub fn component(&self, name: &str) -> Option<&Component<'s>> {
        self.components.get(name)
    }

    pub fn catalog_operator(&self) -> Option<&'s PodTemplate> {
        self.component(CATALOG_OPERATOR)?.template
    }

    /// The namespace whose catalogs every Subscription may use.
    pub fn global_namespace(&self) -> Option<&'s str> {
        self.catalog_operator()?.global_namespace.as_deref()
    }

    /// Of an operator of classic OLM. Where none was seen, the usual one beside such a catalog.
    pub fn deployment(&self, name: &str, catalog_namespace: &str) -> Id {
        let usual = if catalog_namespace.starts_with("openshift-") { ON_OPENSHIFT } else { "olm" };
        let seen = self.component(name).or(self.component(CATALOG_OPERATOR));
        Id::new(seen.map_or(usual, |component| component.namespace), name)
    }
}
