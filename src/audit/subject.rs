//! One file system, and all that is asked of it.

use std::io;

use super::inventory::Inventory;
use super::start::{self, Container};
use super::{Allowed, Audit, Counts, Examined, Finding, foreign};
use crate::base::elf::Arch;
use crate::base::failure::Failure;
use crate::base::tree::{exit_for, fix_for};
use crate::image::oci::{Image, Platform, Process};
use crate::olm::bundle::PACKAGE_KEY;
use crate::report::codes::{Severity, audit as codes};

pub struct Subject<'s> {
    pub files: &'s Inventory,
    pub platform: Platform,
    pub arch: Arch,
    /// A directory or a plain tar has none.
    pub image: Option<&'s Image>,
    pub allowed: &'s [Allowed],
}

/// One way in which an image is started.
#[derive(Clone, Default)]
pub struct Run {
    pub container: Container,
    /// The operator's and the container's names, if it is a bundle's.
    pub names: Option<(String, String)>,
    /// Whether it, or the image as a whole, was found to have an error.
    pub fails: bool,
}

impl Audit<'_> {
    /// What `--entrypoint` asks for, or else the image's own start.
    pub fn runs_of_source(&self) -> Vec<Run> {
        let of_command = |program: &String| {
            let container = Container { command: vec![program.clone()], ..Container::default() };
            Run { container, ..Run::default() }
        };
        match &self.options.entrypoints[..] {
            [] => vec![Run::default()],
            programs => programs.iter().map(of_command).collect(),
        }
    }

    pub fn examine(
        &mut self,
        name: &str,
        subject: &Subject,
        runs: &mut [Run],
    ) -> Result<(), Failure> {
        let platform = &subject.platform;
        let (findings, counts) = subject.findings(runs).map_err(|error| {
            let cause = format!("cannot follow the links of {platform}: {error}");
            Failure::new(exit_for(&error), cause, fix_for(&error))
        })?;
        findings.into_iter().for_each(|finding| self.add(name, platform, finding));
        self.report.summary.platforms.push(Examined {
            image: name.to_owned(),
            digest: subject.image.and_then(|image| Some(image.digest.as_ref()?.to_string())),
            platform: platform.to_string(),
            counts,
        });
        Ok(())
    }
}

impl Subject<'_> {
    fn findings(&self, runs: &mut [Run]) -> io::Result<(Vec<Finding>, Counts)> {
        let has_error = |all: &[Finding]| all.iter().any(|it| it.severity == Severity::Error);
        let no_process = Process::default();
        let process = self.image.map_or(&no_process, |image| &image.config.process);
        let (mut programs, mut of_starts) = (Vec::new(), Vec::<Finding>::new());
        for run in runs.iter_mut() {
            let start = start::follow(self, process, &run.container);
            run.fails = has_error(&start.findings);
            programs.extend(start.programs);
            for mut finding in start.findings {
                (finding.facts.operator, finding.facts.container) = run.names.clone().unzip();
                if of_starts.iter().all(|earlier| earlier.message != finding.message) {
                    of_starts.push(finding);
                }
            }
        }
        // Past the limit of steps every lookup fails, and so does this one.
        self.files.real_path("/".as_ref())?;

        let (mut findings, counts) = foreign::find(self, &programs)?;
        if findings.iter().any(|finding| finding.code == codes::WRONG_BASE_IMAGE) {
            let follows_from_it = [codes::MISSING_INTERPRETER, codes::MISSING_LIBRARY];
            of_starts.retain(|finding| !follows_from_it.contains(&finding.code));
        }
        if of_starts.is_empty() && programs.is_empty() {
            findings.extend(self.emptiness(&counts));
        }
        let all_fail = has_error(&findings);
        runs.iter_mut().for_each(|run| run.fails |= all_fail);
        findings.extend(of_starts);
        Ok((findings, counts))
    }

    /// An image may well hold data alone, but a directory of it is likely the wrong one.
    fn emptiness(&self, counts: &Counts) -> Option<Finding> {
        if self.image.is_some() && self.files.is_bundle() {
            let message = format!("the image holds a bundle, but lacks the label {PACKAGE_KEY}");
            let fix = "give it the labels of its annotations.yaml, or name the bundle's directory";
            return Some(codes::NOTHING_TO_EXAMINE.finding(message, fix));
        }
        let (severity, lack) = match counts {
            Counts { files: 0, .. } => (Severity::Error, "no files"),
            Counts { matching: 0, foreign: 0, excused: 0, .. } if self.image.is_none() => {
                (Severity::Warning, "neither a program nor a bundle")
            }
            _ => return None,
        };
        let (holder, fix) = match self.image {
            Some(_) => (
                format!("the image for {}", self.platform),
                "check that its last stage copies something",
            ),
            None => ("the source".into(), "name an image, a bundle or a root file system"),
        };
        let message = format!("{holder} holds {lack}, so nothing was examined");
        Some(codes::NOTHING_TO_EXAMINE.finding(message, fix).with_severity(severity))
    }
}
