//! Tells a base image for the wrong CPU from stray foreign files.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::{Foreign, MAX_FINDINGS, Paths};
use crate::audit::content::Content;
use crate::audit::{Finding, Subject};
use crate::base::elf::Arch;
use crate::base::text::counted;
use crate::report::codes::audit as codes;

const SYSTEM_DIRECTORIES: [&str; 8] =
    ["/bin", "/sbin", "/lib", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64"];
const C_LIBRARIES: [&str; 3] = ["libc.so.", "libc-2.", "ld-musl-"];
/// Alpine, the smallest of the usual bases, has more.
const MIN_SYSTEM_FILES: usize = 10;

/// The ELF files that are not excused, by their architecture.
#[derive(Default)]
pub struct Census {
    groups: BTreeMap<Arch, Group>,
}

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
        let group = self.groups.entry(arch).or_default();
        let is_system = SYSTEM_DIRECTORIES.iter().any(|directory| path.starts_with(directory));
        if group.inodes.insert(inode) && is_system {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            group.system_files += 1;
            group.has_c_library |= C_LIBRARIES.iter().any(|prefix| name.starts_with(prefix));
        }
    }

    /// The base is whatever brought the shell and the C library, or else most of the files.
    pub fn wrong_base(mut self, subject: &Subject) -> Option<WrongBase> {
        let native = self.groups.remove(&subject.arch).unwrap_or_default();
        let (arch, foreign) =
            self.groups.into_iter().max_by_key(|(_, group)| group.inodes.len())?;
        let count = foreign.inodes.len();
        let is_majority = count > native.inodes.len();
        let are_many = foreign.system_files >= MIN_SYSTEM_FILES || count > MAX_FINDINGS;
        let is_wrong = match subject.files.content("/bin/sh").and_then(Content::elf) {
            Some(shell) => shell.header.arch == arch && (is_majority || !native.has_c_library),
            None => !native.has_c_library && (foreign.has_c_library || is_majority && are_many),
        };
        let base = WrongBase { arch, paths: Paths::default(), lowest_layer: u16::MAX };
        (is_wrong && count > 1).then_some(base)
    }
}

impl WrongBase {
    pub fn finding(self, subject: &Subject) -> Finding {
        let (Self { arch, paths, lowest_layer }, platform) = (self, &subject.platform);
        let (cause, fix) = if subject.image.is_some() {
            let fix = format!(
                "in the last FROM, name a tag or an index that has {platform}, and not \
                 --platform=$BUILDPLATFORM or one platform's digest"
            );
            (format!("the base image of {platform} is for {arch}"), fix)
        } else {
            let fix = format!("if that is meant, pass --platform linux/{arch}");
            (format!("this is a system for {arch}, not for {platform}"), fix)
        };
        let message = format!("{cause}: {} are built for that CPU", counted(paths.count, "file"));
        let mut finding = codes::WRONG_BASE_IMAGE.finding(message, fix).with_paths(paths);
        finding.facts.foreign = Some(Foreign::new(subject, arch, lowest_layer, Paths::default()));
        finding
    }
}
