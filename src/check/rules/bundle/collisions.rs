//! Objects that collide with another, or with one that OLM or the cluster makes.

use std::collections::{BTreeMap, BTreeSet};

use super::Checked;
use crate::check::findings::{Finding, Findings};
use crate::check::rules::object::references::SECRET;
use crate::check::rules::object::{REMOVE_EXPORTED, V1_REFUSES};
use crate::olm::apis;
use crate::olm::bundle::{Body, BundleObject};
use crate::olm::install::{IN_EACH_NAMESPACE, serving};
use crate::olm::target::{Olm, Targets};
use crate::report::codes::{Severity, check as codes};

pub fn check(checked: &Checked, findings: &mut Findings) {
    for olm in Olm::BOTH {
        webhook_services(checked, olm, findings);
    }
    webhook_secrets(checked, findings);
    exported_accounts(checked, findings);
    fixed_allocations(checked, findings);
    let mut earlier = BTreeMap::new();
    for (file, object) in checked.contents.installed_by(Olm::V1) {
        let key = (object.kind.name, object.name.as_str());
        let group = apis::group_of(&object.api_version.value);
        let finding = match earlier.insert((group, key), object) {
            Some(earlier) => Some(repeated(earlier, object)),
            None if IN_EACH_NAMESPACE.contains(&key) => Some(always_there(object)),
            None => None,
        };
        findings.extend(finding.map(|finding| finding.on(Targets::V1).in_file(&file.path)));
    }
}

/// OLM repeats a plan's steps when it fails to record them, and tries to create before it updates.
fn fixed_allocations(checked: &Checked, findings: &mut Findings) {
    for (file, object) in checked.contents.installed_by(Olm::Classic) {
        let Some(claim) = object.footprint.claims.first() else { continue };
        let message = format!(
            "the {} {} takes {}, so the plan fails whenever OLM sends it a second time",
            object.kind.name, object.name, claim.value
        );
        let finding = claim.place.finding(codes::FIXED_ALLOCATION, message, "leave the field out");
        findings.push(finding.on(Targets::CLASSIC).in_file(&file.path));
    }
}

fn repeated(earlier: &BundleObject, later: &BundleObject) -> Finding {
    let (kind, name, fix) = (later.kind.name, &later.name, "keep one of the two");
    let (place, how) = match (&earlier.body, &later.body) {
        (Body::Crd(_), _) => (&later.api_version.place, ""),
        (Body::Binding { role: first }, Body::Binding { role }) if first.value != role.value => {
            (&role.place, ", with different roles")
        }
        _ => {
            let message = format!(
                "the bundle has the {kind} {name} twice, so OLM v1 fails at first, and for good if \
                 one cannot be updated to the other"
            );
            let finding = later.api_version.place.finding(codes::DUPLICATE_ENTRY, message, fix);
            return finding.with_severity(Severity::Warning);
        }
    };
    let message = format!("{V1_REFUSES}: it has the {kind} {name} twice{how}");
    place.finding(codes::DUPLICATE_ENTRY, message, fix)
}

fn always_there(BundleObject { kind, name, api_version, .. }: &BundleObject) -> Finding {
    let message = format!(
        "each namespace has a {} {name}, and OLM v1 takes over nothing that Helm did not make",
        kind.name
    );
    let fix = "remove it from the bundle, or give it another name";
    api_version.place.finding(codes::INVALID_NAME, message, fix)
}

/// OLM merges the ports of its own Service into one of that name, if that is created first.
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
                "{} adds a webhook's port to the Service {}, and the API server may refuse {}, \
                 which has no name",
                olm.name(),
                object.name,
                port.place.field
            );
            let fix = "name the port, or remove the Service: OLM makes its own for the webhook";
            let finding = port
                .place
                .finding(codes::MISSING_FIELD, message, fix)
                .with_severity(Severity::Warning);
            findings.push(finding.on(Targets::olm(olm)).in_file(&file.path));
        }
    }
}

/// Classic OLM overwrites a Secret of that name with its own, and a type cannot change.
fn webhook_secrets(checked: &Checked, findings: &mut Findings) {
    let Some((_, csv)) = checked.contents.csv() else { return };
    let mut names = BTreeSet::new();
    names.extend(
        csv.webhooks.iter().map(|hook| serving::secret_name(Olm::Classic, &hook.deployment)),
    );
    for (file, object) in checked.contents.installed_by(Olm::Classic) {
        if matches!(&object.body, Body::Data { type_, .. } if type_ != "kubernetes.io/tls")
            && object.kind.name == SECRET
            && names.contains(&object.name)
        {
            let message = format!(
                "OLM puts a webhook's certificate in the Secret {}, and cannot change its type",
                object.name
            );
            let fix = "remove it from the bundle, or give it another name";
            let finding = object.api_version.place.finding(codes::INVALID_NAME, message, fix);
            findings.push(finding.on(Targets::CLASSIC).in_file(&file.path));
        }
    }
}

/// Both OLMs also make an account that has permissions, and then update it with the manifest.
fn exported_accounts(checked: &Checked, findings: &mut Findings) {
    let Some((_, csv)) = checked.contents.csv() else { return };
    for (file, object) in &checked.contents.objects {
        let Body::Account { uid, resource_version } = &object.body else { continue };
        if csv.accounts.binary_search(&object.name).is_err() {
            continue;
        }
        // Classic OLM refuses every resource version, which is reported already.
        let readers = if object.is_first { Targets::ALL } else { Targets::V1 };
        for (place, targets) in [(uid, readers), (resource_version, Targets::V1)] {
            let Some(place) = place else { continue };
            let message = format!(
                "OLM makes the ServiceAccount {} too, and cannot update it to one with this {}",
                object.name, place.field
            );
            let finding = place.finding(codes::EXPORTED_OBJECT, message, REMOVE_EXPORTED);
            findings.push(finding.on(targets).in_file(&file.path));
        }
    }
}
