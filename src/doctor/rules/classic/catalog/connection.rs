//! OLM cannot make a catalog's pod, or cannot talk to it.

use std::time::Duration;

use serde_json::{Value as Json, json};

use super::{Catalog, not_served};
use crate::base::text::listed;
use crate::cluster::objects::{CatalogSource, Id, NetworkPolicy};
use crate::cluster::{Kind, within};
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{comment, commented_out};
use crate::doctor::install::STUCK_AFTER;
use crate::doctor::rules::pod::{self, Clue, Origin, Owner};
use crate::report::codes::doctor as codes;

/// gRPC waits ever longer between its tries, so a catalog that took a while is noticed late.
const TIME_TO_CONNECT: Duration = Duration::from_secs(120);

const CHECK_NETWORK: &str = "Check cluster DNS, the Service, any proxy setting of the catalog \
    operator, and any policy on its egress:";
const ALLOW_INGRESS: &str =
    "Let OLM reach it. If the catalog operator is under a policy too, let that out to port 50051.";

pub fn finding(context: &Context, id: &Id, catalog: &Catalog) -> Option<Finding> {
    let Some(source) = context.objects.catalogs.get(id) else {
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
    let has_neighbours = within(&context.objects.catalogs, &id.namespace, "").next().is_some();
    // One that is gone is for the rules of resolution.
    let is_gone = context.coverage.has_all(Kind::CatalogSource, &id.namespace)
        && (context.coverage.is_live() || has_neighbours);
    let mut pods = catalog.pods.iter();
    let is_starting =
        pods.any(|pod| !pod.is_ready && !context.has_lasted(pod.created, STUCK_AFTER));
    if catalog.blocked.is_empty() || is_gone || is_starting {
        return None;
    }
    Some(unreachable(context, id, catalog))
}

/// What OLM writes into the status when it cannot set a catalog up.
fn set_up_error(context: &Context, source: &CatalogSource, catalog: &Catalog) -> Option<Finding> {
    let CatalogSource { id, error, created, .. } = source;
    if error.mentions(&["is forbidden", "denied the request"]) && catalog.pods.is_empty() {
        let (owner, clue) = (Owner::Catalog(&id.name), Clue::new(Origin::Status, error));
        let finding = pod::refusal(context, owner, "CatalogSource", id, *created, clue)?;
        return Some(not_served(id, finding));
    }
    match error.code.as_str() {
        "SpecInvalidError" | "ConfigMapError" => {}
        "RegistryServerError"
            if catalog.pods.is_empty() && context.has_lasted(*created, TIME_TO_CONNECT) => {}
        _ => return None,
    }
    let edit = commented_out(context.kubectl.run_on("edit catalogsource", id));
    let fix = [comment("Fix the error quoted above:"), edit];
    let message = format!("OLM cannot set up the catalog {id}");
    let finding = Finding::new(codes::CATALOG_INVALID, Stage::Catalog, message, fix);
    Some(finding.quoting("CatalogSource", id, error))
}

fn unreachable(context: &Context, id: &Id, catalog: &Catalog) -> Finding {
    let kubectl = context.kubectl;
    let ready = catalog.pods.iter().find(|pod| pod.is_ready);
    let policies =
        ready.map(|pod| context.objects.policies_of(&id.namespace, &pod.template.labels));
    let mut message = format!("OLM cannot reach the catalog {id}");
    let mut fix = match policies.as_deref().map(blocking_policies).as_deref() {
        Some([]) => {
            message += ", though its pod is ready";
            let list = "get services,endpointslices,networkpolicies";
            vec![comment(CHECK_NETWORK), kubectl.run_in(&id.namespace, list, &[])]
        }
        Some(names) => {
            message += &format!(
                ", though its pod is ready: the NetworkPolicy {} limits what reaches it",
                listed(names, 3)
            );
            vec![comment(ALLOW_INGRESS), kubectl.create(&ingress_policy(id))]
        }
        None => vec![
            comment("Bring its server back, or correct its address or image:"),
            commented_out(kubectl.run_on("edit catalogsource", id)),
            comment("Or, if nobody needs it, delete it:"),
            commented_out(kubectl.run_on("delete catalogsource", id)),
        ],
    };
    fix.extend(kubectl.then_wake(catalog.blocked.iter().map(|&(blocked, _)| blocked)));
    let mut finding = Finding::new(codes::CATALOG_UNREACHABLE, Stage::Catalog, message, fix);
    finding.facts.network_policies =
        policies.map(|all| all.iter().map(|policy| policy.id.name.clone()).collect());
    finding.facts.pods.extend(catalog.pods.iter().map(|pod| pod.id.clone()));
    match catalog.blocked.first() {
        Some((subscription, reason)) => finding.quoting("Subscription", subscription, reason),
        None => finding,
    }
}

/// The names of those of a pod's policies that may shut OLM out.
fn blocking_policies<'p>(policies: &[&'p NetworkPolicy]) -> Vec<&'p str> {
    let is_open = policies.iter().any(|policy| policy.admits_all_to_catalogs);
    let blocking = policies.iter().filter(|policy| policy.limits_ingress && !is_open);
    blocking.map(|policy| policy.id.name.as_str()).collect()
}

fn ingress_policy(Id { namespace, name }: &Id) -> Json {
    json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "NetworkPolicy",
        "metadata": {"name": format!("{name}-grpc-ingress"), "namespace": namespace},
        "spec": {
            "podSelector": {"matchLabels": {"olm.catalogSource": name}},
            "policyTypes": ["Ingress"],
            "ingress": [{"ports": [{"protocol": "TCP", "port": 50051}]}],
        },
    })
}
