//! Whether the target serves the APIs that a bundle's manifests name, and is new enough for it.

use std::collections::BTreeSet;

use super::Checked;
use crate::base::failure::Failure;
use crate::check::findings::{Finding, Findings};
use crate::check::rules::served;
use crate::olm::apis::{self, Provider};
use crate::olm::bundle::{Body, BundleObject};
use crate::olm::field::Located;
use crate::olm::target::{KubeVersion, Olm, Targets};
use crate::report::codes::check as codes;

pub fn check(checked: &Checked, findings: &mut Findings) -> Result<(), Failure> {
    findings.extend(too_old(checked));
    for olm in Olm::BOTH {
        let mut own = BTreeSet::new();
        for (_, object) in checked.contents.installed_by(olm) {
            if let Body::Crd(crd) = &object.body {
                own.extend(
                    crd.versions.iter().map(|version| (&*crd.group, &*version.name, &*crd.kind)),
                );
            }
        }
        let mut noted = BTreeSet::new();
        for (file, object) in checked.contents.installed_by(olm) {
            if olm == Olm::Classic && object.kind.fixed_api.is_some() {
                continue;
            }
            let (api_version, kind) = (&*object.api_version.value, object.kind.name);
            let (group, version) = api_version.split_once('/').unwrap_or_default();
            let found = if !object.kind.is_add_on_at(api_version) {
                built_in(object)
            } else if own.contains(&(group, version, kind)) {
                Vec::from_iter(of_own_crd(object, olm, checked)?)
            } else if noted.insert((api_version, kind)) {
                add_on(object, checked)?
            } else {
                Vec::new()
            };
            for finding in found {
                findings.push(finding.on(Targets::olm(olm)).in_file(&file.path));
            }
        }
    }
    Ok(())
}

fn built_in(BundleObject { kind, api_version, .. }: &BundleObject) -> Vec<Finding> {
    let Located { value: api_version, place } = api_version;
    match apis::provider(api_version, kind.name) {
        // Only Kubernetes serves CRDs, and a gate brings back no version of a stable kind.
        Provider::AddOn => vec![served::never(api_version, kind.name, place)],
        _ => served::findings(api_version, kind.name, place),
    }
}

fn add_on(object: &BundleObject, checked: &Checked) -> Result<Vec<Finding>, Failure> {
    let (Located { value: api_version, place }, kind) = (&object.api_version, object.kind.name);
    let Some(cluster) = &checked.options.cluster else {
        return Ok(served::findings(api_version, kind, place));
    };
    if cluster.serves(api_version, kind)? {
        return Ok(Vec::new());
    }
    let message = format!("this cluster does not serve {api_version} {kind}");
    let fix = format!("install {} first", served::add_on_name(kind));
    Ok(vec![place.finding(codes::MISSING_API, message, fix)])
}

/// Classic OLM creates the CRDs first. Helm looks up the API of every object before it creates any.
fn of_own_crd(
    object: &BundleObject,
    olm: Olm,
    checked: &Checked,
) -> Result<Option<Finding>, Failure> {
    let (Located { value: api_version, place }, kind) = (&object.api_version, object.kind.name);
    let cluster = checked.options.cluster.as_ref();
    if olm == Olm::Classic
        || cluster.map_or(Ok(false), |cluster| cluster.serves(api_version, kind))?
    {
        return Ok(None);
    }
    let message = format!(
        "OLM v1 would find no API for this {api_version} {kind}, since its CRD comes with the same \
         bundle"
    );
    let fix = "remove it from the bundle: a sample belongs in the annotation alm-examples, and the \
               operator can create what it needs";
    Ok(Some(place.finding(codes::SAMPLE_RESOURCE, message, fix)))
}

