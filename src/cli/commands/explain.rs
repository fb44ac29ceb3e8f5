//! `cpb --explain [CODE]`: what a finding's code means.

use crate::base::failure::Failure;
use crate::base::text::most_similar;
use crate::cli::console;
use crate::report::codes::{BY_COMMAND, Code};

#[derive(clap::Args)]
#[group(id = "explanation")]
pub struct Args {
    /// Explain a finding's code, or list them all
    #[arg(id = "explain", long, value_name = "CODE", value_parser = code, exclusive = true)]
    pub code: Option<Option<Code>>,
}

/// Parses a code that was given to a flag.
pub fn code(name: &str) -> Result<Code, String> {
    Code::named(name).ok_or_else(|| match most_similar(name, Code::all().map(|code| code.name)) {
        Some(meant) => format!("there is no such code; did you mean {meant}?"),
        None => "there is no such code; `cpb --explain` lists them".to_owned(),
    })
}

pub fn run(code: Option<Code>) -> Result<(), Failure> {
    console::result(code.map_or_else(list, explanation))
}

fn explanation(code: Code) -> String {
    let (severity, name) = (code.severity.name(), code.name);
    format!("{severity}[{name}]: {}\n\n{}\n", code.summary(), wrapped(&code.explanation()))
}

fn wrapped(text: &str) -> String {
    const COLUMNS: usize = 80;
    let mut lines: Vec<String> = Vec::new();
    for paragraph in text.lines() {
        lines.push(String::new());
        for word in paragraph.split_inclusive(' ') {
            match lines.last_mut() {
                Some(line) if line.len() + word.len() <= COLUMNS => line.push_str(word),
                _ => lines.push(word.to_owned()),
            }
        }
    }
    Vec::from_iter(lines.iter().map(|line| line.trim_end())).join("\n")
}

fn list() -> String {
    let width = Code::all().map(|code| code.name.len()).max().unwrap_or_default();
    let row = |code: &Code| {
        format!("  {:width$}  {:7}  {}\n", code.name, code.severity.name(), code.summary())
    };
    let sections = BY_COMMAND.map(|(command, codes)| {
        format!("cpb {command}\n{}", String::from_iter(codes.iter().map(row)))
    });
    sections.join("\n")
}
