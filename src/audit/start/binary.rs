//! Whether the kernel takes an ELF file for a program, and on which nodes.

use std::path::Path;

use super::open::File;
use super::user::capability_names;
use super::{Ended, Step, Trace};
use crate::audit::Finding;
use crate::audit::content::{Content, Elf};
use crate::base::elf::Arch;
use crate::base::elf::load::Program;
use crate::base::text::listed;
use crate::report::codes::{Severity, audit as codes};

/// RHEL 9 itself needs the x86-64 level below.
const FIRST_RARE_LEVEL: u8 = 3;
const OLDER_CPU_FIX: &str = "build for x86-64-v2 (for Go, GOAMD64=v2) on a base image that needs \
    no more, or tell users which nodes it needs";

impl<'t> Trace<'t> {
    pub(super) fn load(&mut self, file: &File<'t>, elf: &Elf) -> Step<()> {
        let program = self.native_program(file)?;
        let needs_libraries = program.dynamic().is_some_and(|dynamic| !dynamic.needed.is_empty());
        if !program.has_entry || program.loader.is_none() && needs_libraries {
            let reason = format!("{} is a shared library, not a program", file.path.display());
            let fix = "link it as an executable";
            return Err(self.fail(codes::NOT_A_PROGRAM, Some(&file.path), reason, fix));
        }
        self.check_capabilities(&file.path, elf.capabilities)?;
        self.link(file, program)
    }

    /// A foreign file ends the trace in silence, as it has a finding of its own.
    pub(super) fn native_program(&mut self, file: &File<'t>) -> Step<&'t Program> {
        match file.content {
            Content::Elf(elf) if elf.header.arch != self.subject.arch => Err(Ended),
            Content::Elf(Elf { program: Ok(program), .. }) => Ok(program),
            _ => Err(self.not_a_program(file)),
        }
    }

    pub(super) fn not_a_program(&mut self, File { path, content, .. }: &File) -> Ended {
        let fix = match content {
            Content::MarkedScript(_) => "save it as UTF-8 without a byte-order mark",
            Content::Text(_) => "if it is a script, make #!/bin/sh or the like its very first line",
            _ => &format!(
                "put a valid program for {} there: check the target of its build, or its download",
                self.subject.platform
            ),
        };
        self.fail(codes::NOT_A_PROGRAM, Some(path), format!("{} is {content}", path.display()), fix)
    }

    /// The kernel refuses a file whose capabilities it cannot grant in full.
    fn check_capabilities(&mut self, path: &Path, needed: u64) -> Step<()> {
        let lacking = listed(capability_names(needed & !self.user.capabilities), 8);
        if lacking.is_empty() {
            return Ok(());
        }
        let reason = format!("{} has the file capabilities {lacking}", path.display());
        let fix = "add them to the container's capabilities, or remove them with setcap -r";
        if self.container.security.is_some() {
            let reason = format!("{reason}, which the container lacks");
            return Err(self.fail(codes::MISSING_CAPABILITY, Some(path), reason, fix));
        }
        let platform = &self.subject.platform;
        let message =
            format!("{platform} starts only in a container that adds capabilities: {reason}");
        let finding = codes::MISSING_CAPABILITY.finding(message, fix).at(path, None);
        self.start.findings.push(finding.with_severity(Severity::Warning));
        Ok(())
    }

    /// Some programs start on some nodes of their platform, and not on others.
    pub(super) fn check_hardware(&mut self, path: &Path, program: &Program) {
        let (platform, shown, level) = (&self.subject.platform, path.display(), program.x86_level);
        let stated = platform.variant.strip_prefix('v').and_then(|level| level.parse().ok());
        if level >= FIRST_RARE_LEVEL && level > stated.unwrap_or(1) {
            let cpu = format!("a CPU with x86-64-v{level}");
            let message = format!("{platform} starts only on {cpu}, which {shown} needs");
            self.report_once(codes::NEEDS_NEWER_CPU.finding(message, OLDER_CPU_FIX).at(path, None));
        }
        // Most arm64 kernels have 4 KiB pages, and hardly any for ppc64le.
        let severity = match self.subject.arch {
            Arch::ARM64 => Severity::Warning,
            Arch::PPC64LE => Severity::Error,
            _ => return,
        };
        if !program.fits_large_pages {
            let reason = format!("{shown} is laid out for smaller ones");
            let message =
                format!("{platform} cannot start on a kernel with 64 KiB pages: {reason}");
            let fix = "link it with -Wl,-z,max-page-size=65536";
            let finding = codes::NEEDS_SMALL_PAGES.finding(message, fix).at(path, None);
            self.report_once(finding.with_severity(severity));
        }
    }

    fn report_once(&mut self, finding: Finding) {
        if self.start.findings.iter().all(|earlier| earlier.code != finding.code) {
            self.start.findings.push(finding);
        }
    }
}
