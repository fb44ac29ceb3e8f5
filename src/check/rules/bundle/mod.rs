//! Rules that need a whole bundle.

mod apis;
mod collisions;
mod image;
mod manifests;
mod metadata;
mod operator;
mod opm;
mod references;
pub mod size;
mod stock_job;
pub mod unpacking;
mod v1;

use std::collections::BTreeSet;
use std::rc::Rc;

use super::cache::Cache;
use super::file::StoredSize;
use super::object::references::Reference;
use super::properties::CEL_CONSTRAINT;
use crate::check::findings::{Finding, Findings};
use crate::check::{Abort, Options};
use crate::image::source::Opened;
use crate::olm::bundle::{Bundle, Contents, File};
use crate::olm::configmap;
use crate::olm::target::{Olm, Targets};
use size::Size;

/// The bundle that is being checked, with what outlives its manifests' documents.
pub struct Checked<'b> {
    source: &'b Opened,
    pub bundle: &'b Bundle<'b>,
    options: &'b Options,
    pub contents: Contents<'b>,
    /// A file could not be decoded, so whatever seems to be missing may be in it.
    is_incomplete: bool,
    /// The same for classic OLM alone, which fails on that document.
    has_empty_first_document: bool,
    /// OLM v1 cannot read some file to its end.
    is_incomplete_for_v1: bool,
    pub not_judged: BTreeSet<&'static str>,
    /// Each file with its key in the ConfigMap.
    stored: Vec<(&'b File, String, Rc<StoredSize>)>,
    /// What is wrong with a CRD's `spec.conversion`, by the CRD's name.
    conversion_findings: Vec<(String, Finding)>,
    /// These three are of the last ClusterServiceVersion so far, and void if another follows it.
    csv_findings: Vec<Finding>,
    references: Vec<Reference>,
    icon_bytes: u64,
}

impl<'b> Checked<'b> {
    pub fn new(source: &'b Opened, bundle: &'b Bundle, options: &'b Options) -> Self {
        Self {
            source,
            bundle,
            options,
            contents: Contents::default(),
            is_incomplete: bundle.lacks_files,
            stored: Vec::new(),
            has_empty_first_document: false,
            is_incomplete_for_v1: false,
            not_judged: BTreeSet::new(),
            conversion_findings: Vec::new(),
            references: Vec::new(),
            csv_findings: Vec::new(),
            icon_bytes: 0,
        }
    }

    pub fn check(
        &mut self,
        cache: &mut Cache,
        findings: &mut Findings,
    ) -> Result<Option<Size>, Abort> {
        for (file, key) in configmap::load_order(self.bundle) {
            match self.bundle.content(file) {
                Ok(content) => {
                    let manifest = cache.check(&content, self.options).map_err(Abort::Cluster)?;
                    self.stored.push((file, key, Rc::clone(&manifest.size)));
                    self.add(file, &manifest, findings);
                }
                Err(error) => {
                    findings.push(unpacking::finding_for(error).map_err(Abort::Source)?);
                    self.is_incomplete = true;
                }
            }
        }
        findings.extend(self.csv_findings.drain(..));
        self.add_conversion_findings(findings);
        let is_embedded = self.source.is_embedded;
        if is_embedded {
            // Some catalogs embed the ClusterServiceVersion alone, for the console to show.
            self.is_incomplete |= self.bundle.files.len() == 1 && self.contents.installed.is_some();
        } else {
            opm::package_and_channels(self.bundle, findings);
        }
        operator::check(self, findings);
        apis::check(self, findings).map_err(Abort::Cluster)?;
        references::check(self, findings).map_err(Abort::Cluster)?;
        if !is_embedded {
            opm::check(self.bundle, findings);
            if metadata::check(self, findings) && self.options.target.olm == Olm::Classic {
                self.not_judged.insert(CEL_CONSTRAINT);
            }
            image::check(self, findings);
        }
        collisions::check(self, findings);
        v1::check(self, findings);
        // The size is that of the image's files, which may be written in another way.
        if self.options.target.olm == Olm::V1 || is_embedded {
            return Ok(None);
        }
        stock_job::check(self, findings);
        size::check(self, findings).map_err(Abort::Source)
    }

    /// Whether the target's OLM has no object here that could not be read.
    pub fn is_complete(&self) -> bool {
        let olm = self.options.target.olm;
        self.where_complete().is_some_and(|targets| targets.has_olm(olm))
            && (olm == Olm::Classic || !self.is_incomplete_for_v1)
    }

    /// The targets on which what seems to be missing is missing.
    fn where_complete(&self) -> Option<Targets> {
        let targets = if self.has_empty_first_document { Targets::V1 } else { Targets::ALL };
        (!self.is_incomplete).then_some(targets)
    }
}
