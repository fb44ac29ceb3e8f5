//! Finds the installs that are stuck, and why.
//!
//! A [`Snapshot`] is filled from a cluster or from a dump (`cluster`). Each Subscription becomes an
//! `Install` that stands at some [`Stage`], and the rules of that stage look for a cause (`stages`).
//! Those for pods are the same at every stage (`pod`). A finding comes with commands (`fix`).

mod adoption;
mod context;
mod describe;
mod examine;
mod finding;
mod fix;
mod install;
mod pod;
mod save;
mod stages;
mod summary;

pub use adoption::{Adoption, Way};
pub use examine::{read_cluster, read_dumps};
pub use finding::{Facts, JobFacts, NodeFacts, Progress, Stage};
pub use fix::Kubectl;
pub use save::saved_dump;
pub use summary::{InstallLine, State, Summary};

use crate::cluster::Snapshot;
use crate::report;
use context::Context;

pub type Report = report::Report<Summary, Facts>;

pub fn diagnose(snapshot: &Snapshot, kubectl: &Kubectl) -> Report {
    let context = Context::new(snapshot, kubectl);
    let verdicts = stages::judge(&context);
    Report { summary: Summary::of(&context, &verdicts), findings: verdicts.findings }
}
