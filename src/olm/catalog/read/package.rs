//! An `olm.package`, and whether the blobs of a package fit together.

use std::collections::BTreeMap;

use super::blob::{BUNDLE, Blob, PACKAGE};
use super::draft::{Draft, Drafts, Reference};
use super::flaws::{Flaws, Reporter};
use super::{chain, deprecations, entries};
use crate::base::text::{counted, listed, most_similar};
use crate::olm::catalog::{Deprecation, Package};
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::olm::shown::{brief, shown};

/// So many names may be misspelt, and each is compared with so many others.
const MAX_MISSPELT: usize = 10;
const MAX_COMPARED: usize = 2000;

pub fn read(blob: &mut Blob, root: &Field) {
    blob.expect_type(root, "PackageBlob");
    let (name, default_channel) = (root.get("name"), root.get("defaultChannel"));
    blob.require(&default_channel, "name the channel that a Subscription gets if it names none");
    if !blob.require_package(&name) {
        return;
    }
    let package = blob.report.package;
    if !NameForm::Label.allows(package) {
        let problem = format!("is {}, which is not a package's name", shown(name.value));
        blob.invalid(&name, &problem, &format!("use {}", NameForm::Label.rule()));
    }
    let (origin, channel_origin) = (blob.origin(&name), blob.origin(&default_channel));
    let default_channel = blob.keep(&default_channel);
    let draft = blob.drafts.package(package, &origin);
    if draft.is_declared {
        let second = Reference { schema: PACKAGE, name: String::new(), origin };
        return draft.repeated.push((second, draft.origin.clone()));
    }
    (draft.is_declared, draft.origin) = (true, origin);
    (draft.default_channel, draft.default_channel_origin) = (default_channel, channel_origin);
}

/// The packages, and the images of the bundles that are in none of them.
pub fn finish_all(drafts: Drafts, flaws: &mut Flaws) -> (Vec<Package>, Vec<String>) {
    let all = &drafts.packages.items;
    for (index, draft) in all.iter().filter(|draft| !draft.is_declared).enumerate() {
        let compared = if index < MAX_MISSPELT { all.len().min(MAX_COMPARED) } else { 0 };
        report_undeclared(draft, &all[..compared], flaws);
    }
    let packages = drafts.packages.into_sorted().map(|draft| finish(draft, flaws)).collect();
    (packages, drafts.other_images)
}

fn report_undeclared(draft: &Draft, others: &[Draft], flaws: &mut Flaws) {
    let name = brief(&draft.name);
    let declared = others.iter().filter(|other| other.is_declared).map(|other| other.name.as_str());
    let meant = most_similar(&name, declared.filter(|other| NameForm::Label.allows(other)));
    let mut fix = "add one, with its name and its defaultChannel".to_owned();
    if let Some(meant) = meant {
        fix = format!("if {meant} is meant, spell it alike in all its blobs; otherwise {fix}");
    }
    let message = format!("this blob is of the package {name:?}, which has no olm.package");
    flaws.about(&draft.name, "").missing(&draft.origin, &message, &fix);
    if meant.is_some() || draft.channels.items.is_empty() || draft.bundles.items.is_empty() {
        flaws.doubt(&draft.name);
        flaws.doubt(meant.unwrap_or_default());
    }
}

fn finish(mut draft: Draft, flaws: &mut Flaws) -> Package {
    let name = std::mem::take(&mut draft.name);
    let report = &mut flaws.about(&name, "");
    report_repeated(&draft, report);
    check_default_channel(&draft, report);
    check_versions(&draft, report);
    deprecations::apply(&mut draft, report);
    entries::match_with_bundles(&mut draft, report);
    let mut channels = Vec::new();
    for (mut channel, is_whole) in draft.channels.into_sorted() {
        let version_of = |name: &str| draft.bundles.get(name)?.0.version.as_ref();
        let report = &mut flaws.about(&name, &channel.name);
        channel.is_valid &= is_whole && chain::check(&channel.entries, &version_of, report);
        channels.push(channel);
    }
    let bundles = draft.bundles.into_sorted().map(|(bundle, _)| bundle).collect();
    let Draft { default_channel, deprecated, origin, .. } = draft;
    let mut deprecations = Vec::new();
    for (Reference { schema, name, .. }, message) in deprecated {
        deprecations.push(Deprecation { schema, name, message });
    }
    Package { name, default_channel, channels, bundles, deprecations, origin }
}

/// A copy of a whole package is one flaw.
fn report_repeated(draft: &Draft, report: &mut Reporter) {
    let (packages, others): (Vec<_>, Vec<_>) =
        draft.repeated.iter().partition(|(second, _)| second.schema == PACKAGE);
    for (second, first) in &packages {
        let place = first.seen_from(&second.origin);
        let mut message = format!("the package has another olm.package, {place}");
        if !others.is_empty() {
            message += &format!(", and repeats {} too", counted(others.len(), "other blob"));
        }
        let fix = "keep one copy of the package; if these are separate catalogs, name each of them";
        report.invalid(&second.origin, &message, fix);
    }
    for (second, first) in others.iter().filter(|_| packages.is_empty()) {
        let (name, place) = (brief(&second.name), first.seen_from(&second.origin));
        let message = format!("the package has another {} named {name:?}, {place}", second.schema);
        let (channel, fix) = match second.schema {
            BUNDLE => ("", "remove one of the two, or correct its name"),
            _ => (name.as_str(), "put the entries of both into one, or correct its name"),
        };
        report.flaws.about(report.package, channel).invalid(&second.origin, &message, fix);
    }
}

fn check_default_channel(draft: &Draft, report: &mut Reporter) {
    let Draft { default_channel, channels, .. } = draft;
    if draft.is_declared && channels.items.is_empty() {
        let fix = "add an olm.channel that lists its bundles, or remove the package";
        report.missing(&draft.origin, "the package has no channel", fix);
        report.flaws.doubt(report.package);
    } else if !default_channel.is_empty() && channels.get(default_channel).is_none() {
        let stated = brief(default_channel);
        let message = format!("defaultChannel is {stated:?}, and the package has no such channel");
        let names = listed(channels.items.iter().map(|(channel, _)| brief(&channel.name)), 5);
        let fix = format!("add that channel, or name one that it has: {names}");
        report.missing(&draft.default_channel_origin, &message, &fix);
    }
}

/// `opm` compares them as text, so `1.0.0+1` and `1.0.0+2` differ.
fn check_versions(draft: &Draft, report: &mut Reporter) {
    let (bundles, mut places) = (&draft.bundles.items, BTreeMap::new());
    for (place, (bundle, release)) in bundles.iter().enumerate() {
        let Some(version) = &bundle.version else { continue };
        let full = format!("{version}{}{release}", if release.is_empty() { "" } else { "-" });
        if let Some(first) = places.insert(full.clone(), place) {
            let [own, other, full] =
                [&bundle.name, &bundles[first].0.name, &full].map(|text| brief(text));
            let message = format!("the bundles {other} and {own} both have the version {full}");
            let fix = "give each a version of its own, or remove one with its entries";
            report.invalid(&bundle.origin, &message, fix);
        }
    }
}
