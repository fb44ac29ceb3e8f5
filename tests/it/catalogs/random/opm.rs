//! Asks the real `opm validate`.

use std::env;
use std::path::Path;
use std::process::Command;

use super::channel::{Channel, to_file};
use super::ours::PACKAGE;
use crate::support::{Run, Sandbox};

pub const VALID: &str = "valid";

/// So that a failure for any other reason is not taken for a verdict.
const REFUSALS: [&str; 7] = [
    "channel must contain at least one bundle",
    "no channel head",
    "multiple channel heads",
    "cycle in replaces chain",
    "stranded bundles",
    "duplicate versions",
    "invalid skipRange",
];

/// `VALID`, or why not.
pub fn verdict(channel: &Channel) -> String {
    let programs = env::var_os("CPB_OLM").expect("CPB_OLM names a folder with opm");
    let folder = Sandbox::new();
    folder.write("catalog.json", to_file(&channel.blobs(PACKAGE)));
    let mut opm = Command::new(Path::new(&programs).join("opm"));
    let outcome = opm.arg("validate").arg(folder.path("")).run();
    if outcome.code == Some(0) {
        return VALID.to_owned();
    }
    let mut reasons = REFUSALS.to_vec();
    reasons.retain(|reason| outcome.stderr.contains(reason));
    assert!(!reasons.is_empty(), "{channel}: {}", outcome.stderr);
    reasons.join(", ")
}
