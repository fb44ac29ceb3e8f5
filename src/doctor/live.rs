//! Fills a snapshot from a cluster, as far as the user's rights reach.

use std::time::SystemTime;

use super::live_logs;
use super::snapshot::Snapshot;
use super::table::distinct;
use crate::failure::{Exit, Failure};
use crate::kube::{self, Client, List, Retry};
use crate::text::listed;

const CORE: List = List {
    api: "api/v1",
    resource: "",
    labels: "",
    fields: "",
    metadata_only: false,
    matches_few: false,
    page_size: 250,
};
const OLM: List = List { api: "apis/operators.coreos.com/v1alpha1", ..CORE };

/// Old releases put no label on their Jobs.
const JOBS: List = List { api: "apis/batch/v1", resource: "jobs", ..CORE };
const JOB_PODS: List = List { resource: "pods", labels: "job-name", ..CORE };
const FEW_PODS: List = List { matches_few: true, ..JOB_PODS };
/// Kubernetes calls `job-name` a legacy label, so it may go one day.
const LABELLED_PODS: List =
    List { labels: "operatorframework.io/bundle-unpack-ref,!job-name", ..FEW_PODS };
const CATALOG_PODS: List = List { labels: "olm.catalogSource", ..FEW_PODS };
const OPERATOR_PODS: List = List { labels: "app=catalog-operator", ..FEW_PODS };
const JOB_EVENTS: List = List { resource: "events", fields: "involvedObject.kind=Job", ..CORE };
const POD_EVENTS: List = List { fields: "involvedObject.kind=Pod", ..JOB_EVENTS };
const NODES: List = List { resource: "nodes", ..CORE };
const CONFIGMAPS: List = List { resource: "configmaps", metadata_only: true, ..CORE };
const POLICIES: List =
    List { api: "apis/networking.k8s.io/v1", resource: "networkpolicies", ..CORE };
const SUBSCRIPTIONS: List = List { resource: "subscriptions", ..OLM };
const INSTALL_PLANS: List = List { resource: "installplans", page_size: 20, ..OLM };
/// OLM copies a CSV into every namespace that its operator watches.
const CSVS: List =
    List { resource: "clusterserviceversions", labels: "!olm.copiedFrom", page_size: 20, ..OLM };

/// Where to look for catalogs when the whole cluster may not be listed.
const USUAL_NAMESPACES: [&str; 2] = ["olm", "openshift-marketplace"];

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// The namespace that the user asked about.
    pub chosen: Option<&'a str>,
    /// That of the kubeconfig's context.
    pub home: Option<&'a str>,
}

struct Refusal {
    resource: &'static str,
    reason: String,
    places: Vec<String>,
}

struct Reader<'a> {
    client: &'a Client,
    retry: &'a Retry<'a>,
    snapshot: Snapshot,
    /// The resources of which at least one list was answered.
    answered: Vec<&'static str>,
    refusals: Vec<Refusal>,
}

impl Snapshot {
    pub fn from_cluster(client: &Client, retry: &Retry, scope: Scope) -> Result<Self, Failure> {
        let snapshot = Self { source: client.server().to_string(), ..Self::default() };
        let mut reader =
            Reader { client, retry, snapshot, answered: Vec::new(), refusals: Vec::new() };
        reader.read_objects(scope)?;
        reader.snapshot.taken = Some(SystemTime::now());
        live_logs::read(client, &mut reader.snapshot, scope.chosen);
        reader.finish()
    }
}

