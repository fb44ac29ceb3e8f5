//! Installs that are broken on a live OLM, which `ci/olm` starts, and recorded dumps of them.
//!
//! A case gets an [`install::Install`] of its own name, breaks it, and says what `doctor` has to
//! find. `CPB_CASE` names the cases to run, with commas between them. The live tests of `check` run
//! on the same harness.

pub mod api;
mod audit;
mod census;
pub mod classic;
mod diagnosis;
pub mod install;
mod needs;
mod node;
pub mod package;
mod recorded;
pub mod suite;
pub mod v1;

#[test]
#[ignore = "needs OLM's programs: run it with ci/olm"]
fn live_installs_are_diagnosed_and_fixed() {
    suite::run::<classic::Classic>();
}

#[test]
#[ignore = "needs OLM v1's programs: run it with ci/olm --v1"]
fn live_extensions_are_diagnosed_and_fixed() {
    suite::run::<v1::V1>();
}
