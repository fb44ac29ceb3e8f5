//! What OLM v1 asks of a bundle as a whole, beyond what classic OLM and `opm` do.

use std::path::Path;

use super::Checked;
use crate::base::limits;
use crate::check::findings::{Finding, Findings};
use crate::check::rules::object::V1_REFUSES;
use crate::olm::bundle::ANNOTATIONS;
use crate::olm::manifest::{self, Undecodable};
use crate::olm::target::Targets;
use crate::report::codes::check as codes;

pub fn check(checked: &Checked, findings: &mut Findings) {
    let mut own = Vec::new();
    layout(checked, &mut own);
    own.extend(own_cert_manager(checked));
    findings.extend(own.into_iter().map(|finding| finding.on(Targets::V1)));
}

fn layout(Checked { source, bundle, .. }: &Checked, findings: &mut Vec<Finding>) {
    if source.is_image && bundle.root != Path::new("/") {
        let message = format!("{V1_REFUSES}: the image has it under {}", bundle.root.display());
        let finding = codes::NO_BUNDLE.finding(message, "copy it to /manifests and /metadata");
        findings.push(finding.at(&bundle.annotations_file.path, None));
    }
    for directory in &bundle.empty_directories {
        let message = format_args!("{V1_REFUSES}: the manifests have an empty subdirectory");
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
        let message =
            format_args!("{V1_REFUSES}: {ANNOTATIONS} among the manifests holds no object");
        findings
            .push(codes::MISSING_FIELD.finding(message, "move it to metadata/").at(&path, None));
    }
}

/// Helm finds no API for the webhook's Certificate, or else finds that the CRD is somebody else's.
fn own_cert_manager(Checked { contents, options, .. }: &Checked) -> Option<Finding> {
    let (file, csv) = contents.csv().filter(|_| options.cluster.is_none())?;
    let webhook = csv.webhooks.first()?;
    contents.crds.iter().find(|(_, crd)| crd.name == "certificates.cert-manager.io")?;
    let message = "OLM v1 needs cert-manager for the operator's webhooks, and the bundle brings \
                   cert-manager's own CRDs";
    let fix = "install it with classic OLM, or let the operator register its webhooks itself";
    let finding: Finding = codes::MISSING_API.finding(message, fix);
    Some(finding.on(Targets::KUBERNETES).at(&file.path, Some(webhook.line)))
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CRD, CSV, V1, check_bundles, edited};

    #[test]
    fn cert_manager_cannot_certify_its_own_webhooks() {
        let crd = CRD.replace("cats", "certificates").replace("a.io", "cert-manager.io");
        let webhook = "spec/webhookdefinitions = [{type: MutatingAdmissionWebhook, \
            generateName: a.b.io, deploymentName: a, sideEffects: None, containerPort: 443, \
            admissionReviewVersions: [v1]}]";
        let found =
            check_bundles(V1, &[&[("crd.yaml", &crd), ("csv.yaml", &edited(CSV, webhook))]]);
        assert_eq!(found, ["note needs-cert-manager csv.yaml", "error missing-api csv.yaml"]);
        assert!(check_bundles(V1, &[&[("crd.yaml", &crd)]]).is_empty());
    }

    #[test]
    fn every_document_of_every_file_counts() {
        let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: a}\n";
        let list = "{kind: List, items: [{apiVersion: v1, kind: Secret, metadata: {name: A}}]}";
        for (name, content, expected) in [
            ("a.yaml", format!("# a\n---\n---\n{account}---\n"), &[][..]),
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
