//! One foreign file, under all its names.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::paths::{Paths, has_step};
use crate::audit::{Finding, Subject};
use crate::base::elf::Arch;
use crate::image::layers::NodeKind;
use crate::report::codes::audit as codes;

pub struct ForeignFile {
    pub inode: u32,
    pub path: PathBuf,
    pub arch: Arch,
    pub layer: u16,
    pub links: Paths,
}

/// The facts about one foreign binary.
#[derive(Serialize)]
pub struct Foreign {
    expected: String,
    found: String,
    links: Paths,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layer: Option<String>,
    #[serde(skip)]
    pub layer_number: usize,
    #[serde(skip)]
    pub layer_count: usize,
}

impl Foreign {
    pub(super) fn new(subject: &Subject, found: Arch, layer: u16, links: Paths) -> Self {
        let layers = subject.image.map_or(&[][..], |image| &image.layers);
        Self {
            expected: subject.arch.to_string(),
            found: found.to_string(),
            links,
            layer: layers.get(usize::from(layer)).map(|layer| layer.digest.to_string()),
            layer_number: usize::from(layer) + 1,
            layer_count: layers.len(),
        }
    }
}

impl ForeignFile {
    pub fn finding(self, subject: &Subject, started: &[u32]) -> Finding {
        let Self { inode, path, arch, layer, links } = self;
        let (platform, native) = (&subject.platform, subject.arch);
        let claim = if subject.image.is_some() { "its image is" } else { "it should be" };
        let also = links.summary().map_or_else(String::new, |names| format!(" (also {names})"));
        let message =
            format!("{}{also} is built for {arch}, but {claim} for {platform}", path.display());
        let is_python = has_step(&path, "site-packages") || has_step(&path, "dist-packages");
        let mut fix = match subject.image {
            None => {
                format!("build or fetch it for {native}, or pass --platform if {arch} is meant")
            }
            Some(_) if is_python => format!("run pip in a stage for {platform}"),
            Some(_) => format!(
                "build or fetch it for {native} ($TARGETARCH), and check that no FROM or \
                 COPY --from names one platform's image"
            ),
        };
        if !started.contains(&inode) {
            fix += "; if nothing runs it, pass --allow";
        }
        let mut finding: Finding = codes::FOREIGN_BINARY.finding(message, fix).at(&path, None);
        finding.facts.foreign = Some(Foreign::new(subject, arch, layer, links));
        finding
    }
}

/// Links to one of `foreign`, and links to its directory, as `/bin` often is.
pub fn add_symbolic_links(subject: &Subject, foreign: &mut [ForeignFile]) -> io::Result<()> {
    let (files, mut outcome) = (subject.files, Ok(()));
    files.walk(Path::new("/"), |link, node| {
        if !matches!(node.kind, NodeKind::Link(_)) || outcome.is_err() {
            return;
        }
        match files.real_path(link) {
            Ok(target) if let Ok((_, facts)) = files.file(&target) => {
                if let Some(file) = with_inode(foreign, facts.inode) {
                    file.links.add(link);
                }
            }
            Ok(target) => {
                for file in foreign.iter_mut().filter(|file| file.path.parent() == Some(&target)) {
                    file.links.add(&link.join(file.path.file_name().unwrap_or_default()));
                }
            }
            Err(error) if files.is_exhausted() => outcome = Err(error),
            Err(_) => {}
        }
    })?;
    outcome
}

pub fn with_inode(files: &mut [ForeignFile], inode: u32) -> Option<&mut ForeignFile> {
    files.iter_mut().find(|file| file.inode == inode)
}
