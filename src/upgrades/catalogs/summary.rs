//! What differs between two catalogs, as JSON and as text.

use serde::Serialize;

use crate::base::text::{counted, listed};
use crate::check::{self, CheckedCatalog, brief};
use crate::olm::catalog::{Bundle, Package};
use crate::olm::target::Olm;
use crate::report::Describe;

const NAMES_SHOWN: usize = 10;
const HEADS_SHOWN: usize = 30;

#[derive(Serialize)]
pub struct Summary {
    pub old: String,
    pub new: String,
    pub olm: Olm,
    pub packages: Vec<PackageChange>,
    /// The old one and the new, for their graphs.
    #[serde(skip)]
    pub catalogs: [CheckedCatalog; 2],
    /// The new catalog's bundles whose manifests are only in their images.
    #[serde(skip)]
    unseen_bundles: usize,
    #[serde(skip)]
    is_verbose: bool,
}

#[derive(Serialize)]
pub struct PackageChange {
    pub name: String,
    pub state: State,
    pub old_default_channel: Option<String>,
    pub default_channel: Option<String>,
    pub channels: Vec<ChannelChange>,
}

#[derive(Serialize)]
pub struct ChannelChange {
    pub name: String,
    pub state: State,
    pub old_head: Option<Head>,
    pub head: Option<Head>,
    /// Those of the old channel.
    pub versions: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Kept,
    Added,
    Removed,
    /// The new channel is invalid, or a folder does not tell its edges.
    Unknown,
}

/// JSON has its name.
#[derive(PartialEq, Serialize)]
#[serde(transparent)]
pub struct Head {
    name: String,
    #[serde(skip)]
    version: String,
}

#[derive(Serialize)]
pub struct Step {
    pub name: String,
    pub version: String,
    /// The name of the bundle that OLM upgrades it to.
    pub next: Option<String>,
    pub stranded: bool,
}

impl Summary {
    pub fn new(old: &str, new: &str, checked: &check::Report, is_verbose: bool) -> Self {
        let catalogs = checked.summary.catalogs.iter();
        Self {
            old: old.to_owned(),
            new: new.to_owned(),
            olm: checked.summary.olm,
            packages: Vec::new(),
            catalogs: Default::default(),
            unseen_bundles: catalogs.map(|own| own.bundles - own.embedded_bundles).sum(),
            is_verbose,
        }
    }

    /// Of the packages that both catalogs have.
    fn channels(&self) -> impl Iterator<Item = (&PackageChange, &ChannelChange)> {
        let kept = self.packages.iter().filter(|package| package.state == State::Kept);
        kept.flat_map(|package| package.channels.iter().map(move |channel| (package, channel)))
    }

    fn head_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (package, ChannelChange { name, old_head, head, .. }) in self.channels() {
            let Some(head) = head.as_ref().filter(|&head| Some(head) != old_head.as_ref()) else {
                continue;
            };
            let before = match old_head {
                Some(old) => format!("was {}", old.version),
                None => "a new channel".to_owned(),
            };
            lines.push(brief(&format!("  {} {name}: {} ({before})", package.name, head.version)));
        }
        if lines.len() > HEADS_SHOWN && !self.is_verbose {
            let more = lines.split_off(HEADS_SHOWN).len();
            lines.push(format!("  and {more} more, which -v lists"));
        }
        if !lines.is_empty() {
            lines.insert(0, "New heads:".to_owned());
        }
        lines
    }
}

impl Describe for Summary {
    fn lines(&self) -> Vec<String> {
        let packages = |state| {
            let matching = self.packages.iter().filter(|package| package.state == state);
            matching.map(|package| brief(&package.name)).collect()
        };
        let channels = |state| {
            let matching = self.channels().filter(|(_, channel)| channel.state == state);
            matching
                .map(|(package, own)| brief(&format!("{} {}", package.name, own.name)))
                .collect()
        };
        let mut defaults = Vec::new();
        for PackageChange { name, old_default_channel, default_channel, .. } in &self.packages {
            if let (Some(old), Some(new)) = (old_default_channel, default_channel)
                && old != new
            {
                defaults.push(brief(&format!("{name} {new} (was {old})")));
            }
        }
        let lists: [(&str, Vec<String>); 5] = [
            ("New default channels", defaults),
            ("New packages", packages(State::Added)),
            ("Packages removed", packages(State::Removed)),
            ("Channels removed", channels(State::Removed)),
            (
                "Channels not judged, as their edges are invalid or unknown",
                channels(State::Unknown),
            ),
        ];
        let mut lines = self.head_lines();
        let shown = if self.is_verbose { usize::MAX } else { NAMES_SHOWN };
        for (label, names) in lists.iter().filter(|(_, names)| !names.is_empty()) {
            lines.push(format!("{label}: {}", listed(names, shown)));
        }
        if lines.is_empty() {
            lines.push("The packages, channels and heads are the same.".to_owned());
        }
        lines
    }

    fn last_line(&self, counts: Option<String>) -> Option<String> {
        let steps = || self.channels().flat_map(|(_, channel)| &channel.versions);
        let (total, stranded) = (steps().count(), steps().filter(|step| step.stranded).count());
        let olm = if self.olm == Olm::V1 { "OLM v1" } else { "classic OLM" };
        let mut line = format!(
            "On {olm}, {} of {} in the channels that remain have edges to the head",
            total - stranded,
            counted(total, "version"),
        );
        line.extend(counts.map(|counts| format!(": {counts}")));
        if self.unseen_bundles > 0 {
            line += ". Not judged: the manifests that are only in images";
        }
        Some(line + ".")
    }
}

impl PackageChange {
    /// At least one of them is given.
    pub fn new(old: Option<&Package>, new: Option<&Package>) -> Self {
        let default_channel = |package: &Package| package.default_channel.clone();
        Self {
            name: old.or(new).map(|package| package.name.clone()).unwrap_or_default(),
            state: match (old, new) {
                (None, _) => State::Added,
                (_, None) => State::Removed,
                _ => State::Kept,
            },
            old_default_channel: old.map(default_channel),
            default_channel: new.map(default_channel),
            channels: Vec::new(),
        }
    }
}

impl ChannelChange {
    pub fn new(name: &str, state: State, old_head: Option<&Bundle>, head: Option<&Bundle>) -> Self {
        let (old_head, head) = (old_head.map(Head::from), head.map(Head::from));
        Self { name: name.to_owned(), state, old_head, head, versions: Vec::new() }
    }
}

impl From<&Bundle> for Head {
    fn from(Bundle { name, version, .. }: &Bundle) -> Self {
        let version = version.as_ref().map(ToString::to_string).unwrap_or_default();
        Self { name: name.clone(), version }
    }
}
