//! What cpb's Job takes and OLM's own Go tools do not. Most clusters run those.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Checked;
use super::image::VOLUMES;
use crate::base::limits;
use crate::base::tree::{Entry, is_hidden};
use crate::check::findings::{Finding, Findings, brief};
use crate::job::extract::pack::Warning;
use crate::olm::bundle::{ANNOTATIONS, Annotations, Bundle, MANIFESTS_KEY, Oddity, RECORD};
use crate::olm::configmap;
use crate::olm::names::NameForm;
use crate::olm::target::{Targets, Unpacker};
use crate::report::codes::{Severity, check as codes};

const FAILS: &str = "on which stock OLM's unpack Job fails";

/// What only they refuse is a warning for a cluster that unpacks with cpb.
pub fn graded(finding: Finding, unpacker: Unpacker) -> Finding {
    match unpacker {
        Unpacker::Stock => finding,
        Unpacker::Cpb => finding.with_severity(Severity::Warning),
    }
}

pub fn check(checked: &Checked, findings: &mut Findings) {
    let mut own = Vec::new();
    annotations(checked.bundle, &mut own);
    layout(checked.bundle, &mut own);
    keys(checked.bundle, &mut own);
    if checked.source.is_image {
        image(checked, &mut own);
    }
    other_annotations(checked, &mut own);
    let unpacker = checked.options.target.unpacker;
    findings.extend(own.into_iter().map(|finding| graded(finding, unpacker).on(Targets::CLASSIC)));
}

fn annotations(bundle: &Bundle, findings: &mut Vec<Finding>) {
    let file = &bundle.annotations_file.path;
    for odd in &bundle.annotations.odd_keys {
        let (problem, fix) = match odd.oddity {
            Oddity::Repeated => ("is repeated", "keep one of the lines"),
            Oddity::NotText => ("is a list or a map", "write one string, in quotes"),
            Oddity::EmptyPath => ("is empty", "write manifests/"),
        };
        let key = brief(&odd.key);
        let message = format!("{key} {problem}, {FAILS}");
        let finding: Finding = codes::STOCK_ANNOTATION.finding(message, fix);
        findings.push(finding.on_annotation(&key).at(file, Some(odd.line)));
    }
}

fn layout(bundle: &Bundle, findings: &mut Vec<Finding>) {
    for directory in &bundle.empty_directories {
        let message = format_args!("the manifests have an empty subdirectory, {FAILS}");
        findings.push(codes::EMPTY_SUBDIRECTORY.finding(message, "remove it").at(directory, None));
    }
    // The Go copy step copies a link as a link, and nothing but the manifests beside it.
    for file in bundle.files.iter().chain([&bundle.annotations_file]) {
        if file.content != file.path
            && let Ok(Entry::Link(target)) = bundle.tree.entry(&file.path)
            && (target.is_absolute() || !file.content.starts_with(&bundle.manifests_directory))
        {
            let message =
                format!("{} is a link out of its directory, {FAILS}", file.name().display());
            let fix = "replace the link with a copy of its content";
            findings.push(codes::LINK_LEAVES_MANIFESTS.finding(message, fix).at(&file.path, None));
        }
    }
}

fn image(Checked { source, bundle, .. }: &Checked, findings: &mut Vec<Finding>) {
    if source.working_directory != Path::new("/") {
        let directory = source.working_directory.display();
        let message = format_args!("the image has the WORKDIR {directory}, {FAILS}");
        findings.push(codes::WORKDIR.finding(message, "remove WORKDIR from its Dockerfile"));
    }
    let root = &bundle.root;
    if root != Path::new("/") && !VOLUMES.iter().any(|volume| root.starts_with(volume)) {
        let message = format!(
            "the image has its bundle under {}, where neither `opm render` nor stock OLM's unpack \
             Job finds its manifests",
            root.display()
        );
        let finding = codes::OPM_REFUSES.finding(message, "copy it to /manifests and /metadata");
        findings.push(finding.at(&bundle.annotations_file.path, None));
    }
}

