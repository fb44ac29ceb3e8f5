//! Whether an operator runs, by its Deployments. Neither OLM's word for that can be trusted.

use crate::cluster::objects::{Deployment, Id, InstalledCsv, Labels, Manager, Pod, stem};
use crate::cluster::{Gap, Lookup, Snapshot};

/// `Err` where neither a Deployment nor a pod of it was seen.
pub fn has_ready_pods(cluster: &Snapshot, csv: &InstalledCsv) -> Result<bool, Gap> {
    let mut outcome = Ok(true);
    for (name, selector) in csv.selectors() {
        if csv.idle_deployments.iter().any(|idle| idle == name) {
            continue;
        }
        match has_ready_pod(cluster, &Id::new(&csv.id.namespace, name), &selector) {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            Err(gap) => outcome = Err(gap),
        }
    }
    outcome
}

/// OLM goes by `Available`, which holds with no ready pod where `maxUnavailable` allows that.
fn has_ready_pod(cluster: &Snapshot, deployment: &Id, selector: &Labels) -> Result<bool, Gap> {
    let lookup = cluster.deployments().get(deployment);
    if let Lookup::Found(found) = lookup {
        return Ok(found.is_available && !found.is_scaled_to_zero);
    }
    let mut pods = pods_of_deployment(cluster, deployment, selector);
    pods.retain(|pod| !pod.has_ended() && !pod.is_deleted);
    match lookup {
        Lookup::Unseen(gap) if pods.is_empty() => Err(gap),
        _ => Ok(pods.iter().any(|pod| pod.is_ready)),
    }
}

/// Whether the pods that were seen to be ready are of this version.
pub fn serves(cluster: &Snapshot, csv: &InstalledCsv) -> bool {
    let is_own = |(name, _): (&str, Labels)| {
        let deployment = cluster.deployments().get(&Id::new(&csv.id.namespace, name)).found();
        let manager = Some(Manager::Csv(csv.id.clone()));
        deployment.is_some_and(|found| found.manager == manager && is_rolled_out(found))
    };
    let has_run = csv.phase == "Succeeded" || csv.is_being_replaced();
    let is_deployed = has_run || (!csv.spec.deployments.is_empty() && csv.selectors().all(is_own));
    is_deployed && has_ready_pods(cluster, csv) == Ok(true)
}

/// Whether it has a ready pod of its present template.
pub fn is_rolled_out(deployment: &Deployment) -> bool {
    deployment.is_available && !deployment.is_scaled_to_zero && !deployment.is_rolling_out
}

/// The pods that have the name and the labels which a Deployment gives to its own.
pub fn pods_of_deployment<'s>(
    cluster: &'s Snapshot,
    deployment: &Id,
    selector: &Labels,
) -> Vec<&'s Pod> {
    let prefix = format!("{}-", deployment.name);
    let named = cluster.pods().seen_with_prefix(&deployment.namespace, stem(&prefix));
    named.filter(|pod| pod.template.labels.match_all(selector)).collect()
}
