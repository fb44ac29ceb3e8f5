//! `cpb upgrades` on a live OLM, which `ci/olm` starts, and on recordings of it.
//!
//! A case installs something, asks for the prediction, switches the catalog or approves the plan,
//! and sees the prediction come true. `CPB_CASE` names the cases to run, with commas between them.

mod classic;
mod reader;
mod readiness;
mod recording;
mod trial;
mod v1;
mod written;

use serde_json::Value;

use crate::doctor::olm::api::Api;
use crate::doctor::olm::install::Install;
use crate::doctor::olm::suite::{Olm, chosen, run_case, side_by_side, with_olm};
use trial::Trial;

/// OLM throttles its own requests, so each further case makes every step of the others slower.
const MAX_AT_ONCE: usize = 12;

/// Its name is one word. Those of its other packages, namespaces and catalogs start with `NAME-`.
type Case<O> = (&'static str, fn(&Trial<O>));

/// What differs between classic OLM and OLM v1.
trait Upgrader: Olm {
    /// Its folder in `recorded/`.
    const NAME: &str;
    const CASES: &[&[Case<Self>]];
    /// Those that a recording has of a case.
    const RESOURCES: &[&str];
    /// A recording has the Deployments of this one too.
    const OWN_NAMESPACE: &str;

    /// Runs once, before the cases.
    fn prepare(_api: &Api) {}
    /// Runs after a case, so that OLM spends no more requests on it.
    fn clean_up(_install: &Install<Self>) {}
    /// Makes these the content of a catalog, new or not, and waits until OLM has it.
    fn serve(install: &Install<Self>, catalog: &str, entries: &[Value]);
    /// Returns once OLM has looked at the install with the catalogs as they are now, and has found
    /// no more to do.
    fn await_rest(install: &Install<Self>);
    /// The versions that OLM has set out to install, oldest first. `None` if it keeps no record.
    fn picked(install: &Install<Self>) -> Option<Vec<String>>;
    /// All that OLM says is wrong with the install.
    fn complaints(install: &Install<Self>) -> String;
}

fn run<O: Upgrader>() {
    let mut cases = O::CASES.concat();
    let chosen = chosen(&Vec::from_iter(cases.iter().map(|(name, _)| *name)));
    cases.retain(|(name, _)| chosen.contains(name));
    with_olm(|olm: &O, api, images| {
        O::prepare(api);
        let run = |&(name, case): &Case<O>| {
            run_case(name, |install| Trial::run(install, case), olm, api, images);
        };
        let failed = side_by_side(&cases, MAX_AT_ONCE, |(name, _)| name, run);
        assert!(failed.is_empty(), "these cases failed: {failed:?}");
    });
}
