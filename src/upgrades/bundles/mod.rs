//! The upgrade from one bundle to another.

#[allow(dead_code)]
mod change;
#[allow(dead_code)]
mod crds;

use super::Side;
use crate::base::failure::Failure;
use crate::check::{Checker, Options, Report};
use crate::olm::target::Target;

pub fn compare(old: &Side, new: &Side, target: Target, _verbose: bool) -> Result<Report, Failure> {
    let checker = Checker::new(Options::offline(target));
    checker.pair([(&old.name, &old.source), (&new.name, &new.source)])
}
