//! What OLM makes of each file among the manifests, whatever object is in it.

use std::path::Path;

use super::Checked;
use crate::base::limits;
use crate::base::tree::is_hidden;
use crate::base::yaml;
use crate::check::findings::{Finding, Findings};
use crate::check::rules::file::{self, CheckedFile};
use crate::check::rules::object::CheckedObject;
use crate::olm::bundle::{Body, File};
use crate::olm::manifest::Undecodable;
use crate::olm::target::Targets;
use crate::report::codes::check as codes;

impl<'b> Checked<'b> {
    pub(super) fn add(&mut self, file: &'b File, manifest: &CheckedFile, findings: &mut Findings) {
        let name = file.name().to_string_lossy().into_owned();
        let mut add = |finding: Finding, line| findings.push(finding.at(&file.path, line));
        let is_stray = is_stray(Path::new(&name));
        if is_stray {
            let is_object = manifest.undecodable.is_none();
            let fate = if is_object { "installs the object in it" } else { "stores it" };
            let message = format!("{name} is not named like a manifest, but OLM {fate}");
            let finding: Finding = codes::STRAY_FILE.finding(message, "remove it from the bundle");
            add(finding.on(if is_object { Targets::ALL } else { Targets::CLASSIC }), None);
        }
        if manifest.ignored_line.is_some() {
            let message =
                format!("{name} holds several documents, and OLM installs only the first");
            let fix = "put each object in a file of its own";
            let finding: Finding = codes::SEVERAL_DOCUMENTS.finding(message, fix);
            add(finding.on(Targets::CLASSIC), manifest.ignored_line);
        }
        if manifest.lost_last_line.is_some() {
            let message = format!(
                "OLM loses the last line of {name}: Kubernetes' reader drops one that has a \
                 multiple of 4096 bytes and no line feed"
            );
            let fix = "end the file with a line feed";
            add(codes::LOST_LAST_LINE.finding(message, fix), manifest.lost_last_line);
        }
        match &manifest.undecodable {
            None => {}
            Some(error) if is_stray && !matches!(error, Undecodable::EmptyFirstDocument) => {}
            Some(error) => {
                match error {
                    Undecodable::Utf16 | Undecodable::Invalid(_) => self.is_incomplete = true,
                    Undecodable::EmptyFirstDocument => self.has_empty_first_document = true,
                    Undecodable::NoObject => {}
                }
                findings.push(undecodable(&name, error).on(Targets::CLASSIC).in_file(&file.path));
            }
        }
        let mut v1_error = manifest.v1_error.clone();
        for checked in &manifest.objects {
            let is_later = checked.object.as_ref().is_some_and(|object| !object.is_first);
            if is_later && self.contents.objects.len() >= limits::MAX_BUNDLE_OBJECTS {
                v1_error = Some(file::too_many_objects());
                break;
            }
            self.add_object(file, checked, manifest.icon_bytes, findings);
        }
        self.is_incomplete_for_v1 |= v1_error.is_some();
        findings.extend(v1_error.map(|finding| finding.on(Targets::V1).in_file(&file.path)));
    }

    fn add_object(
        &mut self,
        file: &'b File,
        checked: &CheckedObject,
        icon_bytes: u64,
        findings: &mut Findings,
    ) {
        let own = checked.findings.iter().map(|finding| finding.clone().in_file(&file.path));
        let Some(object) = &checked.object else { return findings.extend(own) };
        self.contents.add(file, object);
        if object.is_installed_by(self.options.target.olm) {
            self.not_judged.extend(&checked.not_judged);
        }
        if object.is_first && matches!(object.body, Body::Csv(_)) {
            self.csv_findings = own.collect();
            self.references.clone_from(&checked.references);
            self.icon_bytes = icon_bytes;
            return;
        }
        for finding in own {
            let field = finding.facts.field.as_deref().unwrap_or_default();
            if matches!(object.body, Body::Crd(_))
                && field.starts_with("spec.conversion")
                && finding.code != codes::WRONG_TYPE
                && self.conversion_findings.len() < limits::MAX_FINDINGS_IN_A_BUNDLE
            {
                self.conversion_findings.push((object.name.clone(), finding));
            } else {
                findings.push(finding);
            }
        }
    }

