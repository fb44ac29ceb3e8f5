//! The flags about findings: how a report is graded and printed, and `cpb --explain [CODE]`.

use crate::base::failure::Failure;
use crate::base::text::most_similar;
use crate::cli::console;
use crate::report::codes::Code;
use crate::report::{Describe, Grading, OutputFormat, Report, text};

#[derive(clap::Args)]
#[group(id = "report")]
pub struct Args {
    /// How to print the findings
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: OutputFormat,
    /// Exit 1 on a warning too
    #[arg(long)]
    strict: bool,
    /// Leave out the findings with this code; repeatable
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = parse_code)]
    ignore: Vec<Code>,
    /// Make the findings with this code errors; repeatable, and wins over --ignore
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = parse_code)]
    deny: Vec<Code>,
}

#[derive(clap::Args)]
#[group(id = "explanation")]
pub struct Explain {
    /// Explain a finding's code, or list them all
    #[arg(id = "explain", long, value_name = "CODE", value_parser = parse_code, exclusive = true)]
    pub code: Option<Option<Code>>,
}

impl Args {
    pub fn grading(&self) -> Grading<'_> {
        Grading { strict: self.strict, ignored: &self.ignore, denied: &self.deny }
    }

    pub fn is_json(&self) -> bool {
        matches!(self.output, OutputFormat::Json)
    }

    /// Prints the report, and fails if one of its findings does.
    pub fn deliver(&self, mut report: Report<impl Describe, impl Describe>) -> Result<(), Failure> {
        self.grading().apply(&mut report.findings);
        let outcome = self.grading().outcome(&report.findings);
        console::result(report.render(self.output, outcome.is_ok(), console::wants_colour()))?;
        outcome
    }
}

pub fn explain(code: Option<Code>) -> Result<(), Failure> {
    console::result(code.map_or_else(text::all_codes, text::explanation))
}

fn parse_code(name: &str) -> Result<Code, String> {
    let names = Code::all().map(|code| code.name);
    Code::from_name(name).ok_or_else(|| match most_similar(name, names) {
        Some(meant) => format!("there is no such code; did you mean {meant}?"),
        None => "there is no such code; `cpb --explain` lists them".to_owned(),
    })
}
