//! Will this bundle unpack and install? It is read and packed by the Job's own code, so the
//! answer cannot drift from what the Job does.

mod channels;
mod manifests;
mod operator;
mod size;
mod unpacking;

pub use size::Size;
pub use unpacking::of_broken_bundle;

use crate::bundle::{self, Bundle};
use crate::configmap::DATA_LIMIT;
use crate::finding::Finding;
use crate::pack;

pub struct Checked {
    pub findings: Vec<Finding>,
    pub size: Size,
}

/// `is_image` tells that the bundle's paths are those that the Job would see.
pub fn check(bundle: &Bundle, is_image: bool) -> Result<Checked, bundle::Error> {
    let packed = pack::pack(bundle, pack::Options { gzip: true, fit: true, limit: DATA_LIMIT })?;
    let manifests = manifests::read(bundle, &packed)?;
    let size = Size::of(bundle, &packed, operator::icon(&manifests))?;

    let mut findings = channels::findings(bundle);
    findings.extend(unpacking::in_the_pod(bundle, is_image));
    findings.extend(packed.warnings().iter().filter_map(unpacking::of_warning));
    findings.extend(operator::findings(bundle, &manifests));
    findings.extend(manifests.findings);
    findings.extend(size.findings(&packed));
    Ok(Checked { findings, size })
}
