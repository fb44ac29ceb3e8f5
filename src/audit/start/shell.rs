//! Follows a shell to its first real command, if the shell cannot do without that one.

use std::path::Path;

use super::shell_syntax::{Command, Parser, Then, is_name_character};
use super::user::Permission;
use super::{CRLF_FIX, Ended, Step, Trace, is_among};
use crate::audit::content::{Content, UNKNOWN};
use crate::report::codes::audit as codes;

/// They change no file, and nothing that we follow.
const HARMLESS: &str = ": echo printf pwd trap true ulimit umask";
/// Programs that can bring no other program into being.
const INERT: &str = "date id ls mkdir sleep uname whoami";
/// The keywords and the other built-in commands of dash, ash and bash.
const BUILTINS: &str = "! . alias bg bind break builtin caller case cd command compgen complete \
    continue coproc declare dirs disown enable eval exec exit false fc fg for function getopts \
    hash help history if jobs kill let local logout mapfile popd pushd read readarray return \
    select set shift shopt source test time times type typeset unalias until wait while";
/// No command line that people write is longer, and the time that it takes stays bounded.
const MAX_INPUT_BYTES: usize = 16 << 10;

#[derive(Default)]
struct Options {
    has_command: bool,
    exits_on_error: bool,
    is_login: bool,
}

impl Trace<'_> {
    pub(super) fn shell(&mut self, name: &str, arguments: &[String]) -> Step<Vec<String>> {
        if let [option, ..] = arguments
            && option.starts_with('-')
            && option.ends_with('\r')
        {
            let script = self.chain.iter().nth_back(1).cloned();
            let reason = format!("{name} has no option {option}");
            return Err(self.fail(codes::NOT_A_PROGRAM, script.as_deref(), reason, CRLF_FIX));
        }
        let mut options = Options::default();
        let operands = options.read(arguments).ok_or(Ended)?;
        let first = operands.first().ok_or(Ended)?;
        if options.is_login || name == "bash" && self.environment.get("BASH_ENV").is_some() {
            // The files that it reads first may set anything.
            for value in self.environment.variables.values_mut() {
                *value = UNKNOWN.into();
            }
            self.environment.set("LD_LIBRARY_PATH", UNKNOWN);
        }
        if options.has_command {
            return self.first_command(first, &operands[1..], options);
        }
        if name == "bash" && self.is_only_in_path(first) {
            return Err(Ended);
        }
        let script = self.open_script(first)?;
        let commands = match script.content {
            Content::Script(script) => &script.commands,
            Content::Text(commands) | Content::MarkedScript(commands) => commands,
            Content::Elf(_) => {
                let reason = format!("{name} is given {first} as a script, but it is a binary");
                let fix = "run it without a shell, or put -c before it";
                return Err(self.fail(codes::NOT_A_PROGRAM, Some(&script.path), reason, fix));
            }
            Content::Other(_) => return Err(self.not_a_program(&script)),
            Content::Config(_) => return Err(Ended),
        };
        self.chain.retain(|program| *program != script.path);
        self.chain.push(script.path);
        self.first_command(commands, operands, options)
    }

    /// bash looks a script up in `PATH` too.
    fn is_only_in_path(&self, script: &str) -> bool {
        let is_there = |directory| {
            let path = format!("{directory}/{script}");
            self.subject.files.content(&path).is_some() || self.is_supplied(path.as_ref())
        };
        !script.contains('/')
            && self.open(script.as_ref(), Permission::Read).is_err()
            && self.environment.get("PATH").unwrap_or_default().split(':').any(is_there)
    }

    /// After any other program has run, the files may no longer be those of the image.
    fn first_command(
        &mut self,
        input: &str,
        parameters: &[String],
        mut options: Options,
    ) -> Step<Vec<String>> {
        if input.len() > MAX_INPUT_BYTES {
            return Err(Ended);
        }
        let mut parser = Parser::new(input, parameters);
        let mut has_made_directory = false;
        loop {
            let Command { words, redirects, then } =
                parser.command(&self.environment).ok_or(Ended)?;
            let words = self.assign(&words);
            let Some((name, rest)) = words.split_first() else { continue };
            let exits_on_error = options.exits_on_error;
            // Whether the shell fails if this command does.
            let mut is_vital = |environment| match then {
                Then::Nothing => true,
                Then::Always => exits_on_error,
                Then::IfItSucceeds => parser.ends_on_failure(environment),
            };
            let is_inert = is_among(name, INERT) && then != Then::Nothing && !redirects;
            match (name.as_str(), rest) {
                ("exec", [first, ..]) if !is_exec_option(first) => return Ok(rest.to_vec()),
                ("exec", []) => {}
                // With CRLF these fail, but bash goes on to a command that shows it.
                ("set", [first, ..]) if first != "--" && rest[rest.len() - 1].ends_with('\r') => {}
                ("\r", []) if then == Then::Always && !exits_on_error => {}
                ("export" | "readonly", _) => _ = self.assign(rest),
                ("unset", _) => {
                    for variable in rest {
                        self.environment.set(variable, UNKNOWN);
                    }
                }
                ("set", _) if matches!(options.read(rest), Some([])) => {}
                ("cd", [directory]) => {
                    let target = self.environment.directory.join(directory);
                    if self.subject.files.children(&target).is_err() {
                        let is_certain = directory.starts_with('/') && !has_made_directory;
                        let is_fatal = is_certain && is_vital(&self.environment);
                        return Err(if is_fatal { self.missing_directory(&target) } else { Ended });
                    }
                    self.environment.directory = target;
                }
                ("." | "source", [file, ..]) if file.contains('/') => {
                    if is_vital(&self.environment) {
                        self.open_script(file)?;
                    }
                    return Err(Ended);
                }
                _ if is_among(name, HARMLESS) && !redirects => {}
                _ if is_among(name, HARMLESS) || is_among(name, BUILTINS) => return Err(Ended),
                _ if is_inert && self.search(name).is_ok() => has_made_directory |= name == "mkdir",
                _ if is_vital(&self.environment) => return Ok(words.to_vec()),
                _ => return Err(Ended),
            }
        }
    }

    fn missing_directory(&mut self, path: &Path) -> Ended {
        // The runtime makes the directories above a volume.
        if self.container.mounts.iter().any(|mount| mount.starts_with(path)) {
            return Ended;
        }
        let reason =
            format!("its shell goes to {}, which is not a directory in the image", path.display());
        let fix = "make it in the image or correct its name; if a volume supplies it, pass --allow";
        self.fail(codes::MISSING_ENTRYPOINT, Some(path), reason, fix)
    }

    /// Sets the variables at the front of `words`, and returns the rest.
    fn assign<'w>(&mut self, mut words: &'w [String]) -> &'w [String] {
        while let Some((target, value)) = words.first().and_then(|word| word.split_once('='))
            && let name = target.trim_end_matches('+')
            && name.chars().all(is_name_character)
        {
            // `+=` appends.
            self.environment.set(name, if name == target { value } else { UNKNOWN });
            words = &words[1..];
        }
        words
    }
}

