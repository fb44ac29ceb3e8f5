//! The package and the channels that a catalog will file the bundle under.

use crate::bundle::{Bundle, CHANNELS_KEY, DEFAULT_CHANNEL_KEY, PACKAGE_KEY};
use crate::finding::{Code, Finding};

const NO_PACKAGE: Code = Code::error("no-package");
const NO_CHANNEL: Code = Code::error("no-channel");
const DEFAULT_CHANNEL_ELSEWHERE: Code = Code::warning("default-channel-elsewhere");

pub fn findings(bundle: &Bundle) -> Vec<Finding> {
    let annotations = &bundle.annotations;
    let channels = annotations.get(CHANNELS_KEY).split(',').map(str::trim);
    let channels: Vec<_> = channels.filter(|channel| !channel.is_empty()).collect();
    let default = annotations.get(DEFAULT_CHANNEL_KEY).trim();

    let mut findings = Vec::new();
    let mut add = |key, finding: Finding| {
        findings.push(finding.at(&bundle.annotations_file.path, annotations.line_of(key)))
    };
    if annotations.package().trim().is_empty() {
        add(
            PACKAGE_KEY,
            NO_PACKAGE.finding("the bundle names no package", format_args!("set {PACKAGE_KEY}")),
        );
    }
    if channels.is_empty() {
        add(
            CHANNELS_KEY,
            NO_CHANNEL.finding("the bundle is in no channel", format_args!("set {CHANNELS_KEY}")),
        );
    } else if !default.is_empty() && !channels.contains(&default) {
        let message = format!(
            "the default channel {default:?} is not among the bundle's channels ({}), so another \
             bundle of the package must supply it",
            channels.join(", ")
        );
        let fix = "if this is the package's first bundle, make one of its own channels the default: \
                   opm would fail with \"FOREIGN KEY constraint failed\"";
        add(DEFAULT_CHANNEL_KEY, DEFAULT_CHANNEL_ELSEWHERE.finding(message, fix));
    }
    findings
}
