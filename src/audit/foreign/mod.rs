//! Finds the ELF files that are built for another CPU, and the links that lead to them.

mod base_image;
mod culprit;
mod excuse;
mod paths;
mod prebuilds;
mod wheel;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

pub use culprit::Foreign;
pub use paths::Paths;

use super::{Counts, Finding, Subject};
use crate::base::elf::Header;
use crate::base::text::counted;
use crate::image::layers::NodeKind;
use crate::report::codes::audit as codes;
use base_image::Census;
use culprit::{Culprit, add_symbolic_links, with_inode};
use excuse::Excuse;
use prebuilds::Prebuilds;
use wheel::Wheels;

/// So many are listed one by one.
const MOST_FINDINGS: usize = 50;

/// An ELF file under one of its names.
struct Binary<'b> {
    path: &'b Path,
    inode: u32,
    layer: u16,
    header: Header,
    excuse: Option<Excuse>,
}

/// `programs` has the inodes that the image starts with.
pub fn find(subject: &Subject, programs: &[u32]) -> io::Result<(Vec<Finding>, Counts)> {
    let wheels = Wheels::of(subject.files);
    let each_binary = |visit: &mut dyn FnMut(Binary)| walk(subject, &wheels, programs, visit);

    let (mut census, mut prebuilds) = <(Census, Prebuilds)>::default();
    let files = each_binary(&mut |Binary { path, inode, header, excuse, .. }| {
        if excuse.is_none() {
            census.add(path, inode, header.arch);
        }
        if header.is_loadable && !header.arch.is_coprocessor() && !programs.contains(&inode) {
            prebuilds.add(subject, path, header.arch);
        }
    })?;

    let mut base = census.wrong_base(subject);
    let mut counts = Counts { files, ..Counts::default() };
    let (mut culprits, mut others) = <(Vec<Culprit>, Paths)>::default();
    let mut excused = BTreeMap::<Excuse, Paths>::new();
    each_binary(&mut |Binary { path, inode, layer, header: Header { arch, .. }, excuse }| {
        if arch == subject.arch {
            return counts.matching += 1;
        }
        if let Some(excuse) = excuse {
            counts.excused += 1;
            return excused.entry(excuse).or_default().add(path);
        }
        counts.foreign += 1;
        if let Some(base) = base.as_mut().filter(|base| base.arch == arch) {
            base.lowest_layer = base.lowest_layer.min(layer);
            base.paths.add(path);
        } else if let Some(culprit) = with_inode(&mut culprits, inode) {
            culprit.layer = culprit.layer.min(layer);
            culprit.links.add(path);
        } else if programs.contains(&inode) || culprits.len() < MOST_FINDINGS {
            culprits.push(Culprit {
                inode,
                path: path.to_owned(),
                arch,
                layer,
                links: Paths::default(),
            });
        } else {
            others.add(path);
        }
    })?;
    if !culprits.is_empty() {
        add_symbolic_links(subject, &mut culprits)?;
    }

    let mut findings = Vec::from_iter(base.map(|base| base.finding(subject)));
    findings.extend(culprits.into_iter().map(|it| it.finding(subject, programs)));
    findings.extend((others.count > 0).then(|| more_foreign(subject, others)));
    findings.extend(prebuilds.findings(subject).take(MOST_FINDINGS));
    findings
        .extend(excused.into_iter().map(|(excuse, paths)| excused_files(subject, excuse, paths)));
    Ok((findings, counts))
}

/// Returns the number of all regular files.
fn walk(
    subject: &Subject,
    wheels: &Wheels,
    programs: &[u32],
    visit: &mut dyn FnMut(Binary),
) -> io::Result<usize> {
    let mut files = 0;
    subject.files.walk(Path::new("/"), |path, node| {
        let NodeKind::File { facts, .. } = &node.kind else { return };
        files += 1;
        let Some(header) = facts.content.elf().map(|elf| elf.header) else { return };
        let excuse = (header.arch != subject.arch)
            .then(|| Excuse::of(subject, wheels, path, header, programs.contains(&facts.inode)));
        visit(Binary {
            path,
            inode: facts.inode,
            layer: node.layer,
            header,
            excuse: excuse.flatten(),
        });
    })?;
    Ok(files)
}

fn more_foreign(subject: &Subject, paths: Paths) -> Finding {
    let files = counted(paths.count, "more file");
    let message = format!("{} has {files} built for another CPU", subject.platform);
    let fix =
        format!("build or fetch them for {}; if nothing runs them, pass --allow", subject.arch);
    let mut finding: Finding = codes::MORE_FOREIGN_BINARIES.finding(message, fix);
    finding.facts.paths = Some(paths);
    finding
}

fn excused_files(subject: &Subject, excuse: Excuse, paths: Paths) -> Finding {
    let files = counted(paths.count, "foreign ELF file");
    let message = format!("{} has {files} {}", subject.platform, excuse.words());
    let mut finding: Finding = codes::EXCUSED_BINARIES.finding(message, "none is needed");
    finding.facts.paths = Some(paths);
    finding
}
