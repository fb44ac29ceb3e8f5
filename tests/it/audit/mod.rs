//! `cpb audit`.

mod bounds;
mod foreign;
mod harmless;
mod libraries;
mod operator;
mod programs;
mod root;
mod snapshots;
mod users;

use serde_json::Value;
use tar::EntryType;

use crate::support::handmade::{Handmade, Layer};
use crate::support::{Outcome, Sandbox, elf_header};

fn program(layer: Layer, name: &str, content: impl AsRef<[u8]>) -> Layer {
    layer.entry(EntryType::Regular, name, "", 0o755, content.as_ref())
}

/// A little-endian ELF header of any class, type and machine.
fn elf(bits: u8, kind: u8, machine: u8) -> Vec<u8> {
    let mut header = elf_header("amd64");
    (header[4], header[16], header[18]) = (bits / 32, kind, machine);
    header
}

/// Each finding as `code file`, and the exit code with them.
#[track_caller]
fn findings(outcome: &Outcome) -> Vec<String> {
    let report = outcome.json();
    let findings = report["findings"].as_array().unwrap();
    let has_error = findings.iter().any(|finding| finding["severity"] == "error");
    assert_eq!(outcome.code, Some(has_error.into()), "{outcome:?}");
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let line = |finding: &Value| {
        format!("{} {}", text(&finding["code"]), text(&finding["file"])).trim().into()
    };
    findings.iter().map(line).collect()
}

fn audit_image(
    arch: &str,
    process: Value,
    layers: impl IntoIterator<Item = Layer>,
    flags: &str,
) -> Outcome {
    let sandbox = Sandbox::new();
    let layers: Vec<_> = layers.into_iter().map(Layer::tar).collect();
    Handmade(&sandbox).list(&[Handmade(&sandbox).image(arch, process, &layers)]);
    sandbox.run(&format!("cpb audit oci:layout -o json {flags}"))
}
