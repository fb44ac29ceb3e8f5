//! What OLM makes of each manifest on its own.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value as Json;

use crate::bundle::{self, Bundle, File};
use crate::finding::{Code, Finding, Severity};
use crate::manifest::{self, Decoded, Undecodable};
use crate::pack::Packed;

const INVALID_YAML: Code = Code::error("invalid-yaml");
const UTF_16: Code = Code::error("utf-16");
const EMPTY_FIRST_DOCUMENT: Code = Code::error("empty-first-document");
const OBJECT_TOO_LARGE: Code = Code::error("object-too-large");
const SEVERAL_DOCUMENTS: Code = Code::warning("several-documents");
const STRAY_FILE: Code = Code::warning("stray-file");
const SKIPPED_VALUE: Code = Code::warning("skipped-value");

/// etcd's default `--max-request-bytes`.
const OBJECT_LIMIT: usize = 1_572_864;

#[derive(Default)]
pub struct Manifests<'b> {
    pub findings: Vec<Finding>,
    /// In the order of their keys, as OLM reads them.
    pub csvs: Vec<(&'b File, Json)>,
    pub crd_names: BTreeSet<String>,
    /// A file could not be decoded, so whatever seems to be missing may be in it.
    pub is_incomplete: bool,
}

pub fn read<'b>(bundle: &Bundle, packed: &Packed<'b>) -> Result<Manifests<'b>, bundle::Error> {
    let mut entries: Vec<_> = packed.entries.iter().collect();
    entries.sort_by_key(|entry| &entry.key);
    let mut manifests = Manifests::default();
    for entry in entries {
        manifests.add(entry.file, &bundle.read(entry.file)?);
    }
    Ok(manifests)
}

impl<'b> Manifests<'b> {
    fn add(&mut self, file: &'b File, bytes: &[u8]) {
        let name = file.name().to_string_lossy().into_owned();
        let decoded = manifest::decode(bytes);
        let is_stray = is_stray(Path::new(&name));
        if is_stray {
            let fate = if decoded.is_ok() { "installs the object in it" } else { "stores it" };
            let message = format!("{name} is not named like a manifest, but OLM {fate}");
            self.findings.push(
                STRAY_FILE.finding(message, "remove it from the bundle").at(&file.path, None),
            );
        }
        match decoded {
            Ok(decoded) => self.add_object(file, &name, decoded),
            Err(problem) if is_stray && !matches!(problem, Undecodable::EmptyFirstDocument) => {}
            Err(problem) => {
                let (finding, line) = of_undecodable(&name, problem);
                self.is_incomplete |= finding.code.severity == Severity::Error;
                self.findings.push(finding.at(&file.path, line));
            }
        }
    }

    fn add_object(
        &mut self,
        file: &'b File,
        name: &str,
        Decoded { object, ignored_line }: Decoded,
    ) {
        if ignored_line.is_some() {
            let message =
                format!("{name} holds several documents, and OLM installs only the first");
            let finding =
                SEVERAL_DOCUMENTS.finding(message, "put each object in a file of its own");
            self.findings.push(finding.at(&file.path, ignored_line));
        }
        let bytes = object.to_string().len();
        if bytes > OBJECT_LIMIT {
            let message = format!(
                "the object in {name} takes {bytes} bytes as JSON, above etcd's limit of {OBJECT_LIMIT}"
            );
            let fix = "shorten its descriptions, or drop a version: re-encoding cannot help, since \
                       the API server stores it expanded";
            self.findings.push(OBJECT_TOO_LARGE.finding(message, fix).at(&file.path, None));
        }
        match object["kind"].as_str() {
            Some("ClusterServiceVersion") => self.csvs.push((file, object)),
            Some("CustomResourceDefinition") => {
                self.crd_names.extend(object["metadata"]["name"].as_str().map(str::to_owned))
            }
            _ => {}
        }
    }
}

fn is_stray(name: &Path) -> bool {
    let extension = name.extension().unwrap_or_default();
    name.to_string_lossy().starts_with('.')
        || !["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

fn of_undecodable(name: &str, problem: Undecodable) -> (Finding, Option<usize>) {
    match problem {
        Undecodable::Invalid(error) => {
            let message =
                format!("{name} is not valid YAML, so OLM would leave it out: {}", error.message);
            (
                INVALID_YAML.finding(message, "correct the YAML at or just above that line"),
                Some(error.line),
            )
        }
        Undecodable::Utf16 => {
            let message =
                format!("{name} is saved as UTF-16, which OLM cannot read and would leave out");
            (UTF_16.finding(message, "save it as UTF-8"), None)
        }
        Undecodable::EmptyFirstDocument => {
            let message = format!(
                "the first document of {name} is empty, and OLM, which reads no other, fails the install on it"
            );
            let fix =
                "move any comment or blank line above the first --- below it, or remove the file";
            (EMPTY_FIRST_DOCUMENT.finding(message, fix), Some(1))
        }
        Undecodable::NoObject => {
            let message =
                format!("{name} holds no Kubernetes object with a kind, so OLM would skip it");
            (SKIPPED_VALUE.finding(message, "give it an apiVersion and a kind, or remove it"), None)
        }
    }
}
