//! The flags about findings: how a report is graded and printed, and `cpb --explain [CODE]`.

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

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

    pub fn is_mermaid(&self) -> bool {
        matches!(self.output, OutputFormat::Mermaid)
    }

    /// Prints the report, and fails if one of its findings does.
    pub fn deliver(&self, mut report: Report<impl Describe, impl Describe>) -> Result<(), Failure> {
        self.grading().apply(&mut report.findings);
        let outcome = self.grading().outcome(&report.findings);
        console::result(report.render(self.output, outcome.is_ok(), console::wants_colour()))?;
        outcome
    }

    /// As `deliver`, for a command that has `with_mermaid`. `draw` sees the graded findings.
    pub fn deliver_or_draw<Summary: Describe, Facts: Describe>(
        &self,
        mut report: Report<Summary, Facts>,
        draw: impl FnOnce(&Report<Summary, Facts>) -> Result<String, Failure>,
    ) -> Result<(), Failure> {
        if !self.is_mermaid() {
            return self.deliver(report);
        }
        self.grading().apply(&mut report.findings);
        let outcome = self.grading().outcome(&report.findings);
        for line in report.render(self.output, outcome.is_ok(), false).lines() {
            console::log(line);
        }
        match (draw(&report), outcome) {
            (Ok(diagram), outcome) => console::result(diagram).and(outcome),
            (Err(failure), Ok(())) => Err(failure),
            (Err(failure), Err(Failure { exit, .. })) => Err(Failure { exit, ..failure }),
        }
    }
}

/// Lets `--output` take `mermaid` too.
pub fn with_mermaid(output: clap::Arg) -> clap::Arg {
    let formats = OutputFormat::value_variants().iter().filter_map(ValueEnum::to_possible_value);
    let names = PossibleValuesParser::new(formats.chain(["mermaid".into()]));
    let format =
        |name: String| OutputFormat::from_str(&name, false).unwrap_or(OutputFormat::Mermaid);
    output.value_parser(names.map(format))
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
