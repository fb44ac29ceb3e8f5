//! Programs whose arguments say what they run next: `env`, the inits, shells and interpreters.

use std::path::Path;

use super::exec::{Call, Caller, Running};
use super::launch::Security;
use super::open::{Closed, File};
use super::user::Right;
use super::{Ended, Step, Trace};
use crate::audit::content::UNKNOWN;
use crate::report::codes::audit as codes;

/// BusyBox's usual applets, which its shell and its `env` may run with no file of their name.
const APPLETS: &str = "ash awk base64 basename cat chgrp chmod chown chroot cp crond cut date dd df \
    dirname du env expr find grep gunzip gzip head hostname httpd id install ip ln ls md5sum mkdir \
    mkfifo mktemp mount mv nc nice nohup nslookup ping ps readlink realpath rm rmdir sed seq setsid \
    sh sha256sum sleep sort stat su sync sysctl syslogd tac tail tar tee time timeout top touch tr \
    uname uniq unzip uptime usleep vi watch wc wget which whoami xargs yes";

impl<'t> Trace<'t> {
    /// What `running` hands over to, where its arguments tell.
    pub(super) fn next_call(&mut self, running: &Running<'t>) -> Step<Call> {
        let mut words = &running.words[..];
        if name_of(words).starts_with("busybox") {
            words = &words[1..];
        }
        let (name, arguments) = (name_of(words), words.get(1..).ok_or(Ended)?);
        // An init does the same under any name, and is often linked to as /init.
        let real_name = running.real.file_name().and_then(|it| it.to_str());
        let is_init = |name: &&str| {
            matches!(name.split('-').next(), Some("tini" | "catatonit"))
                || name.starts_with("dumb-init")
        };
        let name = real_name.filter(is_init).unwrap_or(name);
        let is_musl = (running.program.loader.as_ref())
            .is_some_and(|loader| loader.to_string_lossy().contains("ld-musl"));
        let mut caller = Caller::Program { is_musl, is_on_first_line: running.is_interpreter };
        let words = match name {
            // Their releases have the CPU in their names.
            _ if name.split('-').next() == Some("tini") || name == "docker-init" => {
                let command = after_options(arguments, "sgwvl", "pe")?;
                // A static one may be musl's, and Docker's reads no options.
                if running.program.loader.is_some() && !is_musl && name != "docker-init" {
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
            "sh" | "ash" | "bash" | "dash" => {
                caller = Caller::Shell;
                self.shell(name, arguments)?
            }
            _ => {
                self.open_script(script_of(name, arguments).ok_or(Ended)?)?;
                return Err(Ended);
            }
        };
        let is_applet = |word: &String| APPLETS.split(' ').any(|applet| applet == word);
        // The inits are often static too, and have no applets.
        let has_applets = running.may_be_busybox
            && (caller == Caller::Shell || matches!(name, "env" | "nice" | "nohup"));
        match words.first() {
            Some(word) if has_applets && is_applet(word) && self.search(word).1.is_err() => {
                Err(Ended)
            }
            _ => Ok(Call { words, caller }),
        }
    }

    /// glibc's `getopt` looks for options up to `--`, even after the program's name.
    fn check_tini_options(&mut self, arguments: &[String]) -> Step<()> {
        let is_refused = |word: &&String| {
            let letters = word.strip_prefix('-').unwrap_or_default();
            letters.starts_with(|letter: char| !"sgwvlpe".contains(letter))
        };
        let mut seen = arguments.iter().take_while(|it| *it != "--" && !it.contains(UNKNOWN));
        match seen.find(is_refused) {
            Some(option) if self.environment.get("POSIXLY_CORRECT").is_none() => {
                let tini = self.chain.last().cloned();
                let reason = format!("tini takes {option} for an option of its own");
                let fix = "put -- before the program's name";
                Err(self.fail(codes::NOT_A_PROGRAM, tini.as_deref(), reason, fix))
            }
            _ => Ok(()),
        }
    }

    /// A file that the running program has to read.
    pub(super) fn open_script(&mut self, name: &str) -> Step<File<'t>> {
        let path = Path::new(name);
        match self.open(path, Right::Read) {
            _ if self.is_out_of_sight(path) => Err(self.leave_to_volume(path)),
            Ok(file) => Ok(file),
            Err(Closed::Denied(denial)) => Err(self.deny(denial)),
            Err(Closed::Absent) => {
                let reader = self.chain.last().ok_or(Ended)?.display();
                let reason = format!("{reader} runs {name}, which {}", self.absence(path));
                let fix = "copy it into the image or correct its name; if a volume supplies it, pass --allow";
                Err(self.fail(codes::MISSING_ENTRYPOINT, Some(path), reason, fix))
            }
        }
    }

    fn env(&mut self, arguments: &[String]) -> Step<Vec<String>> {
        let mut words = arguments.to_vec();
        while let Some(word) = words.first().cloned() {
            words.remove(0);
            match &*word {
                "--" => {}
                "-" | "-i" | "--ignore-environment" => self.environment.variables.clear(),
                "-u" if !words.is_empty() => {
                    drop(self.environment.variables.remove(&words.remove(0)))
                }
                _ if let Some(line) = word
                    .strip_prefix("-S")
                    .filter(|it| !it.contains(['"', '\'', '\\', '$', '#'])) =>
                {
                    let line = if line.is_empty() && !words.is_empty() {
                        words.remove(0)
                    } else {
                        line.to_owned()
                    };
                    words.splice(..0, line.split_ascii_whitespace().map(str::to_owned));
                }
                _ if word.starts_with('-') => return Err(Ended),
                _ if let Some((name, value)) = word.split_once('=') => {
                    self.environment.set(name, value)
                }
                _ => return Ok([vec![word], words].concat()),
            }
        }
        Err(Ended)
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

fn name_of(words: &[String]) -> &str {
    words.first().and_then(|word| word.rsplit('/').next()).unwrap_or_default()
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
    let (harmless, endings): (&[&str], &[&str]) = match program
        .trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.')
    {
        "java" => {
            let mut rest = arguments.iter().skip_while(|it| it.starts_with('-') && *it != "-jar");
            return (rest.next()? == "-jar").then(|| rest.next())?.map(String::as_str);
        }
        "python" => (&["-u", "-B", "-E", "-I", "-O", "-s"], &[".py"]),
        "node" | "nodejs" => (&[], &[".js", ".cjs", ".mjs"]),
        "perl" => (&["-w"], &[".pl"]),
        "ruby" => (&[], &[".rb"]),
        _ => return None,
    };
    let script = arguments.iter().find(|word| !harmless.contains(&word.as_str()))?;
    let is_script = !script.starts_with('-') && endings.iter().any(|it| script.ends_with(it));
    is_script.then_some(script)
}
