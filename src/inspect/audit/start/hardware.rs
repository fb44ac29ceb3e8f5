//! Programs that start on some nodes of their platform, and not on others.

use std::path::Path;

use super::Trace;
use crate::base::elf::Arch;
use crate::base::elf::load::Program;
use crate::inspect::codes::{Code, audit as codes};

/// RHEL 9 itself needs the level below.
const FIRST_RARE_LEVEL: u8 = 3;

impl Trace<'_> {
    pub(super) fn check_hardware(&mut self, path: &Path, program: &Program) {
        let (platform, shown, level) = (&self.subject.platform, path.display(), program.x86_level);
        let stated = platform.variant.strip_prefix('v').and_then(|level| level.parse().ok());
        if level >= FIRST_RARE_LEVEL && level > stated.unwrap_or(1) {
            let message = format!(
                "{platform} starts only on a CPU with x86-64-v{level}, which {shown} needs"
            );
            let fix = "build for x86-64-v2 (for Go, GOAMD64=v2) on a base image that needs no more, \
                       or tell users which nodes it takes";
            self.warn_once(codes::NEEDS_NEWER_CPU, path, message, fix);
        }
        if [Arch::ARM64, Arch::PPC64LE].contains(&self.subject.arch) && !program.fits_large_pages {
            let message = format!(
                "{platform} cannot start on a kernel with 64 KiB pages: {shown} is laid out for smaller ones"
            );
            let fix = "link it with -Wl,-z,max-page-size=65536";
            self.warn_once(codes::NEEDS_SMALL_PAGES, path, message, fix);
        }
    }

    fn warn_once(&mut self, code: Code, path: &Path, message: String, fix: &str) {
        if self.start.findings.iter().all(|finding| finding.code != code) {
            self.start.findings.push(code.finding(message, fix).at(path, None));
        }
    }
}
