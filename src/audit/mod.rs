//! Will this image, or this operator's images, start on that CPU? See `docs/audit.md`.
//!
//! All sources are listed first. Only then are layers read, so that shared ones are read once.

mod allowed;
mod bundle_image;
mod catalog;
mod content;
mod describe;
mod foreign;
mod images;
mod inventory;
mod layers;
mod operator;
mod platform;
mod sources;
mod start;
mod subject;

use serde::Serialize;

pub use allowed::Allowed;
pub use foreign::{Foreign, Paths};
pub use operator::Table;
pub use platform::Wanted;

use crate::base::failure::{Exit, Failure};
use crate::image::oci::Settings;
use crate::image::source::Source;
use crate::report;
use crate::report::codes::audit as codes;
use subject::Subject;

pub struct Options {
    /// With none, what a bundle claims, all of an image, and this machine's for plain files.
    pub platforms: Vec<Wanted>,
    pub allowed: Vec<Allowed>,
    /// Programs to follow in place of an image's own.
    pub entrypoints: Vec<String>,
    pub manifests_only: bool,
}

pub type Report = report::Report<Summary, Facts>;
pub type Finding = report::Finding<Facts>;

#[derive(Default, Serialize)]
pub struct Summary {
    pub images: Vec<Resolved>,
    pub platforms: Vec<Examined>,
    pub operators: Vec<Table>,
}

#[derive(Default, Serialize)]
pub struct Facts {
    /// Empty where it is about no one platform.
    pub platform: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operator: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// The programs that ran before the start failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub through: Vec<String>,
    #[serde(flatten)]
    pub foreign: Option<Foreign>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paths: Option<Paths>,
}

/// What an image's name stood for.
#[derive(Serialize)]
pub struct Resolved {
    pub image: String,
    pub digest: Option<String>,
    /// All that it has, examined or not.
    pub platforms: Vec<String>,
    #[serde(skip)]
    pub is_source: bool,
}

/// One file system that was read.
#[derive(Serialize)]
pub struct Examined {
    pub image: String,
    /// That of this platform's manifest.
    pub digest: Option<String>,
    pub platform: String,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Default, Serialize)]
pub struct Counts {
    pub files: usize,
    /// The ELF files among them, in three kinds.
    pub matching: usize,
    pub foreign: usize,
    pub excused: usize,
}

struct Audit<'a> {
    options: &'a Options,
    settings: &'a Settings,
    report: Report,
    images: images::Images,
    operators: Vec<operator::Planned>,
    inspector: inventory::Inspector,
    bundle_layers: bundle_image::SmallLayers,
    /// There is one image or bundle in all, so a failure to read it is the command's own.
    is_alone: bool,
}

/// A source that could not even be parsed counts as one that cannot be read.
pub fn audit(
    sources: Vec<Result<Source, Failure>>,
    settings: &Settings,
    options: &Options,
) -> Result<Report, Failure> {
    let mut audit = Audit {
        options,
        settings,
        report: Report { summary: Summary::default(), findings: Vec::new() },
        images: Default::default(),
        operators: Vec::new(),
        inspector: Default::default(),
        bundle_layers: Default::default(),
        is_alone: sources.len() == 1,
    };
    for source in sources {
        // What was typed may hold a password, and the failure names it safely.
        let name = source.as_ref().map(Source::to_string).unwrap_or_default();
        let added = source.and_then(|source| audit.add_source(&source));
        added.or_else(|failure| audit.go_on_without(&name, failure))?;
    }
    audit.examine_images()?;
    audit.judge_operators();
    audit.report.summary.images = audit.images.resolved();
    // It explains whatever else is wrong.
    let findings = &mut audit.report.findings;
    let bases = Vec::from_iter(findings.extract_if(.., |it| it.code == codes::WRONG_BASE_IMAGE));
    findings.splice(..0, bases);
    Ok(audit.report)
}

impl Audit<'_> {
    fn go_on_without(&mut self, name: &str, failure: Failure) -> Result<(), Failure> {
        if self.is_alone || failure.exit == Exit::Usage {
            return Err(failure);
        }
        let is_named = failure.cause.contains(name);
        let message = if is_named { failure.cause } else { format!("{name}: {}", failure.cause) };
        let mut finding: Finding = codes::NOT_EXAMINED.finding(message, failure.fix);
        finding.facts.image = Some(name.to_owned()).filter(|name| !name.is_empty());
        self.report.findings.push(finding);
        Ok(())
    }

    /// Adds a finding about one platform of the image or the files called `name`.
    fn add(&mut self, name: &str, platform: &impl ToString, mut finding: Finding) {
        if !self.is_alone {
            finding.message = format!("{name}: {}", finding.message);
        }
        (finding.facts.image, finding.facts.platform) =
            (Some(name.to_owned()), platform.to_string());
        self.report.findings.push(finding);
    }
}
