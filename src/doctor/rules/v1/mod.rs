//! The rules of OLM v1. Its conditions state the first error that it met, which is often only a
//! symptom, and call an extension installed whether or not its operator runs.

mod account;
mod apply;
mod bundle;
mod case;
pub mod catalog;
pub mod controllers;
mod crd;
pub mod deletion;
pub mod error;
mod ownership;
pub mod pods;
mod pull;
pub mod remarks;
mod resolution;
mod selection;
pub mod stalled;

use std::time::Duration;

use crate::cluster::objects::Id;
use crate::doctor::context::Context;
use crate::doctor::finding::Finding;
use crate::doctor::fix::{Step, choice};
use crate::doctor::install::{Extended, Install};
use crate::doctor::rule::{Cause, Outcome};

const EXTENSION: &str = "clusterextension";
const CATALOG: &str = "clustercatalog";

/// What is applied together arrives one by one, and OLM fails until all of it is there.
const TIME_TO_RETRY: Duration = Duration::from_secs(15);

fn global(name: &str) -> Id {
    Id::new("", name)
}

/// Deletes an extension, and leaves all that it has applied.
fn orphan(extension: &str) -> Step {
    choice::delete("clusterextension --cascade=orphan", &global(extension))
}

/// Whether what all extensions share bears on the installs that were chosen.
fn is_of_interest(context: &Context) -> bool {
    context.coverage.choice.namespace.is_none() || context.chosen_extensions().next().is_some()
}

/// The finding is reported and names these, even where a stronger cause explains their state.
fn stopping<'s>(installs: &[&'s Extended<'s>], mut finding: Finding) -> Outcome<'s> {
    finding.facts.extensions.extend(installs.iter().map(|install| install.name().to_owned()));
    let may_stop = installs.iter().copied().map(Install::Extension).collect();
    Cause { may_stop, ..Cause::fault(finding) }.into()
}
