//! What cpb's Job takes and OLM's own Go tools do not. Most clusters run those.

use std::collections::BTreeMap;
use std::path::Path;

use super::Finding;
use super::channels::at_annotation;
use super::findings::brief;
use super::image::VOLUMES;
use crate::base::tree::Entry;
use crate::image::source::Opened;
use crate::job::extract::pack::Warning;
use crate::olm::bundle::{Bundle, File, Oddity};
use crate::olm::configmap;
use crate::olm::names::Form;
use crate::olm::unpacker::Unpacker;
use crate::report::codes::{Severity, check as codes};

pub const FAILS: &str = "on which stock OLM's unpack Job fails";

/// What only they refuse is a warning for a cluster that unpacks with cpb.
pub fn graded(finding: Finding, unpacker: Unpacker) -> Finding {
    match unpacker {
        Unpacker::Stock => finding,
        Unpacker::Cpb => finding.with_severity(Severity::Warning),
    }
}

pub fn findings(bundle: &Bundle, source: &Opened) -> Vec<Finding> {
    let mut findings = Vec::new();
    for odd in &bundle.annotations.odd_keys {
        let (flaw, fix) = match odd.oddity {
            Oddity::Repeated => ("is repeated", "keep one of the lines"),
            Oddity::NotText => ("is a list or a map", "write one string, in quotes"),
            Oddity::EmptyPath => ("is empty", "write manifests/"),
        };
        let key = brief(&odd.key);
        let finding = codes::STOCK_ANNOTATION.finding(format_args!("{key} {flaw}, {FAILS}"), fix);
        findings
            .push(at_annotation(finding, &key).at(&bundle.annotations_file.path, Some(odd.line)));
    }
    for directory in &bundle.empty_directories {
        let message = format_args!("the manifests have an empty subdirectory, {FAILS}");
        findings.push(codes::EMPTY_SUBDIRECTORY.finding(message, "remove it").at(directory, None));
    }
    findings.extend(links(bundle));
    findings.extend(keys(bundle));
    if source.is_image && source.working_directory != Path::new("/") {
        let directory = source.working_directory.display();
        let message = format_args!("the image has the WORKDIR {directory}, {FAILS}");
        findings.push(codes::WORKDIR.finding(message, "remove WORKDIR from its Dockerfile"));
    }
    let root = bundle.root();
    let is_hidden = VOLUMES.iter().any(|volume| root.starts_with(volume));
    if source.is_image && root != Path::new("/") && !is_hidden {
        let message = format!(
            "the image has its bundle under {}, where neither `opm render` nor stock OLM's unpack \
             Job finds its manifests",
            root.display()
        );
        let finding = codes::OPM_REFUSES.finding(message, "copy it to /manifests and /metadata");
        findings.push(finding.at(&bundle.annotations_file.path, None));
    }
    findings
}

/// The Go copy step copies a link as a link, and nothing but the manifests beside it.
fn links(bundle: &Bundle) -> Vec<Finding> {
    let dangles = |file: &&File| {
        let Ok(Entry::Link(target)) = bundle.tree().entry(&file.path) else { return false };
        target.is_absolute() || !file.content.starts_with(&bundle.manifests_directory)
    };
    let linked = bundle.files.iter().chain([&bundle.annotations_file]);
    let finding = |file: &File| {
        let message = format!("{} is a link out of its directory, {FAILS}", file.name().display());
        let fix = "replace the link with a copy of its content";
        codes::LINK_LEAVES_MANIFESTS.finding(message, fix).at(&file.path, None)
    };
    linked.filter(|file| file.content != file.path).filter(dangles).map(finding).collect()
}

/// `opm` replaces illegal characters, and does nothing more to make a key legal or distinct.
fn keys(bundle: &Bundle) -> Vec<Finding> {
    let keyed = configmap::keyed_files(bundle);
    let mut files_by_key: BTreeMap<String, usize> = BTreeMap::new();
    for (file, _) in &keyed {
        *files_by_key.entry(configmap::stock_key(&file.name())).or_default() += 1;
    }
    let mut findings = Vec::new();
    for (file, key) in keyed.into_iter().filter(|(file, key)| file.name() != **key) {
        let (name, stock_key) = (file.name(), configmap::stock_key(&file.name()));
        let shown = name.display();
        let (severity, message) = if !Form::DataKey.allows(&stock_key) {
            (Severity::Error, format!("{shown} gives no legal ConfigMap key, {FAILS}"))
        } else if files_by_key[&stock_key] > 1 {
            let loss = "with another file, so stock OLM loses one of them";
            (Severity::Error, format!("{shown} shares the key {stock_key} {loss}"))
        } else {
            (Severity::Warning, Warning::Renamed { path: name.into(), key }.to_string())
        };
        let fix = "give it a name of its own from letters, digits, '-', '_' and '.'";
        let finding = codes::RENAMED_KEY.finding(message, fix);
        findings.push(finding.with_severity(severity).at(&file.path, None));
    }
    findings
}
