//! One file system, and all that is asked of it: do its containers start, and what is foreign?

use std::io;
use std::path::Path;

use super::inventory::Inventory;
use super::start::{self, Container};
use super::{Allowed, Context, Counts, Examined, Finding, Gathered, Options, Wanted, foreign};
use crate::base::elf::Arch;
use crate::base::failure::{Exit, Failure};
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
}

impl Run {
    /// What `--entrypoint` asks for, or else the image's own start.
    pub fn from_options(options: &Options) -> Vec<Self> {
        let run = |program: &String| {
            let container = Container { command: vec![program.clone()], ..Container::default() };
            Self { container, names: None }
        };
        match &options.entrypoints[..] {
            [] => vec![Self::default()],
            programs => programs.iter().map(run).collect(),
        }
    }
}

/// Plain files state no platform, so the options have to.
pub fn examine_root(name: &str, files: &Inventory, context: Context) -> Result<Gathered, Failure> {
    let options = context.options;
    let usage = |cause: &str, fix| Failure::new(Exit::Usage, format!("{name} {cause}"), fix);
    if options.manifests_only {
        let fix = "name an image or a bundle, or leave out --manifests-only";
        return Err(usage("holds no bundle, and a root file system has no manifest", fix));
    }
    if options.platforms.len() > 1 {
        let cause = "is a root file system of one platform, but several are asked for";
        return Err(usage(cause, "give --platform once"));
    }
    let wanted = options.platforms.first().cloned().unwrap_or(Wanted::new(Arch::OWN));
    let (platform, allowed) = (wanted.platform(), &options.allowed);
    let subject = Subject { files, platform, arch: wanted.arch, image: None, allowed };
    let (gathered, _) = subject.examine(name, &Run::from_options(options), context)?;
    Ok(gathered)
}

impl Subject<'_> {
    pub fn is_allowed(&self, path: &Path) -> bool {
        self.allowed.iter().any(|glob| glob.covers(path))
    }

    /// Also returns the containers that fail: all, if the image as a whole has an error.
    pub fn examine(
        &self,
        name: &str,
        runs: &[Run],
        context: Context,
    ) -> Result<(Gathered, Vec<Container>), Failure> {
        let platform = &self.platform;
        let no_process = Process::default();
        let process = self.image.map_or(&no_process, |image| &image.config.process);
        let (mut started, mut failing) = (Vec::new(), Vec::new());
        let mut start_findings: Vec<Finding> = Vec::new();
        for run in runs {
            let start = start::follow(self, process, &run.container);
            started.extend(start.inodes);
            if start::has_error(&start.findings) {
                failing.push(run.container.clone());
            }
            for mut finding in start.findings {
                (finding.facts.operator, finding.facts.container) = run.names.clone().unzip();
                // Containers that share an image often fail alike.
                if start_findings.iter().all(|earlier| earlier.message != finding.message) {
                    start_findings.push(finding);
                }
            }
        }

        let lookup_failure = |error: io::Error| {
            let cause = format!("cannot follow the links of {platform}: {error}");
            Failure::new(exit_for(&error), cause, fix_for(&error))
        };
        // Past the limit of steps every lookup has failed in silence, and this one tells.
        self.files.real_path(Path::new("/")).map_err(lookup_failure)?;
        let (mut findings, counts) = foreign::find(self, &started).map_err(lookup_failure)?;
        if findings.iter().any(|finding| finding.code == codes::WRONG_BASE_IMAGE) {
            let consequences = [codes::MISSING_INTERPRETER, codes::MISSING_LIBRARY];
            start_findings.retain(|finding| !consequences.contains(&finding.code));
        }
        if start_findings.is_empty() && started.is_empty() {
            findings.extend(self.check_emptiness(&counts));
        }
        if start::has_error(&findings) {
            failing = runs.iter().map(|run| run.container.clone()).collect();
        }

        let findings = findings.into_iter().chain(start_findings);
        let findings = findings.map(|finding| context.attribute(finding, name, platform)).collect();
        let digest = self.image.and_then(|image| Some(image.digest.as_ref()?.to_string()));
        let examined =
            Examined { image: name.to_owned(), digest, platform: platform.to_string(), counts };
        Ok((Gathered { findings, examined: vec![examined] }, failing))
    }

    /// An image may well hold data alone, but a directory of it is likely the wrong one.
    fn check_emptiness(&self, counts: &Counts) -> Option<Finding> {
        let nothing = |reason: &str, fix: &str| {
            codes::NOTHING_TO_EXAMINE.finding(format!("{reason}, so nothing was examined"), fix)
        };
        let name_another = "name an image, a bundle or a root file system";
        match (self.image, counts) {
            (Some(_), _) if self.files.is_bundle() => Some(codes::NOTHING_TO_EXAMINE.finding(
                format!("the image holds a bundle, but lacks the label {PACKAGE_KEY}"),
                "give it the labels of its annotations.yaml, or name the bundle's directory",
            )),
            (Some(_), Counts { files: 0, .. }) => {
                let reason = format!("the image for {} holds no files", self.platform);
                Some(nothing(&reason, "check that its last stage copies something"))
            }
            (None, Counts { files: 0, .. }) => {
                Some(nothing("the source holds no files", name_another))
            }
            (None, Counts { matching: 0, foreign: 0, excused: 0, .. }) => {
                let reason = "the source holds neither a program nor a bundle";
                Some(nothing(reason, name_another).with_severity(Severity::Warning))
            }
            _ => None,
        }
    }
}
