//! Follows a shell to its first real command, if the shell cannot do without that one.

use std::path::Path;

use super::exec::CRLF_FIX;
use super::shell_syntax::{Command, Parser, Then};
use super::user::Right;
use super::{Ended, Step, Trace};
use crate::audit::content::{Content, UNKNOWN};
use crate::report::codes::audit as codes;

/// They change no file, and nothing that we follow.
const HARMLESS: &str = ": echo printf pwd trap true ulimit umask";
/// Programs that can bring no other program into being.
const INERT: &str = "date id ls mkdir sleep uname whoami";
/// The other keywords and built-in commands of dash, ash and bash.
const OF_THE_SHELL: &str = "! . alias bg bind break builtin caller case command compgen complete \
    continue coproc declare dirs disown enable eval exit false fc fg for function getopts hash help \
    history if jobs kill let local logout mapfile popd pushd read readarray return select \
    shift shopt source test time times type typeset unalias until wait while";
/// No command line that people write is longer, and the time that it takes stays bounded.
const INPUT_BYTES: usize = 16 << 10;

#[derive(Default)]
struct Options {
    has_command: bool,
    exits_on_error: bool,
    is_login: bool,
}

impl Trace<'_> {
    pub(super) fn shell(&mut self, name: &str, arguments: &[String]) -> Step<Vec<String>> {
        if let Some(option) =
            arguments.first().filter(|it| it.starts_with('-') && it.ends_with('\r'))
        {
            let script = self.chain.iter().nth_back(1).cloned();
            let reason = format!("{name} knows no option {option}");
            return Err(self.fail(codes::NOT_A_PROGRAM, script.as_deref(), reason, CRLF_FIX));
        }
        let mut options = Options::default();
        let operands = options.read(arguments).ok_or(Ended)?;
        let first = operands.first().ok_or(Ended)?;
        if options.is_login || name == "bash" && self.environment.get("BASH_ENV").is_some() {
            // The files that it reads first may set anything.
            self.environment.variables.values_mut().for_each(|value| *value = UNKNOWN.into());
            self.environment.set("LD_LIBRARY_PATH", UNKNOWN);
        }
        if options.has_command {
            return self.first_command(first, &operands[1..], options);
        }
        // bash looks a script up in PATH too.
        if self.open(first.as_ref(), Right::Read).is_err() && name == "bash" && !first.contains('/')
        {
            let directories = self.environment.get("PATH").unwrap_or_default().split(':');
            let mut paths = directories.map(|directory| format!("{directory}/{first}"));
            if paths.any(|path| {
                self.subject.files.content(&path).is_some() || self.is_supplied(path.as_ref())
            }) {
                return Err(Ended);
            }
        }
        let script = self.open_script(first)?;
        let commands = match script.content {
            Content::Script(script) => &script.commands,
            Content::Text { commands, .. } => commands,
            Content::Elf(_) => {
                let reason = format!("{name} is given {first} as a script, but it is a binary");
                let fix = "run it without a shell, or put -c before it";
                return Err(self.fail(codes::NOT_A_PROGRAM, Some(&script.path), reason, fix));
            }
            Content::Other(_) => return Err(self.no_program(&script)),
            Content::Settings(_) => return Err(Ended),
        };
        self.chain.retain(|program| *program != script.path);
        self.chain.push(script.path);
        self.first_command(commands, operands, options)
    }

    /// After any other program has run, the files may no longer be those of the image.
    fn first_command(
        &mut self,
        input: &str,
        parameters: &[String],
        mut options: Options,
    ) -> Step<Vec<String>> {
        let mut parser =
            Parser::new(Some(input).filter(|it| it.len() <= INPUT_BYTES).ok_or(Ended)?, parameters);
        let mut has_made_directory = false;
        loop {
            let Command { words, redirects, then } =
                parser.command(&self.environment).ok_or(Ended)?;
            let words = self.assign(&words);
            let Some((name, rest)) = words.split_first() else { continue };
            let is_in = |list: &str| list.split(' ').any(|known| known == name);
            let exits_on_error = options.exits_on_error;
            let mut is_vital = |environment| match then {
                Then::Nothing => true,
                Then::Always => exits_on_error,
                Then::IfItSucceeds => parser.ends_on_failure(environment),
            };
            match (name.as_str(), rest) {
                // No shell's exec has long options, which a pod's args may put here.
                ("exec", [first, ..])
                    if !first.starts_with('-') || first.starts_with("--") && first.len() > 2 =>
                {
                    return Ok(rest.to_vec());
                }
                ("exec", []) => {}
                // With CRLF these fail, but bash goes on to a command that shows it.
                ("set", [first, ..])
                    if first != "--" && rest.last().is_some_and(|it| it.ends_with('\r')) => {}
                ("\r", []) if then == Then::Always && !options.exits_on_error => {}
                ("export" | "readonly", _) => drop(self.assign(rest)),
                ("unset", _) => rest.iter().for_each(|it| self.environment.set(it, UNKNOWN)),
                ("set", _) if options.read(rest).is_some_and(<[_]>::is_empty) => {}
                ("cd", [directory]) => {
                    let target = self.environment.directory.join(directory);
                    if self.subject.files.children(&target).is_err() {
                        let is_fatal = directory.starts_with('/')
                            && !has_made_directory
                            && is_vital(&self.environment);
                        return Err(if is_fatal { self.no_directory(&target) } else { Ended });
                    }
                    self.environment.directory = target;
                }
                ("." | "source", [file, ..]) if file.contains('/') => {
                    if is_vital(&self.environment) {
                        self.open_script(file)?;
                    }
                    return Err(Ended);
                }
                _ if is_in(HARMLESS) && !redirects => {}
                _ if is_in(HARMLESS) || is_in(OF_THE_SHELL) || is_in("cd exec set") => {
                    return Err(Ended);
                }
                _ if is_in(INERT)
                    && then != Then::Nothing
                    && !redirects
                    && self.search(name).1.is_ok() =>
                {
                    has_made_directory |= name == "mkdir"
                }
                _ if is_vital(&self.environment) => return Ok(words.to_vec()),
                _ => return Err(Ended),
            }
        }
    }

    fn no_directory(&mut self, path: &Path) -> Ended {
        // The runtime makes the directories above a volume.
        if self.container.mounts.iter().any(|mount| mount.starts_with(path)) {
            return Ended;
        }
        let reason =
            format!("its shell goes to {}, which is no directory in the image", path.display());
        let fix = "make it in the image or correct its name; if a volume supplies it, pass --allow";
        self.fail(codes::MISSING_ENTRYPOINT, Some(path), reason, fix)
    }

    /// Sets the variables at the front of `words`, and returns the rest.
    fn assign<'w>(&mut self, mut words: &'w [String]) -> &'w [String] {
        let is_name = |name: &str| name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        while let Some((name, value)) = words.first().and_then(|word| word.split_once('='))
            && is_name(name.trim_end_matches('+'))
        {
            self.environment
                .set(name.trim_end_matches('+'), if is_name(name) { value } else { UNKNOWN });
            words = &words[1..];
        }
        words
    }
}

impl Options {
    /// Returns the operands, or `None` at an option that may change what the shell does.
    fn read<'w>(&mut self, mut words: &'w [String]) -> Option<&'w [String]> {
        while let Some((word, rest)) = words.split_first()
            && let Some(letters) = word.strip_prefix(['-', '+'])
        {
            words = rest;
            match letters {
                "-" => break,
                "-login" => self.is_login = true,
                "-noprofile" | "-norc" | "-posix" => {}
                _ => letters.chars().try_for_each(|letter| self.set(letter, word, &mut words))?,
            }
        }
        Some(words)
    }

    fn set(&mut self, letter: char, word: &str, rest: &mut &[String]) -> Option<()> {
        match letter {
            'c' => self.has_command = true,
            'l' => self.is_login = true,
            'e' => self.exits_on_error = word.starts_with('-'),
            'o' => match rest.split_off_first()?.as_str() {
                "errexit" => self.exits_on_error = word.starts_with('-'),
                "nounset" | "pipefail" | "xtrace" | "errtrace" => {}
                _ => return None,
            },
            'u' | 'x' | 'v' | 'a' | 'f' | 'E' => {}
            _ => return None,
        }
        Some(())
    }
}
