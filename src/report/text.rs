//! Findings and codes as text for people.

use serde::Serialize;

use super::Finding;
use super::codes::{BY_COMMAND, Code, Severity};
use crate::base::text::printable;

/// The part of a report that is one command's own, as lines for people.
pub trait Describe: Serialize {
    fn lines(&self) -> Vec<String>;

    /// Of a summary. `counts` is `None` where the failure's own line has them.
    fn last_line(&self, counts: Option<String>) -> Option<String> {
        counts
    }

    /// Of a finding's facts: whether another finding stands for it in the text.
    fn is_folded(&self) -> bool {
        false
    }
}

pub(super) fn render(finding: &Finding<impl Describe>, colour: bool) -> String {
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
    let mut output = format!("{label}: {}\n", printable(message));
    let mut push = |line: String| output += &format!("  {}\n", printable(line));
    match (file, line) {
        (Some(file), Some(line)) => push(format!("at:  {file}:{line}")),
        (Some(file), None) => push(format!("at:  {file}")),
        (None, _) => {}
    }
    for line in finding.facts.lines() {
        push(line);
    }
    for (index, step) in finding.fix.iter().enumerate() {
        push(format!("{:5}{step}", if index == 0 { "fix:" } else { "" }));
    }
    output + "\n"
}

/// Rows in columns. A cell above `MAX_COLUMN_WIDTH` pushes only its own row apart.
pub fn table(rows: &[Vec<String>]) -> Vec<String> {
    const MAX_COLUMN_WIDTH: usize = 60;
    let mut lines = vec![String::new(); rows.len()];
    for column in 0..rows.first().map_or(0, Vec::len) {
        let widest = rows.iter().map(|row| row[column].len()).max().unwrap_or_default();
        let width = widest.min(MAX_COLUMN_WIDTH);
        for (line, row) in lines.iter_mut().zip(rows) {
            let cell = &row[column];
            *line +=
                &if column + 1 < row.len() { format!("{cell:width$}  ") } else { cell.clone() };
        }
    }
    lines
}

pub fn explanation(code: Code) -> String {
    let paragraphs: String = code.explanation().lines().map(wrapped).collect();
    format!("{}[{}]: {}\n\n{paragraphs}", code.severity.name(), code.name, code.summary())
}

fn wrapped(paragraph: &str) -> String {
    const COLUMNS: usize = 80;
    let mut lines = vec![String::new()];
    for word in paragraph.split_inclusive(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() <= COLUMNS => line.push_str(word),
            _ => lines.push(word.to_owned()),
        }
    }
    lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
}

pub fn all_codes() -> String {
    let width = Code::all().map(|code| code.name.len()).max().unwrap_or_default();
    let row = |code: &Code| {
        format!("  {:width$}  {:7}  {}\n", code.name, code.severity.name(), code.summary())
    };
    let sections = BY_COMMAND.map(|(command, codes)| {
        format!("cpb {command}\n{}", String::from_iter(codes.iter().map(row)))
    });
    sections.join("\n")
}
