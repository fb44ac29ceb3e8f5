//! Which ClusterCatalogs an extension draws on. OLM passes over the others without a word.

use serde_json::json;

use super::{CATALOG, EXTENSION, global};
use crate::base::text::{listed, most_similar};
use crate::cluster::Kind;
use crate::cluster::objects::{CATALOG_NAME_LABEL, ClusterCatalog, Extension};
use crate::doctor::context::Context;
use crate::doctor::fix::{Step, choice, comment, look};
use crate::report::codes::Code;
use crate::report::codes::doctor as codes;

pub const MAX_SHOWN: usize = 5;

const CREATE_CATALOG: &str = "OLM v1 reads no CatalogSource. Create a ClusterCatalog of an image \
    that has the package:";
const TURN_ON: &str = "Unless it is meant to be off, turn it on. Every extension that selects it \
    may then be upgraded from it:";
const DROP_SELECTOR: &str = "To let it choose among all catalogs:";

pub struct Selection<'s> {
    extension: &'s Extension,
    pub searched: Vec<&'s ClusterCatalog>,
    /// Those that it selects, and that are turned off.
    pub turned_off: Vec<&'s ClusterCatalog>,
    pub unselected: Vec<&'s ClusterCatalog>,
}

/// Why no catalog is searched.
pub struct Lack {
    pub code: Code,
    pub why: String,
    pub fix: Vec<Step>,
}

impl<'s> Selection<'s> {
    /// `None` unless all catalogs were seen.
    pub fn new(context: &Context<'s>, extension: &'s Extension) -> Option<Self> {
        let (coverage, all) = (context.coverage, context.cluster.cluster_catalogs().list("").ok()?);
        // What was saved for one namespace has only the catalogs that its report needed.
        if coverage.is_live() && coverage.count(Kind::ClusterCatalog) > all.len() {
            return None;
        }
        let (selected, unselected): (Vec<_>, _) =
            all.into_iter().partition(|catalog| extension.selector.picks(catalog));
        let (turned_off, searched) = selected.into_iter().partition(|own| own.is_turned_off);
        Some(Self { extension, searched, turned_off, unselected })
    }

    pub fn lack(&self) -> Option<Lack> {
        if !self.searched.is_empty() {
            return None;
        }
        if !self.turned_off.is_empty() {
            let why = format!(
                "every ClusterCatalog that it selects is turned off (availabilityMode: \
                 Unavailable): {}",
                names(&self.turned_off)
            );
            return Some(Lack { code: codes::CATALOG_NOT_SERVING, why, fix: self.turn_on() });
        }
        if self.unselected.is_empty() {
            let why = "the cluster has no ClusterCatalog".to_owned();
            return Some(Lack {
                code: codes::CATALOG_MISSING,
                why,
                fix: create_catalog(self.extension),
            });
        }
        let labelled = self.unselected.iter().map(|catalog| labelled(catalog));
        let why = format!(
            "its selector {} matches no ClusterCatalog; the cluster has {}",
            self.extension.selector,
            listed(labelled, 2 * MAX_SHOWN)
        );
        let mut fix = self.select_another();
        fix.extend([comment("Or create a catalog that it selects:"), new_catalog(self.extension)]);
        Some(Lack { code: codes::CATALOG_MISSING, why, fix })
    }

    pub fn turn_on(&self) -> Vec<Step> {
        let available = json!({"spec": {"availabilityMode": "Available"}});
        let catalogs = self.turned_off.iter().take(MAX_SHOWN);
        let patches = catalogs.map(|own| choice::patch(CATALOG, &global(&own.name), &available));
        [comment(TURN_ON)].into_iter().chain(patches).collect()
    }

    pub fn select_another(&self) -> Vec<Step> {
        let others = || self.unselected.iter().filter_map(|own| own.labels.get(CATALOG_NAME_LABEL));
        let others = || others().map(String::as_str);
        let meant = self.extension.selector.name().and_then(|name| most_similar(name, others()));
        let only = others().next().filter(|_| self.unselected.len() == 1);
        let everywhere = json!({"spec": {"source": {"catalog": {"selector": null}}}});
        vec![
            comment("If another catalog has it, select that:"),
            select(self.extension, meant.or(only).unwrap_or("CATALOG")),
            comment(DROP_SELECTOR),
            choice::patch(EXTENSION, &global(&self.extension.id.name), &everywhere),
        ]
    }
}

pub fn names(catalogs: &[&ClusterCatalog]) -> String {
    listed(catalogs.iter().map(|catalog| &catalog.name), MAX_SHOWN)
}

/// Without the label that only repeats its name.
fn labelled(ClusterCatalog { name, labels, .. }: &ClusterCatalog) -> String {
    let mut terms = labels.terms();
    terms.retain(|term| *term != format!("{CATALOG_NAME_LABEL}={name}"));
    match &terms[..] {
        [] if labels.contains_key(CATALOG_NAME_LABEL) => name.clone(),
        [] => format!("{name} (with no label)"),
        terms => format!("{name} ({})", listed(terms, MAX_SHOWN)),
    }
}

/// A merge would keep the other terms of the selector.
pub fn select(extension: &Extension, catalog: &str) -> Step {
    let selector = json!({"matchLabels": {CATALOG_NAME_LABEL: catalog}});
    let patch = json!([{"op": "add", "path": "/spec/source/catalog/selector", "value": selector}]);
    choice::patch(EXTENSION, &global(&extension.id.name), &patch)
}

pub fn create_catalog(extension: &Extension) -> Vec<Step> {
    vec![comment(CREATE_CATALOG), new_catalog(extension)]
}

fn new_catalog(extension: &Extension) -> Step {
    let catalog = json!({
        "apiVersion": "olm.operatorframework.io/v1",
        "kind": "ClusterCatalog",
        "metadata": {"name": extension.selector.name().unwrap_or("NAME")},
        "spec": {"source": {"type": "Image", "image": {"ref": "IMAGE"}}},
    });
    choice::apply(&catalog)
}

/// For where the catalogs were not seen.
pub fn show_catalogs() -> [Step; 2] {
    let advice = "See whether there is a catalog that it selects, and that is turned on:";
    [comment(advice), look::get("clustercatalogs --show-labels", "")]
}
