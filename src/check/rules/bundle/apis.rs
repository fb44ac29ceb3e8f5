//! Whether the target serves the APIs that a bundle's manifests name, and is new enough for it.

use std::collections::BTreeSet;

use super::Checked;
use crate::base::failure::Failure;
use crate::check::cluster::Cluster;
use crate::check::findings::{Finding, Findings};
use crate::olm::bundle::{Api, OPENSHIFT_KEY};
use crate::olm::field::Located;
use crate::olm::target::KubeVersion;
use crate::olm::version::Version;
use crate::report::codes::{Severity, check as codes};

/// The first release that establishes no CRD whose `caBundle` is invalid.
const FIRST_TO_VALIDATE_CA: KubeVersion = KubeVersion(31);

pub fn check(checked: &Checked, findings: &mut Findings) -> Result<(), Failure> {
    findings.extend(too_old(checked));
    if checked.options.target.release() >= FIRST_TO_VALIDATE_CA {
        for (file, place) in &checked.invalid_cas {
            let message = "the caBundle holds no certificate, so since Kubernetes 1.31 the CRD is \
                           never established, and OLM waits for it";
            let fix = "remove it: OLM sets its own";
            let finding = place.finding(codes::CRD_NOT_ESTABLISHED, message, fix);
            findings.push(failing_from(FIRST_TO_VALIDATE_CA, finding, checked).in_file(&file.path));
        }
    }
    // An add-on's API needs no finding if the bundle serves it, or has had one.
    let mut known = BTreeSet::new();
    for (_, crd) in &checked.contents.crds {
        known.extend(crd.versions.iter().map(|version| (&*crd.group, &*version.name, &*crd.kind)));
    }
    for (file, api) in &checked.contents.apis {
        let (group, version) = api.version.split_once('/').unwrap_or_default();
        let finding = if !api.kind.is_add_on_at(&api.version) {
            built_in(api, checked)
        } else if known.insert((group, version, api.kind.name)) {
            add_on(api, checked.options.cluster.as_ref())?
        } else {
            None
        };
        findings.extend(finding.map(|finding| finding.in_file(&file.path)));
    }
    Ok(())
}

fn built_in(Api { kind, version, place }: &Api, checked: &Checked) -> Option<Finding> {
    let (name, known) = (kind.name, kind.built_in_apis());
    let release = checked.options.target.release();
    let newest = known.first().map_or("its GROUP/VERSION", |served| served.api_version);
    let Some(served) = known.iter().find(|served| served.api_version == version) else {
        let message = format!("no cluster serves {name} with the apiVersion {version:?}");
        return Some(place.finding(codes::MISSING_API, message, format!("write {newest}")));
    };
    if release < served.since {
        let message =
            format!("{version} {name} came with Kubernetes {}, after {release}", served.since);
        return Some(place.finding(codes::MISSING_API, message, "install it on a newer cluster"));
    }
    let removed_in = served.removed_in.filter(|&removed_in| removed_in <= release)?;
    let message = format!("{version} {name} was removed in Kubernetes {removed_in}");
    let finding = place.finding(codes::REMOVED_API, message, format!("migrate it to {newest}"));
    Some(failing_from(removed_in, finding, checked))
}

/// What fails from `release` on is a warning for a bundle that is only meant for older ones.
fn failing_from(release: KubeVersion, mut finding: Finding, checked: &Checked) -> Finding {
    let newest = checked.bundle.annotations.openshift_range().newest;
    let is_named = checked.options.target.kube_version.is_some();
    if !is_named && newest.is_some_and(|newest| newest < release) {
        finding.severity = Severity::Warning;
        finding.message += &format!("; the bundle installs only where {OPENSHIFT_KEY} says");
    }
    finding
}

fn add_on(api: &Api, cluster: Option<&Cluster>) -> Result<Option<Finding>, Failure> {
    let (name, version) = (api.kind.name, &api.version);
    let provider = match name {
        "ServiceMonitor" | "PrometheusRule" => "the Prometheus Operator",
        "VerticalPodAutoscaler" => "the Vertical Pod Autoscaler",
        _ if name.starts_with("Console") => "OpenShift's console",
        _ => "its add-on",
    };
    let Some(cluster) = cluster else {
        let message =
            format!("the cluster has to serve {version} {name}, which plain Kubernetes lacks");
        let fix = format!("install it only where {provider} is, or let the operator create it");
        return Ok(Some(api.place.finding(codes::NEEDS_API, message, fix)));
    };
    if cluster.serves(version, name)? {
        return Ok(None);
    }
    let message = format!("this cluster does not serve {version} {name}");
    Ok(Some(api.place.finding(codes::MISSING_API, message, format!("install {provider} first"))))
}

fn too_old(checked: &Checked) -> Option<Finding> {
    let (file, csv) = checked.contents.csv()?;
    let Located { value: minimum, place } = csv.min_kube_version.as_ref()?;
    let release @ KubeVersion(minor) = checked.options.target.release();
    // Offline the patch release is not known, so it is taken to be new enough.
    let latest_patch = Version::new(1, minor.into(), u64::MAX);
    let offline_fix = "lower minKubeVersion, or name a newer release with --kube-version";
    let (actual, fix) = match &checked.options.cluster {
        Some(cluster) => (&cluster.version, "upgrade the cluster, or lower minKubeVersion"),
        None => (&latest_patch, offline_fix),
    };
    if minimum.cmp_precedence(actual).is_le() {
        return None;
    }
    let message =
        format!("the operator needs Kubernetes {minimum}, so it would stay Pending on {release}");
    Some(place.finding(codes::KUBE_TOO_OLD, message, fix).in_file(&file.path))
}

#[cfg(test)]
mod tests {
    use super::{KubeVersion, OPENSHIFT_KEY};
    use crate::check::rules::tests::{
        CSV, STOCK, annotations, assert_bundle, check_bundles, edited,
    };
    use crate::olm::target::Target;

    #[test]
    fn a_removed_api_fails_unless_the_bundle_is_only_for_older_releases() {
        let budget = "{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: a}}";
        for (minor, range, expected) in [
            (None, "v4.8", &["error removed-api a.yaml"][..]),
            (None, "v4.8-v4.11", &["warning removed-api a.yaml"]),
            (Some(25), "v4.8-v4.11", &["error removed-api a.yaml"]),
            (Some(24), "v4.8", &[]),
        ] {
            let metadata = annotations("a", &format!("  {OPENSHIFT_KEY}: {range}"));
            let files = [("a.yaml", budget), ("metadata/annotations.yaml", &metadata)];
            let target = Target { kube_version: minor.map(KubeVersion), ..STOCK };
            assert_eq!(check_bundles(target, &[&files]), expected, "{minor:?} {range}");
        }
    }

    #[test]
    fn an_add_on_is_noted_once() {
        let monitor = "{apiVersion: a.io/v1, kind: ServiceMonitor, metadata: {name: a}}";
        assert_bundle(&[("a.yaml", monitor), ("b.yaml", monitor)], &["note needs-api a.yaml"]);
    }

    #[test]
    fn any_patch_of_the_release_is_new_enough() {
        let target = Target { kube_version: Some(KubeVersion(30)), ..STOCK };
        for (minimum, expected) in
            [("1.30.9", &[][..]), ("1.31.0", &["error kube-too-old csv.yaml"])]
        {
            let csv = edited(CSV, &format!("spec/minKubeVersion = {minimum}"));
            assert_eq!(check_bundles(target, &[&[("csv.yaml", &csv)]]), expected);
        }
    }
}
