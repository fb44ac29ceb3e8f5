//! A catalog that does not serve. OLM reads every catalog that a namespace can see, so one dead
//! global catalog stops all installs, whichever catalog they are from.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::cluster::objects::{CatalogSource, Direction, Id, Peer, Pod, Reason, Traffic};
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{self, Step, choice, comment, look};
use crate::doctor::install::{STUCK_AFTER, Subscribed};
use crate::doctor::resolver_error::ResolverError;
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::doctor::rules::network;
use crate::doctor::rules::pod::{self, Origin, Owner, Workload};
use crate::olm::unpacker::CATALOG_OPERATOR;
use crate::report::codes::doctor as codes;

pub const NOT_SERVING: Rule =
    Rule { scope: Scope::Cluster(evaluate), precedence: Precedence::Catalog, yields_to: &[] };

/// gRPC waits ever longer between its tries, so a catalog that took a while is noticed late.
const TIME_TO_CONNECT: Duration = Duration::from_secs(120);

const GRPC_PORT: u64 = 50051;

const CHECK_NETWORK: &str =
    "Check cluster DNS, the Service, and any proxy setting of the catalog operator:";

/// What was seen around one catalog.
#[derive(Default)]
struct Catalog<'s> {
    pods: Vec<&'s Pod>,
    /// The chosen installs that are from it, and have no plan yet or are installed.
    users: Vec<&'s Subscribed<'s>>,
    /// The Subscriptions whose resolution failed on it, with OLM's message.
    blocked: Vec<(&'s Id, &'s Reason)>,
}

fn evaluate<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let mut outcomes = Vec::new();
    for (id, catalog) in catalogs(context) {
        let is_chosen = context.coverage.choice.has_namespace(&id.namespace)
            || !catalog.users.is_empty()
            || !catalog.blocked.is_empty();
        if is_chosen && let Some(finding) = finding(context, &id, &catalog) {
            outcomes.push(Cause::fault(finding).into());
        }
    }
    outcomes
}

fn catalogs<'s>(context: &'s Context) -> BTreeMap<Id, Catalog<'s>> {
    let mut catalogs: BTreeMap<_, _> =
        context.cluster.catalogs().seen().map(|own| (own.id.clone(), Catalog::default())).collect();
    for pod in context.cluster.pods().seen().filter(|pod| !pod.is_deleted && !pod.has_ended()) {
        if let Some(id) = pod.catalog() {
            catalogs.entry(id).or_default().pods.push(pod);
        }
    }
    for install in context.installs_of_chosen_namespaces() {
        if let Some(reason) = install.subscription.condition("ResolutionFailed")
            && let ResolverError::Catalogs(named) = ResolverError::parse(&reason.message)
        {
            for id in named {
                catalogs.entry(id).or_default().blocked.push((install.id(), reason));
            }
        }
    }
    for install in context.installs_of_chosen_namespaces() {
        if let Some(catalog) = catalogs.get_mut(&install.subscription.catalog)
            && (install.is_installed() || install.is_at(Stage::Resolution))
        {
            catalog.users.push(install);
        }
    }
    catalogs
}

fn finding(context: &Context, id: &Id, catalog: &Catalog) -> Option<Finding> {
    let finding =
        failed_pod(context, id, catalog).or_else(|| no_connection(context, id, catalog))?;
    let mut finding = finding.waited_on_by(catalog.users.iter().map(|user| user.id()));
    for &(blocked, _) in &catalog.blocked {
        if !finding.facts.subscriptions.contains(blocked) {
            finding.facts.held_up.insert(blocked.clone());
        }
    }
    finding.facts.catalog = Some(id.clone());
    Some(finding)
}

fn failed_pod(context: &Context, id: &Id, catalog: &Catalog) -> Option<Finding> {
    // While a catalog is updated, its old pod serves.
    if catalog.pods.iter().any(|pod| pod.is_ready) {
        return None;
    }
    Some(not_served(id, pod::finding(context, Owner::Catalog(&id.name), &catalog.pods)?))
}

fn not_served(catalog: &Id, about_pod: Finding) -> Finding {
    let message = format!("the catalog {catalog} is not served: {}", about_pod.message);
    Finding { code: codes::CATALOG_POD_FAILED, message, ..about_pod }
}

/// OLM cannot make its pod, or cannot talk to it.
fn no_connection(context: &Context, id: &Id, catalog: &Catalog) -> Option<Finding> {
    let Some(source) = context.cluster.catalogs().get(id).found() else {
        return unseen_source(context, id, catalog);
    };
    if source.is_ready() {
        return None;
    }
    if let Some(finding) = set_up_error(context, source, catalog) {
        return Some(finding);
    }
    let ready = catalog.pods.iter().find(|pod| pod.is_ready);
    let is_overdue = match (ready, catalog.pods.iter().map(|pod| pod.created).max()) {
        (Some(pod), _) => {
            context.may_have_lasted(source.created.max(pod.ready_changed), TIME_TO_CONNECT)
        }
        (None, Some(created)) => context.has_lasted(created, STUCK_AFTER),
        (None, None) => context.has_lasted(source.created, TIME_TO_CONNECT),
    };
    if !catalog.blocked.is_empty() {
        // A server of somebody's own has no pod to wait for.
        let has_failed = is_overdue || source.has_own_server;
        return has_failed.then(|| unreachable(context, id, catalog).may_pass(!is_overdue));
    }
    // With no status at all, it is OLM that has not looked.
    if !is_overdue || source.connection.code.is_empty() {
        return None;
    }
    let finding =
        unreachable(context, id, catalog).quoting("CatalogSource", id, &source.connection);
    Some(finding.only_warning_if(catalog.users.iter().all(|user| user.is_installed())))
}

