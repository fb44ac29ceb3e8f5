//! Reads a bundle's manifests in OLM's order, and keeps what the rules for the whole bundle need.

use std::path::Path;
use std::rc::Rc;

use super::cache::{Cache, Compressed, Manifest};
use super::findings::Findings;
use super::object::{self, Examined};
use super::{Finding, Stop, Target, unpacking};
use crate::base::failure::Failure;
use crate::base::tree::is_hidden;
use crate::olm::bundle::{Bundle, Contents, File, Object};
use crate::olm::configmap;
use crate::olm::field::Place;
use crate::olm::manifest::{self, Undecodable};
use crate::report::codes::Severity;
use crate::report::codes::check as codes;

pub struct Manifests<'b> {
    pub contents: Contents<'b>,
    pub invalid_cas: Vec<(&'b File, Place)>,
    pub icon_bytes: u64,
    /// Each with its key in the ConfigMap.
    pub stored: Vec<(&'b File, String, Rc<Compressed>)>,
    /// A file could not be decoded, so whatever seems to be missing may be in it.
    pub is_incomplete: bool,
    /// Those of `csv`, which are void if another follows it.
    csv_findings: Vec<Finding>,
}

pub fn read<'b>(
    bundle: &'b Bundle,
    wants_sizes: bool,
    target: &mut Target,
    cache: &mut Cache,
    findings: &mut Findings,
) -> Result<Manifests<'b>, Stop> {
    let mut manifests = Manifests {
        contents: Contents::new(bundle),
        invalid_cas: Vec::new(),
        icon_bytes: 0,
        stored: Vec::new(),
        is_incomplete: bundle.lacks_files,
        csv_findings: Vec::new(),
    };
    for (file, key) in configmap::load_order(bundle) {
        let content = match bundle.content(file) {
            Ok(content) => content,
            Err(error) => {
                findings.extend([unpacking::of_flaw(error)?]);
                manifests.is_incomplete = true;
                continue;
            }
        };
        let manifest = cache.get_or(&content, || examine(&content, wants_sizes, target));
        let manifest = manifest.map_err(Stop::Cluster)?;
        manifests.add(file, &manifest, findings);
        manifests.stored.push((file, key, Rc::clone(&manifest.compressed)));
    }
    findings.extend(std::mem::take(&mut manifests.csv_findings));
    Ok(manifests)
}

fn examine(content: &[u8], wants_sizes: bool, target: &mut Target) -> Result<Manifest, Failure> {
    let (object, ignored_line, lost_last_line) = match manifest::decode(content) {
        Ok(decoded) => {
            let object = object::examine(decoded.document.root(), wants_sizes, target.cluster())?;
            (Ok(object), decoded.ignored_line, decoded.lost_last_line)
        }
        Err(problem) => (Err(problem), None, None),
    };
    Ok(Manifest { object, ignored_line, lost_last_line, compressed: Rc::default() })
}

impl<'b> Manifests<'b> {
    fn add(&mut self, file: &'b File, manifest: &Manifest, findings: &mut Findings) {
        let name = file.name().to_string_lossy().into_owned();
        let mut add = |finding: Finding, line| findings.extend([finding.at(&file.path, line)]);
        let is_stray = is_stray(Path::new(&name));
        if is_stray {
            let fate =
                if manifest.object.is_ok() { "installs the object in it" } else { "stores it" };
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
                "OLM loses the last line of {name}: Kubernetes' reader drops one that has a multiple \
                 of 4096 bytes and no line feed"
            );
            let fix = "end the file with a line feed";
            add(codes::LOST_LAST_LINE.finding(message, fix), manifest.lost_last_line);
        }
        match &manifest.object {
            Ok(object) => self.add_object(file, object, findings),
            Err(problem) if is_stray && !matches!(problem, Undecodable::EmptyFirstDocument) => {}
            Err(problem) => {
                let (finding, line) = of_undecodable(&name, problem);
                self.is_incomplete |= finding.severity == Severity::Error;
                add(finding, line);
            }
        }
    }

    fn add_object(&mut self, file: &'b File, examined: &Examined, findings: &mut Findings) {
        self.contents.add(file, &examined.object);
        if let Some(place) = &examined.invalid_ca {
            self.invalid_cas.push((file, place.clone()));
        }
        let own = examined.findings.iter().map(|own| own.clone().at(&file.path, own.line));
        if matches!(examined.object, Object::Csv(_)) {
            self.csv_findings = own.collect();
            self.icon_bytes = examined.icon_bytes;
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

fn of_undecodable(name: &str, problem: &Undecodable) -> (Finding, Option<usize>) {
    match problem {
        Undecodable::Invalid(error) => {
            let message =
                format!("{name} is not valid YAML, so OLM would leave it out: {}", error.message);
            (
                codes::INVALID_YAML.finding(message, "correct the YAML at or just above that line"),
                Some(error.line),
            )
        }
        Undecodable::Utf16 => {
            let message =
                format!("{name} is saved as UTF-16, which OLM cannot read and would leave out");
            (codes::UTF_16.finding(message, "save it as UTF-8"), None)
        }
        Undecodable::EmptyFirstDocument => {
            let message = format!(
                "the first document of {name} is empty, and OLM, which reads no other, fails the install on it"
            );
            let fix =
                "move any comment or blank line above the first --- below it, or remove the file";
            (codes::EMPTY_FIRST_DOCUMENT.finding(message, fix), Some(1))
        }
        Undecodable::NoObject => {
            let message =
                format!("{name} holds no Kubernetes object with a kind, so OLM would skip it");
            (
                codes::SKIPPED_VALUE
                    .finding(message, "give it an apiVersion and a kind, or remove it"),
                None,
            )
        }
    }
}
