//! `--save`: chooses what goes into a dump.
//!
//! `readable` lists what a rule can read. Outside the chosen namespace, that is mostly other
//! people's, and whether it bears on the verdict is found by trial: a Job of theirs may be the
//! reason that another is taken to be ours.

mod readable;

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::adoption::unpack_pods;
use super::fix::Kubectl;
use super::summary::{Report, diagnose};
use crate::cluster::{Choice, DumpItem, Kind, Part, Snapshot};
use readable::Readable;

/// Each trial is a diagnosis. What is undecided after the last one is kept.
const MAX_TRIALS: usize = 400;

/// The text of a dump that gives the same report as `snapshot`, which has a recorder.
pub fn saved_dump(snapshot: &Snapshot) -> String {
    let mut coverage = snapshot.coverage.clone();
    coverage.unpack_pods = Some(unpack_pods(snapshot));
    coverage.namespaces.retain(|name| coverage.choice.has_namespace(name));

    let Readable { own, outside, absent, .. } = Readable::new(snapshot);
    // Of such a kind the dump has only what was asked for, so it cannot vouch for the rest.
    coverage.listed.retain(|kind, _| !kind.is_on_demand());
    coverage.absent.clear();
    for (kind, id) in &absent {
        coverage.add_absent(*kind, id);
    }
    let mut doubtful = Vec::from_iter(outside.difference(&own));
    let mut kept: BTreeSet<_> = own.union(&outside).collect();
    doubtful.sort_by_key(|(part, _)| (trial_order(*part), *part));
    if !doubtful.is_empty() {
        drop_needless(&mut kept, &doubtful, |items| reports(snapshot.reopened(items, &coverage)));
    }
    snapshot.dump_of(&kept, &coverage)
}

/// What tells most about others is tried first, as is an object before the one that explains it.
fn trial_order(part: Part) -> u8 {
    match part {
        Part::Log | Part::Check | Part::Object(Kind::Event) => 0,
        Part::Object(Kind::Pod) => 1,
        Part::Object(Kind::Job | Kind::ConfigMap) => 2,
        Part::Object(Kind::Subscription) => 4,
        Part::Object(_) => 3,
    }
}

/// Drops all of `doubtful` at once if that changes no report, and else each half of it likewise.
fn drop_needless<'i>(
    kept: &mut BTreeSet<&'i DumpItem>,
    doubtful: &[&'i DumpItem],
    reports_of: impl Fn(&BTreeSet<&DumpItem>) -> [Json; 2],
) {
    let wanted = reports_of(kept);
    let mut groups = vec![doubtful];
    for _ in 0..MAX_TRIALS {
        let Some(group) = groups.pop() else { return };
        let mut fewer = kept.clone();
        for item in group {
            fewer.remove(item);
        }
        if reports_of(&fewer) == wanted {
            *kept = fewer;
        } else if group.len() > 1 {
            let (first, second) = group.split_at(group.len() / 2);
            groups.extend([second, first]);
        }
    }
}

/// For the choice that was made, and for its whole namespace: `--from` may choose again in that.
fn reports(mut snapshot: Snapshot) -> [Json; 2] {
    let chosen = report(&snapshot);
    let choice = &mut snapshot.coverage.choice;
    if !choice.has_names() {
        return [chosen, Json::Null];
    }
    *choice = Choice { namespace: choice.namespace.take(), ..Choice::default() };
    [chosen, report(&snapshot)]
}

fn report(snapshot: &Snapshot) -> Json {
    let Report { mut summary, mut findings } = diagnose(snapshot, &Kubectl::default());
    // A Job's age counts to the present, and so differs between two trials.
    let in_findings = findings.iter_mut().flat_map(|finding| &mut finding.facts.jobs);
    for job in summary.jobs.iter_mut().chain(in_findings) {
        job.age_seconds = None;
    }
    json!([summary, findings])
}
