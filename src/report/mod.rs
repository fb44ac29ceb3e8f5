//! The findings of `check`, `audit` and `doctor`: their codes, their grading and their formats.

pub mod codes;
mod finding;
mod github;
mod grading;
pub mod json;
pub mod left_out;
mod sarif;
pub mod size_table;
pub mod text;

pub use finding::{Finding, Report};
pub use grading::Grading;
pub use text::Describe;

use crate::base::text::printable;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum OutputFormat {
    Text,
    Json,
    Github,
    Sarif,
}

impl<Summary: Describe, Facts: Describe> Report<Summary, Facts> {
    /// The whole report, safe to print.
    pub fn render(&self, format: OutputFormat, has_passed: bool, colour: bool) -> String {
        let findings = self.findings.iter();
        let mut output: String = match format {
            OutputFormat::Text => findings.map(|finding| text::render(finding, colour)).collect(),
            OutputFormat::Github => findings.map(github::render).collect(),
            OutputFormat::Json => return json::pretty(self),
            OutputFormat::Sarif => return json::pretty(&sarif::log(&self.findings)),
        };
        output.extend(self.summary.lines().iter().map(|line| printable(line) + "\n"));
        // Otherwise the failure's own line has the counts.
        if has_passed {
            output += &(grading::counts(&self.findings) + "\n");
        }
        output
    }
}
