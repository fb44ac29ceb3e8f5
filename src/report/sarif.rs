//! Findings in SARIF 2.1.0, which code hosts show in a review.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::Finding;
use super::codes::Code;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn log(findings: &[Finding<impl Serialize>]) -> Json {
    let codes = Vec::from_iter(BTreeSet::from_iter(findings.iter().map(|finding| finding.code)));
    let results = findings.iter().map(|finding| {
        let text = format!("{}\nFix: {}", finding.message, finding.fix.join("\n"));
        json!({
            "ruleId": finding.code,
            "ruleIndex": codes.partition_point(|code| *code < finding.code),
            "level": finding.severity,
            "message": {"text": literal(&text)},
            // Code hosts refuse a result that has no location.
            "locations": [location(finding.file.as_deref().unwrap_or("."), finding.line)],
            "properties": finding.facts,
        })
    });
    let driver = json!({
        "name": "cpb",
        "semanticVersion": env!("CARGO_PKG_VERSION"),
        "rules": Json::from_iter(codes.iter().map(rule)),
    });
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": Json::from_iter(results)}],
    })
}

fn rule(code: &Code) -> Json {
    json!({
        "id": code,
        "shortDescription": {"text": code.summary()},
        "fullDescription": {"text": code.explanation()},
        "help": {"text": code.explanation()},
        "defaultConfiguration": {"level": code.severity},
    })
}

fn location(file: &str, line: Option<usize>) -> Json {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let here = env::current_dir().unwrap_or_default();
    let relative = Path::new(file).strip_prefix(here).ok().and_then(Path::to_str).unwrap_or(file);
    // A relative reference may not start with a slash.
    let path = relative.trim_start_matches("./").trim_start_matches('/');
    let uri = utf8_percent_encode(if path.is_empty() { "." } else { path }, ESCAPED).to_string();
    let region = json!({"startLine": line.unwrap_or(1).max(1)});
    json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}})
}

/// In a message, `{0}` is a placeholder and `[text](target)` a link.
fn literal(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}").replace("](", "\\](")
}
