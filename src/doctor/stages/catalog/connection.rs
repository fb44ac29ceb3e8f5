//! OLM cannot make a catalog's pod, or cannot talk to it.

use std::time::Duration;

use serde_json::json;

use super::Catalog;
use crate::base::text::listed;
use crate::cluster::objects::{CatalogSource, Id, Pod};
use crate::cluster::{Kind, within};
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{choice, remark};
use crate::doctor::pod::{self, Origin, Owner, PATIENCE};
use crate::report::codes::doctor as codes;

/// gRPC waits ever longer between its tries, so a catalog that took a while is noticed late.
const TIME_TO_CONNECT: Duration = Duration::from_secs(120);

pub fn finding(context: &Context, id: &Id, catalog: &Catalog) -> Option<Finding> {
    let snapshot = context.snapshot;
    let Some(source) = snapshot.catalogs.get(id) else {
        // One that is gone is for the rules of resolution.
        let is_gone = snapshot.coverage.has_all(Kind::CatalogSource, &id.namespace)
            && (snapshot.coverage.read_at.is_some()
                || within(&snapshot.catalogs, &id.namespace, "").next().is_some());
        let is_starting = catalog
            .pods
            .iter()
            .any(|pod| !pod.is_ready && !context.has_lasted(pod.created, PATIENCE));
        return (!catalog.blocked.is_empty() && !is_gone && !is_starting)
            .then(|| unreachable(context, id, catalog));
    };
    if source.is_ready() {
        return None;
    }
    if let Some(finding) = refused(context, source, catalog) {
        return Some(finding);
    }
    let ready = catalog.pods.iter().find(|pod| pod.is_ready);
    let is_overdue = match (ready, catalog.pods.iter().map(|pod| pod.created).max()) {
        (Some(pod), _) => {
            context.may_have_lasted(source.created.max(pod.ready_changed), TIME_TO_CONNECT)
        }
        (None, Some(created)) => context.has_lasted(created, PATIENCE),
        (None, None) => context.has_lasted(source.created, TIME_TO_CONNECT),
    };
    // A server of somebody's own has no pod to wait for.
    let has_failed = source.own_address.is_some() && !catalog.blocked.is_empty();
    // With no status at all, it is OLM that has not looked.
    let was_tried = !source.connection.code.is_empty() || !catalog.blocked.is_empty();
    (has_failed || (is_overdue && was_tried)).then(|| {
        let is_needed =
            !catalog.blocked.is_empty() || catalog.users.iter().any(|it| !it.is_installed());
        let finding =
            unreachable(context, id, catalog).may_pass(!is_overdue).only_warning_if(!is_needed);
        match catalog.blocked.first() {
            Some(_) => finding,
            None => finding.quoting("CatalogSource", id, &source.connection),
        }
    })
}

/// What OLM writes into the status when it cannot set a catalog up.
fn refused(context: &Context, source: &CatalogSource, catalog: &Catalog) -> Option<Finding> {
    let (id, error) = (&source.id, &source.error);
    if error.says(&["is forbidden", "denied the request"]) && catalog.pods.is_empty() {
        let whose = (Owner::Catalog(&id.name), Stage::Catalog);
        let mut finding = pod::refusal(
            context,
            whose,
            ("CatalogSource", id),
            source.created,
            (Origin::Status, error),
        )?;
        finding.code = codes::CATALOG_POD_FAILED;
        finding.message = format!("the catalog {id} is not served: {}", finding.message);
        return Some(finding);
    }
    let is_lasting = match error.code.as_str() {
        "SpecInvalidError" | "ConfigMapError" => true,
        "RegistryServerError" => {
            catalog.pods.is_empty() && context.has_lasted(source.created, TIME_TO_CONNECT)
        }
        _ => false,
    };
    is_lasting.then(|| {
        let fix = [
            remark("Correct what the evidence names:"),
            choice(context.kubectl.run_on("edit catalogsource", id)),
        ];
        let message = format!("OLM cannot set up the catalog {id}");
        Finding::new(codes::CATALOG_INVALID, Stage::Catalog, message, fix).quoting(
            "CatalogSource",
            id,
            error,
        )
    })
}

fn unreachable(context: &Context, id: &Id, catalog: &Catalog) -> Finding {
    let kubectl = context.kubectl;
    let ready = catalog.pods.iter().copied().find(|pod| pod.is_ready);
    let (selecting, shutting) = ready.map(|pod| policies(context, pod)).unzip();
    let mut message = format!("OLM cannot reach the catalog {id}");
    let mut fix = Vec::new();
    match shutting.as_deref() {
        Some([]) => {
            message += ", though its pod is ready";
            fix.push(remark("Check cluster DNS, the Service, any proxy setting of the catalog operator, and any policy on its egress:"));
            fix.push(kubectl.run_in(
                &id.namespace,
                "get services,endpointslices,networkpolicies",
                &[],
            ));
        }
        Some(names) => {
            message += &format!(
                ", though its pod is ready: the NetworkPolicy {} limits what reaches it",
                listed(names, 3)
            );
            fix.push(remark("Let OLM reach it. If the catalog operator is under a policy too, let that out to port 50051."));
            fix.push(kubectl.create(&json!({
                "apiVersion": "networking.k8s.io/v1",
                "kind": "NetworkPolicy",
                "metadata": {"name": format!("{}-grpc-ingress", id.name), "namespace": id.namespace},
                "spec": {
                    "podSelector": {"matchLabels": {"olm.catalogSource": id.name}},
                    "policyTypes": ["Ingress"],
                    "ingress": [{"ports": [{"protocol": "TCP", "port": 50051}]}],
                },
            })));
        }
        None => {
            fix.push(remark("Bring its server back, or correct its address or image:"));
            fix.push(choice(kubectl.run_on("edit catalogsource", id)));
            fix.push(remark("Or, if nobody needs it, delete it:"));
            fix.push(choice(kubectl.run_on("delete catalogsource", id)));
        }
    }
    fix.extend(kubectl.then_wake(catalog.blocked.iter().map(|(install, _)| install.id())));
    let mut finding = Finding::new(codes::CATALOG_UNREACHABLE, Stage::Catalog, message, fix);
    finding.facts.network_policies = selecting;
    finding.facts.pods.extend(catalog.pods.iter().map(|pod| pod.id.clone()));
    match catalog.blocked.first() {
        Some((install, words)) => finding.quoting("Subscription", install.id(), words),
        None => finding,
    }
}

/// The names of the policies that select the pod, and of those among them that may shut OLM out.
fn policies(context: &Context, pod: &Pod) -> (Vec<String>, Vec<String>) {
    let beside = within(&context.snapshot.network_policies, &pod.id.namespace, "");
    let selecting: Vec<_> = beside.filter(|it| it.selects(&pod.template.labels)).collect();
    let is_open = selecting.iter().any(|it| it.admits_all_to_catalogs);
    let shutting = selecting.iter().filter(|it| it.limits_ingress && !is_open);
    (
        selecting.iter().map(|it| it.id.name.clone()).collect(),
        shutting.map(|it| it.id.name.clone()).collect(),
    )
}
