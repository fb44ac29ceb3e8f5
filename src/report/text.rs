//! A finding for people.

use std::env;
use std::io::{self, IsTerminal};

use serde::Serialize;

use super::Finding;
use super::codes::Severity;
use crate::base::text::printable;

/// The part of a report that is one command's own, as lines for people.
pub trait Describe: Serialize {
    fn lines(&self) -> Vec<String>;
}

pub fn wants_colour() -> bool {
    io::stdout().is_terminal()
        && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && env::var_os("TERM").is_none_or(|terminal| terminal != "dumb")
}

pub fn of_finding(finding: &Finding<impl Describe>, colour: bool) -> String {
    let Finding { severity, code, message, file, line, .. } = finding;
    let mut label = format!("{}[{}]", severity.name(), code.name);
    if colour {
        let shade = match severity {
            Severity::Error => 31,
            Severity::Warning => 33,
            Severity::Note => 36,
        };
        label = format!("\x1b[1;{shade}m{label}\x1b[0m");
    }
    let place = file.iter().map(|file| match line {
        Some(line) => format!("at:  {file}:{line}"),
        None => format!("at:  {file}"),
    });
    let fix = (finding.fix.iter().enumerate())
        .map(|(index, step)| format!("{:5}{step}", if index == 0 { "fix:" } else { "" }));
    let body = place.chain(finding.facts.lines()).chain(fix);
    let body: String = body.map(|line| format!("  {}\n", printable(line))).collect();
    format!("{label}: {}\n{body}\n", printable(message))
}
