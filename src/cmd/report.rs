//! Prints findings for people, for programs or for GitHub, and turns them into an exit code.

use std::env;
use std::io::{self, IsTerminal};

use serde_json::{Map, Value as Json};

use super::console;
use crate::failure::{Exit, Failure};
use crate::finding::{Finding, Severity};
use crate::text::{counted, printable};

#[derive(clap::Args)]
#[group(id = "report")]
pub struct Args {
    /// How to print the findings
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Exit 1 on a warning too
    #[arg(long)]
    strict: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
}

pub struct Report {
    pub findings: Vec<Finding>,
    /// What was examined, in lines for people. They follow the findings.
    pub summary: Vec<String>,
    /// The same for programs, in fields beside `findings`.
    pub fields: Map<String, Json>,
}

impl Report {
    pub fn deliver(mut self, args: &Args) -> Result<(), Failure> {
        self.findings.sort_by_key(|finding| finding.code.severity);
        console::result(match args.output {
            Format::Text => self.with_summary(|finding| as_text(finding, wants_colour())),
            Format::Github => self.with_summary(as_annotation),
            Format::Json => {
                let findings = self.findings.iter().map(as_json).collect();
                self.fields.insert("findings".to_owned(), findings);
                console::json(&std::mem::take(&mut self.fields).into())
            }
        })?;
        let mildest_failing = if args.strict { Severity::Warning } else { Severity::Error };
        match self.findings.first() {
            Some(worst) if worst.code.severity <= mildest_failing => {
                let cause = format!("{}; the first is {}", self.tally(), worst.code.name);
                Err(Failure::new(Exit::Other, cause, "follow each finding's fix"))
            }
            _ => Ok(()),
        }
    }

    fn with_summary(&self, render: impl Fn(&Finding) -> String) -> String {
        let summary = self.summary.iter().map(|line| printable(line) + "\n");
        self.findings.iter().map(render).chain(summary).chain([self.tally() + "\n"]).collect()
    }

    fn tally(&self) -> String {
        let count = |severity: Severity| {
            let found = self.findings.iter().filter(|finding| finding.code.severity == severity);
            counted(found.count(), severity.name())
        };
        [Severity::Error, Severity::Warning, Severity::Note].map(count).join(", ")
    }
}

fn wants_colour() -> bool {
    io::stdout().is_terminal()
        && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && env::var_os("TERM").is_none_or(|terminal| terminal != "dumb")
}

fn as_text(finding: &Finding, colour: bool) -> String {
    let Finding { code, message, file, line, .. } = finding;
    let mut label = format!("{}[{}]", code.severity.name(), code.name);
    if colour {
        let shade = match code.severity {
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
    let body = place.chain(finding.details.iter().cloned()).chain(fix);
    let body: String = body.map(|line| format!("  {}\n", printable(line))).collect();
    format!("{label}: {}\n{body}\n", printable(message))
}

fn as_json(finding: &Finding) -> Json {
    let mut object = finding.fields.clone();
    object.extend([
        ("severity".to_owned(), finding.code.severity.name().into()),
        ("code".to_owned(), finding.code.name.into()),
        ("message".to_owned(), finding.message.as_str().into()),
        ("fix".to_owned(), finding.fix.join("\n").into()),
        ("file".to_owned(), finding.file.as_deref().into()),
        ("line".to_owned(), finding.line.into()),
    ]);
    object.into()
}

/// A workflow command, which GitHub Actions shows beside the file's line.
fn as_annotation(finding: &Finding) -> String {
    let data = |text: &str| printable(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let command = match finding.code.severity {
        Severity::Note => "notice",
        severity => severity.name(),
    };
    let properties: Vec<_> = (finding.file.iter().map(|file| format!("file={}", property(file))))
        .chain(finding.line.map(|line| format!("line={line}")))
        .chain([format!("title={}", finding.code.name)])
        .collect();
    let fix: Vec<_> = finding.fix.iter().map(|step| data(step)).collect();
    let message = format!("{}%0AFix: {}", data(&finding.message), fix.join("%0A"));
    format!("::{command} {}::{message}\n", properties.join(","))
}
