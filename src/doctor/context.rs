//! What every rule has at hand: the snapshot, and what follows from it without judgement.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use super::adoption::Adoption;
use super::fix::Kubectl;
use super::install::Subscribed;
use super::unpack::{self, Unpack, UnpackedBundles};
use crate::cluster::objects::{Deployment, Extension, Id, Pod, PodTemplate};
use crate::cluster::{Coverage, Objects, Snapshot};
use crate::olm::unpacker::CATALOG_OPERATOR;

pub struct Context<'s> {
    pub snapshot: &'s Snapshot,
    pub objects: &'s Objects,
    pub coverage: &'s Coverage,
    pub kubectl: &'s Kubectl,
    /// Every Subscription that was seen, chosen or not, in the order of their names.
    pub installs: Vec<Subscribed<'s>>,
    /// Those that are in the chosen namespace, or are waited on by a chosen Subscription.
    pub unpacks: Vec<Unpack<'s>>,
    pub bundles: UnpackedBundles<'s>,
    pub adoption: Adoption,
    /// What was seen of OLM's two operators, by name.
    pub olm: BTreeMap<&'s str, Component<'s>>,
    /// The namespace whose catalogs every Subscription may use.
    pub global_namespace: Option<&'s str>,
}

#[derive(Default)]
pub struct Component<'s> {
    pub deployment: Option<&'s Deployment>,
    /// Those that have not ended.
    pub pods: Vec<&'s Pod>,
    pub has_ready_pod: bool,
    /// That of its Deployment, or else of a pod.
    template: Option<&'s PodTemplate>,
    namespaces: BTreeSet<&'s str>,
}

impl<'s> Context<'s> {
    pub fn new(snapshot: &'s Snapshot, kubectl: &'s Kubectl) -> Self {
        let Snapshot { objects, coverage, .. } = snapshot;
        let olm = components(objects);
        let catalog_operator = olm.get(CATALOG_OPERATOR).and_then(|seen| seen.template);
        let installs = Subscribed::all(snapshot);
        let unpacks = unpack::chosen(snapshot, &installs);
        Self {
            snapshot,
            objects,
            coverage,
            kubectl,
            installs,
            bundles: UnpackedBundles::new(objects, &unpacks),
            unpacks,
            adoption: Adoption::new(snapshot, catalog_operator),
            olm,
            global_namespace: catalog_operator.and_then(|pod| pod.global_namespace.as_deref()),
        }
    }

    pub fn install(&self, subscription: &Id) -> Option<&Subscribed<'s>> {
        self.installs.get(self.installs.binary_search_by_key(&subscription, Subscribed::id).ok()?)
    }

    pub fn chosen_installs(&self) -> impl Iterator<Item = &Subscribed<'s>> {
        self.installs.iter().filter(|install| self.coverage.choice.has_subscription(install.id()))
    }

    /// With the neighbours of those that were chosen by name, which may hold them up.
    pub fn installs_of_chosen_namespaces(&self) -> impl Iterator<Item = &Subscribed<'s>> {
        let choice = &self.coverage.choice;
        self.installs.iter().filter(|install| choice.has_namespace(&install.id().namespace))
    }

    pub fn chosen_extensions(&self) -> impl Iterator<Item = &'s Extension> {
        let choice = &self.coverage.choice;
        self.objects.extensions.values().filter(|extension| {
            choice.subscriptions.is_empty() && choice.has_namespace(&extension.id.namespace)
        })
    }

    /// Where OLM was not seen, the usual place for a catalog in this namespace.
    pub fn olm_namespace(&self, catalog_namespace: &str) -> &'s str {
        let is_openshift = catalog_namespace.starts_with("openshift-");
        let usual = if is_openshift { "openshift-operator-lifecycle-manager" } else { "olm" };
        let Some(Component { namespaces, .. }) = self.olm.get(CATALOG_OPERATOR) else {
            return usual;
        };
        namespaces.get(catalog_namespace).or(namespaces.first()).unwrap_or(&usual)
    }

    pub fn catalog_operator_logs(&self, catalog_namespace: &str) -> String {
        let verb = format!("logs deployment/{CATALOG_OPERATOR} --tail=100");
        self.kubectl.run_in(self.olm_namespace(catalog_namespace), &verb, &[])
    }

    pub fn has_lasted(&self, since: Option<SystemTime>, span: Duration) -> bool {
        self.coverage.min_age(since) >= span
    }

    /// For a state in which a healthy install spends so little time that no dump would catch it.
    pub fn may_have_lasted(&self, since: Option<SystemTime>, span: Duration) -> bool {
        self.coverage.max_age(since) >= span
    }
}

fn components(objects: &Objects) -> BTreeMap<&str, Component<'_>> {
    let mut components = BTreeMap::<_, Component>::new();
    for deployment in objects.deployments.values() {
        let Some(name) = deployment.template.olm_component() else { continue };
        let component = components.entry(name).or_default();
        component.deployment.get_or_insert(deployment);
        component.template.get_or_insert(&deployment.template);
        component.namespaces.insert(&deployment.id.namespace);
    }
    for pod in objects.pods.values() {
        let Some(name) = pod.template.olm_component() else { continue };
        let component = components.entry(name).or_default();
        component.template.get_or_insert(&pod.template);
        component.namespaces.insert(&pod.id.namespace);
        component.has_ready_pod |= pod.is_ready;
        if !pod.has_ended() && !pod.is_deleted {
            component.pods.push(pod);
        }
    }
    components
}
