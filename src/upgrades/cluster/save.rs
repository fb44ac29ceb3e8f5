//! `--save`: a dump that gives the same report with neither the cluster nor a registry.

use std::collections::BTreeSet;

use serde_json::json;

use super::catalogs::{BLOB_NOTE, CATALOG_NOTE};
use super::install::Install;
use super::survey::Survey;
use super::{classic, step};
use crate::cluster::objects::{Id, Manager, PodRole};
use crate::cluster::{Kind, Part};
use crate::olm::catalog::{Package, Requirement};

/// Of these, it has only the chosen namespace's.
const OF_INSTALLS: [Kind; 5] = [
    Kind::Subscription,
    Kind::InstallPlan,
    Kind::ClusterServiceVersion,
    Kind::OperatorGroup,
    Kind::PackageManifest,
];
/// Of these, it has all that the chosen namespace may see.
const OF_CLUSTER: [Kind; 3] = [Kind::CatalogSource, Kind::ClusterCatalog, Kind::ClusterExtension];

pub fn dump(survey: &Survey, installs: &[Install]) -> String {
    let Survey { snapshot, details, .. } = survey;
    let mut coverage = snapshot.coverage.clone();
    let choice = &snapshot.coverage.choice;
    let installs =
        Vec::from_iter(installs.iter().filter(|own| choice.has_namespace(&own.id.namespace)));
    save_catalogs(survey, &installs);

    // With their stored versions, another catalog can be tried on the dump.
    let mut crds = Vec::new();
    for install in &installs {
        crds.extend(step::names_on_cluster(survey, install).unwrap_or_default());
    }
    for name in &crds {
        let _ = details.crd(name);
    }
    let mut items = Vec::new();
    for kind in Kind::all() {
        let saved = snapshot.recorded(kind).filter(|id| is_saved(survey, kind, id, &crds));
        items.extend(saved.map(|id| (Part::Object(kind), id.clone())));
    }

    let is_whole = |kind: &Kind| OF_INSTALLS.contains(kind) || OF_CLUSTER.contains(kind);
    coverage.listed.retain(|kind, _| is_whole(kind) && !kind.is_on_demand());
    if let Some(name) = &choice.namespace {
        for kind in OF_INSTALLS.into_iter().filter(|&kind| snapshot.coverage.has_all(kind, name)) {
            coverage
                .listed
                .entry(kind)
                .and_modify(|listed| *listed = BTreeSet::from([name.clone()]));
        }
        coverage.namespaces.retain(|own| is_near(survey, own));
    }
    coverage.release = survey.target.release.map(|release| {
        release
            .openshift_version()
            .map_or(release.kube_version().to_string(), |own| own.to_string())
    });
    details.dump_of(&items.iter().collect(), &coverage)
}

fn is_saved(survey: &Survey, kind: Kind, id: &Id, crds: &[String]) -> bool {
    let (snapshot, choice) = (survey.snapshot, &survey.snapshot.coverage.choice);
    match kind {
        Kind::CatalogSource => is_near(survey, &id.namespace),
        Kind::ClusterCatalog => true,
        Kind::CustomResourceDefinition => crds.contains(&id.name),
        Kind::ClusterExtension => {
            let mut extensions = snapshot.extensions().seen();
            extensions.any(|own| own.id.name == id.name && choice.has_namespace(&own.id.namespace))
        }
        Kind::Pod => {
            let pod = snapshot.pods().get(id).found();
            pod.is_some_and(|pod| pod.role == PodRole::Catalog) && is_near(survey, &id.namespace)
        }
        Kind::Deployment => snapshot.deployments().get(id).found().is_some_and(|own| {
            let is_extensions = matches!(own.manager, Some(Manager::Extension(_)));
            own.template.olm_component().is_some()
                || is_extensions && choice.has_namespace(&id.namespace)
        }),
        _ => OF_INSTALLS.contains(&kind) && choice.has_namespace(&id.namespace),
    }
}

/// Whether a chosen namespace may see the catalogs of this one.
fn is_near(survey: &Survey, namespace: &str) -> bool {
    let Some(chosen) = &survey.snapshot.coverage.choice.namespace else { return true };
    namespace == chosen || classic::global_namespaces(survey, chosen).contains(&namespace)
}

/// Only the packages that are installed, and all that could meet their dependencies.
fn save_catalogs(survey: &Survey, installs: &[&Install]) {
    let read =
        Vec::from_iter(survey.catalogs.all.iter().filter_map(|own| Some((own, own.contents()?))));
    let mut wanted = BTreeSet::from_iter(installs.iter().map(|install| install.package));
    let mut requirements: Vec<&Requirement> = Vec::new();
    for bundle in installs.iter().flat_map(|own| own.running.iter().chain(&own.planned)) {
        requirements.extend(bundle.requirements.iter().map(|(own, _)| own));
    }
    let mut rest = Vec::from_iter(read.iter().flat_map(|(_, own)| &own.catalog.packages));
    // Those before it have been compared with all that is left.
    let mut compared = 0;
    loop {
        let (earlier, new) = (rest.len(), requirements[compared..].to_vec());
        compared = requirements.len();
        rest.retain(|package| {
            let is_wanted = wanted.contains(&*package.name) || meets_any(package, &new);
            if is_wanted {
                wanted.insert(&package.name);
                for (requirement, _) in
                    package.bundles.iter().flat_map(|bundle| &bundle.requirements)
                {
                    if !requirements.contains(&requirement) {
                        requirements.push(requirement);
                    }
                }
            }
            !is_wanted
        });
        if rest.len() == earlier {
            break;
        }
    }
    for (listed, contents) in read {
        if !listed.id.namespace.is_empty() && !is_near(survey, &listed.id.namespace) {
            continue;
        }
        let name = listed.note_name();
        let note = json!({"source": contents.source, "standIn": listed.is_stood_in});
        survey.details.save_note(CATALOG_NOTE, &name, note);
        let packages = contents.catalog.packages.iter().filter(|own| wanted.contains(&*own.name));
        for (index, blob) in packages.flat_map(Package::to_blobs).enumerate() {
            survey.details.save_note(BLOB_NOTE, &format!("{name}{index}"), blob);
        }
    }
}

fn meets_any(package: &Package, requirements: &[&Requirement]) -> bool {
    let mut bundles = package.bundles.iter();
    bundles
        .any(|bundle| requirements.iter().any(|own| bundle.meets(own, &package.name) == Some(true)))
}
