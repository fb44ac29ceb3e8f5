//! Fills a snapshot from a cluster, as far as the user's rights reach.

mod versions;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant, SystemTime};

use super::Snapshot;
use super::dump::Tail;
use super::kinds::{ADMISSION_BETA, Kind};
use super::objects::{EXTENSION_LABEL, Id, Pod};
use super::query::Query;
use super::view::Request;
use crate::base::failure::{Exit, Failure};
use crate::base::text::{counted, listed};
use crate::net::kube::{self, Client, Retry};
use crate::olm::unpacker::{OPT_OUT, POLICY_NAME};

/// Where to look for OLM and its catalogs when the whole cluster may not be listed.
const USUAL_NAMESPACES: [&str; 2] = ["olm", "openshift-marketplace"];
/// For more namespaces than this, one list of the whole cluster is the quicker way.
const FEW_NAMESPACES: usize = 10;
const OLM_ITSELF: &str = "app in (catalog-operator,olm-operator)";
const V1_DEPLOYMENTS: &str = "app.kubernetes.io/name in (operator-controller,catalogd)";
const V1_PODS: &str =
    "control-plane in (operator-controller-controller-manager,catalogd-controller-manager)";
/// Kubernetes calls `job-name` a legacy label, so it may go one day.
const UNPACK_PODS_WITHOUT_JOB_NAME: &str = "operatorframework.io/bundle-unpack-ref,!job-name";
/// Beyond this many objects by name, the rest of a kind stays unseen.
const MAX_REQUESTS_PER_KIND: usize = 50;
/// For what the API server passes on to a kubelet or the package server, which may never answer.
const SIDE_TIMEOUT: Duration = Duration::from_secs(5);
const ALL_LOGS_TIMEOUT: Duration = Duration::from_secs(20);

pub type Namespaces = BTreeSet<String>;

/// The namespace that kubectl would use.
#[derive(Clone, Copy)]
pub struct Home<'a> {
    pub namespace: &'a str,
    /// Whether it is chosen, as by `-n`, where its Subscriptions may be listed and not all others.
    pub is_enough: bool,
}

/// What has failed to give one log, and would fail alike for the next.
#[derive(PartialEq)]
enum Obstacle {
    Namespace(String),
    Node(Option<String>),
}

pub struct LiveReader<'a> {
    client: &'a Client,
    retry: &'a Retry<'a>,
    pub snapshot: Snapshot,
    /// By resource and reason: where a list was refused.
    refusals: BTreeMap<(&'static str, String), Namespaces>,
    /// By reason: how many logs could not be read.
    unread_logs: BTreeMap<String, usize>,
    /// Those that have been sent, whatever came of them.
    requests: BTreeSet<Request>,
    /// The kinds of which the server has failed to give some list.
    failed: BTreeSet<Kind>,
}

impl<'a> LiveReader<'a> {
    pub fn new(client: &'a Client, retry: &'a Retry<'a>, empty: Snapshot) -> Self {
        let snapshot = Snapshot { source: client.server().to_string(), ..empty };
        let (refusals, unread_logs, requests, failed) = Default::default();
        Self { client, retry, snapshot, refusals, unread_logs, requests, failed }
    }

    /// Reads what shows how far each install has got.
    ///
    /// Each kind comes after those that refer to it, so that no reference is newer than its target.
    pub fn read_installs(&mut self, home: Home) -> Result<(), Failure> {
        let (own, near) = self.read_subscriptions(home)?;
        let chosen = self.snapshot.coverage.choice.namespace.clone();
        for (query, namespaces) in [
            (Query::all(Kind::InstallPlan), &own),
            (Query::all(Kind::ClusterServiceVersion), &own),
            (Query::all(Kind::Deployment), &own),
            (Query::all(Kind::OperatorGroup), &own),
            // Old releases put no label on their Jobs.
            (Query::all(Kind::Job), &near),
            (Query::all(Kind::Pod), &near),
            (Query::by_rare_labels(Kind::Pod, UNPACK_PODS_WITHOUT_JOB_NAME), &near),
            (Query::by_fields(Kind::Event, "involvedObject.kind=Job"), &near),
            (Query::all(Kind::ConfigMap), &near),
        ] {
            match chosen {
                Some(_) => self.list_in(query, namespaces)?,
                None => self.list_everywhere(query, namespaces)?,
            }
        }
        for query in [
            Query::all(Kind::CatalogSource),
            Query::by_rare_labels(Kind::Pod, "olm.catalogSource"),
            Query::by_rare_labels(Kind::Deployment, OLM_ITSELF),
            Query::by_rare_labels(Kind::Pod, OLM_ITSELF),
        ] {
            self.list_everywhere(query, &near)?;
        }
        self.read_cpb_policies()?;
        self.read_extensions(&own)?;
        if chosen.is_none() {
            self.list(Query::by_fields(Kind::Namespace, "status.phase=Terminating"), None)?;
        }
        self.snapshot.coverage.read_at = Some(SystemTime::now());
        chosen.map_or(Ok(()), |name| self.require_namespace(&name))
    }

