//! Judges the upgrade between two bundles that the user named.

use super::{Abort, Checker, Report};
use crate::base::failure::Failure;
use crate::image::source::Opened;

impl Checker {
    /// The old bundle comes first.
    pub fn pair(mut self, bundles: [(&str, &Opened); 2]) -> Result<Report, Failure> {
        for (name, source) in bundles {
            let outcome = self.check_bundle(name, source);
            outcome.map_err(|(Abort::Source(failure) | Abort::Cluster(failure))| failure)?;
        }
        self.findings.extend(self.packages.check(|_| false));
        Ok(self.into_report(None))
    }
}
