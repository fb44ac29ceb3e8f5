//! The package and the channels that a catalog will file the bundle under.

use super::Finding;
use crate::olm::bundle::{Bundle, CHANNELS_KEY, PACKAGE_KEY};
use crate::report::codes::check as codes;

pub fn findings(bundle: &Bundle) -> Vec<Finding> {
    let annotations = &bundle.annotations;
    let mut findings = Vec::new();
    let mut add = |key, finding: Finding| {
        findings.push(
            at_annotation(finding, key).at(&bundle.annotations_file.path, annotations.line_of(key)),
        );
    };
    if annotations.is_read && annotations.package().trim().is_empty() {
        let fix = format_args!("set {PACKAGE_KEY}");
        add(PACKAGE_KEY, codes::NO_PACKAGE.finding("the bundle names no package", fix));
    }
    if annotations.is_read && annotations.channels().next().is_none() {
        let message = "the bundle is in no channel, so only a file-based catalog can offer it";
        add(CHANNELS_KEY, codes::NO_CHANNEL.finding(message, format_args!("set {CHANNELS_KEY}")));
    }
    findings
}

pub fn at_annotation(mut finding: Finding, key: &str) -> Finding {
    finding.facts.field = Some(format!("annotations[{key}]"));
    finding
}
