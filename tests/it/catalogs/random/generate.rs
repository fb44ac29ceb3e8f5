//! Random channels: an ordinary history of releases, and then a few mishaps.

use fastrand::Rng;

use super::channel::{Channel, Entry, RENAMED};

const COUNT: usize = 300;

type Mishap = fn(&mut Rng, &mut [Entry]);

/// Each with how many channels in a hundred have it.
const MISHAPS: [(u8, Mishap); 12] = [
    (12, swap_versions),
    (15, replace_a_skipped_entry),
    (4, hide_a_cycle),
    (8, point_a_skipped_entry_upward),
    (4, point_any_entry_upward),
    (8, drop_edges),
    (10, skip_within_the_chain),
    (25, |rng, entries| any(rng, entries).is_deprecated = true),
    (10, |rng, entries| any(rng, entries).is_deprecated = true),
    (15, |rng, entries| any(rng, entries).is_withdrawn = true),
    (40, prune_the_oldest),
    (15, prune_any),
];

pub fn channels(seed: u64) -> Vec<Channel> {
    let rng = &mut Rng::with_seed(seed);
    let mut channels = Vec::new();
    for number in 0..COUNT {
        let mut entries = history(rng);
        for (percent, mishap) in MISHAPS {
            if happens(rng, percent) {
                mishap(rng, &mut entries);
            }
        }
        if happens(rng, 10) {
            rename(rng, &mut entries);
        }
        if happens(rng, 25) {
            // The order of a catalog's entries means nothing, or should not.
            entries.reverse();
        }
        channels.push(Channel { number, entries });
    }
    channels
}

fn happens(rng: &mut Rng, percent: u8) -> bool {
    rng.u8(..100) < percent
}

/// Not `Rng::usize`, whose values depend on the width of a pointer.
fn below(rng: &mut Rng, count: usize) -> usize {
    rng.u32(..count as u32) as usize
}

fn any<'l, T>(rng: &mut Rng, list: &'l mut [T]) -> &'l mut T {
    &mut list[below(rng, list.len())]
}

/// From three to seven, the lowest first.
fn versions(rng: &mut Rng) -> Vec<String> {
    let (mut major, mut minor, mut patch) = (1, 0, 0);
    let (count, mut versions) = (3 + below(rng, 5), Vec::new());
    while versions.len() < count {
        let suffixes: &[&str] = match rng.u8(..20) {
            0 | 1 => &["-rc.1", ""],
            2 => &["-rc.2", "-rc.10"],
            3 => &["", "+1"],
            4 => &["+2", "+10"],
            // To OLM v1 build metadata is a release number, if it can be. Two versions with none
            // are a tie, which a race decides.
            5 => &["+01", "+1"],
            _ => &[""],
        };
        versions.extend(suffixes.iter().map(|suffix| format!("{major}.{minor}.{patch}{suffix}")));
        (major, minor, patch) = match rng.u8(..6) {
            0 => (major + 1, 0, 0),
            1..=3 => (major, minor + 1, 0),
            _ => (major, minor, patch + 1),
        };
    }
    versions.truncate(count);
    versions
}

fn history(rng: &mut Rng) -> Vec<Entry> {
    let versions = versions(rng);
    let mut entries = Vec::new();
    for (place, version) in versions.iter().enumerate() {
        let mut entry = Entry { label: version.clone(), ..Entry::default() };
        let earlier = &versions[..place];
        if !earlier.is_empty() {
            let skipped = if happens(rng, 35) { 1 + below(rng, place.min(2)) } else { 0 };
            let (kept, skipped) = earlier.split_at(place - skipped);
            entry.replaces = kept.last().cloned();
            entry.skips = skipped.to_vec();
            if happens(rng, 35) {
                entry.skip_range = Some(range(rng, earlier, version));
            }
        }
        entries.push(entry);
    }
    entries
}

