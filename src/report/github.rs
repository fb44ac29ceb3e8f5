//! A finding as a workflow command, which GitHub Actions shows beside the file's line.

use super::Finding;
use super::codes::Severity;
use crate::base::text::printable;

pub fn render<Facts>(finding: &Finding<Facts>) -> String {
    let data = |text: &str| printable(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let command = match finding.severity {
        Severity::Note => "notice",
        severity => severity.name(),
    };
    let file = finding.file.as_ref().map(|file| format!("file={},", property(file)));
    let line = finding.line.map(|line| format!("line={line},"));
    let location = file.unwrap_or_default() + &line.unwrap_or_default();
    let fix: Vec<_> = finding.fix.iter().map(|step| data(step)).collect();
    let message = format!("{}%0AFix: {}", data(&finding.message), fix.join("%0A"));
    format!("::{command} {location}title={}::{message}\n", finding.code.name)
}
