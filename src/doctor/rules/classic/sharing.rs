//! A CRD is one for the whole cluster, and each install that ships it overwrites it.

use crate::base::text::listed;
use crate::cluster::objects::InstalledCsv;
use crate::doctor::context::Context;

/// A sentence on who has a CRD beside the installs of a namespace.
pub fn other_owners(context: &Context, crd: &str, namespace: &str) -> Option<String> {
    let is_other = |csv: &&InstalledCsv| csv.id.namespace != namespace && csv.owns(crd);
    let mut owners = Vec::new();
    for csv in context.cluster.csvs().search().filter(is_other) {
        let versions = csv.apis.iter().filter(|api| api.name == crd).map(|api| &api.version);
        owners.push(format!("the CSV {} (in {})", csv.id, listed(versions, 3)));
    }
    if let Some(found) = context.cluster.crds().named(crd).found() {
        owners.extend(found.manager.iter().map(ToString::to_string));
        // It may have been uninstalled since.
        let writers = found.installed_with.iter().filter(|csv| csv.namespace != namespace);
        if owners.is_empty() {
            owners.extend(writers.map(|csv| format!("the CSV {csv}")));
        }
    }
    if owners.is_empty() {
        return None;
    }
    Some(format!("the CRD {crd} is also written by {}", listed(owners, 5)))
}
