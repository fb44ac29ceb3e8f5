//! A mistyped command must not pass for a DEST: the copy would succeed, and so would the CI job.

use std::ffi::OsStr;

use crate::base::failure::{Exit, Failure};

pub const COMMANDS: [&str; 6] = ["extract", "fit", "check", "audit", "doctor", "upgrades"];
/// Other programs have these as commands.
const FLAGS: [&str; 2] = ["--help", "--version"];

/// Refuses a bare word that is a command, or nearly one.
pub fn refuse_as_destination(word: &OsStr) -> Result<(), Failure> {
    let Some(word) = word.to_str().filter(|word| !word.contains(['/', '.'])) else {
        return Ok(());
    };
    let typed = word.to_lowercase();
    let is_meant = |command: &&str| is_typo(&typed, command.trim_start_matches('-'));
    let Some(meant) = COMMANDS.into_iter().chain(FLAGS).find(is_meant) else { return Ok(()) };
    let cause = format!("{word} looks like a mistyped command, not a destination");
    let fix = format!("did you mean `cpb {meant}`? To copy the bundle there, write ./{word}");
    Err(Failure::new(Exit::Usage, cause, fix))
}

/// Narrow, since each word that it matches is lost as a DEST: `helm` and `docker` are real ones.
fn is_typo(typed: &str, meant: &str) -> bool {
    let letters = |word: &str| {
        let mut letters = Vec::from_iter(word.chars());
        letters.sort_unstable();
        letters
    };
    let is_other_short_word = meant.len() <= 4 && typed.len() == meant.len();
    letters(typed) == letters(meant)
        || strsim::osa_distance(typed, meant) == 1 && !is_other_short_word
}
