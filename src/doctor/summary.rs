//! What was examined, and what could not be.

use serde_json::{Map, Value as Json};

use super::present::{job_fields, state};
use super::snapshot::Snapshot;
use super::unpack::{Progress, Unpack};
use crate::text::{counted, listed};

/// A folder may hold any number of broken files.
const UNSEEN_SHOWN: usize = 20;

pub fn lines(snapshot: &Snapshot, unpacks: &[Unpack], namespace: Option<&str>) -> Vec<String> {
    let unseen = &snapshot.unseen;
    let mut lines: Vec<_> =
        unseen.iter().take(UNSEEN_SHOWN).map(|it| format!("Not seen: {it}")).collect();
    if unseen.len() > UNSEEN_SHOWN {
        lines.push(format!("Not seen: {} more, which -o json lists", unseen.len() - UNSEEN_SHOWN));
    }

    let all =
        [Progress::Unpacked, Progress::Running, Progress::Stuck, Progress::Failed, Progress::Gone];
    let tally = all.into_iter().filter_map(|progress| {
        let count = unpacks.iter().filter(|unpack| unpack.progress == progress).count();
        (count > 0).then(|| format!("{count} {}", state(progress)))
    });
    let tally =
        if unpacks.is_empty() { String::new() } else { format!(" ({})", listed(tally, all.len())) };
    let count = |kind| snapshot.counts().find(|it| it.0 == kind).map_or(0, |it| it.1);
    let seen = |kind, noun| counted(count(kind), noun);
    lines.push(format!(
        "Examined {}{tally}{}, from {}, {}, {} and {} of {}",
        counted(unpacks.len(), "unpack Job"),
        namespace.map_or_else(String::new, |name| format!(" for namespace {name}")),
        seen("Pod", "pod"),
        seen("Event", "event"),
        seen("Subscription", "Subscription"),
        seen("ClusterServiceVersion", "CSV"),
        snapshot.source,
    ));
    lines
}

pub fn fields(snapshot: &Snapshot, unpacks: &[Unpack]) -> Map<String, Json> {
    let mut examined = Json::Null;
    snapshot.counts().for_each(|(kind, count)| examined[kind] = count.into());
    let mut fields = Map::new();
    fields.insert("source".to_owned(), snapshot.source.as_str().into());
    fields.insert("examined".to_owned(), examined);
    fields.insert("unseen".to_owned(), snapshot.unseen.as_slice().into());
    fields.insert("jobs".to_owned(), unpacks.iter().map(job_fields).collect());
    fields
}
