//! What a rule can read of a snapshot. A pod that is no part of OLM or of an operator is not among
//! it, nor are its events and its log.

use std::collections::BTreeSet;

use crate::cluster::objects::{About, Id, Labels, Pod, PodRole};
use crate::cluster::{DumpItem, Kind, Objects, Part, Snapshot};
use crate::doctor::context::Context;
use crate::doctor::fix::Kubectl;
use crate::doctor::unpack::{self, Unpack};
use crate::doctor::{adoption, rules};

/// Of these, only what belongs to an install is saved. Any other kind that a rule reads is whole.
const SAVED_IN_PART: [Kind; 7] = [
    Kind::Job,
    Kind::Pod,
    Kind::Event,
    Kind::Node,
    Kind::ConfigMap,
    Kind::NetworkPolicy,
    Kind::ClusterExtension,
];

pub struct Readable<'s> {
    snapshot: &'s Snapshot,
    objects: &'s Objects,
    /// What is in the chosen namespace, what the report names, and OLM itself.
    pub own: BTreeSet<DumpItem>,
    /// The rest, which may or may not bear on the verdict.
    pub outside: BTreeSet<DumpItem>,
}

impl<'s> Readable<'s> {
    pub fn new(snapshot: &'s Snapshot) -> Self {
        let (objects, own, outside) = (&snapshot.objects, BTreeSet::new(), BTreeSet::new());
        let mut readable = Self { snapshot, objects, own, outside };
        readable.add_installs();
        readable.add_pods();
        for unpack in unpack::gather(objects) {
            readable.add_unpack(&unpack, readable.is_chosen(unpack.namespace));
        }
        // It tells which way of adopting cpb suits the cluster.
        let newest = objects.nodes.values().max_by_key(|node| node.minor_version);
        readable.add_node(newest.map(|node| node.name.as_str()), readable.is_chosen(""));
        if snapshot.coverage.choice.namespace.is_some() {
            readable.add_what_is_reported();
        }
        readable
    }

    fn is_chosen(&self, namespace: &str) -> bool {
        self.snapshot.coverage.choice.has_namespace(namespace)
    }

    fn add_part(&mut self, part: Part, id: &Id, is_own: bool) {
        let items = if is_own { &mut self.own } else { &mut self.outside };
        items.insert((part, id.clone()));
    }

    fn add(&mut self, kind: Kind, id: &Id, is_own: bool) {
        self.add_part(Part::Object(kind), id, is_own);
    }

    fn add_installs(&mut self) {
        let snapshot = self.snapshot;
        for kind in rules::kinds_read().into_iter().filter(|kind| !SAVED_IN_PART.contains(kind)) {
            for id in snapshot.recorded(kind) {
                let is_own = adoption::KINDS.contains(&kind) || self.is_chosen(&id.namespace);
                self.add(kind, id, is_own);
            }
        }
        for (id, extension) in &self.objects.extensions {
            self.add(Kind::ClusterExtension, id, self.is_chosen(&extension.id.namespace));
        }
        for (id, subscription) in &self.objects.subscriptions {
            self.add(Kind::CatalogSource, &subscription.catalog, self.is_chosen(&id.namespace));
        }
        for (id, deployment) in &self.objects.deployments {
            if deployment.template.olm_component().is_some() {
                self.add(Kind::Deployment, id, true);
            }
        }
        for id in snapshot.check_findings.keys() {
            self.add_part(Part::Check, id, self.is_chosen(&id.namespace));
        }
        for event in self.objects.events.all().filter(|event| event.kind == About::Namespace) {
            self.add(Kind::Event, &event.id, self.is_chosen(&event.about.namespace));
        }
    }

    /// Those of OLM, of catalogs and of operators.
    fn add_pods(&mut self) {
        for pod in self.objects.pods.values() {
            let is_chosen = self.is_chosen(&pod.id.namespace);
            if pod.template.olm_component().is_some() {
                self.add(Kind::Pod, &pod.id, true);
                self.add_pod(pod, is_chosen);
            } else if pod.role == PodRole::Catalog {
                self.add_pod(pod, is_chosen);
                self.add_policies(&pod.id.namespace, &pod.template.labels, is_chosen);
            }
        }
        for csv in self.objects.csvs.values() {
            if !self.is_chosen(&csv.id.namespace) {
                continue;
            }
            for (name, selector) in csv.selectors() {
                let deployment = Id::new(&csv.id.namespace, name);
                for pod in rules::pods_of_deployment(self.objects, &deployment, &selector) {
                    self.add_pod(pod, true);
                }
                for event in rules::events_of_replica_sets(self.objects, &deployment) {
                    self.add(Kind::Event, &event.id, true);
                }
            }
        }
    }

    fn add_pod(&mut self, pod: &Pod, is_own: bool) {
        self.add(Kind::Pod, &pod.id, is_own);
        if self.snapshot.logs.contains_key(&pod.id) {
            self.add_part(Part::Log, &pod.id, is_own);
        }
        self.add_node(pod.node.as_deref(), is_own);
        for event in self.objects.events.about_pod(&pod.id) {
            self.add(Kind::Event, &event.id, is_own);
        }
    }

    fn add_node(&mut self, name: Option<&str>, is_own: bool) {
        if let Some(name) = name {
            self.add(Kind::Node, &Id::new("", name), is_own);
        }
    }

    fn add_policies(&mut self, namespace: &str, pod: &Labels, is_own: bool) {
        for policy in self.objects.policies_of(namespace, pod) {
            self.add(Kind::NetworkPolicy, &policy.id, is_own);
        }
    }

    fn add_unpack(&mut self, unpack: &Unpack, is_own: bool) {
        if let Some(configmap) = unpack.configmap {
            self.add(Kind::ConfigMap, &configmap.id, is_own);
        }
        for job in &unpack.jobs {
            self.add(Kind::Job, &job.id, is_own);
            self.add_policies(unpack.namespace, &job.template.labels, is_own);
        }
        for pod in &unpack.pods {
            self.add_pod(pod, is_own);
            self.add_policies(unpack.namespace, &pod.template.labels, is_own);
        }
        if unpack.template().is_none() && !unpack.is_idle() {
            self.add_policies(unpack.namespace, &Labels::default(), is_own);
        }
        for event in &unpack.events {
            self.add(Kind::Event, &event.id, is_own);
            self.add_node(event.node.as_deref(), is_own);
            // Without the pod, its events would pass for those of an attempt that is gone.
            if self.objects.pods.contains_key(&event.about) {
                self.add(Kind::Pod, &event.about, is_own);
            }
        }
    }

    /// This spares the trials that would find each of these to be needed.
    fn add_what_is_reported(&mut self) {
        let kubectl = Kubectl::default();
        let context = Context::new(self.snapshot, &kubectl);
        for unpack in &context.unpacks {
            self.add_unpack(unpack, true);
            for subscription in &unpack.owners.subscriptions {
                self.add(Kind::Subscription, &subscription.id, true);
            }
        }
        for finding in rules::evaluate(&context).findings {
            for pod in finding.facts.pods.iter().filter_map(|id| self.objects.pods.get(id)) {
                self.add_pod(pod, true);
            }
        }
    }
}
