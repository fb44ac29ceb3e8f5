//! What a rule can read of a snapshot. A pod that is no part of OLM or of an operator is not among
//! it, nor are its events and its log.

use std::collections::BTreeSet;

use crate::cluster::objects::{About, Id, Labels, Manager, Pod, PodRole};
use crate::cluster::{DumpItem, Kind, Part, Request, Snapshot};
use crate::doctor::context::Context;
use crate::doctor::fix::Kubectl;
use crate::doctor::install::Extended;
use crate::doctor::unpack::{self, Unpack};
use crate::doctor::{operator, rules, summary};

/// All of these are read. Of any other kind, only what belongs to an install is.
const OF_OLM: [Kind; 6] = [
    Kind::Subscription,
    Kind::InstallPlan,
    Kind::ClusterServiceVersion,
    Kind::OperatorGroup,
    Kind::CatalogSource,
    Kind::ClusterCatalog,
];
const CPB_POLICIES: [Kind; 4] = [
    Kind::MutatingAdmissionPolicy,
    Kind::MutatingAdmissionPolicyBinding,
    Kind::ClusterPolicy,
    Kind::MutatingPolicy,
];

pub struct Readable<'s> {
    snapshot: &'s Snapshot,
    /// What is in the chosen namespace, what the report names, and OLM itself.
    pub own: BTreeSet<DumpItem>,
    /// The rest, which may or may not bear on the verdict.
    pub outside: BTreeSet<DumpItem>,
    /// What a rule has asked for by name, and is known not to exist.
    pub absent: BTreeSet<(Kind, Id)>,
}

impl<'s> Readable<'s> {
    pub fn new(snapshot: &'s Snapshot) -> Self {
        let (own, outside, absent) = Default::default();
        let mut readable = Self { snapshot, own, outside, absent };
        readable.add_installs();
        readable.add_pods();
        readable.add_requested();
        for unpack in unpack::gather(snapshot) {
            readable.add_unpack(&unpack, readable.is_chosen(unpack.namespace));
        }
        // It tells which way of adopting cpb suits the cluster.
        let newest = snapshot.nodes().seen().max_by_key(|node| node.minor_version);
        readable.add_node(newest.map(|node| node.name.as_str()), readable.is_chosen(""));
        for node in snapshot.nodes().seen().filter(|node| node.is_cordoned) {
            readable.add_node(Some(&node.name), false);
        }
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
        for kind in OF_OLM.into_iter().chain(CPB_POLICIES) {
            for id in snapshot.recorded(kind) {
                self.add(kind, id, CPB_POLICIES.contains(&kind) || self.is_chosen(&id.namespace));
            }
        }
        for install in Extended::all(snapshot) {
            let is_chosen = self.is_chosen(&install.extension.id.namespace);
            self.add(Kind::ClusterExtension, &Id::new("", install.name()), is_chosen);
            if let Some(id) = install.deployment_in_the_way() {
                self.add(Kind::Deployment, id, is_chosen);
            }
        }
        for subscription in snapshot.subscriptions().seen() {
            let is_chosen = self.is_chosen(&subscription.id.namespace);
            self.add(Kind::CatalogSource, &subscription.catalog, is_chosen);
        }
        for namespace in snapshot.namespaces().seen() {
            let is_going = namespace.deletion.is_some() && self.is_chosen(&namespace.name);
            if is_going || namespace.has_opted_out_of_cpb {
                self.add(Kind::Namespace, &Id::new("", &namespace.name), true);
            }
        }
        for id in snapshot.check_findings.keys() {
            self.add_part(Part::Check, id, self.is_chosen(&id.namespace));
        }
        for event in snapshot.events().seen().filter(|event| event.kind == About::Namespace) {
            self.add(Kind::Event, &event.id, self.is_chosen(&event.about.namespace));
        }
    }

    /// The objects that a diagnosis asks for. Of a list, trials tell which are needed.
    fn add_requested(&mut self) {
        let snapshot = self.snapshot;
        snapshot.take_requests();
        summary::diagnose(snapshot, &Kubectl::default());
        for Request { kind, id } in snapshot.take_requests() {
            if id.name.is_empty() {
                for id in snapshot.recorded(kind) {
                    self.add(kind, id, false);
                }
            } else if snapshot.is_recorded(kind, &id) {
                self.add(kind, &id, true);
            } else if snapshot.coverage.proves_absent(kind, &id) {
                self.absent.insert((kind, id));
            }
        }
    }

    /// Those of OLM, of catalogs and of operators, with their Deployments.
    fn add_pods(&mut self) {
        let snapshot = self.snapshot;
        for pod in snapshot.pods().seen() {
            let is_chosen = self.is_chosen(&pod.id.namespace);
            if pod.template.olm_component().is_some() {
                self.add(Kind::Pod, &pod.id, true);
            } else if pod.role != PodRole::Catalog {
                continue;
            }
            self.add_pod(pod, is_chosen);
            self.add_policies(&pod.id.namespace, &pod.template.labels, is_chosen);
        }
        for deployment in snapshot.deployments().seen() {
            if deployment.template.olm_component().is_some() {
                self.add(Kind::Deployment, &deployment.id, true);
            } else if deployment.manager.as_ref().is_some_and(Manager::is_olm) {
                self.add_deployment(&deployment.id, &deployment.selector);
            }
        }
        for csv in snapshot.csvs().seen() {
            for (name, selector) in csv.selectors() {
                self.add_deployment(&Id::new(&csv.id.namespace, name), &selector);
            }
        }
    }

    fn add_deployment(&mut self, id: &Id, selector: &Labels) {
        let is_chosen = self.is_chosen(&id.namespace);
        self.add(Kind::Deployment, id, is_chosen);
        if !is_chosen {
            return;
        }
        for pod in operator::pods_of_deployment(self.snapshot, id, selector) {
            self.add_pod(pod, true);
        }
        for event in rules::events_of_replica_sets(self.snapshot, id) {
            self.add(Kind::Event, &event.id, true);
        }
    }

    fn add_pod(&mut self, pod: &Pod, is_own: bool) {
        self.add(Kind::Pod, &pod.id, is_own);
        if self.snapshot.logs.contains_key(&pod.id) {
            self.add_part(Part::Log, &pod.id, is_own);
        }
        self.add_node(pod.node.as_deref(), is_own);
        for event in self.snapshot.events().about_pod(&pod.id) {
            self.add(Kind::Event, &event.id, is_own);
        }
    }

    fn add_node(&mut self, name: Option<&str>, is_own: bool) {
        if let Some(name) = name {
            self.add(Kind::Node, &Id::new("", name), is_own);
        }
    }

    fn add_policies(&mut self, namespace: &str, pod: &Labels, is_own: bool) {
        for policy in self.snapshot.policies_of(namespace, pod) {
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
            if self.snapshot.pods().get(&event.about).found().is_some() {
                self.add(Kind::Pod, &event.about, is_own);
            }
        }
    }

    /// This spares the trials that would find each of these to be needed.
    fn add_what_is_reported(&mut self) {
        let context = Context::new(self.snapshot);
        for unpack in &context.unpacks {
            self.add_unpack(unpack, true);
            for subscription in &unpack.owners.subscriptions {
                self.add(Kind::Subscription, &subscription.id, true);
            }
        }
        for finding in rules::evaluate(&context).findings {
            for pod in
                finding.facts.pods.iter().filter_map(|id| context.cluster.pods().get(id).found())
            {
                self.add_pod(pod, true);
            }
        }
    }
}