/// `opm` replaces illegal characters, and does nothing more to make a key legal or distinct.
fn keys(bundle: &Bundle, findings: &mut Vec<Finding>) {
    let keyed = configmap::keyed_files(bundle);
    let mut files_by_key: BTreeMap<String, usize> = BTreeMap::new();
    for (file, _) in &keyed {
        *files_by_key.entry(configmap::stock_key(&file.name())).or_default() += 1;
    }
    for (file, key) in keyed.into_iter().filter(|(file, key)| file.name() != **key) {
        let (name, stock_key) = (file.name(), configmap::stock_key(&file.name()));
        let shown = name.display();
        let (severity, message) = if !NameForm::DataKey.allows(&stock_key) {
            (Severity::Error, format!("{shown} is not a valid ConfigMap key, {FAILS}"))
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
}

/// The Go copy step decodes each file named `annotations.yaml` that it meets, fails on one that it
/// cannot, and takes the manifests from where the last one says.
fn other_annotations(checked: &Checked, findings: &mut Vec<Finding>) {
    let (bundle, paths) = (checked.bundle, annotations_files(checked));
    let failing = failing(bundle, &paths);
    for path in paths.iter().filter(|path| !is_own(bundle, path)) {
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
}

/// In the order of Go's walk.
fn annotations_files(Checked { source, bundle, .. }: &Checked) -> Vec<PathBuf> {
    let (tree, root) = (bundle.tree, &bundle.root);
    let top = if source.is_image { &source.working_directory } else { root };
    let mut paths = tree.find(top, ANNOTATIONS);
    paths.retain(|path| !matches!(tree.entry(path), Ok(Entry::Directory)));
    if !source.is_image {
        // These would not get into the image.
        let is_skipped = |path: &Path| is_hidden(path) || tree.entry(&path.join(RECORD)).is_ok();
        paths.retain(|path| !path.ancestors().take_while(|&up| up != root).any(is_skipped));
    }
    paths
}

fn is_own(Bundle { annotations_file: own, .. }: &Bundle, path: &Path) -> bool {
    path == own.path || path == own.content
}

fn failing<'p>(bundle: &Bundle, paths: &'p [PathBuf]) -> Vec<&'p PathBuf> {
    let (mut failing, mut misleading) = (Vec::new(), None);
    let mut finished: Option<&Path> = None;
    for path in paths {
        // After each one, the walk skips the rest of its directory.
        if finished.is_some_and(|directory| path.starts_with(directory)) {
            continue;
        }
        finished = path.parent();
        let other = if is_own(bundle, path) { None } else { read_annotations(bundle, path) };
        if !is_own(bundle, path) && other.is_none() {
            failing.push(path);
            continue;
        }
        let annotations = other.as_ref().unwrap_or(&bundle.annotations);
        if annotations.line_of(MANIFESTS_KEY).is_some() {
            let is_right = annotations
                .manifests_directory(path)
                .is_ok_and(|stated| bundle.root.join(stated) == bundle.manifests_directory);
            misleading = (!is_right).then_some(path);
        }
    }
    failing.extend(misleading);
    failing
}

fn read_annotations(bundle: &Bundle, path: &Path) -> Option<Annotations> {
    let (file, _) = bundle.tree.resolve(path).ok()?;
    let content = bundle.tree.read(&file, limits::MAX_SETTINGS_BYTES).ok()?;
    Annotations::parse(&content, path).ok().filter(|annotations| annotations.odd_keys.is_empty())
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{STOCK, annotations, check_bundles};
    use crate::olm::target::{Target, Unpacker};

    #[test]
    fn what_only_the_go_tools_refuse_is_a_warning_with_cpb() {
        let account = "{kind: ServiceAccount, metadata: {name: a}}";
        let repeated = annotations("a", "  b: c\n  b: c\n");
        for (files, finding) in [
            (&[("metadata/annotations.yaml", &*repeated)][..], "stock-annotation annotations.yaml"),
            (&[("a+b.yaml", account), ("a-b.yaml", account)], "renamed-key a+b.yaml"),
            (&[("docs/annotations.yaml", "[")], "second-annotations annotations.yaml"),
        ] {
            assert_eq!(check_bundles(STOCK, &[files]), [format!("error {finding}")]);
            let with_cpb = Target { unpacker: Unpacker::Cpb, ..STOCK };
            assert_eq!(check_bundles(with_cpb, &[files]), [format!("warning {finding}")]);
        }
    }
}
