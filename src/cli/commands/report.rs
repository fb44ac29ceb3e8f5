//! Prints a report for people, for programs or for GitHub, and turns it into an exit code.

use crate::base::failure::{Exit, Failure};
use crate::base::text::{counted, printable};
use crate::cli::console;
use crate::report::codes::{Code, Severity};
use crate::report::{Describe, Finding, Report, github, json, sarif, text};

#[derive(clap::Args)]
#[group(id = "report")]
pub struct Args {
    /// How to print the findings
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Exit 1 on a warning too
    #[arg(long)]
    strict: bool,
    /// Leave out the findings with this code; repeatable
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = super::explain::code)]
    ignore: Vec<Code>,
    /// Make the findings with this code errors; repeatable, and wins over --ignore
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = super::explain::code)]
    deny: Vec<Code>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
    Sarif,
}

impl Args {
    pub fn deliver(&self, mut report: Report<impl Describe, impl Describe>) -> Result<(), Failure> {
        self.grade(&mut report.findings);
        let failing = report.findings.first().filter(|worst| self.fails(worst.severity));
        let tally = tally(&report.findings);
        let summary = || {
            // A failure has the tally in its own line.
            let lines =
                report.summary.lines().into_iter().chain(failing.is_none().then(|| tally.clone()));
            lines.map(|line| printable(line) + "\n")
        };
        let (findings, colour) = (report.findings.iter(), text::wants_colour());
        console::result(match self.output {
            Format::Text => {
                findings.map(|it| text::of_finding(it, colour)).chain(summary()).collect()
            }
            Format::Github => findings.map(github::of_finding).chain(summary()).collect(),
            Format::Json => json::pretty(&report),
            Format::Sarif => json::pretty(&sarif::log(&report.findings)),
        })?;
        failing.map_or(Ok(()), |Finding { code: Code { name, .. }, .. }| {
            let fix = format!("follow each finding's fix; `cpb --explain {name}` says more");
            Err(Failure::new(Exit::Other, format_args!("{tally}; the first is {name}"), fix))
        })
    }

    pub fn fails(&self, severity: Severity) -> bool {
        severity <= if self.strict { Severity::Warning } else { Severity::Error }
    }

    /// Applies `--ignore` and `--deny`, and puts the gravest first.
    pub fn grade<Facts>(&self, findings: &mut Vec<Finding<Facts>>) {
        findings.retain_mut(|finding| {
            let is_denied = self.deny.contains(&finding.code);
            if is_denied {
                finding.severity = Severity::Error;
            }
            is_denied || !self.ignore.contains(&finding.code)
        });
        findings.sort_by_key(|finding| finding.severity);
    }
}

fn tally<Facts>(findings: &[Finding<Facts>]) -> String {
    let count = |severity: Severity| {
        let found = findings.iter().filter(|finding| finding.severity == severity);
        counted(found.count(), severity.name())
    };
    [Severity::Error, Severity::Warning, Severity::Note].map(count).join(", ")
}
