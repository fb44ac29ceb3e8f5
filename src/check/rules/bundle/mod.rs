//! Rules that need a whole bundle.

mod apis;
mod image;
pub mod manifests;
mod operator;
mod opm;
pub mod size;
mod stock_job;
pub mod unpacking;

use std::rc::Rc;

use crate::base::failure::Failure;
use crate::check::cluster::Cluster;
use crate::check::findings::{Finding, Findings};
use crate::image::source::Opened;
use crate::olm::bundle::{Bundle, Contents, File};
use crate::olm::field::Place;
use crate::olm::target::Target;
use manifests::StoredSize;

/// A bundle under check, with what is known of its manifests once their documents are gone.
pub struct Subject<'b> {
    source: &'b Opened,
    pub bundle: &'b Bundle<'b>,
    target: Target,
    pub contents: Contents<'b>,
    /// A file could not be decoded, so whatever seems to be missing may be in it.
    pub is_incomplete: bool,
    /// Each file with its key in the ConfigMap.
    stored: Vec<(&'b File, String, Rc<StoredSize>)>,
    invalid_cas: Vec<(&'b File, Place)>,
    /// These two are of the last ClusterServiceVersion so far, and void if another follows it.
    csv_findings: Vec<Finding>,
    icon_bytes: u64,
}

impl<'b> Subject<'b> {
    pub fn new(source: &'b Opened, bundle: &'b Bundle, target: Target) -> Self {
        Self {
            source,
            bundle,
            target,
            contents: Contents::new(bundle),
            is_incomplete: bundle.lacks_files,
            stored: Vec::new(),
            invalid_cas: Vec::new(),
            csv_findings: Vec::new(),
            icon_bytes: 0,
        }
    }

    /// For when every manifest has been added. It fails only if the cluster does.
    pub fn check(
        &mut self,
        cluster: Option<&mut Cluster>,
        findings: &mut Findings,
    ) -> Result<(), Failure> {
        findings.extend(self.csv_findings.drain(..));
        opm::package_and_channels(self.bundle, findings);
        operator::check(self, findings);
        apis::check(self, cluster, findings)?;
        opm::check(self.bundle, findings);
        image::check(self, findings);
        stock_job::check(self, findings);
        Ok(())
    }
}
