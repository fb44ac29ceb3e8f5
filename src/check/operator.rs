//! What the ClusterServiceVersion needs of the rest of its bundle.

use std::collections::{BTreeMap, BTreeSet};

use super::Finding;
use super::manifests::Manifests;
use crate::base::text::listed;
use crate::base::tree::is_hidden;
use crate::olm::bundle::{Bundle, CsvFile, File};
use crate::olm::crd::Crd;
use crate::olm::csv::CrdDescription;
use crate::report::codes::check as codes;

pub fn findings(bundle: &Bundle, manifests: &Manifests) -> Vec<Finding> {
    let is_complete = !manifests.is_incomplete;
    let Some(CsvFile { file, .. }) = &manifests.contents.installed else {
        let finding = codes::NO_CSV.finding(
            "the bundle has no ClusterServiceVersion",
            "add one as the first document of a manifest",
        );
        return Vec::from_iter(is_complete.then(|| finding.at(&bundle.manifests_directory, None)));
    };
    let crds: BTreeMap<_, _> = (manifests.contents.crds.iter())
        .filter(|(file, _)| !is_hidden(&file.path))
        .map(|(_, crd)| (crd.name.as_str(), &**crd))
        .collect();
    // A CRD is listed once for each of its versions.
    let mut missing = BTreeSet::new();
    let mut findings = Vec::new();
    let rendered = manifests.contents.rendered.iter().filter(|first| !is_hidden(&first.file.path));
    for (index, CsvFile { file, csv }) in
        manifests.contents.installed.iter().chain(rendered).enumerate()
    {
        for owned in csv.iter().flat_map(|csv| &csv.owned_crds) {
            let finding = match crds.get(owned.name.as_str()) {
                Some(crd) => mismatch(owned, crd),
                None => (is_complete && missing.insert(&owned.name)).then(|| missing_crd(owned)),
            };
            // `opm` does not ask whether a version is served.
            let finding = finding.filter(|it| index == 0 || it.code != codes::UNSERVED_CRD_VERSION);
            findings.extend(finding.map(|it| it.at(&file.path, Some(owned.place.line))));
        }
    }
    findings.extend(shared_names(manifests));
    if is_hidden(&file.path)
        && manifests.contents.ignored_csvs.iter().all(|other| is_hidden(&other.path))
    {
        let message =
            "the ClusterServiceVersion is in a hidden file, which `opm render` passes over";
        findings.push(codes::NO_CSV.finding(message, "rename the file").at(&file.path, None));
    }
    findings.extend(manifests.contents.ignored_csvs.iter().map(|other| second_csv(other, file)));
    findings
}

/// The API server stores both CRDs, so no dry run shows this.
fn shared_names(manifests: &Manifests) -> Vec<Finding> {
    let mut owners: BTreeMap<(&str, &str), &str> = BTreeMap::new();
    let mut findings = Vec::new();
    for (file, crd) in &manifests.contents.crds {
        for alias in &crd.aliases {
            let owner = *owners.entry((crd.group.as_str(), alias.as_str())).or_insert(&crd.name);
            if owner != crd.name {
                let message = format_args!(
                    "{owner} has the name {alias} too, so {} is never established, and OLM waits for it",
                    crd.name
                );
                let fix = "give each CRD of a group its own kind, singular and short names";
                let finding = codes::CRD_NOT_ESTABLISHED.finding(message, fix);
                findings.push(finding.at(&file.path, Some(crd.names_line)));
                break;
            }
        }
    }
    findings
}

fn second_csv(ignored: &File, installed: &File) -> Finding {
    let message = format!(
        "the bundle has a second ClusterServiceVersion: OLM installs {} and ignores {}, but `opm` lists the first",
        installed.name().display(),
        ignored.name().display()
    );
    codes::SECOND_CSV.finding(message, "keep one").at(&ignored.path, None)
}

fn missing_crd(CrdDescription { name, place, .. }: &CrdDescription) -> Finding {
    place.finding(
        codes::MISSING_CRD,
        format_args!("the ClusterServiceVersion owns the CRD {name}, which is not in the bundle"),
        "add it as the first document of a manifest, or list it under `required` instead",
    )
}

fn mismatch(
    CrdDescription { name, version, kind, place }: &CrdDescription,
    crd: &Crd,
) -> Option<Finding> {
    let owns = "the ClusterServiceVersion owns";
    let (code, message, fix) = match crd.version(version) {
        None => (
            codes::MISSING_CRD_VERSION,
            format!(
                "{owns} version {version:?} of {name}, but that CRD has only {}",
                listed(crd.versions.iter().map(|it| &it.name), 10)
            ),
            "correct the version, or remove the entry: `opm render` refuses the bundle",
        ),
        Some(_) if *kind != crd.kind => (
            codes::MISSING_CRD_VERSION,
            format!("{owns} {name} as the kind {kind:?}, but that CRD's kind is {:?}", crd.kind),
            "correct the kind: `opm render` refuses the bundle",
        ),
        Some(found) if !found.is_served => (
            codes::UNSERVED_CRD_VERSION,
            format!(
                "{owns} version {version} of {name}, which is not served, so it would stay Pending"
            ),
            "remove the entry, or set `served: true` in the CRD",
        ),
        Some(_) => return None,
    };
    Some(place.finding(code, message, fix))
}
