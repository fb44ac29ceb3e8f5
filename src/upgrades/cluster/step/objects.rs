//! The objects that a step writes, as the cluster has them. One may have been changed by hand, or
//! be somebody else's.

use serde_json::Value as Json;

use crate::cluster::objects::Manager;
use crate::net::kube::Collection;
use crate::olm::bundle::Footprint;
use crate::olm::csv::Selector;
use crate::olm::field::{Located, decode_object};
use crate::olm::kinds::{CRD, CSV, RBAC_API};
use crate::olm::outline::Outline;
use crate::olm::resolver::Candidate;
use crate::olm::shown::brief;
use crate::olm::target::Olm;
use crate::report::codes::{doctor, upgrades as codes};
use crate::upgrades::cluster::forecast::{Finding, named};
use crate::upgrades::cluster::install::Install;
use crate::upgrades::cluster::judgement::Judgement;
use crate::upgrades::cluster::survey::Survey;

const NOT_READ: &str = "whether some of a bundle's new objects exist already";

struct Reader<'r> {
    survey: &'r Survey<'r>,
    install: &'r Install<'r>,
    next: Candidate<'r>,
    judgement: &'r mut Judgement,
}

/// Puts those of the cluster into `old`, where the rules for two bundles find them.
pub fn read(
    survey: &Survey,
    install: &Install,
    next: Candidate,
    old: &mut Outline,
    new: &Outline,
    judgement: &mut Judgement,
) {
    let (mut reader, is_v1) =
        (Reader { survey, install, next, judgement }, install.olm() == Olm::V1);
    for (name, _) in &new.selectors {
        let is_new = old.selectors.iter().all(|(own, _)| own != name);
        let Some(deployment) = reader.get("Deployment", name, is_new) else { continue };
        let selector =
            decode_object(&deployment, |root| Selector::decode(&root.get("spec.selector")));
        if let Some(selector) = selector {
            old.selectors.retain(|(own, _)| own != name);
            old.selectors.push((name.clone(), Located::nowhere(selector.to_string())));
        }
    }
    for name in &new.accounts {
        let is_manifest = |outline: &Outline| {
            outline.objects.iter().any(|(_, own)| own.id() == ("ServiceAccount", name, ""))
        };
        let is_known = name == "default" || old.accounts.contains(name) || is_manifest(old);
        if is_v1 && !is_known && !is_manifest(new) {
            reader.get("ServiceAccount", name, true);
        }
    }
    for (_, object) in &new.objects {
        let has_fixed_fields = !object.immutable.is_empty() || object.data.is_some();
        // Classic OLM overwrites whatever it can.
        let may_collide = if is_v1 { !object.is_hook } else { has_fixed_fields };
        if may_collide && ![CSV, CRD].contains(&object.kind.name) {
            reader.update(object, old);
        }
    }
}

/// OLM v1 takes over no object that exists.
pub fn conflict(
    install: &Install,
    next: Candidate,
    [kind, name]: [&str; 2],
    manager: Option<&Manager>,
) -> Option<Finding> {
    let owner = match manager {
        _ if install.olm() == Olm::Classic => return None,
        Some(Manager::Extension(owner)) if *owner == install.id.name => return None,
        Some(Manager::Helm(release)) if release == install.id => return None,
        Some(manager) => manager.to_string(),
        None => "somebody else".to_owned(),
    };
    let (kind, fix) = match kind {
        CRD => ("CRD", "hand the CRD over to the extension; to delete it deletes its resources"),
        _ => (kind, "find out what uses it; then give it another name, or hand it over"),
    };
    let (next, name) = (named(next), brief(name));
    let message = format!("{next} has the {kind} {name}, which exists and belongs to {owner}");
    Some(doctor::OBJECT_CONFLICT.finding(message, fix))
}

impl Reader<'_> {
    /// It reads only what `deploy/reader.yaml` allows, and so no Secret.
    fn get(&mut self, kind: &str, name: &str, is_new: bool) -> Option<Json> {
        let namespace = Some(self.install.id.namespace.as_str());
        let place = match kind {
            "Deployment" => Some(("apps/v1", "deployments", namespace)),
            "Service" => Some(("v1", "services", namespace)),
            "ConfigMap" => Some(("v1", "configmaps", namespace)),
            "ServiceAccount" => Some(("v1", "serviceaccounts", namespace)),
            "ClusterRole" => Some((RBAC_API, "clusterroles", None)),
            _ => None,
        };
        let answer = place.and_then(|(api_version, plural, namespace)| {
            self.survey
                .details
                .object(&Collection { api_version, plural, namespace }, kind, name)
                .ok()
        });
        if is_new && answer.is_none() {
            self.judgement.leave_out(NOT_READ);
        }
        let object = answer??;
        let manager = Manager::of(&object);
        if is_new
            && let Some(finding) = conflict(self.install, self.next, [kind, name], manager.as_ref())
        {
            self.judgement.findings.push(finding);
            return None;
        }
        Some(object)
    }

    fn update(&mut self, new: &Footprint, old: &mut Outline) {
        let before = old.counterpart(new);
        let Some(object) = self.get(new.kind.name, &new.name, before.is_none()) else { return };
        let Some(mut found) = decode_object(&object, |root| Footprint::new(new.kind, root)) else {
            return;
        };
        let is_immutable =
            |own: &Footprint| own.data.as_ref().is_some_and(|data| data.is_immutable.value);
        // Helm leaves a field alone that neither bundle has.
        if self.install.olm() == Olm::V1
            && is_immutable(&found)
            && !is_immutable(new)
            && !before.is_some_and(is_immutable)
        {
            let message = format!(
                "the ConfigMap {} is immutable on the cluster, so {} fails if it changes the data",
                brief(&new.name),
                named(self.next)
            );
            let fix = "compare the two, or make the ConfigMap anew without `immutable`";
            return self.judgement.findings.push(codes::PARTLY_JUDGED.finding(message, fix));
        }
        // A plan that is under way may have made the new bundle's own claims already.
        found.claims = before.map(|own| own.claims.clone()).unwrap_or_default();
        if !found.immutable.is_empty() || found.data.is_some() {
            old.set_object(found);
        }
    }
}
