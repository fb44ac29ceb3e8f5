//! What OLM makes of each file among the manifests, whatever object is in it.

use std::path::Path;

use super::Checked;
use crate::base::tree::is_hidden;
use crate::base::yaml;
use crate::check::findings::{Finding, Findings};
use crate::check::rules::object::CheckedFile;
use crate::olm::bundle::{BundleObject, File};
use crate::olm::manifest::Undecodable;
use crate::report::codes::{Severity, check as codes};

impl<'b> Checked<'b> {
    pub(super) fn add(&mut self, file: &'b File, manifest: &CheckedFile, findings: &mut Findings) {
        let name = file.name().to_string_lossy().into_owned();
        let mut add = |finding: Finding, line| findings.push(finding.at(&file.path, line));
        let is_stray = is_stray(Path::new(&name));
        if is_stray {
            let is_object = manifest.undecodable.is_none();
            let fate = if is_object { "installs the object in it" } else { "stores it" };
            let message = format!("{name} is not named like a manifest, but OLM {fate}");
            add(codes::STRAY_FILE.finding(message, "remove it from the bundle"), None);
        }
        if manifest.ignored_line.is_some() {
            let message =
                format!("{name} holds several documents, and OLM installs only the first");
            let fix = "put each object in a file of its own";
            add(codes::SEVERAL_DOCUMENTS.finding(message, fix), manifest.ignored_line);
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
            None => self.add_object(file, manifest, findings),
            Some(error) if is_stray && !matches!(error, Undecodable::EmptyFirstDocument) => {}
            Some(error) => {
                let finding = undecodable(&name, error);
                self.is_incomplete |= finding.severity == Severity::Error;
                findings.push(finding.in_file(&file.path));
            }
        }
    }

    fn add_object(&mut self, file: &'b File, manifest: &CheckedFile, findings: &mut Findings) {
        self.contents.add(file, &manifest.object);
        if let Some(place) = &manifest.invalid_ca {
            self.invalid_cas.push((file, place.clone()));
        }
        let own = manifest.findings.iter().map(|finding| finding.clone().in_file(&file.path));
        if matches!(manifest.object, BundleObject::Csv(_)) {
            self.csv_findings = own.collect();
            self.icon_bytes = manifest.icon_bytes;
        } else {
            findings.extend(own);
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
    use crate::check::rules::tests::assert_bundle;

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