    /// Returns the user's own namespace, and that with those where its catalogs may be.
    fn read_subscriptions(&mut self, home: Home) -> Result<(Namespaces, Namespaces), kube::Error> {
        let asked = self.snapshot.coverage.choice.namespace.as_deref();
        let own = Namespaces::from([asked.unwrap_or(home.namespace).to_owned()]);
        // Even for one namespace: the Subscriptions that wait on its catalog may be anywhere.
        self.list_everywhere(Query::all(Kind::Subscription), &own)?;
        let coverage = &mut self.snapshot.coverage;
        let may_list = |namespace| coverage.has_all(Kind::Subscription, namespace);
        if home.is_enough && may_list(home.namespace) && !may_list("") {
            coverage.choice.namespace.get_or_insert_with(|| home.namespace.to_owned());
        }
        let mut near = own.clone();
        for (id, subscription) in self.snapshot.objects.subscriptions.entries_from(Id::default()) {
            if coverage.choice.has_namespace(&id.namespace) {
                near.insert(subscription.catalog.namespace.clone());
            }
        }
        if coverage.choice.namespace.is_none() {
            near.extend(USUAL_NAMESPACES.map(str::to_owned));
        }
        Ok((own, near))
    }

    fn read_extensions(&mut self, own: &Namespaces) -> Result<(), kube::Error> {
        self.snapshot.coverage.has_extension_deployments = true;
        let (kind, api) = (Kind::ClusterExtension, Kind::ClusterExtension.row().api);
        match self.list(Query::all(kind), None)? {
            None => {}
            // Rights are checked first, so only discovery tells whether there is an OLM v1.
            Some(403) => {
                let api_version = api.trim_start_matches("apis/");
                let coverage = &mut self.snapshot.coverage;
                match self.client.resources(api_version, self.retry) {
                    Ok(resources) if resources.is_empty() => _ = coverage.served.insert(kind, None),
                    Ok(_) => {
                        coverage.served.insert(kind, Some(api.to_owned()));
                        coverage
                            .unseen
                            .push("clusterextensions: this user may not list them".into());
                    }
                    Err(_) => {}
                }
                return Ok(());
            }
            Some(_) => return Ok(()),
        }
        self.list(Query::all(Kind::ClusterCatalog), None)?;
        self.list_everywhere(Query::by_rare_labels(Kind::Deployment, EXTENSION_LABEL), own)?;
        for query in [
            Query::by_rare_labels(Kind::Deployment, V1_DEPLOYMENTS),
            // Where the Deployments were labelled as their pods are.
            Query::by_rare_labels(Kind::Deployment, V1_PODS),
            Query::by_rare_labels(Kind::Pod, V1_PODS),
        ] {
            self.list(query, None)?;
        }
        Ok(())
    }

    fn read_cpb_policies(&mut self) -> Result<(), kube::Error> {
        let by_name = &format!("metadata.name={POLICY_NAME}");
        for kind in [Kind::MutatingAdmissionPolicy, Kind::MutatingAdmissionPolicyBinding] {
            let mut query = Query::by_fields(kind, by_name);
            if self.list(query, None)? == Some(404) {
                query.list.api = ADMISSION_BETA;
                self.list(query, None)?;
            }
        }
        for kind in [Kind::MutatingPolicy, Kind::ClusterPolicy] {
            self.list(Query::by_fields(kind, by_name), None)?;
        }
        let objects = &self.snapshot.objects;
        let policies = [
            &objects.admission_policies,
            &objects.admission_bindings,
            &objects.kyverno_policies,
            &objects.kyverno_cluster_policies,
        ];
        if policies.iter().any(|of_kind| !of_kind.is_empty()) {
            let (label, value) = OPT_OUT;
            self.list(Query::by_rare_labels(Kind::Namespace, &format!("{label}={value}")), None)?;
        }
        Ok(())
    }

    /// A list in a namespace that does not exist is empty, and no error.
    fn require_namespace(&mut self, name: &str) -> Result<(), Failure> {
        let is_missing = self.read_one(Kind::Namespace, &Id::new("", name)) == Some(404);
        // For an extension that names it, that is the finding.
        if !is_missing || self.snapshot.extensions().seen().any(|own| own.id.namespace == name) {
            return Ok(());
        }
        let cause = format!("the cluster at {} has no namespace {name}", self.snapshot.source);
        Err(Failure::new(Exit::Usage, cause, "check the name and the context, or leave out -n"))
    }

