//! Whose a finalizer is. Only its name tells, which by convention has its controller's API group.

use crate::cluster::objects::{InstalledCsv, Manager};
use crate::doctor::context::Context;

pub const OF_OLM: &str = "operators.coreos.com/csv-cleanup";
/// The start of each.
pub const OF_OLM_V1: &str = "olm.operatorframework.io/";

pub fn is_of_kubernetes(finalizer: &str) -> bool {
    let domain = finalizer.split('/').next().unwrap_or_default();
    matches!(domain, "foregroundDeletion" | "orphan" | "kubernetes")
        || [".kubernetes.io", ".k8s.io"].iter().any(|own| format!(".{domain}").ends_with(own))
}

/// "NAME, which is ..."
pub fn describe(context: &Context, finalizer: &str) -> String {
    let whose = if finalizer == OF_OLM || finalizer.starts_with(OF_OLM_V1) {
        "OLM's own".to_owned()
    } else if is_of_kubernetes(finalizer) {
        "Kubernetes' own, and waits for what depends on the object".to_owned()
    } else if let Some(csv) = operator(context, finalizer) {
        let state = if csv.has_succeeded() { "" } else { " and does not run" };
        format!("that of the operator {}, which owns its API group{state}", csv.id)
    } else if let Some(extension) = extension(context, finalizer) {
        format!("that of the operator of {extension}, which owns its API group")
    } else {
        "not that of any installed operator that was seen".to_owned()
    };
    format!("{finalizer}, which is {whose}")
}

/// The CSV that owns an API in the finalizer's domain.
pub fn operator<'s>(context: &Context<'s>, finalizer: &str) -> Option<&'s InstalledCsv> {
    let domain = format!(".{}", finalizer.split('/').next().unwrap_or_default());
    let mut csvs = context.cluster.csvs().search();
    csvs.find(|csv| csv.apis.iter().any(|api| domain.ends_with(&format!(".{}", api.group))))
}

/// The ClusterExtension that has a CRD in the finalizer's domain, of those that were seen.
fn extension<'s>(context: &Context<'s>, finalizer: &str) -> Option<&'s Manager> {
    let domain = format!(".{}", finalizer.split('/').next().unwrap_or_default());
    let in_domain = |name: &str| name.find('.').is_some_and(|dot| domain.ends_with(&name[dot..]));
    let crds = context.cluster.crds().seen().filter(|crd| in_domain(&crd.name));
    crds.filter_map(|crd| crd.manager.as_ref()).find(|own| matches!(own, Manager::Extension(_)))
}
