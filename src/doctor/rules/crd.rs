//! An operator runs, and a CRD of its own cannot be used. Neither OLM minds.

use super::obstacle;
use crate::cluster::objects::{InstalledCrd, Manager};
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::install::{Install, Standing};
use crate::doctor::rule::{Outcome, Precedence, Rule, Scope};
use crate::report::codes::doctor as codes;

pub const UNUSABLE: Rule =
    Rule { scope: Scope::Cluster(evaluate), precedence: Precedence::UnusableCrd, yields_to: &[] };

/// A healthy cluster is not asked for CRDs, so it goes by those that were seen anyway.
fn evaluate<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let mut outcomes = Vec::new();
    let crds = context.cluster.crds().seen();
    for crd in crds.filter(|crd| crd.deletion.is_some() || crd.refusal.is_some()) {
        let running = context.all_chosen().filter(|own| *own.standing() == Standing::Installed);
        for install in running.filter(|&install| owns(install, crd)) {
            let Some(obstacle) = obstacle::unusable_crd(context, &crd.name) else { continue };
            let (_, id) = install.key();
            let message = format!("the operator of {id} runs, but {}", obstacle.why);
            let finding = Finding::new(codes::CRD_CONFLICT, Stage::Plan, message, obstacle.fix);
            let mut finding = finding.only_warning_if(true).waited_on_by(install.subscription_id());
            if let Install::Extension(own) = install {
                finding.facts.extensions.insert(own.name().to_owned());
            }
            outcomes.push(Outcome::Remark(Box::new(finding)));
        }
    }
    outcomes
}

fn owns(install: Install, crd: &InstalledCrd) -> bool {
    match install {
        Install::Subscription(own) => own.csv.is_some_and(|csv| csv.owns(&crd.name)),
        Install::Csv(own) => own.csv.owns(&crd.name),
        Install::Extension(own) => crd.manager == Some(Manager::Extension(own.name().to_owned())),
    }
}