    /// Reads what only explains trouble, which a healthy cluster is spared. `operators` are the
    /// namespaces in which an operator does not run.
    pub fn read_trouble(
        &mut self,
        troubled: &Namespaces,
        operators: &Namespaces,
    ) -> Result<(), kube::Error> {
        let refused_pods = "involvedObject.kind=ReplicaSet,reason=FailedCreate";
        for (query, namespaces) in [
            (
                Query { is_whole: true, ..Query::by_labels(Kind::Pod, "pod-template-hash") },
                operators,
            ),
            (Query::by_fields(Kind::Event, "involvedObject.kind=Pod"), troubled),
            (Query::by_fields(Kind::Event, refused_pods), troubled),
            (Query::all(Kind::NetworkPolicy), troubled),
        ] {
            if namespaces.len() > FEW_NAMESPACES {
                self.list_everywhere(query, namespaces)?;
            } else {
                self.list_in(query, namespaces)?;
            }
        }
        self.list(Query::all(Kind::Node), None).map(drop)
    }

    /// Before 0.19, only an event about the namespace tells of a failed resolution.
    pub fn read_resolver_events(&mut self) {
        let Query { kind, list, .. } = Query::by_fields(Kind::Event, "reason=ResolutionFailed");
        let mut add = |event: &_| _ = self.snapshot.add(kind, event);
        // Most users may not read there, and most releases have no need of it.
        let _ = self.client.list(&list, Some("default"), self.retry, &mut add);
    }

    /// Reads what rules have asked for and was not seen. Returns whether anything was.
    pub fn read_requested(&mut self) -> Result<bool, kube::Error> {
        let sent = self.requests.len();
        for request in self.snapshot.take_requests() {
            let Request { kind, id } = &request;
            let coverage = &self.snapshot.coverage;
            let is_known = coverage.has_all(*kind, &id.namespace) || coverage.lacks_api(*kind);
            let alike = self.requests.iter().filter(|earlier| earlier.kind == *kind).count();
            // The names may be from a message.
            let is_valid = [&id.namespace, &id.name]
                .iter()
                .all(|name| name.is_empty() || kube::is_valid_name(name));
            let is_due = is_valid && !is_known && alike < MAX_REQUESTS_PER_KIND;
            if !is_due || !self.requests.insert(request.clone()) {
                continue;
            }
            if id.name.is_empty() {
                self.list(Query::all(*kind), None)?;
            } else if *kind == Kind::PackageManifest {
                self.read_package(id);
            } else {
                self.read_one(*kind, id);
            }
        }
        Ok(self.requests.len() > sent)
    }

    /// To get it by name would give that of any one catalog. The package server is often down
    /// where OLM is in trouble, and no verdict needs it.
    fn read_package(&mut self, package: &Id) {
        let by_name = &format!("metadata.name={}", package.name);
        let Query { kind, list, .. } = Query::by_fields(Kind::PackageManifest, by_name);
        let once = Retry { wait: self.retry.wait, ..Retry::never(SIDE_TIMEOUT) };
        let mut add = |manifest: &_| _ = self.snapshot.add(kind, manifest);
        if self.client.list(&list, Some(&package.namespace), &once, &mut add).is_ok() {
            self.snapshot.coverage.add_absent(kind, package);
        }
    }

    /// Whoever's it is.
    pub fn read_deployment(&mut self, id: &Id) -> Result<(), kube::Error> {
        if kube::is_valid_name(&id.name) {
            let fields = &format!("metadata.name={}", id.name);
            let mut query = Query::by_fields(Kind::Deployment, fields);
            query.list.labels = "";
            self.list(query, Some(&id.namespace))?;
        }
        Ok(())
    }

    /// Returns the status of a refusal.
    pub fn read_one(&mut self, kind: Kind, id: &Id) -> Option<u16> {
        let namespace = if id.namespace.is_empty() { None } else { Some(id.namespace.as_str()) };
        match self.client.object(&Query::all(kind).list, namespace, &id.name, self.retry) {
            Ok(object) => _ = self.snapshot.add(kind, &object),
            Err(error) => {
                let status = error.last().status();
                if status == Some(404) {
                    self.snapshot.coverage.add_absent(kind, id);
                }
                return status;
            }
        }
        None
    }

