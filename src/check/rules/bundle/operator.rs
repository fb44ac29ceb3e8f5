//! What the ClusterServiceVersion needs of the rest of its bundle.

use std::collections::{BTreeMap, BTreeSet};

use super::Checked;
use crate::base::text::listed;
use crate::base::tree::is_hidden;
use crate::check::findings::{Finding, Findings};
use crate::olm::bundle::{Body, Contents, CsvFile};
use crate::olm::crd::Crd;
use crate::olm::csv::CrdDescription;
use crate::olm::target::Targets;
use crate::report::codes::{Severity, check as codes};

pub fn check(checked: &Checked, findings: &mut Findings) {
    let contents = &checked.contents;
    let Some(installed) = &contents.installed else {
        if let Some(complete) = checked.where_complete() {
            let message = "the bundle has no ClusterServiceVersion";
            let finding: Finding =
                codes::NO_CSV.finding(message, "add one as the first document of a manifest");
            findings.push(finding.on(complete).at(&checked.bundle.manifests_directory, None));
        }
        return;
    };
    owned_crds(checked, findings);
    shared_names(contents, findings);
    let (file, ignored) = (installed.file, &contents.ignored_csvs);
    if is_hidden(&file.path) && ignored.iter().all(|other| is_hidden(&other.path)) {
        let message = "the ClusterServiceVersion is in a hidden file, which `opm render` skips";
        findings.push(codes::NO_CSV.finding(message, "rename the file").at(&file.path, None));
    }
    for other in ignored {
        let message = format!(
            "the bundle has a second ClusterServiceVersion: OLM installs {} and ignores {}, but \
             `opm` lists the first",
            file.name().display(),
            other.name().display()
        );
        findings.push(codes::SECOND_CSV.finding(message, "keep one").at(&other.path, None));
    }
}

fn owned_crds(checked: &Checked, findings: &mut Findings) {
    let (contents, complete) = (&checked.contents, checked.where_complete());
    let visible = contents.crds.iter().filter(|(file, _)| !is_hidden(&file.path));
    let crds: BTreeMap<_, _> = visible.map(|(_, crd)| (&crd.name, crd)).collect();
    let mut unread = BTreeSet::new();
    for (_, object) in &contents.objects {
        if let Body::Crd(crd) = &object.body {
            unread.insert(&crd.name);
        }
    }
    // A CRD is listed once for each of its versions.
    let mut missing = BTreeSet::new();
    let rendered = contents.rendered.as_ref().filter(|first| !is_hidden(&first.file.path));
    for (csv, is_installed) in [(contents.installed.as_ref(), true), (rendered, false)] {
        let Some(CsvFile { file, csv: Some(csv) }) = csv else { continue };
        // OLM keeps the last entry of each CRD.
        let last: BTreeMap<_, _> =
            csv.owned_crds.iter().map(|owned| (&owned.name, &owned.version)).collect();
        for owned in &csv.owned_crds {
            let is_needed = is_installed && *last[&owned.name] == owned.version;
            let finding = match crds.get(&owned.name) {
                Some(crd) => mismatch(owned, crd, is_needed),
                None if missing.insert(&owned.name) => {
                    complete.map(|on| missing_crd(owned, unread.contains(&owned.name)).on(on))
                }
                None => None,
            };
            findings.extend(finding.map(|finding| finding.in_file(&file.path)));
        }
    }
}

/// The API server stores both CRDs, so no dry run shows this.
fn shared_names(contents: &Contents, findings: &mut Findings) {
    let mut owners = BTreeMap::new();
    for (file, crd) in &contents.crds {
        let name = &crd.name;
        for alias in &crd.aliases {
            let owner = *owners.entry((&crd.group, alias)).or_insert(name);
            if owner != name {
                let message =
                    format!("{owner} has the name {alias} too, so {name} is never established");
                let fix = "give each CRD of a group its own kind, singular and short names";
                let finding: Finding = codes::CRD_NOT_ESTABLISHED.finding(message, fix);
                let finding = finding.at(&file.path, Some(crd.names_line));
                // Helm waits for no CRD.
                findings.push(finding.clone().with_severity(Severity::Warning).on(Targets::V1));
                findings.push(finding.on(Targets::CLASSIC));
                break;
            }
        }
    }
}

