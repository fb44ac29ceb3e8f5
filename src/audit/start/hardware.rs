//! Programs that start on some nodes of their platform, and not on others.

use std::path::Path;

use super::Trace;
use crate::audit::Finding;
use crate::base::elf::Arch;
use crate::base::elf::load::Program;
use crate::report::codes::{Severity, audit as codes};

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
            self.report_once(codes::NEEDS_NEWER_CPU.finding(message, fix).at(path, None));
        }
        if [Arch::ARM64, Arch::PPC64LE].contains(&self.subject.arch) && !program.fits_large_pages {
            let message = format!(
                "{platform} cannot start on a kernel with 64 KiB pages: {shown} is laid out for smaller ones"
            );
            let fix = "link it with -Wl,-z,max-page-size=65536";
            let mut finding = codes::NEEDS_SMALL_PAGES.finding(message, fix).at(path, None);
            // Most arm64 kernels have 4 KiB pages, and hardly any for ppc64le.
            if self.subject.arch == Arch::ARM64 {
                finding.severity = Severity::Warning;
            }
            self.report_once(finding);
        }
    }

    fn report_once(&mut self, finding: Finding) {
        if self.start.findings.iter().all(|earlier| earlier.code != finding.code) {
            self.start.findings.push(finding);
        }
    }
}
