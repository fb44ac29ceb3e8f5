//! Two bundles, and the one edge between them.

use super::mermaid::Flowchart;
use super::panel::{Arrow, Look, Panel, Shape, Stroke};
use crate::check::findings::Finding;
use crate::image::source::Opened;
use crate::olm::bundle::Bundle;
use crate::olm::csv::Csv;
use crate::olm::field::Field;
use crate::olm::kinds::CSV;
use crate::olm::{configmap, manifest, version};
use crate::report::codes::Severity;

/// The old bundle comes first.
pub fn of_pair(sources: [&Opened; 2], findings: &[Finding]) -> String {
    let [(_, old), (package, new)] = sources.map(|source| read(source).unwrap_or_default());
    let (word, stroke) = match edge(&old, &new) {
        Some(word) => (word, Stroke::Thick),
        None => ("no edge declared", Stroke::Dotted),
    };
    let shape = |csv: &Csv| Shape::new(csv.version.as_deref().unwrap_or("no version"), Look::Plain);
    let (old, mut new) = (shape(&old), shape(&new));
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
    chart.add(&Shape::new(&package, Look::Caption), &[panel]);
    chart.into_text()
}

/// Its package and its ClusterServiceVersion. The findings tell why there are none.
fn read(source: &Opened) -> Option<(String, Csv)> {
    let bundle = Bundle::survey(&*source.tree, &source.locate().ok()?).ok()?;
    for (file, _) in configmap::load_order(&bundle) {
        let content = bundle.content(file).unwrap_or_default();
        let Ok(decoded) = manifest::decode(&content) else { continue };
        let object = Field::root(decoded.document.root());
        if object.get("kind").text() == CSV {
            return Some((bundle.annotations.package().to_owned(), Csv::decode(&object)));
        }
    }
    None
}

/// The field of `new` that declares it.
fn edge(old: &Csv, new: &Csv) -> Option<&'static str> {
    if new.replaces.as_ref().is_some_and(|name| name.value == old.name) {
        return Some("replaces");
    }
    if new.skips.iter().any(|name| name.value == old.name) {
        return Some("skips");
    }
    let version = version::parse_tolerantly(old.version.as_deref()?)?;
    version::is_within(&new.skip_range, &version).then_some("skipRange")
}
