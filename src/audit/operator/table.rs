//! An operator's images by platforms.

use serde::Serialize;
use serde_json::{Map, Value};

use super::{Planned, Used};
use crate::audit::Wanted;
use crate::audit::images::{Images, Named, State, Variant};
use crate::audit::platform::arch_of;
use crate::audit::subject::Run;

#[derive(Serialize)]
pub struct Table {
    pub name: String,
    pub source: String,
    pub claimed: Vec<String>,
    /// The columns: those that it is held to, and then any other that an image has.
    pub platforms: Vec<String>,
    /// The columns that every image has, with no fault found.
    pub complete: Vec<String>,
    pub images: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    pub image: String,
    pub digest: Option<String>,
    pub platforms: Map<String, Value>,
}

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cell {
    Exempt,
    Ok,
    Listed,
    Unread,
    Fails,
    Missing,
}

impl Table {
    pub(super) fn new(planned: &Planned, images: &Images, shows_others: bool) -> Self {
        let named = |used: &Used| images.0.get(&used.name).and_then(Option::as_ref);
        let mut columns = planned.held_to.clone();
        if shows_others {
            let all = planned.images.iter().filter(|it| !it.is_exempt).filter_map(named);
            let arches = all.flat_map(|it| &it.variants).filter_map(|it| arch_of(&it.platform));
            for arch in arches {
                if columns.iter().all(|column| column.arch != arch) {
                    columns.push(Wanted::of(arch));
                }
            }
        }
        let title = |column: &Wanted| column.platform().to_string();
        let is_complete = |column: &&Wanted| {
            let worst = planned.images.iter().map(|used| Cell::of(used, named(used), column)).max();
            matches!(worst, Some(Cell::Ok | Cell::Listed))
        };
        let row = |used: &Used| Row {
            image: used.name.clone(),
            digest: named(used).and_then(|it| Some(it.listing.digest.as_ref()?.to_string())),
            platforms: (columns
                .iter()
                .map(|it| (title(it), Cell::of(used, named(used), it).word().into())))
            .collect(),
        };
        Self {
            name: planned.csv.name.clone(),
            source: planned.source.clone(),
            claimed: planned.claimed.iter().map(|&arch| title(&Wanted::of(arch))).collect(),
            platforms: columns.iter().map(title).collect(),
            complete: columns.iter().filter(is_complete).map(title).collect(),
            images: planned.images.iter().map(row).collect(),
        }
    }
}

impl Cell {
    fn of(used: &Used, named: Option<&Named>, column: &Wanted) -> Self {
        let Some(named) = named else { return Self::Unread };
        let variants = named.variants.iter().filter(|variant| column.is(&variant.platform));
        let worst = variants.map(|variant| Self::of_variant(used, variant)).max();
        if used.is_exempt { Self::Exempt } else { worst.unwrap_or(Self::Missing) }
    }

    /// Another operator may have had it examined, for another command.
    fn of_variant(used: &Used, variant: &Variant) -> Self {
        let outcome = |own: &Run| match variant.runs.iter().find(|it| it.container == own.container)
        {
            Some(run) if run.fails => Self::Fails,
            Some(_) => Self::Ok,
            None => Self::Listed,
        };
        match variant.state {
            State::Examined => used.runs.iter().map(outcome).max().unwrap_or(Self::Listed),
            State::Mislabelled => Self::Fails,
            State::Unread => Self::Unread,
            State::Listed | State::Fetched | State::Due(_) => Self::Listed,
        }
    }

    fn word(self) -> &'static str {
        match self {
            Self::Exempt => "exempt",
            Self::Ok => "ok",
            Self::Listed => "listed",
            Self::Unread => "unread",
            Self::Fails => "fails",
            Self::Missing => "missing",
        }
    }
}
