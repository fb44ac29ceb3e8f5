//! The changes of an upgrade, in a few lines.

use super::change::{Action, Change, Risk, Topic};

/// The rights that get a line each, and how many of those may be of no particular risk.
const MAX_RIGHTS: usize = 10;
const MAX_PLAIN_RIGHTS: usize = 4;
/// A line has so many items, and more as long as they fit in so many bytes.
const MIN_ITEMS: usize = 2;
const MAX_LINE_BYTES: usize = 140;

/// With `is_verbose`, each change has a line.
pub fn lines(changes: &[Change], knows_rights: bool, is_verbose: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for topic in Topic::ALL {
        for action in [Action::Added, Action::Changed, Action::Removed] {
            let is_own = |change: &&Change| change.topic == topic && change.action == action;
            let own = Vec::from_iter(changes.iter().filter(is_own));
            let heading = format!("  {}:", heading(topic, action));
            match (topic, action) {
                (Topic::Right, Action::Added) if own.is_empty() => {
                    lines.push(heading + if knows_rights { " none" } else { " not known" })
                }
                _ if own.is_empty() => {}
                _ if is_verbose => lines.extend(one_a_line(heading, &own)),
                (Topic::Right, Action::Added) => lines.extend(gained_rights(heading, &own)),
                (Topic::Right, _) => lines.push(format!("{heading} {}", own.len())),
                _ => lines.push(in_one_line(heading, &own)),
            }
        }
    }
    lines
}

fn heading(topic: Topic, action: Action) -> String {
    let noun = match topic {
        Topic::Right => "Rights",
        Topic::Crd => "CRDs",
        Topic::Version => "Versions",
        Topic::Field => "Fields",
        Topic::Image => "Images",
        Topic::Webhook => "Webhooks",
        Topic::ApiService => "APIServices",
        Topic::Dependency => "Dependencies",
        Topic::InstallMode => "Install modes",
    };
    let participle = match (topic, action) {
        (Topic::Right, Action::Added) => "gained",
        (Topic::Right, Action::Removed) => "dropped",
        (_, Action::Added) => "added",
        (_, Action::Changed) => "changed",
        (_, Action::Removed) => "removed",
    };
    format!("{noun} {participle}")
}

fn one_a_line(heading: String, changes: &[&Change]) -> Vec<String> {
    let mut lines = vec![heading];
    for change in changes {
        lines.push(format!("    {}", item(change)));
    }
    lines
}

/// They come with the riskiest first.
fn gained_rights(heading: String, rights: &[&Change]) -> Vec<String> {
    let risky = rights.iter().filter(|right| right.risk.is_some()).count();
    let mut shown = (risky + MAX_PLAIN_RIGHTS).min(MAX_RIGHTS);
    // A line that only counts one more is no shorter.
    if rights.len() <= shown + 1 {
        shown = rights.len();
    }
    let mut lines = one_a_line(heading, &rights[..shown]);
    match (rights.len() - shown, risky.saturating_sub(shown)) {
        (0, _) => {}
        (more, 0) => lines.push(format!("    and {more} more")),
        (more, risky) => {
            lines.push(format!("    and {more} more, {risky} of them marked (see -v)"))
        }
    }
    lines
}

fn in_one_line(mut line: String, changes: &[&Change]) -> String {
    for (index, change) in changes.iter().enumerate() {
        let item = item(change);
        if index >= MIN_ITEMS && line.len() + item.len() > MAX_LINE_BYTES {
            return format!("{line} and {} more", changes.len() - index);
        }
        line += if index > 0 { ", " } else { " " };
        line += &item;
    }
    line
}

fn item(Change { subject, detail, risk, .. }: &Change) -> String {
    let label = match risk {
        None => "",
        Some(Risk::Everything | Risk::Wildcard) => "[wildcard] ",
        Some(Risk::Escalation) => "[escalation] ",
        Some(Risk::Secrets) => "[Secrets] ",
        Some(Risk::Unseen) => "[not in the bundle] ",
    };
    match detail {
        Some(detail) => format!("{label}{subject} ({detail})"),
        None => format!("{label}{subject}"),
    }
}
