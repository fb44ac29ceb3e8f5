//! Objects that share their name with another, or with one that OLM or the cluster makes.

use std::collections::BTreeMap;

use super::Checked;
use crate::check::findings::{Finding, Findings};
use crate::check::rules::object::V1_REFUSES;
use crate::check::rules::object::references::{ACCOUNT, CONFIGMAP};
use crate::olm::bundle::{Body, BundleObject};
use crate::olm::install::serving;
use crate::olm::target::{Olm, Targets};
use crate::report::codes::check as codes;

/// What the cluster's controllers put in each namespace.
pub const IN_EACH_NAMESPACE: [(&str, &str); 2] =
    [(ACCOUNT, "default"), (CONFIGMAP, "kube-root-ca.crt")];

pub fn check(checked: &Checked, findings: &mut Findings) {
    for olm in Olm::BOTH {
        webhook_services(checked, olm, findings);
    }
    let mut earlier = BTreeMap::new();
    for (file, object) in checked.contents.installed_by(Olm::V1) {
        let key = (object.kind.name, object.name.as_str());
        let finding = match earlier.insert(key, object) {
            Some(earlier) => repeated(earlier, object),
            // A cluster is asked instead.
            None if IN_EACH_NAMESPACE.contains(&key) && checked.options.cluster.is_none() => {
                Some(always_there(object))
            }
            None => None,
        };
        findings.extend(finding.map(|finding| finding.on(Targets::V1).in_file(&file.path)));
    }
}

/// Helm fails once on any other object that comes twice, and updates it on the retry.
fn repeated(earlier: &BundleObject, later: &BundleObject) -> Option<Finding> {
    let (kind, name) = (later.kind.name, &later.name);
    let (place, how) = match (&earlier.body, &later.body) {
        (Body::Crd(_), _) => (&later.api_version.place, ""),
        (Body::Binding { role: first }, Body::Binding { role }) if first.value != role.value => {
            (&role.place, ", with different roles")
        }
        _ => return None,
    };
    let message = format!("{V1_REFUSES}: it has the {kind} {name} twice{how}");
    Some(place.finding(codes::DUPLICATE_ENTRY, message, "keep one of the two"))
}

fn always_there(BundleObject { kind, name, api_version, .. }: &BundleObject) -> Finding {
    let message = format!(
        "each namespace has a {} {name}, and OLM v1 takes over nothing that Helm did not make",
        kind.name
    );
    let fix = "remove it from the bundle, or give it another name";
    api_version.place.finding(codes::INVALID_NAME, message, fix)
}

/// OLM merges the ports of its own Service into one of that name.
fn webhook_services(checked: &Checked, olm: Olm, findings: &mut Findings) {
    let Some((_, csv)) = checked.contents.csv() else { return };
    let mut ports: BTreeMap<String, Vec<i64>> = BTreeMap::new();
    for webhook in &csv.webhooks {
        ports
            .entry(serving::service_name(olm, &webhook.deployment))
            .or_default()
            .push(webhook.port);
    }
    for (file, object) in checked.contents.installed_by(olm) {
        if let Body::Service { unnamed_port: Some(port), .. } = &object.body
            && ports.get(&object.name).is_some_and(|added| !added.contains(&port.value))
        {
            let message = format!(
                "{} adds a webhook's port to the Service {}, and the API server then refuses {}, \
                 which has no name",
                olm.name(),
                object.name,
                port.place.field
            );
            let fix = "name the port, or remove the Service: OLM makes its own for the webhook";
            let finding = port.place.finding(codes::MISSING_FIELD, message, fix);
            findings.push(finding.on(Targets::olm(olm)).in_file(&file.path));
        }
    }
}
