//! Finds the ELF files that are built for another CPU, and the links that lead to them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{io, iter};

use super::excuse::{Allowed, Excuse};
use super::{Examined, Subject};
use crate::elf::Arch;
use crate::finding::{Code, Finding};
use crate::text::{counted, listed};
use crate::tree::Kind;

const FOREIGN: Code = Code::error("foreign-binary");
const MORE_FOREIGN: Code = Code::error("more-foreign-binaries");
const EXCUSED: Code = Code::note("excused-binaries");

/// A base image for the wrong CPU has thousands, and they all have one cause.
const MOST_FINDINGS: usize = 50;
/// Enough for every applet of busybox.
const MOST_PATHS: usize = 500;
const PATHS_IN_TEXT: usize = 6;

/// One foreign file, under all its names.
struct Culprit {
    inode: u32,
    path: PathBuf,
    arch: Arch,
    layer: u16,
    links: Paths,
}

/// The shortest paths of many, as those are the ones that people know: `/bin/cp`.
#[derive(Default)]
struct Paths {
    shortest: Vec<String>,
    count: usize,
}

/// No excuse but `allowed` holds for the inodes in `programs`, which the image starts with.
pub fn find(
    subject: &Subject,
    programs: &[u32],
    allowed: &[Allowed],
) -> io::Result<(Vec<Finding>, Examined)> {
    let platform = subject.platform.clone();
    let mut tally = Examined { platform, files: 0, matching: 0, foreign: 0, excused: 0 };
    let mut culprits = Vec::<Culprit>::new();
    let mut others = Paths::default();
    let mut excused = BTreeMap::<Excuse, Paths>::new();
    subject.inventory.files.walk(Path::new("/"), |path, node| {
        let Kind::File { facts, .. } = &node.kind else { return };
        tally.files += 1;
        let Some(header) = facts.elf else { return };
        if header.arch == subject.arch {
            tally.matching += 1;
            return;
        }
        let is_started = programs.contains(&facts.inode);
        let excuse = (allowed.iter().any(|glob| glob.covers(path)).then_some(Excuse::Allowed))
            .or_else(|| Excuse::of_bystander(path, header, subject.arch).filter(|_| !is_started));
        if let Some(excuse) = excuse {
            tally.excused += 1;
            return excused.entry(excuse).or_default().add(path);
        }
        tally.foreign += 1;
        if let Some(culprit) = with_inode(&mut culprits, facts.inode) {
            culprit.layer = culprit.layer.min(node.layer);
            culprit.links.add(path);
        } else if is_started || culprits.len() < MOST_FINDINGS {
            let (inode, path, links) = (facts.inode, path.to_owned(), Paths::default());
            culprits.push(Culprit { inode, path, arch: header.arch, layer: node.layer, links });
        } else {
            others.add(path);
        }
    })?;
    if !culprits.is_empty() {
        add_symbolic_links(subject, &mut culprits)?;
    }

    let findings = (culprits.into_iter().map(|culprit| culprit.finding(subject)))
        .chain((others.count > 0).then(|| more_foreign(subject, others)))
        .chain(excused.into_iter().map(|(excuse, paths)| excused_files(subject, excuse, paths)));
    Ok((findings.collect(), tally))
}

/// Links to a culprit, and links to its directory, as `/bin` often is.
fn add_symbolic_links(subject: &Subject, culprits: &mut [Culprit]) -> io::Result<()> {
    let files = &subject.inventory.files;
    let mut outcome = Ok(());
    files.walk(Path::new("/"), |link, node| {
        if !matches!(node.kind, Kind::Link(_)) || outcome.is_err() {
            return;
        }
        let target = match files.real_path(link) {
            Ok(target) => target,
            Err(error) if files.is_exhausted() => return outcome = Err(error),
            Err(_) => return,
        };
        if let Ok((_, facts)) = files.file(&target) {
            if let Some(culprit) = with_inode(culprits, facts.inode) {
                culprit.links.add(link);
            }
            return;
        }
        for Culprit { path, links, .. } in culprits.iter_mut() {
            if path.parent() == Some(&target) {
                links.add(&link.join(path.file_name().unwrap_or_default()));
            }
        }
    })?;
    outcome
}

fn with_inode(culprits: &mut [Culprit], inode: u32) -> Option<&mut Culprit> {
    culprits.iter_mut().find(|culprit| culprit.inode == inode)
}

impl Culprit {
    fn finding(self, subject: &Subject) -> Finding {
        let Self { path, arch, layer, links, .. } = self;
        let (platform, native) = (&subject.platform, subject.arch);
        let claim = if subject.image.is_some() { "its image is" } else { "it should be" };
        let also = links.summary().map_or_else(String::new, |names| format!(" (also {names})"));
        let message =
            format!("{}{also} is built for {arch}, but {claim} for {platform}", path.display());
        let fix = format!(
            "build or fetch it for {native}, and check that no FROM or COPY --from names one \
             platform's image; if nothing runs it, pass --allow"
        );
        let mut finding = FOREIGN.finding(message, fix).at(&path, None);
        finding.fields.insert("expected".to_owned(), native.to_string().into());
        finding.fields.insert("found".to_owned(), arch.to_string().into());
        finding.fields.insert("links".to_owned(), links.shortest.into());
        if let Some(layers) = subject.image.map(|image| &image.layers) {
            let (number, digest) = (usize::from(layer) + 1, &layers[usize::from(layer)].digest);
            finding.details.push(format!("layer: {number} of {}, {digest}", layers.len()));
            finding.fields.insert("layer".to_owned(), digest.to_string().into());
        }
        finding
    }
}

fn more_foreign(subject: &Subject, paths: Paths) -> Finding {
    let files = counted(paths.count, "more file");
    let message = format!("{} has {files} built for another CPU", subject.platform);
    let fix = format!("check that the base image is the one for {}", subject.arch);
    let mut finding = MORE_FOREIGN.finding(message, fix);
    paths.attach_to(&mut finding);
    finding
}

fn excused_files(subject: &Subject, excuse: Excuse, paths: Paths) -> Finding {
    let files = counted(paths.count, "foreign ELF file");
    let message = format!("{} has {files} {}", subject.platform, excuse.words());
    let mut finding = EXCUSED.finding(message, "none is needed");
    paths.attach_to(&mut finding);
    finding
}

impl Paths {
    fn add(&mut self, path: &Path) {
        self.count += 1;
        let path = path.to_string_lossy().into_owned();
        let position = self.shortest.partition_point(|other| other.len() <= path.len());
        self.shortest.insert(position, path);
        self.shortest.truncate(MOST_PATHS);
    }

    fn summary(&self) -> Option<String> {
        let all = self.shortest.iter().map(String::as_str).chain(iter::repeat("")).take(self.count);
        (self.count > 0).then(|| listed(all, PATHS_IN_TEXT))
    }

    fn attach_to(self, finding: &mut Finding) {
        finding.details.extend(self.summary().map(|paths| format!("paths: {paths}")));
        finding.fields.insert("paths".to_owned(), self.shortest.into());
    }
}
