//! Runs the cases of one OLM. One cluster serves them all, since it is slow to start.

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

fn chosen_rounds<O: Olm>() -> Vec<Vec<Case<O>>> {
    let (names, mut rounds) = (case_names::<O>(), rounds::<O>());
    assert_eq!(BTreeSet::from_iter(&names).len(), names.len(), "two cases share a name");
    let Ok(choice) = env::var("CPB_CASE") else { return rounds };
    let chosen: Vec<_> = choice.split([',', ' ']).filter(|name| !name.is_empty()).collect();
    for name in &chosen {
        assert!(names.contains(name), "no case is named {name}; there are {names:?}");
    }
    for round in &mut rounds {
        round.retain(|(name, _)| *name == BYSTANDER || chosen.contains(name));
    }
    rounds
}

pub fn run<O: Olm>() {
    let rounds = chosen_rounds::<O>();
    let (api, images) = (&Api::start(), &Sandbox::new());
    let failed = thread::scope(|scope| {
        // The node ends when this is dropped, as it is by a panic too.
        let (_running, end) = mpsc::channel::<()>();
        scope.spawn(move || {
            let mut node = Node::new(api, images);
            while end.recv_timeout(NODE_PAUSE) == Err(RecvTimeoutError::Timeout) {
                node.tend_pods();
            }
        });
        let olm = O::start(api);
        Vec::from_iter(rounds.iter().flat_map(|round| run_together(round, &olm, api, images)))
    });
    assert!(failed.is_empty(), "these cases failed: {failed:?}");
}

/// Returns the names of those that failed.
fn run_together<O: Olm>(
    cases: &[Case<O>],
    olm: &O,
    api: &Api,
    images: &Sandbox,
) -> Vec<&'static str> {
    let waiting = Mutex::new(cases.iter());
    let next = || waiting.lock().unwrap().next().copied();
    let work = || {
        let failed = iter::from_fn(next).filter(|&case| !passes(case, olm, api, images));
        Vec::from_iter(failed.map(|(name, _)| name))
    };
    thread::scope(|scope| {
        let workers = Vec::from_iter((0..MAX_AT_ONCE).map(|_| scope.spawn(work)));
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}

/// On a thread of the case's name, which a panic then gives.
fn passes<O: Olm>((name, case): Case<O>, olm: &O, api: &Api, images: &Sandbox) -> bool {
    let run = || {
        let (start, notes) = (Instant::now(), RefCell::new(Notes::new(name)));
        let (namespace, notes) = (name.to_owned(), &notes);
        let install = Install { name: name.to_owned(), namespace, api, images, olm, notes };
        install.create_namespace();
        case(&install);
        notes.borrow().assert_each_fix_was_tested();
        eprintln!("{name} passed in {} s", start.elapsed().as_secs());
    };
    thread::scope(|scope| {
        thread::Builder::new().name(name.into()).spawn_scoped(scope, run).unwrap().join().is_ok()
    })
}

fn bystander<O: Olm>(install: &Install<O>) {
    install.publish(1, &install.with_api(1, json!({})));
    install.install();
    install.create_widget("kept", json!({}));
}
