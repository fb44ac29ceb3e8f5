//! What the ClusterServiceVersion needs of the bundle and of the cluster.

use serde_json::Value as Json;

use super::manifests::Manifests;
use crate::bundle::{Bundle, File};
use crate::finding::{Code, Finding};

const NO_CSV: Code = Code::error("no-csv");
const MISSING_CRD: Code = Code::error("missing-crd");
const SECOND_CSV: Code = Code::warning("second-csv");
const NO_ALL_NAMESPACES: Code = Code::note("no-all-namespaces");

/// Each install mode below `AllNamespaces`, and the OperatorGroup that it takes.
const NARROWER_MODES: [(&str, &str); 3] = [
    ("OwnNamespace", "its own namespace alone"),
    ("SingleNamespace", "one other namespace"),
    ("MultiNamespace", "several namespaces"),
];

pub fn findings(bundle: &Bundle, manifests: &Manifests) -> Vec<Finding> {
    // Of several, OLM keeps the one that it reads last.
    let Some(((file, csv), ignored)) = manifests.csvs.split_last() else {
        let finding = NO_CSV.finding(
            "the bundle has no ClusterServiceVersion",
            "add one as the first document of a manifest",
        );
        return Vec::from_iter(
            (!manifests.is_incomplete).then(|| finding.at(&bundle.manifests_directory, None)),
        );
    };
    let mut about_csv = Vec::from_iter(install_modes(csv));
    if !manifests.is_incomplete {
        about_csv.extend(missing_crds(csv, manifests));
    }
    let about_csv = about_csv.into_iter().map(|finding| finding.at(&file.path, None));
    about_csv.chain(ignored.iter().map(|(other, _)| second_csv(other, file))).collect()
}

/// The base64 text of the icons.
pub fn icon(manifests: &Manifests) -> String {
    let icons = manifests.csvs.last().into_iter().flat_map(|(_, csv)| items(&csv["spec"]["icon"]));
    icons.filter_map(|icon| icon["base64data"].as_str()).collect()
}

fn second_csv(ignored: &File, installed: &File) -> Finding {
    let message = format!(
        "the bundle has a second ClusterServiceVersion: OLM installs {} and ignores {}",
        installed.name().display(),
        ignored.name().display()
    );
    SECOND_CSV.finding(message, "keep one").at(&ignored.path, None)
}

fn missing_crds(csv: &Json, manifests: &Manifests) -> Vec<Finding> {
    let owned = items(&csv["spec"]["customresourcedefinitions"]["owned"]);
    let mut missing: Vec<_> = owned
        .filter_map(|crd| crd["name"].as_str())
        .filter(|&name| !manifests.crd_names.contains(name))
        .collect();
    // A CRD is listed once for each of its versions.
    missing.sort_unstable();
    missing.dedup();
    let finding = |name| {
        MISSING_CRD.finding(
            format_args!(
                "the ClusterServiceVersion owns the CRD {name}, which is not in the bundle"
            ),
            "add it as the first document of a manifest, or list it under `required` instead",
        )
    };
    missing.into_iter().map(finding).collect()
}

fn install_modes(csv: &Json) -> Option<Finding> {
    let supports = |wanted: &str| {
        items(&csv["spec"]["installModes"])
            .any(|mode| mode["type"] == wanted && mode["supported"] == true)
    };
    if supports("AllNamespaces") {
        return None;
    }
    let groups: Vec<_> = (NARROWER_MODES.iter().filter(|(mode, _)| supports(mode)))
        .map(|(mode, targets)| format!("{targets} ({mode})"))
        .collect();
    let fix = if groups.is_empty() {
        "set `supported: true` on at least one of spec.installModes: no OperatorGroup suits it now"
            .to_owned()
    } else {
        format!(
            "install it in a namespace whose OperatorGroup has targetNamespaces with {}",
            groups.join(", or ")
        )
    };
    let message = "the operator does not support AllNamespaces, so it fails in a global OperatorGroup \
                   such as that of the `operators` namespace";
    Some(NO_ALL_NAMESPACES.finding(message, fix))
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}
