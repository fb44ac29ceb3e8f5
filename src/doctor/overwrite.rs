//! What a plan would overwrite. OLM updates whatever has the name of a step, whoever has made it.

use super::context::Context;
use crate::cluster::Lookup;
use crate::cluster::objects::{Id, InstallPlan, PlanStep};

/// OLM cuts the name of a role that it makes up to fit a hash at least this long.
const MIN_HASH_LENGTH: usize = 30;

/// An object that a step writes, and that is not known to be new.
pub struct Overwrite<'p> {
    pub step: &'p PlanStep,
    /// Whether it was seen to exist.
    pub exists: bool,
}

pub fn of_plan<'p>(context: &Context, plan: &'p InstallPlan) -> Vec<Overwrite<'p>> {
    let mut overwrites = Vec::new();
    for step in plan.steps.iter().filter(|step| !step.is_done() && !is_named_by_olm(step)) {
        let exists = exists(context, step, &Id::new(&plan.id.namespace, &step.name));
        if exists != Some(false) {
            overwrites.push(Overwrite { step, exists: exists.is_some() });
        }
    }
    overwrites
}

/// The CSV itself, and the roles and bindings that OLM makes of its permissions.
fn is_named_by_olm(PlanStep { csv, kind, name, .. }: &PlanStep) -> bool {
    let is_cut = name
        .rsplit_once('-')
        .is_some_and(|(stem, hash)| hash.len() >= MIN_HASH_LENGTH && csv.starts_with(stem));
    kind == "ClusterServiceVersion" || (!csv.is_empty() && (name.starts_with(csv) || is_cut))
}

/// `None` where that was not seen, as for every kind that is never read.
fn exists(&Context { cluster, .. }: &Context, step: &PlanStep, id: &Id) -> Option<bool> {
    fn known<T>(lookup: Lookup<T>) -> Option<bool> {
        if lookup.is_unseen() { None } else { Some(!lookup.is_absent()) }
    }
    match step.kind.as_str() {
        "CustomResourceDefinition" => known(cluster.crds().named(&id.name)),
        "ClusterRole" => known(cluster.cluster_roles().named(&id.name)),
        "Service" => known(cluster.services().get(id)),
        "ServiceAccount" => known(cluster.service_accounts().get(id)),
        _ => None,
    }
}
