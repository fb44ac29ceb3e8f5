//! The things that a bundle has by name, such as images and webhooks, and how two bundles differ.

use std::collections::BTreeSet;

use super::change::{Action, Change, PastLimit, Topic};
use crate::base::limits;
use crate::base::text::{listed, shortened};

const MAX_NAME_BYTES: usize = 253;
const MAX_VALUE_BYTES: usize = 200;
const DIGEST: &str = "sha256:";
const DIGITS_SHOWN: usize = 12;

#[derive(Default)]
pub struct Inventory {
    items: Vec<Item>,
    bytes: usize,
}

/// Several may have one name, as the tags of a repository do.
struct Item {
    topic: Topic,
    name: String,
    value: String,
}

impl Inventory {
    pub fn add(&mut self, topic: Topic, name: &str, value: &str) {
        self.bytes += size_of::<Item>() + name.len() + value.len();
        if self.bytes <= limits::MAX_COMPARED_BYTES {
            self.items.push(Item { topic, name: name.to_owned(), value: value.to_owned() });
        }
    }

    /// Each name with each of its values, sorted.
    fn of(&self, topic: Topic) -> BTreeSet<(&str, &str)> {
        let mut set = BTreeSet::new();
        for item in self.items.iter().filter(|item| item.topic == topic) {
            set.insert((item.name.as_str(), item.value.as_str()));
        }
        set
    }
}

pub fn changes(old: &Inventory, new: &Inventory) -> Result<Vec<Change>, PastLimit> {
    if old.bytes.max(new.bytes) > limits::MAX_COMPARED_BYTES {
        return Err(PastLimit("images, webhooks or dependencies"));
    }
    let mut changes = Vec::new();
    for topic in Topic::ALL {
        let (before, after) = (old.of(topic), new.of(topic));
        let mut names = Vec::from_iter(before.iter().chain(&after).map(|(name, _)| *name));
        names.sort_unstable();
        names.dedup();
        for name in names {
            changes.extend(change(topic, name, &values(&before, name), &values(&after, name)));
        }
    }
    Ok(changes)
}

fn values<'i>(items: &BTreeSet<(&'i str, &'i str)>, name: &'i str) -> Vec<&'i str> {
    let own = items.range((name, "")..).take_while(|(other, _)| *other == name);
    own.map(|(_, value)| *value).collect()
}

fn change(topic: Topic, name: &str, old: &[&str], new: &[&str]) -> Option<Change> {
    let (gone, come) = (shown_except(old, new), shown_except(new, old));
    let (action, detail) = match (old, new) {
        _ if old == new => return None,
        ([], _) => (Action::Added, come),
        (_, []) => (Action::Removed, gone),
        _ if gone.is_empty() => (Action::Changed, format!("also {come}")),
        _ if come.is_empty() => (Action::Changed, format!("no longer {gone}")),
        _ => (Action::Changed, format!("from {gone} to {come}")),
    };
    let whole = |values: &[&str]| {
        Vec::from_iter(values.iter().filter(|value| !value.is_empty()).map(ToString::to_string))
    };
    Some(Change {
        detail: (!detail.is_empty()).then_some(detail),
        old: whole(old),
        new: whole(new),
        ..Change::new(topic, action, shortened(name, MAX_NAME_BYTES).into_owned())
    })
}

/// Those of `values` that are not among `others`, in short.
fn shown_except(values: &[&str], others: &[&str]) -> String {
    let mut shown = Vec::new();
    for &value in values.iter().filter(|value| others.binary_search(value).is_err()) {
        let end = value.find(DIGEST).map(|start| start + DIGEST.len() + DIGITS_SHOWN);
        let value = end.and_then(|end| value.get(..end)).unwrap_or(value);
        shown.push(shortened(value, MAX_VALUE_BYTES).into_owned());
    }
    listed(&shown, 2)
}
