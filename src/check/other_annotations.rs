//! Files named `annotations.yaml` beside the bundle's own. The Go copy step decodes each that it
//! meets, fails on one that it cannot, and takes the manifests from where the last one says.

use std::path::{Path, PathBuf};

use super::Finding;
use super::go_tools::FAILS;
use crate::base::limits;
use crate::base::tree::{Entry, is_hidden};
use crate::image::source::Opened;
use crate::olm::bundle::{ANNOTATIONS, Annotations, Bundle, MANIFESTS_KEY, RECORD};
use crate::report::codes::{Severity, check as codes};

pub fn findings(bundle: &Bundle, source: &Opened) -> Vec<Finding> {
    let paths = all_of_that_name(bundle, source);
    let own = &bundle.annotations_file;
    let is_own = |path: &Path| path == own.path || path == own.content;
    let failing = failing(bundle, &paths, is_own);

    let mut findings = Vec::new();
    for path in paths.iter().filter(|path| !is_own(path)) {
        let is_manifest = path.starts_with(&bundle.manifests_directory);
        let (code, fix) = if is_manifest {
            (codes::NOT_STORED, "rename it")
        } else {
            (codes::SECOND_ANNOTATIONS, "rename it, or keep it out of the image")
        };
        let (severity, outcome) = if failing.contains(&path) {
            (Severity::Error, FAILS)
        } else if is_manifest {
            (Severity::Warning, "which is left out of the ConfigMap")
        } else {
            (Severity::Warning, "which stock OLM's unpack Job may take for the bundle's")
        };
        let finding = code.finding(format_args!("there is a second {ANNOTATIONS}, {outcome}"), fix);
        findings.push(finding.with_severity(severity).at(path, None));
    }
    findings
}

/// In the order of Go's walk.
fn all_of_that_name(bundle: &Bundle, source: &Opened) -> Vec<PathBuf> {
    let (tree, root) = (bundle.tree(), bundle.root());
    let top = if source.is_image { &source.working_directory } else { root };
    let mut paths = tree.find(top, ANNOTATIONS);
    paths.retain(|path| !matches!(tree.entry(path), Ok(Entry::Directory)));
    if !source.is_image {
        let is_left_out_of_image =
            |directory: &Path| is_hidden(directory) || tree.entry(&directory.join(RECORD)).is_ok();
        paths.retain(|path| {
            !path.ancestors().take_while(|&up| up != root).any(is_left_out_of_image)
        });
    }
    paths
}

fn failing<'p>(
    bundle: &Bundle,
    paths: &'p [PathBuf],
    is_own: impl Fn(&Path) -> bool,
) -> Vec<&'p PathBuf> {
    let mut failing = Vec::new();
    let mut misleading = None;
    let mut finished: Option<&Path> = None;
    for path in paths {
        // After each one, the walk skips the rest of its directory.
        if finished.is_some_and(|directory| path.starts_with(directory)) {
            continue;
        }
        finished = path.parent();
        let other = if is_own(path) { None } else { decoded(bundle, path) };
        if !is_own(path) && other.is_none() {
            failing.push(path);
            continue;
        }
        let annotations = other.as_ref().unwrap_or(&bundle.annotations);
        if annotations.line_of(MANIFESTS_KEY).is_some() {
            let is_right = annotations
                .manifests_directory(path)
                .is_ok_and(|stated| bundle.root().join(stated) == bundle.manifests_directory);
            misleading = (!is_right).then_some(path);
        }
    }
    failing.extend(misleading);
    failing
}

fn decoded(bundle: &Bundle, path: &Path) -> Option<Annotations> {
    let (file, _) = bundle.tree().resolve(path).ok()?;
    let content = bundle.tree().read(&file, limits::SETTINGS_BYTES).ok()?;
    Annotations::parse(&content, path).ok().filter(|annotations| annotations.odd_keys.is_empty())
}
