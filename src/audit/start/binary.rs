//! Whether the kernel takes a file for a program.

use super::open::File;
use super::user::capability_names;
use super::{Ended, Step, Trace};
use crate::audit::content::{Content, Elf};
use crate::base::elf::load::Program;
use crate::base::text::listed;
use crate::report::codes::{Severity, audit as codes};

impl<'t> Trace<'t> {
    pub(super) fn load(&mut self, file: &File<'t>, elf: &'t Elf) -> Step<&'t Program> {
        let program = self.native_program(file)?;
        let needs_libraries = program.dynamic().is_some_and(|dynamic| !dynamic.needed.is_empty());
        if !program.has_entry || program.loader.is_none() && needs_libraries {
            let reason = format!("{} is a shared library, not a program", file.path.display());
            return Err(self.fail(
                codes::NOT_A_PROGRAM,
                Some(&file.path),
                reason,
                "link it as an executable",
            ));
        }
        self.check_capabilities(file, elf.capabilities)?;
        self.link(file, program)?;
        Ok(program)
    }

    /// A foreign file ends the trace in silence, as it has a finding of its own.
    pub(super) fn native_program(&mut self, file: &File<'t>) -> Step<&'t Program> {
        match file.content {
            Content::Elf(elf) if elf.header.arch != self.subject.arch => Err(Ended),
            Content::Elf(Elf { program: Ok(program), .. }) => Ok(program),
            _ => Err(self.no_program(file)),
        }
    }

    pub(super) fn no_program(&mut self, file: &File) -> Ended {
        let fix = match file.content {
            Content::Text { has_mark: true, .. } => {
                "save it as UTF-8 without a byte-order mark".into()
            }
            Content::Text { .. } => {
                "if it is a script, make #!/bin/sh or the like its very first line".into()
            }
            _ => format!(
                "put a whole program for {} there: check the target of its build, or its download",
                self.subject.platform
            ),
        };
        let reason = format!("{} is {}", file.path.display(), file.content.words());
        self.fail(codes::NOT_A_PROGRAM, Some(&file.path), reason, fix)
    }

    /// The kernel refuses a file whose capabilities it cannot grant in full.
    fn check_capabilities(&mut self, file: &File, needed: u64) -> Step<()> {
        let lacking = listed(capability_names(needed & !self.user.capabilities), 8);
        if lacking.is_empty() {
            return Ok(());
        }
        let reason = format!("{} has the file capabilities {lacking}", file.path.display());
        let fix = "add them to the container's capabilities, or remove them with setcap -r";
        if self.container.security.is_some() {
            let reason = format!("{reason}, which the container lacks");
            return Err(self.fail(codes::MISSING_CAPABILITY, Some(&file.path), reason, fix));
        }
        let message = format!(
            "{} starts only in a container that adds capabilities: {reason}",
            self.subject.platform
        );
        let mut finding = codes::MISSING_CAPABILITY.finding(message, fix).at(&file.path, None);
        finding.severity = Severity::Warning;
        self.start.findings.push(finding);
        Ok(())
    }
}
