//! OLM itself is not installed, or one of its two operators does not run.

use super::namespace::Namespace;
use super::verdicts::Verdicts;
use crate::cluster::Kind;
use crate::cluster::objects::{Deployment, OLM_OPERATOR, Pod};
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{choice, remark};
use crate::doctor::pod::{self, Origin, Owner, PATIENCE};
use crate::olm::unpacker::CATALOG_OPERATOR;
use crate::report::codes::doctor as codes;

pub fn not_installed(context: &Context) -> Option<Finding> {
    let (snapshot, coverage) = (context.snapshot, &context.snapshot.coverage);
    let has_v1 = coverage.served.get(&Kind::ClusterExtension).is_some_and(Option::is_some);
    let has_traces = !snapshot.jobs.is_empty() || !snapshot.configmaps.is_empty();
    (coverage.lacks_api(Kind::Subscription) && !has_v1 && !has_traces).then(|| {
        let fix = [
            remark("Check that this is the cluster you mean. If it is, install OLM: https://olm.operatorframework.io"),
            context.kubectl.run("config current-context", &[]),
        ];
        let message = "OLM is not installed: the cluster serves neither Subscriptions nor ClusterExtensions";
        Finding::new(codes::OLM_NOT_INSTALLED, Stage::Olm, message, fix)
    })
}

/// The place of the finding on each operator that was seen to be down. That none of its pods is
/// seen proves nothing: a hosted control plane runs OLM in another cluster.
pub struct Outages {
    catalog_operator: Option<usize>,
    olm_operator: Option<usize>,
}

impl Outages {
    pub fn find(context: &Context, verdicts: &mut Verdicts) -> Self {
        let [catalog_operator, olm_operator] = [CATALOG_OPERATOR, OLM_OPERATOR]
            .map(|name| outage(context, name).map(|it| verdicts.add(it)));
        Self { catalog_operator, olm_operator }
    }

    pub fn stops_csvs(&self) -> bool {
        self.olm_operator.is_some()
    }

    pub fn hold_up(&self, namespace: &Namespace, verdicts: &mut Verdicts) {
        for install in namespace.installs {
            let outage = if install.csv.is_some() && install.stage == Some(Stage::Csv) {
                self.olm_operator
            } else {
                self.catalog_operator
            };
            if let Some(place) = outage.filter(|_| verdicts.is_unexplained(install)) {
                verdicts.hold_up(install.id(), place);
            }
        }
    }
}

fn pods<'s>(context: &Context<'s>, component: &str) -> Vec<&'s Pod> {
    let own =
        context.snapshot.pods.values().filter(|it| it.template.olm_component() == Some(component));
    own.filter(|pod| !pod.has_ended() && !pod.is_deleted).collect()
}

fn outage(context: &Context, component: &str) -> Option<Finding> {
    let pods = pods(context, component);
    let mut deployments = context.snapshot.deployments.values();
    let deployment = deployments.find(|it| it.template.olm_component() == Some(component));
    if context.running_olm.contains(component)
        || deployment.is_some_and(|it| it.is_available && pods.is_empty() && !it.is_scaled_to_zero)
    {
        return None;
    }
    let mut finding = pod::finding(context, Owner::Olm, Stage::Olm, &pods)
        .or_else(|| of_deployment(context, deployment?, &pods))?;
    finding.message = format!("OLM's {component} is not running: {}", finding.message);
    (finding.code, finding.severity) = (codes::OLM_NOT_RUNNING, codes::OLM_NOT_RUNNING.severity);
    Some(finding)
}

fn of_deployment(context: &Context, deployment: &Deployment, pods: &[&Pod]) -> Option<Finding> {
    let (id, kubectl) = (&deployment.id, context.kubectl);
    let finding =
        |message, fix: Vec<_>| Finding::new(codes::OLM_NOT_RUNNING, Stage::Olm, message, fix);
    if deployment.is_scaled_to_zero {
        let fix = vec![kubectl.run_on("scale --replicas=1 deployment", id)];
        return Some(finding(format!("the Deployment {id} is scaled to 0"), fix));
    }
    if let Some(words) = &deployment.refusal {
        let whose = (Owner::Olm, Stage::Olm);
        return pod::refusal(
            context,
            whose,
            ("Deployment", id),
            deployment.created,
            (Origin::Status, words),
        );
    }
    let since = pods
        .iter()
        .map(|pod| pod.created.max(pod.ready_changed))
        .max()
        .unwrap_or(deployment.created);
    context.has_lasted(since, PATIENCE).then(|| {
        let fix = vec![remark("See what keeps it:"), kubectl.run_on("describe deployment", id)];
        finding(format!("the Deployment {id} has no ready pod"), fix).may_pass(true)
    })
}

/// For an object of which an operator of OLM has taken no notice.
pub fn silence(context: &Context, component: &str, object: &str, beside: &str) -> Option<Finding> {
    if context.running_olm.contains(component) {
        return None;
    }
    let namespace = context.olm_namespace(beside);
    let fix = [
        remark("See whether it is there, and why it has no pod:"),
        context.kubectl.run_in(namespace, "get deployments,pods", &[]),
        remark("If it is scaled to 0:"),
        choice(context.kubectl.run_in(namespace, "scale --replicas=1 deployment", &[component])),
    ];
    let message = format!(
        "OLM's {component} is not running: {object} has no status, and no pod of it was seen"
    );
    Some(Finding::new(codes::OLM_NOT_RUNNING, Stage::Olm, message, fix).may_pass(true))
}
