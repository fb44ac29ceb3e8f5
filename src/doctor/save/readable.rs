//! What a rule can read of a snapshot. A pod that is no part of OLM or of an operator is not among
//! it, nor are its events and its log.

use std::collections::BTreeSet;

use crate::cluster::objects::{About, Id, Labels, Pod, Role};
use crate::cluster::{Item, Kind, Part, Snapshot, within};
use crate::doctor::context::Context;
use crate::doctor::fix::Kubectl;
use crate::doctor::stages::{self, Unpack};
use crate::olm::unpacker::POLICY_NAME;

#[derive(Default)]
pub struct Readable {
    /// What is in the chosen namespace, what the report names, and OLM itself.
    pub own: BTreeSet<Item>,
    /// The rest, which may or may not bear on the verdict.
    pub outside: BTreeSet<Item>,
}

struct Collector<'s> {
    snapshot: &'s Snapshot,
    found: Readable,
}

impl Readable {
    pub fn of(snapshot: &Snapshot) -> Self {
        let mut collector = Collector { snapshot, found: Self::default() };
        collector.add_installs();
        collector.add_pods();
        for unpack in stages::all_unpacks(snapshot) {
            collector.add_unpack(&unpack, collector.is_chosen(unpack.namespace));
        }
        collector.add_adoption();
        collector.add_what_is_reported();
        collector.found
    }
}

impl Collector<'_> {
    fn is_chosen(&self, namespace: &str) -> bool {
        self.snapshot.coverage.choice.has_namespace(namespace)
    }

    fn add_part(&mut self, part: Part, id: &Id, is_own: bool) {
        let items = if is_own { &mut self.found.own } else { &mut self.found.outside };
        items.insert((part, id.clone()));
    }

    fn add(&mut self, kind: Kind, id: &Id, is_own: bool) {
        self.add_part(Part::Object(kind), id, is_own);
    }

    fn add_all<'i>(&mut self, kind: Kind, ids: impl Iterator<Item = &'i Id>) {
        for id in ids {
            self.add(kind, id, self.is_chosen(&id.namespace));
        }
    }

    fn add_installs(&mut self) {
        let snapshot = self.snapshot;
        self.add_all(Kind::Subscription, snapshot.subscriptions.keys());
        self.add_all(Kind::CatalogSource, snapshot.catalogs.keys());
        self.add_all(Kind::OperatorGroup, snapshot.groups.keys());
        self.add_all(Kind::PackageManifest, snapshot.packages.keys());
        self.add_all(Kind::InstallPlan, snapshot.plans.keys());
        self.add_all(Kind::ClusterServiceVersion, snapshot.csvs.keys());
        self.add_all(Kind::ClusterCatalog, snapshot.cluster_catalogs.keys());
        for (id, extension) in &snapshot.extensions {
            self.add(Kind::ClusterExtension, id, self.is_chosen(&extension.namespace));
        }
        for (id, subscription) in &snapshot.subscriptions {
            self.add(Kind::CatalogSource, &subscription.catalog, self.is_chosen(&id.namespace));
        }
        for (id, deployment) in &snapshot.deployments {
            let is_olm = deployment.template.olm_component().is_some();
            self.add(Kind::Deployment, id, is_olm || self.is_chosen(&id.namespace));
        }
        for id in snapshot.flaws.keys() {
            self.add_part(Part::Check, id, self.is_chosen(&id.namespace));
        }
        for event in snapshot.events.values().filter(|event| event.kind == About::Namespace) {
            self.add(Kind::Event, &event.id, self.is_chosen(&event.about.namespace));
        }
    }

    /// Those of OLM, of catalogs and of operators.
    fn add_pods(&mut self) {
        let snapshot = self.snapshot;
        for pod in snapshot.pods.values() {
            let is_chosen = self.is_chosen(&pod.id.namespace);
            if pod.template.olm_component().is_some() {
                self.add(Kind::Pod, &pod.id, true);
                self.add_pod(pod, is_chosen);
            } else if pod.role == Role::Catalog {
                self.add_pod(pod, is_chosen);
                self.add_policies(&pod.id.namespace, &pod.template.labels, is_chosen);
            }
        }
        for csv in snapshot.csvs.values() {
            if !self.is_chosen(&csv.id.namespace) {
                continue;
            }
            for (name, selector) in csv.selectors() {
                let deployment = Id::new(&csv.id.namespace, name);
                for pod in stages::pods_of_deployment(snapshot, &deployment, &selector) {
                    self.add_pod(pod, true);
                }
                for event in stages::events_of_replica_sets(snapshot, &deployment) {
                    self.add(Kind::Event, &event.id, true);
                }
            }
        }
    }

    fn add_pod(&mut self, pod: &Pod, is_own: bool) {
        let snapshot = self.snapshot;
        self.add(Kind::Pod, &pod.id, is_own);
        if snapshot.logs.contains_key(&pod.id) {
            self.add_part(Part::Log, &pod.id, is_own);
        }
        self.add_node(pod.node.as_deref(), is_own);
        for event in snapshot.events_about(pod.id.clone()) {
            if event.kind == About::Pod && event.about == pod.id {
                self.add(Kind::Event, &event.id, is_own);
            }
        }
    }

    fn add_node(&mut self, name: Option<&str>, is_own: bool) {
        if let Some(name) = name {
            self.add(Kind::Node, &Id::new("", name), is_own);
        }
    }

    fn add_policies(&mut self, namespace: &str, pod: &Labels, is_own: bool) {
        for policy in within(&self.snapshot.network_policies, namespace, "") {
            if policy.selects(pod) {
                self.add(Kind::NetworkPolicy, &policy.id, is_own);
            }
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
            if self.snapshot.pods.contains_key(&event.about) {
                self.add(Kind::Pod, &event.about, is_own);
            }
        }
    }

    fn add_adoption(&mut self) {
        let snapshot = self.snapshot;
        for kind in snapshot.cpb_policies.keys() {
            self.add(*kind, &Id::new("", POLICY_NAME), true);
        }
        for name in &snapshot.opted_out {
            self.add(Kind::Namespace, &Id::new("", name), true);
        }
        // It tells which way of adopting cpb suits the cluster.
        let newest = snapshot.nodes.values().max_by_key(|node| node.minor_version);
        self.add_node(newest.map(|node| node.name.as_str()), self.is_chosen(""));
    }

    /// This spares the trials that would find each of these to be needed.
    fn add_what_is_reported(&mut self) {
        if self.snapshot.coverage.choice.namespace.is_none() {
            return;
        }
        let kubectl = Kubectl::default();
        let context = Context::new(self.snapshot, &kubectl);
        let verdicts = stages::judge(&context);
        for unpack in &verdicts.unpacks {
            self.add_unpack(unpack, true);
            for subscription in &unpack.owners.subscriptions {
                self.add(Kind::Subscription, &subscription.id, true);
            }
        }
        for finding in &verdicts.findings {
            for id in &finding.facts.pods {
                if let Some(pod) = self.snapshot.pods.get(id) {
                    self.add_pod(pod, true);
                }
            }
        }
    }
}
