//! Whether the target serves the APIs that a bundle's manifests name, and is new enough for it.

use std::collections::BTreeSet;

use super::manifests::Manifests;
use super::{Finding, Target};
use crate::base::failure::Failure;
use crate::olm::bundle::{Api, Bundle, OPENSHIFT_KEY};
use crate::olm::field::Located;
use crate::olm::release::{KubeVersion, Targets};
use crate::olm::version::Version;
use crate::report::codes::Severity;
use crate::report::codes::check as codes;

/// The first release that establishes no CRD whose `caBundle` is invalid.
const CHECKS_CA: KubeVersion = KubeVersion(31);

pub fn findings(
    bundle: &Bundle,
    manifests: &Manifests,
    target: &mut Target,
) -> Result<Vec<Finding>, Failure> {
    let meant_for = Targets::parse(&bundle.annotations.openshift_versions);
    let own_apis: BTreeSet<_> = (manifests.contents.crds.iter())
        .flat_map(|(_, crd)| crd.versions.iter().map(|it| (&*crd.group, &*it.name, &*crd.kind)))
        .collect();
    let mut add_ons = BTreeSet::new();
    let mut findings = Vec::from_iter(too_old(manifests, target));
    if target.kube_version() >= CHECKS_CA {
        for (file, place) in &manifests.invalid_cas {
            let message = "the caBundle holds no certificate, so since Kubernetes 1.31 the CRD is \
                           never established, and OLM waits for it";
            let finding =
                place.finding(codes::CRD_NOT_ESTABLISHED, message, "remove it: OLM sets its own");
            let finding = failing_from(CHECKS_CA, finding, target, meant_for);
            findings.push(finding.at(&file.path, Some(place.line)));
        }
    }
    for (file, api @ Api { kind, version, place }) in &manifests.contents.apis {
        let (group, bare_version) = version.split_once('/').unwrap_or_default();
        let finding = if !kind.is_add_on_at(version) {
            built_in(api, target, meant_for)
        } else if !own_apis.contains(&(group, bare_version, kind.name))
            && add_ons.insert((kind.name, version))
        {
            add_on(api, target)?
        } else {
            None
        };
        findings.extend(finding.map(|it| it.at(&file.path, Some(place.line))));
    }
    Ok(findings)
}

fn built_in(api: &Api, target: &Target, meant_for: Targets) -> Option<Finding> {
    let Api { kind, version, place } = api;
    let (name, known, release) = (kind.name, kind.built_in_apis(), target.kube_version());
    let Some(served) = known.iter().find(|served| served.api_version == version) else {
        let message = format!("no cluster serves {name} with the apiVersion {version:?}");
        let proper = known.first().map_or("its GROUP/VERSION", |newest| newest.api_version);
        return Some(place.finding(codes::MISSING_API, message, format_args!("write {proper}")));
    };
    if release < served.since {
        let message =
            format!("{version} {name} came with Kubernetes {}, after {release}", served.since);
        return Some(place.finding(codes::MISSING_API, message, "install it on a newer cluster"));
    }
    let removed_in = served.removed_in.filter(|&removed_in| removed_in <= release)?;
    let message = format!("{version} {name} was removed in Kubernetes {removed_in}");
    let fix = format_args!("migrate it to {}", known[0].api_version);
    let finding = place.finding(codes::REMOVED_API, message, fix);
    Some(failing_from(removed_in, finding, target, meant_for))
}

/// What fails from `release` on is a warning for a bundle that is only meant for older ones.
fn failing_from(
    release: KubeVersion,
    mut finding: Finding,
    target: &Target,
    meant_for: Targets,
) -> Finding {
    if matches!(target, Target::Newest) && meant_for.newest.is_some_and(|newest| newest < release) {
        finding.severity = Severity::Warning;
        finding.message += &format!("; the bundle installs only where {OPENSHIFT_KEY} says");
    }
    finding
}

fn add_on(
    Api { kind, version, place }: &Api,
    target: &mut Target,
) -> Result<Option<Finding>, Failure> {
    let name = kind.name;
    let provider = match name {
        "ServiceMonitor" | "PrometheusRule" => "the Prometheus Operator",
        "VerticalPodAutoscaler" => "the Vertical Pod Autoscaler",
        _ if name.starts_with("Console") => "OpenShift's console",
        _ => "its add-on",
    };
    let Some(cluster) = target.cluster() else {
        let message =
            format!("the cluster has to serve {version} {name}, which plain Kubernetes lacks");
        let fix =
            format_args!("install it only where {provider} is, or let the operator create it");
        return Ok(Some(place.finding(codes::NEEDS_API, message, fix)));
    };
    let message = format!("this cluster does not serve {version} {name}");
    let finding =
        place.finding(codes::MISSING_API, message, format_args!("install {provider} first"));
    Ok((!cluster.serves(version, name)?).then_some(finding))
}

fn too_old(manifests: &Manifests, target: &Target) -> Option<Finding> {
    let (file, csv) = manifests.contents.csv()?;
    let Located { value: least, place } = csv.min_kube_version.as_ref()?;
    let release = target.kube_version();
    let (actual, fix) = match target {
        Target::Cluster(cluster) => {
            (cluster.version.clone(), "upgrade the cluster, or lower minKubeVersion")
        }
        // Whether its patch release is new enough is not known.
        _ => (
            Version::new(1, release.0.into(), u64::MAX),
            "lower minKubeVersion, or name a newer release with --kube-version",
        ),
    };
    let message =
        format!("the operator needs Kubernetes {least}, so it would stay Pending on {release}");
    let finding = place.finding(codes::KUBE_TOO_OLD, message, fix);
    least.cmp_precedence(&actual).is_gt().then(|| finding.at(&file.path, Some(place.line)))
}
