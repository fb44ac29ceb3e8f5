//! What cpb's Job takes and OLM's own Go tools do not. Most clusters run those.

use std::path::Path;

use super::Finding;
use super::channels::at_annotation;
use super::findings::brief;
use crate::base::tree::Entry;
use crate::image::source::Opened;
use crate::inspect::codes::check as codes;
use crate::olm::bundle::{ANNOTATIONS, Bundle, File, PACKAGE_KEY, RECORD};

const FAILS: &str = "on which stock OLM's unpack Job fails";

pub fn findings(bundle: &Bundle, source: &Opened) -> Vec<Finding> {
    let mut findings = Vec::new();
    for odd in &bundle.annotations.odd_keys {
        let (flaw, fix) = match odd.is_repeated {
            true => ("is repeated", "keep one of the lines"),
            false => ("is a list or a map", "write one string, in quotes"),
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
    findings.extend(other_annotations(bundle, source));
    if source.is_image && source.working_directory != Path::new("/") {
        let directory = source.working_directory.display();
        let message = format_args!("the image has the WORKDIR {directory}, {FAILS}");
        findings.push(codes::WORKDIR.finding(message, "remove WORKDIR from its Dockerfile"));
    }
    if source.lacks_label {
        findings.push(codes::NO_LABEL.finding(
            "the image has no package label, so `opm render` says \"image type could not be determined\"",
            format_args!("add LABEL {PACKAGE_KEY}=PACKAGE to its Dockerfile"),
        ));
    }
    if source.lacks_amd64 {
        findings.push(codes::NO_AMD64.finding(
            "the image's index has no linux/amd64, so neither opm nor an amd64 node can pull it",
            "push one image with no index, which serves every platform, or add linux/amd64",
        ));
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

/// The Go copy step decodes every file of that name, and goes by the last.
fn other_annotations(bundle: &Bundle, source: &Opened) -> Vec<Finding> {
    let (tree, root) = (bundle.tree(), bundle.root());
    let is_left_out_of_image = |path: &Path| {
        let mut above = path.ancestors().take_while(|&directory| directory != root);
        above.any(|it| {
            it.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
                || tree.entry(&it.join(RECORD)).is_ok()
        })
    };
    let top = if source.is_image { &source.working_directory } else { root };
    let others = tree.find(top, ANNOTATIONS).into_iter().filter(|path| {
        // One among the manifests has a finding of its own.
        *path != bundle.annotations_file.path
            && *path != bundle.annotations_file.content
            && !path.starts_with(&bundle.manifests_directory)
            && (source.is_image || !is_left_out_of_image(path))
    });
    let message = "there is a second annotations.yaml, which stock OLM's unpack Job may take for the bundle's";
    let fix = "rename it, or keep it out of the image";
    others.map(|path| codes::SECOND_ANNOTATIONS.finding(message, fix).at(&path, None)).collect()
}
