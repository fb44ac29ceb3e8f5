//! Programs whose arguments say what they run next: `env`, the inits, shells and interpreters.

use std::collections::VecDeque;
use std::path::Path;

use super::container::Security;
use super::exec::Caller;
use super::open::{File, OpenError};
use super::user::Permission;
use super::{COPY_FIX, Ended, Step, Trace, is_among};
use crate::audit::content::UNKNOWN;
use crate::report::codes::audit as codes;

/// BusyBox's usual applets, which its shell and its `env` may run with no file of their name.
const APPLETS: &str = "ash awk base64 basename cat chgrp chmod chown chroot cp crond cut date dd \
    df dirname du env expr find grep gunzip gzip head hostname httpd id install ip ln ls md5sum \
    mkdir mkfifo mktemp mount mv nc nice nohup nslookup ping ps readlink realpath rm rmdir sed seq \
    setsid sh sha256sum sleep sort stat su sync sysctl syslogd tac tail tar tee time timeout top \
    touch tr uname uniq unzip uptime usleep vi watch wc wget which whoami xargs yes";

impl<'t> Trace<'t> {
    /// What `program` hands over to, where its arguments tell. An interpreter is on a `#!` line.
    pub(super) fn next_call(
        &mut self,
        program: &File,
        mut argv: &[String],
        is_interpreter: bool,
    ) -> Step<(Vec<String>, Caller)> {
        let loader = program.content.program_for(self.subject.arch).ok_or(Ended)?.loader.as_ref();
        let is_musl = loader.is_some_and(|path| path.to_string_lossy().contains("ld-musl"));
        if name_of(argv).starts_with("busybox") {
            argv = &argv[1..];
        }
        let arguments = argv.get(1..).ok_or(Ended)?;
        // An init does the same under any name, and is often linked to as /init.
        let name = match program.real.file_name().and_then(|name| name.to_str()) {
            Some(real) if matches!(family(real), "tini" | "catatonit") => real,
            Some(real) if real.starts_with("dumb-init") => real,
            _ => name_of(argv),
        };
        let is_shell = matches!(name, "sh" | "ash" | "bash" | "dash");
        let argv = match name {
            _ if is_shell => self.shell(name, arguments)?,
            _ if family(name) == "tini" || name == "docker-init" => {
                let command = after_options(arguments, "sgwvl", "pe")?;
                // A static one may be musl's, and Docker's reads no options.
                if loader.is_some() && !is_musl && name != "docker-init" {
                    self.check_tini_options(arguments)?;
                }
                command
            }
            _ if name.starts_with("dumb-init") => after_options(arguments, "cv", "r")?,
            "catatonit" => after_options(arguments, "g", "")?,
            "nohup" => after_options(arguments, "", "")?,
            "nice" => after_options(arguments, "", "n")?,
            "gosu" | "su-exec" => self.switch_user(arguments)?,
            "env" => self.env(arguments)?,
            _ => {
                self.open_script(script_of(name, arguments).ok_or(Ended)?)?;
                return Err(Ended);
            }
        };
        // The inits are often static too, and have no applets.
        let has_applets = (loader.is_none() || program.real.ends_with("busybox"))
            && (is_shell || matches!(name, "env" | "nice" | "nohup"));
        match argv.first() {
            Some(next) if has_applets && is_among(next, APPLETS) && self.search(next).is_err() => {
                Err(Ended)
            }
            _ if is_shell => Ok((argv, Caller::Shell)),
            _ => Ok((argv, Caller::Program { is_musl, is_interpreter })),
        }
    }

    /// glibc's `getopt` looks for options up to `--`, even after the program's name.
    fn check_tini_options(&mut self, arguments: &[String]) -> Step<()> {
        let is_refused = |word: &&String| {
            let letters = word.strip_prefix('-').unwrap_or_default();
            letters.starts_with(|letter: char| !"sgwvlpe".contains(letter))
        };
        let mut seen = arguments.iter().take_while(|word| *word != "--" && !word.contains(UNKNOWN));
        if let Some(option) = seen.find(is_refused)
            && self.environment.get("POSIXLY_CORRECT").is_none()
        {
            let tini = self.chain.last().cloned();
            let reason = format!("tini parses {option} as its own option");
            let fix = "put -- before the program's name";
            return Err(self.fail(codes::NOT_A_PROGRAM, tini.as_deref(), reason, fix));
        }
        Ok(())
    }