/// `is_unread` tells that it is in a later document or a hidden file.
fn missing_crd(CrdDescription { name, place, .. }: &CrdDescription, is_unread: bool) -> Finding {
    let (fate, fix) = if is_unread {
        ("`opm` does not read", "make it the first document of a manifest that is not hidden")
    } else {
        (
            "is not in the bundle",
            "add it as the first document of a manifest, or list it under `required` instead",
        )
    };
    let message = format!("the ClusterServiceVersion owns the CRD {name}, which {fate}");
    place.finding(codes::MISSING_CRD, message, fix)
}

fn mismatch(owned: &CrdDescription, crd: &Crd, is_needed: bool) -> Option<Finding> {
    let CrdDescription { name, version, kind, place } = owned;
    let owns = "the ClusterServiceVersion owns";
    let Some(found) = crd.version(version) else {
        let present = listed(crd.versions.iter().map(|version| &version.name), 10);
        let message =
            format!("{owns} version {version:?} of {name}, but that CRD has only {present}");
        let fix = "correct the version, or remove the entry: `opm render` refuses the bundle";
        return Some(place.finding(codes::MISSING_CRD_VERSION, message, fix));
    };
    if *kind != crd.kind {
        let message =
            format!("{owns} {name} as the kind {kind:?}, but that CRD's kind is {:?}", crd.kind);
        let fix = "correct the kind: `opm render` refuses the bundle";
        return Some(place.finding(codes::MISSING_CRD_VERSION, message, fix));
    }
    // `opm` does not ask whether a version is served.
    if found.is_served || !is_needed {
        return None;
    }
    let message = format!(
        "{owns} version {version} of {name}, which is not served, so it would stay Pending"
    );
    let fix = "remove the entry, or set `served: true` in the CRD";
    Some(place.finding(codes::UNSERVED_CRD_VERSION, message, fix).on(Targets::CLASSIC))
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CRD, CSV, assert_bundle, edited};

    #[test]
    fn owned_crds_must_be_in_the_bundle_and_served() {
        let owned =
            "spec/customresourcedefinitions/owned = [{name: cats.a.io, version: v1, kind: Cat}]";
        let csv = edited(CSV, owned);
        assert_bundle(&[("csv.yaml", &csv)], &["error missing-crd csv.yaml"]);
        assert_bundle(&[("csv.yaml", &csv), ("crd.yaml", "[")], &["error invalid-yaml crd.yaml"]);
        for (edit, expected) in [
            ("", &[][..]),
            ("spec/versions/0/name = v2", &["error missing-crd-version csv.yaml"]),
            ("spec/names/kind = Dog", &["error missing-crd-version csv.yaml"]),
            ("spec/versions/0/served = false", &["error unserved-crd-version csv.yaml"]),
        ] {
            assert_bundle(&[("csv.yaml", &csv), ("crd.yaml", &edited(CRD, edit))], expected);
        }
    }

    #[test]
    fn only_the_last_owned_version_has_to_be_served() {
        let unserved = "{name: v0, served: false, schema: {openAPIV3Schema: {type: object}}}";
        let crd = CRD.replace("versions: [", &format!("versions: [{unserved}, "));
        for (versions, expected) in
            [(["v0", "v1"], &[][..]), (["v1", "v0"], &["error unserved-crd-version csv.yaml"])]
        {
            let owned =
                versions.map(|name| format!("{{name: cats.a.io, version: {name}, kind: Cat}}"));
            let csv = edited(
                CSV,
                &format!("spec/customresourcedefinitions/owned = [{}]", owned.join(",")),
            );
            assert_bundle(&[("csv.yaml", &csv), ("crd.yaml", &crd)], expected);
        }
    }

    #[test]
    fn only_the_last_csv_is_validated() {
        let broken = edited(CSV, "spec/displayName = 1");
        assert_bundle(&[("a.yaml", &broken)], &["warning second-csv a.yaml"]);
        let expected = ["error wrong-type z.yaml", "warning second-csv csv.yaml"];
        assert_bundle(&[("z.yaml", &broken)], &expected);
    }

    #[test]
    fn crds_of_a_group_share_no_name() {
        let other = edited(CRD, "metadata/name = dogs.a.io; spec/names/plural = dogs");
        assert_bundle(
            &[("a.yaml", CRD), ("b.yaml", &other)],
            &["error crd-not-established b.yaml"],
        );
    }
}
