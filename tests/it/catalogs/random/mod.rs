//! Random channels, judged by cpb and by the real programs: `opm validate`, and the resolvers of
//! both OLMs. Without those, the tests replay what they said. `CPB_SEED` gives other channels.

mod channel;
mod classic;
mod generate;
mod opm;
mod ours;
mod properties;
mod recording;
mod v1;

use std::collections::BTreeMap;
use std::env;

use crate::doctor::olm::install::Install;
use crate::doctor::olm::suite::{Olm, with_olm};
use channel::{Channel, Question, bundle_name};
use ours::PACKAGE;
use recording::Said;

const RECORDED_SEED: u64 = 1;
/// How many of the valid channels a live OLM is asked about, for each of their versions.
const LIVE_CHANNELS: usize = 70;

/// For each question's package: the next bundle's label, `STAYS` or `FAILS`.
type Answers = BTreeMap<String, String>;
const STAYS: &str = "stays";
/// OLM stays, and reports that it cannot resolve.
const FAILS: &str = "fails";

fn seed() -> u64 {
    env::var("CPB_SEED").map_or(RECORDED_SEED, |seed| seed.parse().unwrap())
}

#[test]
fn channels_are_refused_as_opm_was_recorded_to() {
    assert_same_validity(&recording::replay("opm"));
}

#[test]
fn next_versions_are_those_recorded_of_classic_olm() {
    assert_same_steps("classic", &recording::replay("classic"));
}

#[test]
fn next_versions_are_those_recorded_of_olm_v1() {
    assert_same_steps("v1", &recording::replay("v1"));
}

#[test]
#[ignore = "needs CPB_OLM"]
fn channels_are_refused_as_opm_does() {
    let mut said = Said::new();
    for channel in generate::channels(seed()) {
        let verdict = opm::verdict(&channel);
        said.push((channel, verdict));
    }
    recording::keep("opm", &said);
    assert_same_validity(&said);
}

#[test]
#[ignore = "needs OLM's programs: run it with ci/olm"]
fn next_versions_are_those_of_classic_olm() {
    let said = ask_live(classic::ask);
    recording::keep("classic", &said);
    assert_same_steps("classic", &said);
}

#[test]
#[ignore = "needs OLM v1's programs, and CPB_OLM: run it with ci/olm --v1"]
fn next_versions_are_those_of_olm_v1() {
    let said = ask_live(v1::ask);
    recording::keep("v1", &said);
    assert_same_steps("v1", &said);
}

fn ask_live<O: Olm>(ask: fn(&Install<O>, &[Question]) -> Answers) -> Said {
    let channels = generate::channels(seed()).into_iter();
    let valid = channels.filter(|channel| opm::verdict(channel) == opm::VALID);
    let channels = Vec::from_iter(valid.take(LIVE_CHANNELS));
    let questions = Vec::from_iter(channels.iter().flat_map(Channel::questions));
    let mut answers = Answers::new();
    with_olm(|olm: &O, api, images| {
        let (name, notes) = ("random".to_owned(), &Default::default());
        let install = Install { namespace: name.clone(), name, api, images, olm, notes };
        answers = ask(&install, &questions);
    });

    let mut said = Said::new();
    for channel in channels {
        let step =
            |question: Question| format!("{} -> {}", question.running, answers[&question.package]);
        let steps = Vec::from_iter(channel.questions().into_iter().map(step));
        said.push((channel, steps.join("; ")));
    }
    said
}

fn assert_same_validity(said: &Said) {
    let mut differences = Vec::new();
    for (channel, verdict) in said {
        let report = ours::check(channel, "classic");
        let flaw = report.finding("invalid-catalog").map(|finding| &finding["message"]);
        if flaw.is_none() != (verdict == opm::VALID) {
            differences.push(format!("{channel}\n  opm: {verdict}; cpb: {flaw:?}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn assert_same_steps(olm: &str, said: &Said) {
    let mut differences = Vec::new();
    for (channel, steps) in said {
        let report = ours::upgrades(channel, &channel.running(), olm);
        for step in steps.split("; ") {
            let (running, theirs) = step.split_once(" -> ").unwrap();
            let next = report.next(&bundle_name(PACKAGE, running));
            let ours = next.map_or(STAYS, |name| channel.label_of(PACKAGE, name));
            if ours != theirs && (ours, theirs) != (STAYS, FAILS) {
                differences.push(format!("{channel}\n  {olm}: {step}; cpb: {ours}"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