fn unseen_source(context: &Context, id: &Id, catalog: &Catalog) -> Option<Finding> {
    // One that is gone is for the rules of resolution.
    let is_gone = context.cluster.catalogs().get(id).is_absent();
    let is_starting = |pod: &&Pod| !pod.is_ready && !context.has_lasted(pod.created, STUCK_AFTER);
    if catalog.blocked.is_empty() || is_gone || catalog.pods.iter().any(is_starting) {
        return None;
    }
    Some(unreachable(context, id, catalog))
}

/// What OLM writes into the status when it cannot set a catalog up.
fn set_up_error(context: &Context, source: &CatalogSource, catalog: &Catalog) -> Option<Finding> {
    let CatalogSource { id, error, created, .. } = source;
    if error.mentions(&["is forbidden", "denied the request", "failed calling webhook"])
        && catalog.pods.is_empty()
    {
        let owner = Owner::Catalog(&id.name);
        let workload = Workload { owner, kind: "CatalogSource", id, since: *created };
        return Some(not_served(id, workload.refusal(context, Origin::Status, error)?));
    }
    match error.code.as_str() {
        "SpecInvalidError" | "ConfigMapError" => {}
        "RegistryServerError"
            if catalog.pods.is_empty() && context.has_lasted(*created, TIME_TO_CONNECT) => {}
        _ => return None,
    }
    let edit = choice::edit("catalogsource", id);
    let fix = [comment("Fix the error quoted above:"), edit];
    let message = format!("OLM cannot set up the catalog {id}");
    let finding = Finding::new(codes::CATALOG_INVALID, Stage::Catalog, message, fix);
    Some(finding.quoting("CatalogSource", id, error))
}

fn unreachable(context: &Context, id: &Id, catalog: &Catalog) -> Finding {
    let ready = catalog.pods.iter().find(|pod| pod.is_ready);
    let mut message = format!("OLM cannot reach the catalog {id}");
    let mut fix = vec![
        comment("Bring its server back, or correct its address or image:"),
        choice::edit("catalogsource", id),
        comment("Or, if nobody needs it, delete it:"),
        choice::delete("catalogsource", id),
    ];
    let mut policies = None;
    if let Some(pod) = ready {
        message += ", though its pod is ready";
        fix = vec![comment(CHECK_NETWORK), look::get("services,endpointslices", &id.namespace)];
        if let Some((why, allow)) = blocking_policy(context, id, pod) {
            message += &format!(": {why}");
            fix = vec![comment("Let OLM reach it:"), allow];
        }
        let selecting = context.cluster.policies_of(&id.namespace, &pod.template.labels);
        policies = Some(selecting.iter().map(|policy| policy.id.name.clone()).collect());
    }
    fix.extend(fix::then_wake(catalog.blocked.iter().map(|&(blocked, _)| blocked)));
    let mut finding = Finding::new(codes::CATALOG_UNREACHABLE, Stage::Catalog, message, fix);
    finding.facts.network_policies = policies;
    finding.facts.pods.extend(catalog.pods.iter().map(|pod| pod.id.clone()));
    match catalog.blocked.first() {
        Some((subscription, reason)) => finding.quoting("Subscription", subscription, reason),
        None => finding,
    }
}

/// At either end of the connection, with a policy that would let it pass.
fn blocking_policy(context: &Context, catalog: &Id, pod: &Pod) -> Option<(String, Step)> {
    let (namespace, labels) = (catalog.namespace.as_str(), &pod.template.labels);
    let olm = context.olm.component(CATALOG_OPERATOR);
    let olm = olm.and_then(|olm| Some((olm.namespace, &olm.template?.labels)));
    let traffic =
        |direction, peer| Traffic { direction, peer, ports: &[GRPC_PORT], port_name: "grpc" };
    let client = olm.map_or(Peer::AnyPod, |(namespace, labels)| Peer::Pod { namespace, labels });
    let inward = traffic(Direction::Ingress, client);
    if let Some(limits) = network::obstruction(context, namespace, labels, &inward) {
        let id = Id::new(namespace, &format!("{}-grpc-ingress", catalog.name));
        let allow = grpc_policy(&id, json!({"olm.catalogSource": catalog.name}), "Ingress");
        return Some((format!("{limits} what reaches it"), allow));
    }
    let outward = traffic(Direction::Egress, Peer::Pod { namespace, labels });
    let (own_namespace, own_labels) = olm?;
    let limits = network::obstruction(context, own_namespace, own_labels, &outward)?;
    let id = Id::new(own_namespace, "catalog-operator-grpc-egress");
    let allow = grpc_policy(&id, json!({"app": CATALOG_OPERATOR}), "Egress");
    Some((format!("{limits} the egress of the catalog operator"), allow))
}

fn grpc_policy(Id { namespace, name }: &Id, labels: Json, direction: &str) -> Step {
    choice::apply(&json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "NetworkPolicy",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {
            "podSelector": {"matchLabels": labels},
            "policyTypes": [direction],
            direction.to_lowercase(): [{"ports": [{"protocol": "TCP", "port": GRPC_PORT}]}],
        },
    }))
}
