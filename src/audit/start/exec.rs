//! One `execve`: the search of `PATH`, the `#!` lines, and the program at their end.

use std::path::{Path, PathBuf};

use super::open::{Closed, File};
use super::user::Right;
use super::{Ended, Step, Trace};
use crate::audit::content::{Content, UNKNOWN};
use crate::base::elf::load::Program;
use crate::report::codes::audit as codes;

/// Linux's `exec_binprm` gives up with `ELOOP` after so many files.
const LONGEST_CHAIN: usize = 6;
/// What `execvp` searches where `PATH` is not set, in glibc or in musl.
const UNSET_PATH: &str = "/usr/local/bin:/bin:/usr/bin";
const SHELL: &str = "/bin/sh";
/// In UBI's minimal images, `env` and its kin are scripts that stand for one binary.
const COREUTILS_ALIAS: &str = "--coreutils-prog-shebang=";
pub const CRLF_FIX: &str = "save the script with LF line endings, not CRLF";

pub struct Call {
    pub words: Vec<String>,
    pub caller: Caller,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    Runtime,
    Shell,
    /// One that calls `execvp`. glibc's gives a file of no known format to `/bin/sh`, as shells do.
    Program {
        is_musl: bool,
        is_on_first_line: bool,
    },
}

/// An ELF program that has been loaded.
pub struct Running<'r> {
    pub program: &'r Program,
    pub words: Vec<String>,
    pub is_interpreter: bool,
    pub may_be_busybox: bool,
    /// Behind all links.
    pub real: PathBuf,
}

