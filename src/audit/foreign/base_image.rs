//! Tells a base image for the wrong CPU from stray foreign files.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::{MOST_FINDINGS, Paths};
use crate::audit::{Finding, Foreign, Subject};
use crate::base::elf::Arch;
use crate::base::text::counted;
use crate::report::codes::audit as codes;

const SYSTEM_DIRECTORIES: [&str; 8] =
    ["/bin", "/sbin", "/lib", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64"];
/// Alpine, the smallest of the usual bases, has more.
const FEWEST_SYSTEM_FILES: usize = 10;

/// The ELF files that are not excused, by their architecture.
#[derive(Default)]
pub struct Census(BTreeMap<Arch, Group>);

#[derive(Default)]
struct Group {
    inodes: HashSet<u32>,
    system_files: usize,
    has_c_library: bool,
}

/// All the files of a wrong base.
pub struct WrongBase {
    pub arch: Arch,
    pub paths: Paths,
    pub lowest_layer: u16,
}

impl Census {
    pub fn add(&mut self, path: &Path, inode: u32, arch: Arch) {
        let group = self.0.entry(arch).or_default();
        if group.inodes.insert(inode) && SYSTEM_DIRECTORIES.iter().any(|it| path.starts_with(it)) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            group.system_files += 1;
            group.has_c_library |=
                ["libc.so.", "libc-2.", "ld-musl-"].iter().any(|it| name.starts_with(it));
        }
    }

    /// The base is whatever brought the shell and the C library, or else most of the files.
    pub fn wrong_base(mut self, subject: &Subject) -> Option<WrongBase> {
        let native = self.0.remove(&subject.arch).unwrap_or_default();
        let (arch, foreign) = self.0.into_iter().max_by_key(|(_, group)| group.inodes.len())?;
        let shell = subject.files.content("/bin/sh").and_then(|it| Some(it.elf()?.header.arch));
        let (count, is_majority) =
            (foreign.inodes.len(), foreign.inodes.len() > native.inodes.len());
        let is_wrong = match shell {
            Some(shell) => shell == arch && (is_majority || !native.has_c_library),
            None if native.has_c_library => false,
            None => {
                let are_many = foreign.system_files >= FEWEST_SYSTEM_FILES || count > MOST_FINDINGS;
                foreign.has_c_library || is_majority && are_many
            }
        };
        let paths = Paths::default();
        (is_wrong && count > 1).then_some(WrongBase { arch, paths, lowest_layer: u16::MAX })
    }
}

impl WrongBase {
    pub fn finding(self, subject: &Subject) -> Finding {
        let (platform, arch, files) =
            (&subject.platform, self.arch, counted(self.paths.count, "file"));
        let (message, fix) = match subject.image {
            Some(_) => (
                format!(
                    "the base image of {platform} is for {arch}: {files} are built for that CPU"
                ),
                format!(
                    "in the last FROM, name a tag or an index that has {platform}, and not \
                     --platform=$BUILDPLATFORM or one platform's digest"
                ),
            ),
            None => (
                format!(
                    "this is a system for {arch}, not for {platform}: {files} are built for that CPU"
                ),
                format!("if that is meant, pass --platform linux/{arch}"),
            ),
        };
        let mut finding: Finding = codes::WRONG_BASE_IMAGE.finding(message, fix);
        finding.facts.foreign =
            Some(Foreign::new(subject, arch, self.lowest_layer, Paths::default()));
        finding.facts.paths = Some(self.paths);
        finding
    }
}
