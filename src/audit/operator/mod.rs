//! Compares the images of a bundle with the platforms that it claims.

mod claims;
mod read;
mod table;

pub use table::Table;

use super::images::Images;
use super::platform::is_linux;
use super::subject::Run;
use super::{Context, Finding, Gathered, Wanted};
use crate::base::failure::Failure;
use claims::Claims;

pub struct Operator {
    source: String,
    claims: Claims,
    images: Vec<UsedImage>,
}

struct UsedImage {
    name: String,
    /// Where the CSV first names it.
    line: usize,
    runs: Vec<Run>,
    /// It is a related image that no Linux node runs, such as a chart or a Windows agent.
    is_exempt: bool,
}

impl Operator {
    /// Lists its images, and requests the platforms that they need.
    pub fn list(&mut self, images: &mut Images, context: Context) -> Result<Gathered, Failure> {
        // A bundle may be the only source, but none of its images is.
        let context = context.alone_if(false);
        let required = self.claims.required();
        let mut findings = self.claims.gaps(!self.images.is_empty());
        for used in &mut self.images {
            match images.get_or_list(&used.name, context.settings) {
                Ok(Some(image)) => {
                    let is_related = used.runs.iter().all(|run| run.names.is_none());
                    used.is_exempt =
                        is_related && (image.is_data || !image.platforms().any(is_linux));
                    if !used.is_exempt && !required.is_empty() {
                        findings.extend(image.request(&required, &used.runs, context)?);
                    }
                }
                Ok(None) => {}
                Err(failure) => {
                    findings.push(self.claims.at(used.line, context.recover(&used.name, failure)?));
                }
            }
        }
        Ok(Gathered { findings, ..Gathered::default() })
    }

    pub fn check_claims(&self, images: &Images, table: &Table) -> Vec<Finding> {
        let (required, mut findings) = (self.claims.required(), Vec::new());
        for used in self.images.iter().filter(|used| !used.is_exempt) {
            let Some(image) = images.get(&used.name) else { continue };
            for absent in required.iter().filter(|wanted| !image.has(wanted)) {
                let finding = self.claims.missing(absent, &used.name, &image.platform_list());
                findings.push(self.claims.at(used.line, finding));
            }
        }
        let complete = table.complete.iter().filter_map(|column| column.parse::<Wanted>().ok());
        findings.extend(complete.filter_map(|platform| self.claims.unclaimed(&platform)));
        findings
    }
}