impl<'t> Trace<'t> {
    pub(super) fn exec(&mut self, Call { mut words, caller }: Call) -> Step<Running<'t>> {
        let name = words.first().filter(|name| !name.contains(UNKNOWN)).ok_or(Ended)?;
        let mut file = self.find_program(name, caller)?;
        let (first, earlier) = (file.path.clone(), self.chain.len());
        let has_shell = || self.open(Path::new(SHELL), Right::Execute).is_ok();
        let retries =
            matches!(caller, Caller::Shell | Caller::Program { is_musl: false, .. }) && has_shell();
        for _ in 0..LONGEST_CHAIN {
            self.start.programs.push(file.inode);
            let (interpreter, argument) = match file.content {
                Content::Elf(elf) => {
                    let (program, is_interpreter) =
                        (self.load(&file, elf)?, self.chain.len() > earlier);
                    let may_be_busybox = program.loader.is_none() || file.real.ends_with("busybox");
                    self.chain.push(file.path);
                    return Ok(Running {
                        program,
                        words,
                        is_interpreter,
                        may_be_busybox,
                        real: file.real,
                    });
                }
                Content::Script(script) => (&*script.interpreter, script.argument.clone()),
                Content::Text { .. } if retries => (Path::new(SHELL), None),
                // bash and ash need no /bin/sh for it.
                Content::Text { .. } if caller == Caller::Shell => return Err(Ended),
                _ => return Err(self.no_program(&file)),
            };
            if !argument.as_ref().is_some_and(|it| it.starts_with(COREUTILS_ALIAS)) {
                let script = file.path.to_string_lossy().into_owned();
                let front =
                    [Some(interpreter.to_string_lossy().into_owned()), argument, Some(script)];
                words.splice(..1, front.into_iter().flatten());
                self.chain.push(file.path.clone());
            }
            file = self.open_interpreter(&file, interpreter)?;
        }
        self.chain.truncate(earlier);
        let reason =
            format!("the #! lines from {} on form a loop, or are more than five", first.display());
        Err(self.fail(codes::NOT_A_PROGRAM, Some(&first), reason, "name a binary on its #! line"))
    }

    /// The first that may be executed wins, for runc, crun, `execvp` and the shells alike.
    pub(super) fn search(&self, name: &str) -> (Vec<PathBuf>, Result<File<'t>, Closed>) {
        let directories = if name.contains('/') { "" } else { self.search_path() };
        let candidates = Vec::from_iter(directories.split(':').map(|it| Path::new(it).join(name)));
        let mut outcome = Err(Closed::Absent);
        for candidate in &candidates {
            match self.open(candidate, Right::Execute) {
                Ok(file) => return (candidates, Ok(file)),
                denied if matches!(outcome, Err(Closed::Absent)) => outcome = denied,
                _ => {}
            }
        }
        (candidates, outcome)
    }

    fn search_path(&self) -> &str {
        self.environment.get("PATH").unwrap_or(UNSET_PATH)
    }

    fn find_program(&mut self, name: &str, caller: Caller) -> Step<File<'t>> {
        let (candidates, outcome) = self.search(name);
        match outcome {
            Ok(file) if self.is_out_of_sight(&file.path) => {
                return Err(self.leave_to_volume(&file.path));
            }
            Ok(file) => return Ok(file),
            Err(_) if let Some(path) = candidates.iter().find(|path| self.is_supplied(path)) => {
                return Err(self.leave_to_volume(path));
            }
            Err(Closed::Denied(denial)) => return Err(self.deny(denial)),
            Err(Closed::Absent) => {}
        }
        let absence = match name.contains('/') {
            true => self.absence(Path::new(name)),
            false => format!("is not in its PATH, {}", self.search_path()),
        };
        let is_interpreter = matches!(caller, Caller::Program { is_on_first_line: true, .. });
        let fix = match caller {
            _ if name.ends_with('\r') => CRLF_FIX,
            _ if is_interpreter && name.contains(' ') => {
                "write #!/usr/bin/env -S, as the kernel passes the rest of the line as one word"
            }
            _ if is_interpreter => "use a base image that has it, or correct the script's #! line",
            Caller::Runtime if name.contains(' ') => {
                r#"give each word on its own, as in ["/program", "argument"]"#
            }
            Caller::Runtime if name.contains('$') => {
                "write the value out: no shell expands it here"
            }
            Caller::Runtime if name.starts_with('-') && !self.container.args.is_empty() => {
                "give the container a command: its args replace CMD, and the image has no ENTRYPOINT"
            }
            Caller::Shell if name.starts_with('-') => {
                "name the program before its options: a container's args replace all of CMD"
            }
            _ => {
                "copy it into the image or correct its name; if a volume supplies it, pass --allow"
            }
        };
        let reason = match self.chain.last() {
            Some(last) => format!("{} runs {name}, which {absence}", last.display()),
            None => format!("its entry point, {name}, {absence}"),
        };
        let code =
            if is_interpreter { codes::MISSING_INTERPRETER } else { codes::MISSING_ENTRYPOINT };
        // The script is what has to change, and env comes after it.
        let script = self.chain.iter().nth_back(1).filter(|_| is_interpreter).cloned();
        Err(self.fail(code, Some(script.as_deref().unwrap_or(Path::new(name))), reason, fix))
    }

    /// The program on a `#!` line, or an ELF file's loader.
    pub(super) fn open_interpreter(&mut self, of: &File, interpreter: &Path) -> Step<File<'t>> {
        match self.open(interpreter, Right::Execute) {
            Ok(file) if !self.is_out_of_sight(interpreter) => return Ok(file),
            _ if self.is_supplied(interpreter) => return Err(self.leave_to_volume(interpreter)),
            Err(Closed::Denied(denial)) => return Err(self.deny(denial)),
            _ => {}
        }
        let fix = match of.content {
            Content::Elf(_) => {
                "link it statically (for Go, CGO_ENABLED=0), or use a base image with its C library"
            }
            _ if interpreter.to_string_lossy().ends_with('\r') => CRLF_FIX,
            _ => "use a base image that has it, or correct the script's #! line",
        };
        let (path, absence) = (of.path.display(), self.absence(interpreter));
        let reason = format!("the interpreter of {path}, {}, {absence}", interpreter.display());
        Err(self.fail(codes::MISSING_INTERPRETER, Some(&of.path), reason, fix))
    }
}