/// OLM v1 does not read the field.
fn too_old(checked: &Checked) -> Option<Finding> {
    let (file, csv) = checked.contents.csv()?;
    let Located { value: minimum, place } = csv.min_kube_version.as_ref()?;
    let (targets, too_old, fix) = match &checked.options.cluster {
        Some(cluster) if minimum.cmp_precedence(&cluster.version).is_le() => return None,
        Some(cluster) => (
            Targets::ALL,
            cluster.version.to_string(),
            "upgrade the cluster, or lower minKubeVersion",
        ),
        None if minimum.major == 0 => return None,
        // The patch release is not known, so it is taken to be new enough.
        None => {
            let minor = u32::try_from(minimum.minor).ok().filter(|_| minimum.major == 1);
            let targets = minor.map_or(Targets::ALL, |minor| Targets::before(KubeVersion(minor)));
            let fix = "lower minKubeVersion, or name newer releases: with --kube-version, or in \
                       com.redhat.openshift.versions";
            (targets, "an older one".to_owned(), fix)
        }
    };
    let message =
        format!("the operator needs Kubernetes {minimum}, so it would stay Pending on {too_old}");
    let finding = place.finding(codes::KUBE_TOO_OLD, message, fix);
    Some(finding.on(targets).on(Targets::CLASSIC).in_file(&file.path))
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{
        CRD, CSV, STOCK, V1, annotations, assert_bundle, check_bundles, edited, kubernetes,
    };
    use crate::olm::bundle::OPENSHIFT_KEY;

    #[test]
    fn a_bundle_is_judged_for_its_own_releases_unless_one_is_named() {
        for (target, version, range, expected) in [
            (STOCK, "v1beta1", "v4.8", &["error removed-api a.yaml"][..]),
            (STOCK, "v1beta1", "v4.8-v4.11", &["note removed-api a.yaml"]),
            (kubernetes(25), "v1beta1", "v4.8-v4.11", &["error removed-api a.yaml"]),
            (kubernetes(24), "v1beta1", "v4.8", &[]),
            (STOCK, "v1", "v4.8", &[]),
            (STOCK, "v1", "v4.7", &["warning missing-api a.yaml"]),
            (STOCK, "v1", "=v4.7", &["error missing-api a.yaml"]),
        ] {
            let budget = format!(
                "{{apiVersion: policy/{version}, kind: PodDisruptionBudget, metadata: {{name: a}}}}"
            );
            let metadata = annotations("a", &format!("  {OPENSHIFT_KEY}: {range}"));
            let files = [("a.yaml", &*budget), ("metadata/annotations.yaml", &metadata)];
            assert_eq!(check_bundles(target, &[&files]), expected, "{version} {range}");
        }
    }

    #[test]
    fn v1_sends_every_object_to_the_api_that_it_names() {
        let crd = edited(CRD, "spec/names/kind = Secret");
        for (api_version, expected) in [
            ("v1", &[][..]),
            ("v2", &["error missing-api a.yaml"]),
            ("b.io/v1", &["note needs-api a.yaml"]),
            ("a.io/v1", &["error sample-resource a.yaml"]),
        ] {
            let secret =
                format!("{{apiVersion: {api_version}, kind: Secret, metadata: {{name: a}}}}");
            assert_eq!(check_bundles(V1, &[&[("a.yaml", &secret), ("b.yaml", &crd)]]), expected);
        }
    }

    #[test]
    fn an_add_on_is_noted_once() {
        let monitor = "{apiVersion: a.io/v1, kind: ServiceMonitor, metadata: {name: a}}";
        assert_bundle(&[("a.yaml", monitor), ("b.yaml", monitor)], &["note needs-api a.yaml"]);
    }

    #[test]
    fn any_patch_of_the_release_is_new_enough() {
        let target = kubernetes(30);
        for (minimum, expected) in
            [("1.30.9", &[][..]), ("1.31.0", &["error kube-too-old csv.yaml"])]
        {
            let csv = edited(CSV, &format!("spec/minKubeVersion = {minimum}"));
            assert_eq!(check_bundles(target, &[&[("csv.yaml", &csv)]]), expected);
        }
    }
}
