//! `-o mermaid`: the upgrade graphs of packages, as a picture for a pull request.

mod channel;
mod folding;
mod mermaid;
mod pair;
mod panel;

use std::collections::BTreeSet;

pub use pair::of_pair;

use super::findings::Finding;
use super::rules::package::CheckedPackage;
use super::summary::Report;
use crate::base::failure::{Exit, Failure};
use crate::base::text::{counted, listed};
use crate::olm::catalog::{Bundle, Channel, Package};
use crate::olm::graph::Graph;
use crate::olm::target::Olm;
use crate::report::codes::Severity;
use folding::Detail;
use mermaid::Flowchart;
use panel::{Look, Panel, Shape};

/// Of more than these, only the notable ones are drawn unasked.
const FEW_PACKAGES: usize = 3;
const NAMES_SHOWN: usize = 5;

/// A package that may be drawn.
pub struct View<'p> {
    pub name: &'p str,
    /// Empty where there is only one.
    pub catalog: &'p str,
    /// As its users had it before.
    pub old: Option<&'p Package>,
    pub new: Option<&'p CheckedPackage>,
    /// It has a finding, or has changed.
    pub is_notable: bool,
}

/// `selected` are the names after `--package`.
pub fn of_report(report: &Report, selected: &[String]) -> Result<String, Failure> {
    let (summary, mut views) = (&report.summary, Vec::new());
    let mut faulty = faulty_packages(&report.findings);
    let bundles = summary.bundles.iter().filter(|own| own.tally.errors + own.tally.warnings > 0);
    faulty.extend(bundles.filter_map(|verdict| verdict.package.as_deref()));
    for (index, checked) in summary.checked.iter().enumerate() {
        let named = summary.catalogs.get(index).filter(|_| summary.checked.len() > 1);
        let catalog = named.map_or("", |verdict| &verdict.catalog);
        for package in &checked.packages {
            let name = package.package.name.as_str();
            let is_notable = faulty.contains(name);
            views.push(View { name, catalog, old: None, new: Some(package), is_notable });
        }
    }
    draw(views, summary.olm, selected)
}

/// Those with an error or a warning.
pub fn faulty_packages(findings: &[Finding]) -> BTreeSet<&str> {
    let faults = findings.iter().filter(|finding| finding.severity != Severity::Note);
    faults.filter_map(|finding| finding.facts.subject.as_ref()?.package.as_deref()).collect()
}

pub fn draw(mut views: Vec<View>, olm: Olm, selected: &[String]) -> Result<String, Failure> {
    choose(&mut views, selected)?;
    for detail in [Detail::Runs, Detail::Marks] {
        if let Some(chart) = flowchart(&views, olm, detail) {
            return Ok(chart.into_text());
        }
    }
    let names = names(&views);
    let cause = format!(
        "the diagram of {} would be larger than GitHub draws",
        counted(names.len(), "package")
    );
    let fix = match names.len() {
        1 => "name only one catalog or use `-o text`, since --package cannot narrow it".to_owned(),
        _ => format!("choose fewer with --package NAME, such as {}", listed(names, NAMES_SHOWN)),
    };
    Err(Failure::new(Exit::Usage, cause, fix))
}

fn choose(views: &mut Vec<View>, selected: &[String]) -> Result<(), Failure> {
    let all = names(views);
    if all.is_empty() {
        let fix =
            "name a catalog or a folder of bundles, and of a catalog any package with --package";
        return Err(Failure::new(Exit::Usage, "there is no package to draw", fix));
    }
    if !selected.is_empty() {
        views.retain(|view| selected.iter().any(|name| name == view.name));
    } else if all.len() > FEW_PACKAGES {
        views.retain(|view| view.is_notable);
        if views.is_empty() {
            let cause = format!("none of the {} packages has a finding or a change", all.len());
            let fix = format!("choose with --package NAME, such as {}", listed(all, NAMES_SHOWN));
            return Err(Failure::new(Exit::Usage, format!("{cause}, so none was drawn"), fix));
        }
    }
    Ok(())
}

fn names<'p>(views: &[View<'p>]) -> BTreeSet<&'p str> {
    views.iter().map(|view| view.name).collect()
}

/// `None` if it is too large.
fn flowchart(views: &[View], olm: Olm, detail: Detail) -> Option<Flowchart> {
    let mut chart = Flowchart::default();
    for view in views {
        chart.add(&view.caption(olm), &view.panels(olm, detail))?;
    }
    Some(chart)
}

impl View<'_> {
    fn caption(&self, olm: Olm) -> Shape {
        let mut caption = Shape::new(self.name, Look::Caption);
        if !self.catalog.is_empty() {
            caption.lines.push(self.catalog.to_owned());
        }
        caption.notes.push(if olm == Olm::V1 { "on OLM v1" } else { "on classic OLM" });
        caption
    }

    fn panels(&self, olm: Olm, detail: Detail) -> Vec<Panel> {
        let mut panels = Vec::new();
        if let Some(checked) = self.new {
            for channel in &checked.package.channels {
                let running = self.running(&channel.name);
                let mut panel = empty_panel(channel);
                match Graph::new(&checked.package, channel, olm, &running) {
                    Some(graph) => channel::draw(&graph, checked, detail, &mut panel),
                    None => panel.shapes.push(Shape::new("no head", Look::Stranded)),
                }
                panels.push(panel);
            }
        }
        for channel in self.old.iter().flat_map(|old| &old.channels) {
            if self.new.is_none_or(|new| new.package.channel(&channel.name).is_none()) {
                panels.extend(self.removed_panel(channel));
            }
        }
        panels
    }

    /// What the subscribers of that channel may have from the old catalog.
    fn running(&self, channel: &str) -> Vec<&Bundle> {
        let Some(old) = self.old else { return Vec::new() };
        let entries = old.channel(channel).into_iter().flat_map(|before| &before.entries);
        entries.filter_map(|entry| old.bundle(&entry.name)).collect()
    }

    fn removed_panel(&self, channel: &Channel) -> Option<Panel> {
        let running = self.running(&channel.name);
        let versions = || running.iter().filter_map(|bundle| bundle.version.as_ref());
        let (lowest, highest) = (versions().min()?, versions().max()?);
        let mut shape = Shape::of_versions(lowest, highest, versions().count(), Look::Stranded);
        shape.notes.push(if self.new.is_some() { "channel removed" } else { "package removed" });
        Some(Panel { title: channel.name.clone(), shapes: vec![shape], ..Panel::default() })
    }
}

fn empty_panel(channel: &Channel) -> Panel {
    // A folder's bundles may name none.
    let title = if channel.name.is_empty() { "no channel" } else { &channel.name };
    let notes = if channel.is_valid { Vec::new() } else { vec!["edges not judged"] };
    Panel { title: title.to_owned(), notes, ..Panel::default() }
}