    /// OLM v1 replaces the conversion settings of a webhook's CRDs before it sends them.
    pub(super) fn add_conversion_findings(&mut self, findings: &mut Findings) {
        let webhooks = self.contents.csv().map_or(&[][..], |(_, csv)| &csv.webhooks);
        for (crd, finding) in self.conversion_findings.drain(..) {
            let is_replaced = webhooks.iter().any(|webhook| webhook.converted_crds.contains(&crd));
            findings.push(finding.on(if is_replaced { Targets::CLASSIC } else { Targets::ALL }));
        }
    }
}

fn is_stray(name: &Path) -> bool {
    let extension = name.extension().unwrap_or_default();
    is_hidden(name)
        || !["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

fn undecodable(name: &str, error: &Undecodable) -> Finding {
    match error {
        Undecodable::Invalid(yaml::Error { line, message, .. }) => {
            let message = format!("{name} is not valid YAML, so OLM would leave it out: {message}");
            let fix = "correct the YAML at or just above that line";
            Finding { line: Some(*line), ..codes::INVALID_YAML.finding(message, fix) }
        }
        Undecodable::Utf16 => {
            let message =
                format!("{name} is saved as UTF-16, which OLM cannot read and would leave out");
            codes::UTF_16.finding(message, "save it as UTF-8")
        }
        Undecodable::EmptyFirstDocument => {
            let message = format!(
                "the first document of {name} is empty, and OLM, which reads no other, fails the \
                 install on it"
            );
            let fix =
                "move any comment or blank line above the first --- below it, or remove the file";
            Finding { line: Some(1), ..codes::EMPTY_FIRST_DOCUMENT.finding(message, fix) }
        }
        Undecodable::NoObject => {
            let message =
                format!("{name} holds no Kubernetes object with a kind, so OLM would skip it");
            codes::SKIPPED_VALUE.finding(message, "give it an apiVersion and a kind, or remove it")
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CRD, CSV, V1, assert_bundle, check_bundles, edited};

    #[test]
    fn v1_never_sends_the_conversion_settings_that_it_replaces() {
        let crd = edited(CRD, "spec/conversion = {strategy: Webhook}");
        let has_error = |csv: &str| {
            let found = check_bundles(V1, &[&[("csv.yaml", csv), ("crd.yaml", &crd)]]);
            found.iter().any(|finding| finding.starts_with("error"))
        };
        let converting = "spec/webhookdefinitions = [{type: ConversionWebhook, \
            generateName: a.b.io, deploymentName: a, containerPort: 443, \
            admissionReviewVersions: [v1], conversionCRDs: [cats.a.io]}]; \
            spec/customresourcedefinitions/owned = [{name: cats.a.io, version: v1, kind: Cat}]";
        assert!(has_error(CSV) && !has_error(&edited(CSV, converting)));
    }

    #[test]
    fn each_file_is_read_as_olm_reads_it() {
        let account = "kind: ServiceAccount\nmetadata: {name: a}\n";
        assert_bundle(&[("a.yaml", account)], &[]);
        assert_bundle(&[("a.yaml", "a: [")], &["error invalid-yaml a.yaml"]);
        assert_bundle(&[("a.yaml", "a: b")], &["warning skipped-value a.yaml"]);
        assert_bundle(&[("a.txt", "a: [")], &["warning stray-file a.txt"]);
        let (commented, twice) = (format!("#\n---\n{account}"), format!("{account}---\n{account}"));
        assert_bundle(&[("a.yaml", &commented)], &["error empty-first-document a.yaml"]);
        assert_bundle(&[("a.yaml", &twice)], &["warning several-documents a.yaml"]);
    }
}
