//! What has to hold of any channel, with no real program to ask.

use std::collections::BTreeSet;
use std::iter;
use std::sync::LazyLock;

use serde_json::Value;

use super::channel::{Channel, bundle_name, version};
use super::ours::{self, PACKAGE, Report};
use super::{generate, seed};
use crate::doctor::olm::api::{items, text};

const OLMS: [&str; 2] = ["classic", "v1"];

/// The report on each valid channel, for each OLM.
static UPGRADES: LazyLock<Vec<(Channel, &str, Report)>> = LazyLock::new(upgrades);

#[test]
fn a_version_is_stranded_if_its_next_versions_miss_the_head() {
    let mut stranded_channels = 0;
    for &(ref channel, olm, ref report) in &*UPGRADES {
        let context = format!("on {olm}, {channel}");
        let head = channel.label_of(PACKAGE, report.head());
        // OLM v1 shuns such a head, so it is no fault to end below it.
        let is_shunned =
            olm == "v1" && channel.listed().any(|own| own.label == head && own.is_deprecated);
        let mut stranded = BTreeSet::new();
        for running in report.versions() {
            let path = iter::successors(Some(text(running, "/name")), |name| report.next(name));
            let arrives = path.take(channel.entries.len()).any(|name| name == report.head());
            if arrives || !is_shunned {
                assert_eq!(running["stranded"], !arrives, "{running} {context}");
            }
            if running["stranded"] == true {
                stranded.insert(text(running, "/version"));
            }
        }
        assert_eq!(stranded_versions(report), stranded, "upgrades {context}");
        stranded_channels += usize::from(!stranded.is_empty());

        stranded.retain(|own| channel.listed().any(|entry| version(&entry.label) == *own));
        assert_eq!(stranded_versions(&ours::check(channel, olm)), stranded, "check {context}");
    }
    assert!(stranded_channels > 50, "only {stranded_channels} strand a version");
}

#[test]
fn the_edge_that_a_finding_names_leaves_nobody_stranded() {
    let mut edges = 0;
    for (channel, olm, report) in &*UPGRADES {
        let Some(finding) = report.finding("stranded").filter(|own| !own["edge"].is_null()) else {
            continue;
        };
        let mended = with_edge(channel, &finding["edge"]);
        let report = ours::upgrades(&mended, &distinct_versions(channel), olm);
        for code in ["invalid-catalog", "stranded"] {
            assert_eq!(report.finding(code), None, "on {olm}, {channel}\nbecame {mended}");
        }
        assert!(!report.versions().is_empty(), "{mended}");
        edges += 1;
    }
    assert!(edges > 50, "only {edges} findings name an edge");
}

fn upgrades() -> Vec<(Channel, &'static str, Report)> {
    let mut all = Vec::new();
    for channel in generate::channels(seed()) {
        for olm in OLMS {
            let report = ours::upgrades(&channel, &distinct_versions(&channel), olm);
            if report.finding("invalid-catalog").is_none() {
                all.push((channel.clone(), olm, report));
            }
        }
    }
    all
}

/// All that the channel lists, so that a path can be followed, and what else fits in one catalog.
fn distinct_versions(channel: &Channel) -> Vec<&str> {
    let (mut labels, mut seen) = (Vec::new(), BTreeSet::new());
    for entry in channel.listed().chain(&channel.entries) {
        if seen.insert(version(&entry.label)) {
            labels.push(entry.label.as_str());
        }
    }
    labels
}

fn stranded_versions(report: &Report) -> BTreeSet<&str> {
    let versions = report.finding("stranded").map_or(&[][..], |own| items(own, "/versions"));
    versions.iter().map(|version| text(version, "")).collect()
}

fn with_edge(channel: &Channel, edge: &Value) -> Channel {
    let mut mended = channel.clone();
    let mut entries = mended.entries.iter_mut();
    let entry = entries.find(|own| edge["entry"] == bundle_name(PACKAGE, &own.label)).unwrap();
    for skipped in items(edge, "/skips") {
        entry.skips.push(channel.label_of(PACKAGE, text(skipped, "")).to_owned());
    }
    if let Some(range) = edge["skip_range"].as_str() {
        entry.skip_range = Some(range.to_owned());
    }
    mended
}