    /// A file that the running program has to read.
    pub(super) fn open_script(&mut self, name: &str) -> Step<File<'t>> {
        let path = Path::new(name);
        match self.open(path, Permission::Read) {
            _ if self.is_hidden(path) => Err(self.leave_to_volume(path)),
            Ok(file) => Ok(file),
            Err(OpenError::Denied(denial)) => Err(self.deny(&denial)),
            Err(OpenError::Absent) => {
                let reader = self.chain.last().ok_or(Ended)?.display();
                let reason = format!("{reader} runs {name}, which {}", self.absence(path));
                Err(self.fail(codes::MISSING_ENTRYPOINT, Some(path), reason, COPY_FIX))
            }
        }
    }

    fn env(&mut self, arguments: &[String]) -> Step<Vec<String>> {
        let mut words: VecDeque<&str> = arguments.iter().map(String::as_str).collect();
        loop {
            match words.pop_front().ok_or(Ended)? {
                "--" => {}
                "-" | "-i" | "--ignore-environment" => self.environment.variables.clear(),
                "-u" => _ = self.environment.variables.remove(words.pop_front().ok_or(Ended)?),
                word if word.starts_with("-S") && !word.contains(['"', '\'', '\\', '$', '#']) => {
                    let line =
                        if word == "-S" { words.pop_front().ok_or(Ended)? } else { &word[2..] };
                    for part in line.split_ascii_whitespace().rev() {
                        words.push_front(part);
                    }
                }
                word if word.starts_with('-') => return Err(Ended),
                word if let Some((name, value)) = word.split_once('=') => {
                    self.environment.set(name, value);
                }
                word => return Ok([word].into_iter().chain(words).map(str::to_owned).collect()),
            }
        }
    }

    fn switch_user(&mut self, arguments: &[String]) -> Step<Vec<String>> {
        let (spec, words) = arguments.split_first().ok_or(Ended)?;
        if spec.starts_with('-') || spec.contains(UNKNOWN) {
            return Err(Ended);
        }
        let capabilities = self.user.capabilities;
        self.become_user(spec, Security::default())?;
        self.user.capabilities = capabilities;
        Ok(words.to_vec())
    }
}

fn name_of(argv: &[String]) -> &str {
    argv.first().and_then(|path| path.rsplit('/').next()).unwrap_or_default()
}

/// The releases of the inits have the CPU in their names, as in `tini-amd64`.
fn family(name: &str) -> &str {
    name.split('-').next().unwrap_or(name)
}

/// The command after the options, given the letters of those without and with a value.
fn after_options(mut words: &[String], flags: &str, valued: &str) -> Step<Vec<String>> {
    while let Some(option) = words.first().and_then(|word| word.strip_prefix('-')) {
        let rest = option.trim_start_matches(|letter| flags.contains(letter));
        let skipped = match rest.strip_prefix(|letter| valued.contains(letter)) {
            _ if option == "-" => return Ok(words[1..].to_vec()),
            _ if option == "-rewrite" => 2,
            _ if rest.is_empty() || matches!(option, "-single-child" | "-verbose") => 1,
            Some(value) => 1 + usize::from(value.is_empty()),
            None => return Err(Ended),
        };
        words = words.get(skipped..).ok_or(Ended)?;
    }
    Ok(words.to_vec())
}

/// The file that an interpreter is told to run, where no option could mean otherwise.
fn script_of<'a>(program: &str, arguments: &'a [String]) -> Option<&'a str> {
    let is_version = |character: char| character.is_ascii_digit() || character == '.';
    let (harmless, endings): (&[&str], &[&str]) = match program.trim_end_matches(is_version) {
        "java" => {
            let mut rest = arguments.iter().map(String::as_str);
            let first = rest.find(|word| *word == "-jar" || !word.starts_with('-'))?;
            return if first == "-jar" { rest.next() } else { None };
        }
        "python" => (&["-u", "-B", "-E", "-I", "-O", "-s"], &[".py"]),
        "node" | "nodejs" => (&[], &[".js", ".cjs", ".mjs"]),
        "perl" => (&["-w"], &[".pl"]),
        "ruby" => (&[], &[".rb"]),
        _ => return None,
    };
    let script = arguments.iter().find(|word| !harmless.contains(&word.as_str()))?;
    let is_script = !script.starts_with('-') && endings.iter().any(|end| script.ends_with(end));
    is_script.then_some(script)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::tests::{Root, strings};

    #[test]
    fn each_wrapper_is_followed_past_its_options() {
        let root =
            Root::with_programs(&["tini-static", "dumb-init", "env", "nice", "gosu", "busybox"]);
        for line in [
            "tini-static -sg -p SIGTERM -- /gone",
            "dumb-init --single-child --rewrite 15:3 /gone",
            "env -i -u A B=1 -SC=2 /gone",
            "nice -n5 /gone",
            "gosu 1001:0 /gone",
            "busybox env /gone",
        ] {
            let argv: Vec<_> = line.split(' ').collect();
            let expected = format!("/bin/{} runs /gone, which is not a file in the image", argv[0]);
            assert_eq!(root.start(&[], &argv), [expected]);
        }
    }

    #[test]
    fn an_unknown_option_or_an_applet_ends_the_trace() {
        let root = Root::with_programs(&["env", "nice"]);
        for argv in [["env", "--chdir=/a", "/gone"], ["nice", "-x", "/gone"], ["env", "--", "cat"]]
        {
            assert_eq!(root.start(&[], &argv), [""; 0], "{argv:?}");
        }
    }

    #[test]
    fn a_script_is_named_only_where_no_option_could_mean_otherwise() {
        for (program, arguments, script) in [
            ("python3.12", &["-u", "main.py"][..], Some("main.py")),
            ("python3", &["-m", "main.py"], None),
            ("node", &["server"], None),
            ("java", &["-Xmx1g", "-jar", "a.jar"], Some("a.jar")),
            ("java", &["Main", "-jar", "a.jar"], None),
        ] {
            assert_eq!(script_of(program, &strings(arguments)), script, "{program} {arguments:?}");
        }
    }
}