fn range(rng: &mut Rng, earlier: &[String], own: &str) -> String {
    let [low, other] = [(); 2].map(|()| &earlier[below(rng, earlier.len())]);
    let (major, rest) = low.split_once('.').unwrap();
    let (minor, _) = rest.split_once('.').unwrap();
    match rng.u8(..40) {
        0..=15 => format!(">={low} <{own}"),
        16..=20 => format!("<{own}"),
        21..=23 => format!(">{low} <{own}"),
        24..=27 => format!(">={low}"),
        28..=31 => format!(">={low} <={own}"),
        32 | 33 => format!("{major}.{minor}.x"),
        34 | 35 => format!(">={major}.{minor}.x <{own}"),
        36 => format!("{low} || {other}"),
        37 => format!("<{own} !{low}"),
        38 => format!(">= {low} < {own}"),
        _ => format!(">={major}.{minor} <{own}"),
    }
}

/// So that an edge leads to a lower version.
fn swap_versions(rng: &mut Rng, entries: &mut [Entry]) {
    let [one, other] = [(); 2].map(|()| any(rng, entries).label.clone());
    for entry in entries {
        let named = entry.replaces.iter_mut().chain(&mut entry.skips);
        for label in named.chain([&mut entry.label]) {
            if *label == one {
                label.clone_from(&other);
            } else if *label == other {
                label.clone_from(&one);
            }
        }
    }
}

fn replace_a_skipped_entry(rng: &mut Rng, entries: &mut [Entry]) {
    let entry = any(rng, entries);
    if let Some(skipped) = entry.skips.last() {
        entry.replaces = Some(skipped.clone());
    }
}

/// `opm validate` does not follow `replaces` into a skipped entry, and classic OLM does.
fn hide_a_cycle(_: &mut Rng, entries: &mut [Entry]) {
    let [first, second] = [0, 1].map(|place| entries[place].label.clone());
    entries[0].replaces = Some(second.clone());
    entries[1].replaces = Some(first.clone());
    entries[2].replaces = Some(second.clone());
    entries[2].skips = vec![first, second];
}

fn point_a_skipped_entry_upward(rng: &mut Rng, entries: &mut [Entry]) {
    let is_skipped = |label| entries.iter().any(|entry| entry.skips.contains(label));
    let Some(place) = entries.iter().position(|entry| is_skipped(&entry.label)) else { return };
    let later = &mut entries[place..];
    later[0].replaces = Some(any(rng, later).label.clone());
}

fn point_any_entry_upward(rng: &mut Rng, entries: &mut [Entry]) {
    let place = below(rng, entries.len());
    let later = &mut entries[place..];
    later[0].replaces = Some(any(rng, later).label.clone());
}

/// Often leaves several heads.
fn drop_edges(rng: &mut Rng, entries: &mut [Entry]) {
    let entry = any(rng, entries);
    entry.replaces = None;
    if rng.bool() {
        entry.skips.clear();
    }
}

fn skip_within_the_chain(rng: &mut Rng, entries: &mut [Entry]) {
    let place = 1 + below(rng, entries.len() - 1);
    let skipped = any(rng, &mut entries[..place]).label.clone();
    if !entries[place].skips.contains(&skipped) {
        entries[place].skips.push(skipped);
    }
}

fn prune_the_oldest(rng: &mut Rng, entries: &mut [Entry]) {
    let count = 1 + below(rng, entries.len() - 1);
    for entry in &mut entries[..count] {
        entry.is_pruned = true;
    }
}

fn prune_any(rng: &mut Rng, entries: &mut [Entry]) {
    any(rng, entries).is_pruned = true;
}

/// A bundle comes back under another name. Now and then the first stays too.
fn rename(rng: &mut Rng, entries: &mut Vec<Entry>) {
    let first = any(rng, entries);
    let (old_label, new_label) = (first.label.clone(), format!("{}{RENAMED}b", first.label));
    let second = Entry { label: new_label.clone(), ..first.clone() };
    first.is_pruned |= happens(rng, 80);
    entries.push(second);
    for entry in entries {
        for label in entry.replaces.iter_mut().chain(&mut entry.skips) {
            if *label == old_label {
                label.clone_from(&new_label);
            }
        }
    }
}
