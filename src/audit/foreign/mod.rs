//! Finds the ELF files that are built for another CPU, and the links that lead to them.

mod base_image;
mod excuse;
mod file;
mod paths;
mod prebuilds;

use std::collections::BTreeMap;
use std::io;

pub use file::Foreign;
pub use paths::Paths;

use super::{Counts, Finding, Subject};
use crate::base::text::counted;
use crate::report::codes::audit as codes;
use base_image::Census;
use excuse::{Excuse, Excuses};
use file::{ForeignFile, add_symbolic_links, with_inode};
use prebuilds::Prebuilds;

/// So many are listed one by one.
const MAX_FINDINGS: usize = 50;

/// `started` has the inodes of the programs that the image starts with.
pub fn find(subject: &Subject, started: &[u32]) -> io::Result<(Vec<Finding>, Counts)> {
    let excuses = Excuses::new(subject, started);

    // Only all files together tell a wrong base image, or a package with no build for this CPU.
    let (mut census, mut prebuilds) = (Census::default(), Prebuilds::default());
    subject.files.walk_files(|path, facts, _| {
        let Some(header) = facts.content.elf().map(|elf| elf.header) else { return };
        if header.arch == subject.arch || excuses.find(path, facts.inode, header).is_none() {
            census.add(path, facts.inode, header.arch);
        }
        if header.is_loadable && !header.arch.is_coprocessor() && !started.contains(&facts.inode) {
            prebuilds.add(subject, path, header.arch);
        }
    })?;
    let mut wrong_base = census.wrong_base(subject);

    let (mut counts, mut listed, mut unlisted) = (Counts::default(), Vec::new(), Paths::default());
    let mut excused = BTreeMap::<Excuse, Paths>::new();
    subject.files.walk_files(|path, facts, layer| {
        counts.files += 1;
        let Some(header) = facts.content.elf().map(|elf| elf.header) else { return };
        let (inode, arch) = (facts.inode, header.arch);
        if arch == subject.arch {
            counts.matching += 1;
        } else if let Some(excuse) = excuses.find(path, inode, header) {
            counts.excused += 1;
            excused.entry(excuse).or_default().add(path);
        } else {
            counts.foreign += 1;
            if let Some(base) = wrong_base.as_mut().filter(|base| base.arch == arch) {
                base.lowest_layer = base.lowest_layer.min(layer);
                base.paths.add(path);
            } else if let Some(file) = with_inode(&mut listed, inode) {
                file.layer = file.layer.min(layer);
                file.links.add(path);
            } else if started.contains(&inode) || listed.len() < MAX_FINDINGS {
                let (path, links) = (path.to_owned(), Paths::default());
                listed.push(ForeignFile { inode, path, arch, layer, links });
            } else {
                unlisted.add(path);
            }
        }
    })?;
    if !listed.is_empty() {
        add_symbolic_links(subject, &mut listed)?;
    }

    let mut findings = Vec::new();
    if let Some(base) = wrong_base {
        findings.push(base.finding(subject));
    }
    findings.extend(listed.into_iter().map(|file| file.finding(subject, started)));
    if unlisted.count > 0 {
        findings.push(more_foreign(subject, unlisted));
    }
    findings.extend(prebuilds.findings(subject).take(MAX_FINDINGS));
    findings.extend(excused.into_iter().map(|(excuse, paths)| excuse.finding(subject, paths)));
    Ok((findings, counts))
}

fn more_foreign(Subject { platform, arch, .. }: &Subject, paths: Paths) -> Finding {
    let files = counted(paths.count, "more file");
    let message = format!("{platform} has {files} built for another CPU");
    let fix = format!("build or fetch them for {arch}; if nothing runs them, pass --allow");
    codes::MORE_FOREIGN_BINARIES.finding(message, fix).with_paths(paths)
}
