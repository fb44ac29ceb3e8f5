//! Will this image, or this operator's images, start on that CPU? See `docs/audit.md`.
//!
//! This file is the driver. Every other part takes what it reads, and returns what it found.

mod allowed;
mod bundle_image;
mod catalog;
mod content;
mod foreign;
mod images;
mod inventory;
mod operator;
mod platform;
mod sources;
mod start;
mod subject;
mod summary;
#[cfg(test)]
mod tests;

pub use allowed::Allowed;
pub use platform::Wanted;

use crate::base::failure::{Exit, Failure};
use crate::image::oci::{Platform, Settings};
use crate::image::source::Source;
use crate::report;
use crate::report::codes::audit as codes;
use bundle_image::BlobCache;
use images::Images;
use operator::{Operator, Table};
use sources::{Auditable, Expansion};
use subject::Subject;
use summary::{Counts, Examined, Facts, Resolved, Summary};

pub struct Options {
    /// With none, what a bundle claims, all of an image, and this machine's for plain files.
    pub platforms: Vec<Wanted>,
    pub allowed: Vec<Allowed>,
    /// Programs to follow in place of an image's own.
    pub entrypoints: Vec<String>,
    pub manifests_only: bool,
}

pub type Report = report::Report<Summary, Facts>;
type Finding = report::Finding<Facts>;

/// What every part is given.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    options: &'a Options,
    settings: &'a Settings,
    /// The only state that the parts share. It changes no result.
    blobs: &'a BlobCache,
    /// The report is about nothing but the image or the files at hand.
    is_alone: bool,
}

/// What a part found.
#[derive(Default)]
pub struct Gathered {
    findings: Vec<Finding>,
    examined: Vec<Examined>,
}

/// A source that could not even be parsed counts as one that cannot be read.
pub fn audit(
    sources: Vec<Result<Source, Failure>>,
    settings: &Settings,
    options: &Options,
) -> Result<Report, Failure> {
    let blobs = &BlobCache::default();
    let context = Context { options, settings, blobs, is_alone: sources.len() == 1 };
    let (mut images, mut operators) = (Images::default(), Vec::new());
    let mut gathered = Gathered::default();

    for source in sources {
        let Expansion { targets, skipped, is_single } = sources::expand(source, context);
        let context = context.alone_if(is_single);
        gathered.findings.extend(skipped);
        for (name, target) in targets {
            let outcome = target.and_then(|target| match target {
                Auditable::Image(listing) => images.add(&name, listing, context),
                Auditable::Root(files) => subject::examine_root(&name, &files, context),
                Auditable::Bundle(opened) => {
                    let mut operator = Operator::read(&name, &opened, options)?;
                    let listed = operator.list(&mut images, context)?;
                    operators.push(operator);
                    Ok(listed)
                }
            });
            match outcome {
                Ok(more) => gathered.extend(more),
                Err(failure) => gathered.findings.push(context.recover(&name, failure)?),
            }
        }
    }
    // Layers are read only now that all images are known, so that a shared one is read once.
    gathered.extend(images.examine(context.alone_if(operators.is_empty()))?);

    let Gathered { mut findings, examined } = gathered;
    let tables: Vec<_> = operators.iter().map(|operator| Table::new(operator, &images)).collect();
    for (operator, table) in operators.iter().zip(&tables) {
        findings.extend(operator.check_claims(&images, table));
    }
    // A wrong base image goes first, as it explains whatever else is wrong.
    findings.sort_by_key(|finding| finding.code != codes::WRONG_BASE_IMAGE);
    let summary = Summary { images: images.resolved(), platforms: examined, operators: tables };
    Ok(Report { summary, findings })
}

impl Gathered {
    fn extend(&mut self, more: Self) {
        self.findings.extend(more.findings);
        self.examined.extend(more.examined);
    }
}

impl Context<'_> {
    fn alone_if(self, condition: bool) -> Self {
        Self { is_alone: self.is_alone && condition, ..self }
    }

    /// Among several sources, one that cannot be read is a finding and stops nothing.
    fn recover(self, name: &str, failure: Failure) -> Result<Finding, Failure> {
        if self.is_alone || failure.exit == Exit::Usage {
            return Err(failure);
        }
        Ok(not_examined(name, failure))
    }

    /// Says which image and platform a finding is about.
    fn attribute(self, mut finding: Finding, name: &str, platform: &Platform) -> Finding {
        if !self.is_alone {
            finding.message = format!("{name}: {}", finding.message);
        }
        finding.facts.image = Some(name.to_owned());
        finding.facts.platform = platform.to_string();
        finding
    }
}

fn not_examined(name: &str, Failure { cause, fix, .. }: Failure) -> Finding {
    let message = if cause.contains(name) { cause } else { format!("{name}: {cause}") };
    let mut finding: Finding = codes::NOT_EXAMINED.finding(message, fix);
    if !name.is_empty() {
        finding.facts.image = Some(name.to_owned());
    }
    finding
}
