//! Two bundles, and the one edge between them.

use super::mermaid::Flowchart;
use super::panel::{Arrow, Look, Panel, Shape, Stroke};
use crate::check::findings::Finding;
use crate::report::codes::Severity;

/// The old version comes first. `edge` is the field of the new bundle that declares the upgrade.
pub fn of_pair(
    package: &str,
    versions: [Option<&str>; 2],
    edge: Option<&'static str>,
    findings: &[Finding],
) -> String {
    let (word, stroke) = match edge {
        Some(word) => (word, Stroke::Thick),
        None => ("no edge declared", Stroke::Dotted),
    };
    let [old, mut new] = versions.map(|own| Shape::new(own.unwrap_or("no version"), Look::Plain));
    (new.look, new.notes) = match findings.iter().find(|own| own.severity == Severity::Error) {
        Some(error) => (Look::Stranded, vec!["error", error.code.name]),
        None => (Look::Head, vec!["new"]),
    };
    let panel = Panel {
        title: "upgrade".to_owned(),
        notes: Vec::new(),
        shapes: vec![old, new],
        arrows: vec![Arrow { from: 0, to: 1, words: vec![word], stroke }],
    };
    let mut chart = Flowchart::default();
    chart.add(&Shape::new(package, Look::Caption), &[panel]);
    chart.into_text()
}
