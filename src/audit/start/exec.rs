//! One `execve`: the search of `PATH`, the `#!` lines, and the program at their end.

use std::path::{Path, PathBuf};

use super::open::{File, OpenError};
use super::user::Permission;
use super::{COPY_FIX, CRLF_FIX, Ended, Step, Trace};
use crate::audit::content::{Content, UNKNOWN};
use crate::report::codes::audit as codes;

/// Linux's `exec_binprm` gives up with `ELOOP` after so many files.
const MAX_EXEC_DEPTH: usize = 6;
/// What `execvp` searches where `PATH` is not set, in glibc or in musl.
const UNSET_PATH: &str = "/usr/local/bin:/bin:/usr/bin";
const SHELL: &str = "/bin/sh";
/// In UBI's minimal images, `env` and its kin are scripts that stand for one binary.
const COREUTILS_ALIAS: &str = "--coreutils-prog-shebang=";
const INTERPRETER_FIX: &str = "use a base image that has it, or correct the script's #! line";

#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    Runtime,
    Shell,
    /// One that calls `execvp`. glibc's gives a file of no known format to `/bin/sh`, as shells do.
    Program {
        is_musl: bool,
        is_interpreter: bool,
    },
}

impl<'t> Trace<'t> {
    /// Returns the ELF program that runs in the end. Each `#!` line on the way adds to `argv`.
    pub(super) fn exec(&mut self, argv: &mut Vec<String>, caller: Caller) -> Step<File<'t>> {
        let name = argv.first().filter(|name| !name.contains(UNKNOWN)).ok_or(Ended)?;
        let mut file = self.find_program(name, caller)?;
        let (first, earlier) = (file.path.clone(), self.chain.len());
        let tries_shell = matches!(caller, Caller::Shell | Caller::Program { is_musl: false, .. })
            && self.open(Path::new(SHELL), Permission::Execute).is_ok();
        for _ in 0..MAX_EXEC_DEPTH {
            self.start.inodes.push(file.inode);
            let is_text = matches!(file.content, Content::Text(_) | Content::MarkedScript(_));
            let (interpreter, argument) = match file.content {
                Content::Elf(elf) => {
                    self.load(&file, elf)?;
                    self.chain.push(file.path.clone());
                    return Ok(file);
                }
                Content::Script(script) => (&*script.interpreter, script.argument.as_ref()),
                _ if is_text && tries_shell => (Path::new(SHELL), None),
                // bash and ash need no /bin/sh for it.
                _ if is_text && caller == Caller::Shell => return Err(Ended),
                _ => return Err(self.not_a_program(&file)),
            };
            if !argument.is_some_and(|argument| argument.starts_with(COREUTILS_ALIAS)) {
                argv[0] = file.path.display().to_string();
                if let Some(argument) = argument {
                    argv.insert(0, argument.clone());
                }
                argv.insert(0, interpreter.display().to_string());
                self.chain.push(file.path.clone());
            }
            file = self.open_interpreter(&file, interpreter)?;
        }
        self.chain.truncate(earlier);
        let reason =
            format!("the #! lines from {} on form a loop, or are more than five", first.display());
        Err(self.fail(codes::NOT_A_PROGRAM, Some(&first), reason, "name a binary on its #! line"))
    }

    fn candidates(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let directories = if name.contains('/') { "" } else { self.search_path() };
        directories.split(':').map(move |directory| Path::new(directory).join(name))
    }

    /// The first that may be executed wins, for runc, crun, `execvp` and the shells alike.
    pub(super) fn search(&self, name: &str) -> Result<File<'t>, OpenError> {
        let mut first_error = OpenError::Absent;
        for candidate in self.candidates(name) {
            match self.open(&candidate, Permission::Execute) {
                Ok(file) => return Ok(file),
                Err(error) if matches!(first_error, OpenError::Absent) => first_error = error,
                Err(_) => {}
            }
        }
        Err(first_error)
    }

    fn search_path(&self) -> &str {
        self.environment.get("PATH").unwrap_or(UNSET_PATH)
    }

    fn find_program(&mut self, name: &str, caller: Caller) -> Step<File<'t>> {
        let error = match self.search(name) {
            Ok(file) if self.is_hidden(&file.path) => return Err(self.leave_to_volume(&file.path)),
            Ok(file) => return Ok(file),
            Err(error) => error,
        };
        let supplied = self.candidates(name).find(|path| self.is_supplied(path));
        Err(match (supplied, error) {
            (Some(path), _) => self.leave_to_volume(&path),
            (None, OpenError::Denied(denial)) => self.deny(&denial),
            (None, OpenError::Absent) => self.missing_program(name, caller),
        })
    }

    fn missing_program(&mut self, name: &str, caller: Caller) -> Ended {
        let absence = if name.contains('/') {
            self.absence(Path::new(name))
        } else {
            format!("is not in its PATH, {}", self.search_path())
        };
        let reason = match self.chain.last() {
            Some(last) => format!("{} runs {name}, which {absence}", last.display()),
            None => format!("its entry point, {name}, {absence}"),
        };
        let fix = fix_for_missing(name, caller, !self.container.args.is_empty());
        if !matches!(caller, Caller::Program { is_interpreter: true, .. }) {
            return self.fail(codes::MISSING_ENTRYPOINT, Some(Path::new(name)), reason, fix);
        }
        // The script is what has to change, and env comes after it.
        let script = self.chain.iter().nth_back(1).cloned().unwrap_or_else(|| name.into());
        self.fail(codes::MISSING_INTERPRETER, Some(&script), reason, fix)
    }

    /// The program on a `#!` line, or an ELF file's loader.
    pub(super) fn open_interpreter(&mut self, file: &File, interpreter: &Path) -> Step<File<'t>> {
        match self.open(interpreter, Permission::Execute) {
            Ok(opened) if !self.is_hidden(interpreter) => return Ok(opened),
            _ if self.is_supplied(interpreter) => return Err(self.leave_to_volume(interpreter)),
            Err(OpenError::Denied(denial)) => return Err(self.deny(&denial)),
            _ => {}
        }
        let fix = match file.content {
            Content::Elf(_) => {
                "link it statically (for Go, CGO_ENABLED=0), or use a base image with its C library"
            }
            _ if interpreter.to_string_lossy().ends_with('\r') => CRLF_FIX,
            _ => INTERPRETER_FIX,
        };
        let (path, absence) = (file.path.display(), self.absence(interpreter));
        let reason = format!("the interpreter of {path}, {}, {absence}", interpreter.display());
        Err(self.fail(codes::MISSING_INTERPRETER, Some(&file.path), reason, fix))
    }
}

/// `has_args` is whether the container sets `args`.
fn fix_for_missing(name: &str, caller: Caller, has_args: bool) -> &'static str {
    match caller {
        _ if name.ends_with('\r') => CRLF_FIX,
        Caller::Program { is_interpreter: true, .. } if name.contains(' ') => {
            "write #!/usr/bin/env -S, as the kernel passes the rest of the line as one word"
        }
        Caller::Program { is_interpreter: true, .. } => INTERPRETER_FIX,
        Caller::Runtime if name.contains(' ') => {
            r#"give each word on its own, as in ["/program", "argument"]"#
        }
        Caller::Runtime if name.contains('$') => "write the value out: no shell expands it here",
        Caller::Runtime if name.starts_with('-') && has_args => {
            "give the container a command: its args replace CMD, and the image has no ENTRYPOINT"
        }
        Caller::Shell if name.starts_with('-') => {
            "name the program before its options: a container's args replace all of CMD"
        }
        _ => COPY_FIX,
    }
}
