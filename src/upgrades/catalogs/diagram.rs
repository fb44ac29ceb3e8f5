//! The new catalog's graphs, with the versions that only the old one has.

use super::summary::Summary;
use crate::base::failure::Failure;
use crate::check::Facts;
use crate::check::diagram::{self, View};
use crate::olm::catalog::{Channel, Entry, Package};
use crate::report::Report;

/// `selected` are the names after `--package`.
pub fn draw(report: &Report<Summary, Facts>, selected: &[String]) -> Result<String, Failure> {
    let [old, new] = &report.summary.catalogs;
    let (faulty, mut views) = (diagram::faulty_packages(&report.findings), Vec::new());
    for change in &report.summary.packages {
        let name = change.name.as_str();
        let (old, new) = (old.package(name).map(|checked| &checked.package), new.package(name));
        let is_same = old.zip(new).is_some_and(|(old, new)| has_same_graph(old, &new.package));
        let is_notable = !is_same || faulty.contains(name);
        views.push(View { name, catalog: "", old, new, is_notable });
    }
    diagram::draw(views, report.summary.olm, selected)
}

fn has_same_graph(old: &Package, new: &Package) -> bool {
    let is_same = |(old, new): (&Channel, &Channel)| {
        old.name == new.name && old.entries.iter().map(edges).eq(new.entries.iter().map(edges))
    };
    old.channels.len() == new.channels.len() && old.channels.iter().zip(&new.channels).all(is_same)
}

fn edges(entry: &Entry) -> (&str, &str, &[String], &str) {
    (&entry.name, &entry.replaces, &entry.skips, &entry.skip_range)
}
