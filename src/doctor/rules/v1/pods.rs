//! The operator of an extension does not run. With Helm, OLM never looks.

use serde_json::json;

use super::{EXTENSION, global, stopping};
use crate::cluster::objects::Deployment;
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{choice, comment};
use crate::doctor::install::Extended;
use crate::doctor::operator::is_rolled_out;
use crate::doctor::rule::{Outcome, Precedence, Rule, Scope};
use crate::doctor::rules::pod::Owner;
use crate::doctor::rules::rollout::{self, Rollout};

pub const NOT_RUNNING: Rule =
    Rule { scope: Scope::Cluster(evaluate), precedence: Precedence::ExtensionPods, yields_to: &[] };

const NO_CERTIFICATE: &str = "that Secret is for a webhook, and cert-manager or OpenShift's \
    service CA has to fill it: see whether that runs";
const NO_CONDITION: &str =
    "the operator asks for an OperatorCondition, which only classic OLM makes";
const NO_OTHER_VERSION: &str =
    "OLM takes no other version until this one has rolled out, whatever the spec asks for";
const GO_BACK: &str = "Or go back to the version before, to which no edge leads. Back up first: a \
    CRD that it lacks is deleted, and its custom resources go too.";

fn evaluate<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let mut outcomes = Vec::new();
    for install in context.chosen_extensions().filter(|install| should_run(install)) {
        let mut down = install.deployments.iter().filter(|own| !is_rolled_out(own));
        if let Some(mut finding) = down.find_map(|deployment| finding(context, deployment)) {
            if install.extension.rollout.is_some() {
                finding.facts.related.push(NO_OTHER_VERSION.to_owned());
            } else if install.deployments.iter().any(|own| own.is_available && own.is_rolling_out) {
                let earlier =
                    json!({"version": "VERSION", "upgradeConstraintPolicy": "SelfCertified"});
                let change = json!({"spec": {"source": {"catalog": earlier}}});
                let patch = choice::patch(EXTENSION, &global(install.name()), &change);
                finding.facts.steps.extend([comment(GO_BACK), patch]);
            }
            outcomes.push(stopping(&[install], finding));
        }
    }
    outcomes
}

/// The pods of a bundle that is half applied fail for want of the rest.
fn should_run(install: &Extended) -> bool {
    let is_half_applied = install.extension.version.is_none()
        && install.fault.as_ref().is_some_and(|fault| fault.stage() != Stage::Pods);
    install.extension.deletion.is_none() && !is_half_applied
}

fn finding(context: &Context, deployment: &Deployment) -> Option<Finding> {
    let rollout = Rollout {
        owner: Owner::Extension,
        deployment: deployment.id.clone(),
        selector: deployment.selector.clone(),
        started: deployment.created,
        unhealthy_since: deployment.changed,
    };
    let mut finding = rollout::finding(context, &rollout)
        .or_else(|| rollout::last_resort(context, &deployment.id))?;
    let facts = &mut finding.facts;
    if facts.evidence.as_ref().is_some_and(|own| own.text.contains("-service-cert\" not found")) {
        facts.related.push(NO_CERTIFICATE.to_owned());
    }
    if facts.log.iter().any(|line| line.contains("OPERATOR_CONDITION_NAME")) {
        facts.related.push(NO_CONDITION.to_owned());
    }
    if deployment.is_available && !deployment.is_scaled_to_zero {
        facts.related.push(format!("an earlier pod of {} runs on meanwhile", deployment.id));
    }
    Some(finding)
}
