//! Runs the cases of one OLM. One cluster serves them all, since it is slow to start.
//!
//! A case of `doctor` has to paste every uncommented command that changes the cluster, but for the
//! one that wakes OLM. A pasted fix may write only that install's objects, as the audit log shows.
//! The install has to recover, and other installs, CRDs and custom resources have to be unchanged.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, iter, thread};

use serde_json::json;

use super::api::Api;
use super::diagnosis::Notes;
use super::install::Install;
use super::node::Node;
use crate::support::Sandbox;

/// The name of a healthy install with a custom resource, which no fix may touch.
pub const BYSTANDER: &str = "bystander";

const NODE_PAUSE: Duration = Duration::from_millis(700);
/// OLM throttles its own requests, so each further case makes every step of the others slower.
const MAX_AT_ONCE: usize = 20;

pub type Case<O> = (&'static str, fn(&Install<O>));

/// What differs between classic OLM and OLM v1.
pub trait Olm: Sync + Sized + 'static {
    /// Runs before the others, on an OLM that is not busy.
    const FIRST: Case<Self>;
    /// Run side by side, so they change nothing that other installs depend on.
    const TOGETHER: &[&[Case<Self>]];
    /// Run last, one at a time. Each mends what it broke for all.
    const ALONE: &[Case<Self>];
    /// The one mode that an operator supports, unless a case says otherwise.
    const INSTALL_MODE: &str;

    /// Deploys OLM, and waits until it serves.
    fn start(api: &Api) -> Self;
    /// The folder of `tests/recorded` for these programs.
    fn release() -> &'static str;
    /// Where bundle images are, as the start of their names.
    fn registry(&self) -> String;
    /// Gives a new namespace what an install needs there.
    fn furnish(install: &Install<Self>);
    /// Asks for version 1, from a catalog that has it.
    fn request(install: &Install<Self>);
    /// Succeeds if OLM says that this version is installed, and else gives what it says.
    fn has_installed(install: &Install<Self>, version: u8) -> Result<(), String>;
}

pub fn case_names<O: Olm>() -> Vec<&'static str> {
    rounds::<O>().concat().iter().map(|(name, _)| *name).collect()
}

/// The bystander is in place before any fix is pasted.
fn rounds<O: Olm>() -> Vec<Vec<Case<O>>> {
    let mut rounds = vec![vec![O::FIRST, (BYSTANDER, bystander)], O::TOGETHER.concat()];
    rounds.extend(O::ALONE.iter().map(|&case| vec![case]));
    rounds
}

/// Those of the names that `CPB_CASE` asks for.
pub fn chosen<'n>(names: &[&'n str]) -> BTreeSet<&'n str> {
    let mut chosen = BTreeSet::from_iter(names.iter().copied());
    assert_eq!(chosen.len(), names.len(), "two cases share a name");
    let Ok(choice) = env::var("CPB_CASE") else { return chosen };
    let choice: Vec<_> = choice.split([',', ' ']).filter(|name| !name.is_empty()).collect();
    for name in &choice {
        assert!(names.contains(name), "no case is named {name}; there are {names:?}");
    }
    chosen.retain(|name| choice.contains(name));
    chosen
}

pub fn run<O: Olm>() {
    let (chosen, mut rounds) = (chosen(&case_names::<O>()), rounds::<O>());
    for round in &mut rounds {
        round.retain(|(name, _)| *name == BYSTANDER || chosen.contains(name));
    }
    let mut failed = Vec::new();
    with_olm(|olm: &O, api, images| {
        for round in &rounds {
            let run = |&(name, case): &Case<O>| run_case(name, case, olm, api, images);
            failed.extend(side_by_side(round, MAX_AT_ONCE, |(name, _)| name, run));
        }
    });
    assert!(failed.is_empty(), "these cases failed: {failed:?}");
}

/// Starts the node and OLM, which run for as long as `work` does. The sandbox holds the images.
pub fn with_olm<O: Olm>(work: impl FnOnce(&O, &Api, &Sandbox)) {
    let (api, images) = (&Api::start(), &Sandbox::new());
    thread::scope(|scope| {
        // The node ends when this is dropped, as it is by a panic too.
        let (_running, end) = mpsc::channel::<()>();
        scope.spawn(move || {
            let mut node = Node::new(api, images);
            while end.recv_timeout(NODE_PAUSE) == Err(RecvTimeoutError::Timeout) {
                node.tend_pods();
            }
        });
        work(&O::start(api), api, images);
    });
}

/// Runs each case on a thread of its name, which a panic then gives. Returns the names of those
/// that failed.
pub fn side_by_side<C: Sync>(
    cases: &[C],
    at_once: usize,
    name: fn(&C) -> &str,
    run: impl Fn(&C) + Sync,
) -> Vec<&str> {
    let waiting = Mutex::new(cases.iter());
    let next = || waiting.lock().unwrap().next();
    let fails = |case: &&C| {
        let thread = thread::Builder::new().name(name(case).to_owned());
        thread::scope(|scope| thread.spawn_scoped(scope, || run(case)).unwrap().join().is_err())
    };
    let work = || Vec::from_iter(iter::from_fn(next).filter(fails).map(name));
    thread::scope(|scope| {
        let workers = Vec::from_iter((0..at_once).map(|_| scope.spawn(work)));
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}

/// Gives the case an install of its name, in a new namespace of that name.
pub fn run_case<O: Olm>(
    name: &'static str,
    case: impl FnOnce(&Install<O>),
    olm: &O,
    api: &Api,
    images: &Sandbox,
) {
    let (start, notes) = (Instant::now(), RefCell::new(Notes::new(name)));
    let (namespace, notes) = (name.to_owned(), &notes);
    let install = Install { name: name.to_owned(), namespace, api, images, olm, notes };
    install.create_namespace();
    case(&install);
    notes.borrow().assert_each_fix_was_tested();
    eprintln!("{name} passed in {} s", start.elapsed().as_secs());
}

fn bystander<O: Olm>(install: &Install<O>) {
    install.publish(1, &install.with_api(1, json!({})));
    install.install();
    install.create_widget("kept", json!({}));
}