    /// Reads as many as time allows.
    pub fn read_logs(&mut self, pods: Vec<Id>) {
        let deadline = Instant::now() + ALL_LOGS_TIMEOUT;
        let mut obstacles: Vec<(Obstacle, String)> = Vec::new();
        for pod in pods {
            let node = self.snapshot.objects.pods.get(&pod).and_then(|pod| pod.node.clone());
            let (namespace, node) =
                (Obstacle::Namespace(pod.namespace.clone()), Obstacle::Node(node));
            let known = obstacles.iter().find(|(known, _)| [&namespace, &node].contains(&known));
            let reason = if let Some((_, reason)) = known {
                reason.clone()
            } else if Instant::now() > deadline {
                "there was no time left; narrow the search with -n".to_owned()
            } else {
                let Err(error) = self.read_log(pod) else { continue };
                match error.last().status() {
                    Some(403) => obstacles.push((namespace, error.short_message())),
                    Some(500..) | None => obstacles.push((node, error.short_message())),
                    Some(_) => {}
                }
                error.short_message()
            };
            *self.unread_logs.entry(reason).or_default() += 1;
        }
    }

    fn read_log(&mut self, pod: Id) -> Result<(), kube::Error> {
        if let Some(container) = self.snapshot.logged_container(&pod).map(str::to_owned) {
            let unhealthy = self.snapshot.objects.pods.get(&pod).and_then(Pod::unhealthy_container);
            let previous = unhealthy.is_some_and(|container| container.runs_again);
            let once = Retry { wait: self.retry.wait, ..Retry::never(SIDE_TIMEOUT) };
            let mut tail = Tail::default();
            tail.push(&self.client.log(&pod.namespace, &pod.name, &container, previous, &once)?);
            self.snapshot.add_log(pod, &container, tail.into_text());
        }
        Ok(())
    }

    fn list_everywhere(&mut self, query: Query, fallback: &Namespaces) -> Result<(), kube::Error> {
        match self.list(query, None)? {
            Some(403) => self.list_in(query, fallback),
            _ => Ok(()),
        }
    }

    fn list_in(&mut self, query: Query, namespaces: &Namespaces) -> Result<(), kube::Error> {
        for namespace in namespaces.iter().filter(|name| kube::is_valid_name(name)) {
            self.list(query, Some(namespace))?;
        }
        Ok(())
    }

    /// Notes a refusal, and returns its status. Any other error would meet each list alike.
    fn list(&mut self, query: Query, namespace: Option<&str>) -> Result<Option<u16>, kube::Error> {
        let Query { kind, list, is_whole } = query;
        let mut add = |object: &_| _ = self.snapshot.add(kind, object);
        let outcome = self.client.list(&list, namespace, self.retry, &mut add);
        let (coverage, row) = (&mut self.snapshot.coverage, kind.row());
        let Err(error) = outcome else {
            if is_whole && !self.failed.contains(&kind) {
                coverage.listed.entry(kind).or_default().insert(namespace.unwrap_or("").to_owned());
            }
            coverage.served.insert(kind, Some(list.api.to_owned()));
            return Ok(None);
        };
        let status = error.last().status();
        match status {
            None | Some(300..=399 | 401) => return Err(error),
            Some(404) => {
                coverage.served.insert(kind, None);
                return Ok(status);
            }
            Some(403) if !row.is_essential => return Ok(status),
            Some(403) => {}
            Some(_) => {
                coverage.failures.push(format!("{}: {}", row.resource, error.last()));
                coverage.listed.remove(&kind);
                self.failed.insert(kind);
            }
        }
        let place = namespace.unwrap_or("the whole cluster").to_owned();
        self.refusals.entry((row.resource, error.short_message())).or_default().insert(place);
        Ok(status)
    }

    pub fn finish(mut self) -> Result<Snapshot, Failure> {
        let coverage = &mut self.snapshot.coverage;
        for ((resource, reason), places) in self.refusals {
            coverage.unseen.push(format!("{resource} in {}: {reason}", listed(places, 5)));
        }
        for (reason, pods) in self.unread_logs {
            coverage.unseen.push(format!("the log of {}: {reason}", counted(pods, "pod")));
        }
        coverage.mask_credentials();
        // "Nothing is wrong" would be a guess.
        let needed = [Kind::Job, Kind::Pod, Kind::Subscription, Kind::ClusterExtension];
        let has_nothing_to_list =
            coverage.lacks_api(Kind::Subscription) && coverage.unseen.is_empty();
        if has_nothing_to_list || needed.iter().any(|kind| coverage.listed.contains_key(kind)) {
            return Ok(self.snapshot);
        }
        let is_telling = |line: &&String| line.starts_with("jobs") || line.starts_with("subscr");
        let cause = format!(
            "the API server at {} lists no Jobs, pods or Subscriptions for this user ({})",
            self.snapshot.source,
            coverage.unseen.iter().find(is_telling).map_or("", String::as_str)
        );
        let fix =
            "name a namespace that you may read with -n, or ask for the role in deploy/reader.yaml";
        Err(Failure::new(Exit::Api, cause, fix))
    }
}
