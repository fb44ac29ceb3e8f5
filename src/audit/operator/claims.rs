//! The findings about what a ClusterServiceVersion's labels claim.

use super::csv::Operator;
use super::{Planned, Used};
use crate::audit::images::Named;
use crate::audit::{Finding, Wanted};
use crate::base::elf::Arch;
use crate::base::text::listed;
use crate::olm::csv::ARCH_LABEL;
use crate::report::codes::audit as codes;

impl Planned {
    /// What the CSV leaves unexamined.
    pub(super) fn gaps(&self, claims: &[String], follows_claims: bool) -> Vec<Finding> {
        let name = &self.csv.name;
        let unknown = Vec::from_iter(claims.iter().filter(|it| Arch::named(it).is_none()));
        let mut findings = Vec::new();
        if follows_claims && !unknown.is_empty() {
            let message = format!("{name} claims {}, which cpb does not know", listed(unknown, 6));
            let fix = "use Go's name for a CPU that Kubernetes runs on, or remove the label";
            findings.push(codes::UNKNOWN_ARCHITECTURE.finding(message, fix));
        }
        if self.images.is_empty() {
            let message = format!("{name} names no image, so nothing was examined");
            findings.push(codes::NOTHING_TO_EXAMINE.finding(message, "give it a deployment"));
        } else if self.held_to.is_empty() {
            let message = format!("{name} supports no known CPU, so nothing was examined");
            let fix = format!("label it {ARCH_LABEL}ARCH: supported, or pass --platform");
            findings.push(codes::NOTHING_TO_EXAMINE.finding(message, fix));
        }
        findings.into_iter().map(|it| about(&self.csv, self.csv.labels_line, it)).collect()
    }

    pub(super) fn lacks(&self, used: &Used, named: &Named, is_asked: bool) -> Vec<Finding> {
        let (name, image, present) = (&self.csv.name, &used.name, named.platforms());
        let is_absent = |one: &&Wanted| !named.variants.iter().any(|it| one.is(&it.platform));
        let absent = self.held_to.iter().filter(|_| !used.is_exempt).filter(is_absent);
        let finding = |wanted: &Wanted| {
            let (platform, arch) = (wanted.platform(), wanted.arch);
            let (claim, fix) = match () {
                _ if is_asked && !self.claimed.contains(&arch) => (
                    "does not run on",
                    format!(
                        "have that image built for {platform}, or keep the operator off such nodes"
                    ),
                ),
                _ if self.csv.claims.is_none() => (
                    "has no arch label and so claims",
                    format!("build that image for {platform}, or add {ARCH_LABEL}ARCH labels"),
                ),
                _ => (
                    "claims",
                    format!(
                        "build that image for {platform}, or remove the label {ARCH_LABEL}{arch}"
                    ),
                ),
            };
            let message = format!("{name} {claim} {platform}: {image} is only for {present}");
            let mut finding: Finding = codes::MISSING_PLATFORM.finding(message, fix);
            (finding.facts.platform, finding.facts.image) =
                (platform.to_string(), Some(image.clone()));
            about(&self.csv, used.line, finding)
        };
        absent.map(finding).collect()
    }

    pub(super) fn unclaimed(&self, complete: &[String]) -> Vec<Finding> {
        let all = complete.iter().filter_map(|platform| platform.parse::<Wanted>().ok());
        let finding = |wanted: Wanted| {
            let (name, platform, arch) = (&self.csv.name, wanted.platform(), wanted.arch);
            let message = format!("every image of {name} has {platform}, which no label claims");
            let fix = format!("if it works there, label the CSV {ARCH_LABEL}{arch}: supported");
            let mut finding: Finding = codes::UNCLAIMED_PLATFORM.finding(message, fix);
            finding.facts.platform = platform.to_string();
            about(&self.csv, self.csv.labels_line, finding)
        };
        all.filter(|wanted| !self.claimed.contains(&wanted.arch)).map(finding).collect()
    }
}

pub fn about(csv: &Operator, line: usize, mut finding: Finding) -> Finding {
    finding.facts.operator = Some(csv.name.clone());
    finding.at(&csv.file, Some(line))
}
