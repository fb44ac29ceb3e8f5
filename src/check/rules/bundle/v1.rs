//! What OLM v1 asks of a bundle as a whole, beyond what classic OLM and `opm` do.

use std::collections::BTreeSet;
use std::path::Path;

use super::Checked;
use crate::base::limits;
use crate::check::findings::{Finding, Findings};
use crate::olm::bundle::{ANNOTATIONS, Body};
use crate::olm::manifest::{self, Undecodable};
use crate::olm::target::{Olm, Targets};
use crate::report::codes::check as codes;

const REFUSES: &str = "OLM v1 would refuse the bundle";

pub fn check(checked: &Checked, findings: &mut Findings) {
    let mut own = Vec::new();
    layout(checked, &mut own);
    repeated_crds(checked, &mut own);
    findings.extend(own.into_iter().map(|finding| finding.on(Targets::V1)));
}

fn layout(Checked { source, bundle, .. }: &Checked, findings: &mut Vec<Finding>) {
    if source.is_image && bundle.root != Path::new("/") {
        let message = format!("{REFUSES}: the image has it under {}", bundle.root.display());
        let finding = codes::NO_BUNDLE.finding(message, "copy it to /manifests and /metadata");
        findings.push(finding.at(&bundle.annotations_file.path, None));
    }
    for directory in &bundle.empty_directories {
        let message = format_args!("{REFUSES}: the manifests have an empty subdirectory");
        findings.push(codes::EMPTY_SUBDIRECTORY.finding(message, "remove it").at(directory, None));
    }
    // The unpack Job leaves this name out, but v1 reads it as any manifest.
    let path = bundle.manifests_directory.join(ANNOTATIONS);
    if bundle.tree.entry(&path).is_ok()
        && let Ok(content) = bundle.tree.read(&path, limits::MAX_SETTINGS_BYTES)
        && matches!(
            manifest::decode(&content),
            Err(Undecodable::NoObject | Undecodable::Invalid(_))
        )
        && !content.is_empty()
    {
        let message = format_args!("{REFUSES}: {ANNOTATIONS} among the manifests holds no object");
        findings
            .push(codes::MISSING_FIELD.finding(message, "move it to metadata/").at(&path, None));
    }
}

fn repeated_crds(checked: &Checked, findings: &mut Vec<Finding>) {
    let mut names = BTreeSet::new();
    for (file, object) in checked.contents.installed_by(Olm::V1) {
        if matches!(object.body, Body::Crd(_)) && !names.insert(&object.name) {
            let message = format!("{REFUSES}: it has the CRD {} twice", object.name);
            let finding = codes::DUPLICATE_ENTRY.finding(message, "keep one of the two");
            findings.push(finding.at(&file.path, Some(object.api_version.place.line)));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CRD, V1, check_bundles};

    #[test]
    fn every_document_of_every_file_counts() {
        let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: a}\n";
        let list = "{kind: List, items: [{apiVersion: v1, kind: Secret, metadata: {name: A}}]}";
        for (name, content, expected) in [
            ("a.yaml", format!("# a\n---\n{account}---\n---\n{account}"), &[][..]),
            ("a.yaml", format!("{account}---\nkind: Job"), &["error unsupported-kind a.yaml"]),
            ("a.yaml", format!("{account}---\na: ["), &["error invalid-yaml a.yaml"]),
            ("a.yaml", format!("{CRD}---\n{CRD}"), &["error duplicate-entry a.yaml"]),
            ("a.yaml", list.to_owned(), &["error invalid-name a.yaml"]),
            ("README.md", "Some words".to_owned(), &["error missing-field README.md"]),
            (".gitkeep", String::new(), &[]),
            ("annotations.yaml", "a: b".to_owned(), &["error missing-field annotations.yaml"]),
        ] {
            assert_eq!(check_bundles(V1, &[&[(name, &content)]]), expected, "{content}");
        }
    }
}