impl Reader<'_> {
    fn read_objects(&mut self, Scope { chosen, home }: Scope) -> Result<(), kube::Error> {
        let own = vec![chosen.or(home).unwrap_or("default").to_owned()];
        // Even for one namespace: the Subscriptions that wait on its catalog may be anywhere.
        self.list_everywhere("Subscription", &SUBSCRIPTIONS, &own)?;
        let subscriptions = (self.snapshot.subscriptions.values())
            .filter(|it| chosen.is_none_or(|name| name == it.id.namespace));
        let mut near = own.clone();
        near.extend(subscriptions.map(|it| it.catalog.namespace.clone()));
        if chosen.is_none() {
            near.extend(USUAL_NAMESPACES.map(str::to_owned));
        }
        for (kind, list, namespaces) in [
            ("Job", JOBS, &near),
            ("Pod", JOB_PODS, &near),
            ("Pod", LABELLED_PODS, &near),
            ("Pod", CATALOG_PODS, &near),
            ("Event", JOB_EVENTS, &near),
            ("ConfigMap", CONFIGMAPS, &near),
            ("ClusterServiceVersion", CSVS, &own),
        ] {
            match chosen {
                Some(_) => self.list_in(kind, &list, namespaces)?,
                None => self.list_everywhere(kind, &list, namespaces)?,
            }
        }

        // The rest only explains trouble, so a healthy cluster is spared it.
        let troubled = super::troubled_namespaces(&self.snapshot);
        if !troubled.is_empty() {
            self.list_in("Event", &POD_EVENTS, &troubled)?;
            self.list_in("NetworkPolicy", &POLICIES, &troubled)?;
            self.list_everywhere("InstallPlan", &INSTALL_PLANS, &own)?;
            self.list_everywhere("Pod", &OPERATOR_PODS, &troubled)?;
            self.list("Node", &NODES, None)?;
        }
        Ok(())
    }

    fn list_everywhere(
        &mut self,
        kind: &str,
        list: &List,
        fallback: &[String],
    ) -> Result<(), kube::Error> {
        match self.list(kind, list, None)? {
            Some(403) => self.list_in(kind, list, fallback),
            _ => Ok(()),
        }
    }

    fn list_in(&mut self, kind: &str, list: &List, all: &[String]) -> Result<(), kube::Error> {
        let valid = all.iter().map(String::as_str).filter(|name| kube::is_valid_name(name));
        distinct(valid).into_iter().try_for_each(|name| self.list(kind, list, Some(name)).map(drop))
    }

    /// Notes a refusal, and returns its status. Any other error would meet each list alike.
    fn list(
        &mut self,
        kind: &str,
        list: &List,
        namespace: Option<&str>,
    ) -> Result<Option<u16>, kube::Error> {
        let mut add = |object: &_| _ = self.snapshot.add(kind, object);
        let Err(error) = self.client.list(list, namespace, self.retry, &mut add) else {
            self.answered.push(list.resource);
            return Ok(None);
        };
        let status = error.last().status();
        let reason = match status {
            None | Some(300..=399 | 401) => return Err(error),
            Some(404) if list.api == OLM.api => "no such resource, so OLM is not installed".into(),
            Some(_) => error.in_short(),
        };
        let (resource, place) =
            (list.resource, namespace.unwrap_or("the whole cluster").to_owned());
        match self.refusals.iter_mut().find(|it| it.resource == resource && it.reason == reason) {
            Some(refusal) => refusal.places.push(place),
            None => self.refusals.push(Refusal { resource, reason, places: vec![place] }),
        }
        Ok(status)
    }

    fn finish(mut self) -> Result<Snapshot, Failure> {
        let describe = |Refusal { resource, reason, places }: &Refusal| {
            let places = distinct(places.iter().map(String::as_str));
            format!("{resource} in {}: {reason}", listed(places, 5))
        };
        let refusals: Vec<_> = self.refusals.iter().map(describe).collect();
        // "Nothing is wrong" would be a guess.
        if ![JOBS, JOB_PODS, SUBSCRIPTIONS]
            .iter()
            .any(|list| self.answered.contains(&list.resource))
        {
            let jobs = refusals.iter().find(|line| line.starts_with(JOBS.resource));
            let cause = format!(
                "the API server at {} lists no Jobs, pods or Subscriptions for this user ({})",
                self.snapshot.source,
                jobs.map_or("", String::as_str)
            );
            let fix = "name a namespace that you may read with -n, or ask for the `view` role";
            return Err(Failure::new(Exit::Api, cause, fix));
        }
        self.snapshot.unseen.splice(..0, refusals);
        Ok(self.snapshot)
    }
}