/// No shell's `exec` has long options, which a pod's `args` may put there.
fn is_exec_option(word: &str) -> bool {
    word == "--" || word.starts_with('-') && !word.starts_with("--")
}

impl Options {
    /// Returns the operands, or `None` at an option that may change what the shell does.
    fn read<'w>(&mut self, mut words: &'w [String]) -> Option<&'w [String]> {
        while let Some((word, rest)) = words.split_first()
            && let Some(letters) = word.strip_prefix(['-', '+'])
        {
            words = rest;
            let is_on = word.starts_with('-');
            let letters = match letters {
                "-" => break,
                "-login" => "l",
                "-noprofile" | "-norc" | "-posix" => continue,
                letters => letters,
            };
            for letter in letters.chars() {
                match letter {
                    'c' => self.has_command = true,
                    'l' => self.is_login = true,
                    'e' => self.exits_on_error = is_on,
                    'o' => match words.split_off_first()?.as_str() {
                        "errexit" => self.exits_on_error = is_on,
                        "nounset" | "pipefail" | "xtrace" | "errtrace" => {}
                        _ => return None,
                    },
                    'u' | 'x' | 'v' | 'a' | 'f' | 'E' => {}
                    _ => return None,
                }
            }
        }
        Some(words)
    }
}

#[cfg(test)]
mod tests {
    use crate::audit::tests::Root;

    const GONE: &str = "/bin/sh runs /gone, which is not a file in the image";

    fn run(script: &str) -> Vec<String> {
        Root::with_programs(&["sh", "mkdir", "setup"]).start(&[], &["sh", "-c", script])
    }

    #[test]
    fn a_missing_command_counts_if_the_shell_fails_with_it() {
        for script in ["/gone", "set -e; /gone; a", "/gone && a", "echo a; A=/gone; exec $A"] {
            assert_eq!(run(script), [GONE], "{script}");
        }
        for script in ["/gone; a", "/gone && a; b", "set -e; set +e; /gone; a"] {
            assert_eq!(run(script), [""; 0], "{script}");
        }
    }

    #[test]
    fn nothing_is_certain_after_a_command_that_may_write() {
        for script in ["setup; /gone", "echo a >/gone; /gone", "mkdir /a; cd /a", "eval a; /gone"] {
            assert_eq!(run(script), [""; 0], "{script}");
        }
        assert_eq!(run("mkdir /a; /gone"), [GONE]);
        assert_eq!(run("cd /a"), ["its shell goes to /a, which is not a directory in the image"]);
    }
}
