//! Will these bundles unpack and install? They are read and packed by the Job's own code, so the
//! answer cannot drift from what the Job does. An error is only what stops an install.

mod catalog;
mod cluster;
pub mod diagram;
mod findings;
mod folding;
mod judge;
mod pair;
mod rules;
mod summary;
mod verdict;

pub use catalog::{CheckedCatalog, ensure_packages_exist};
pub use cluster::Cluster;
pub use findings::{Facts, Finding, Subject, brief};
pub use folding::fold_versions;
pub use pair::Pair;
pub use rules::package::{Broken, CheckedPackage, VERSIONS_SHOWN};
pub use summary::Report;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{env, mem};

use crate::base::failure::Failure;
use crate::base::limits;
use crate::image::source::Opened;
use crate::olm::bundle::Found;
use crate::olm::outline::Outline;
use crate::olm::target::{Olm, Target, Unpacker};
use crate::report::codes::check as codes;
use crate::report::left_out;
use findings::{Findings, Mention};
use judge::Judge;
use pair::Examined;
use rules::bundle::size::Size;
use rules::bundle::{Checked, unpacking};
use rules::cache::Cache;
use rules::package::{Declared, Folders, Member};
use summary::Summary;
use verdict::{CatalogVerdict, OnV1, Verdict};

/// For a bundle that is unpacked and gets no InstallPlan, on a release that is not known.
pub fn check(source: &Opened) -> Result<Report, Failure> {
    let target = Target { unpacker: Unpacker::Cpb, ..Target::DEFAULT };
    let mut report = Checker::new(Options::offline(target)).only_bundle("", source)?;
    report.findings.retain(may_stop_the_plan);
    Ok(report)
}

/// Others stop a bundle before it is unpacked, or after its plan is made.
fn may_stop_the_plan(finding: &Finding) -> bool {
    const READ_LATER: [&str; 5] = [
        "spec.install.spec.deployments",
        "spec.webhookdefinitions",
        "spec.apiservicedefinitions",
        "spec.nativeAPIs",
        "spec.relatedImages",
    ];
    let field = finding.facts.field.as_deref().unwrap_or_default();
    if READ_LATER.iter().any(|start| field.starts_with(start)) {
        return [codes::WRONG_TYPE, codes::INVALID_QUANTITY].contains(&finding.code);
    }
    ![codes::LOOSE_VERSION, codes::KUBE_TOO_OLD, codes::CRD_NOT_ESTABLISHED].contains(&finding.code)
}

/// Adds what the search for the bundles could not read, or left out.
pub fn add_gaps(report: &mut Report, found: &Found) {
    for (path, error) in &found.unreadable {
        let message = format!("{error}, so no bundle in it was checked");
        let fix = "let this user read it, or name only the folders beside it";
        let finding: Finding = codes::UNREADABLE.finding(message, fix);
        let name = path.to_string_lossy();
        report.findings.push(finding.in_file(path).in_bundle(&name));
        report.summary.bundles.push(Verdict::new(name.into()));
    }
    for (path, reason) in &found.left_out {
        let finding: Finding = left_out::finding(path, *reason);
        report.findings.push(finding.in_bundle(&path.to_string_lossy()));
    }
}

pub struct Checker {
    options: Options,
    cache: Cache,
    folders: Folders,
    findings: Vec<Finding>,
    verdicts: Vec<Verdict>,
    catalog_verdicts: Vec<CatalogVerdict>,
    catalogs: Vec<CheckedCatalog>,
    working_directory: PathBuf,
}

/// The same for every bundle of a run.
pub struct Options {
    pub target: Target,
    /// For dry runs.
    pub cluster: Option<Cluster>,
    pub sizes: Sizes,
    /// Whether the report also tells what OLM v1 would say.
    pub compares_v1: bool,
    /// Of a catalog, only these are judged. Empty for all.
    pub packages: Vec<String>,
    /// Whether the report keeps the packages, for their graphs.
    pub keeps_packages: bool,
}

/// One source of several.
pub struct Input {
    pub name: String,
    pub source: Result<Opened, Failure>,
    /// Whether it is known to be a catalog. An image or a tar tells once it is opened.
    pub is_catalog: bool,
    /// Whether the user named it, and not a folder above it.
    pub is_named: bool,
}

/// When the report shows a bundle's sizes, which are slow to measure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sizes {
    Never,
    NearLimit,
    Always,
}

impl Options {
    fn selects(&self, package: &str) -> bool {
        self.packages.is_empty() || self.packages.iter().any(|name| name == package)
    }

    pub fn offline(target: Target) -> Self {
        Self {
            target,
            cluster: None,
            sizes: Sizes::Never,
            compares_v1: false,
            packages: Vec::new(),
            keeps_packages: false,
        }
    }
}

/// How a bundle came to be checked.
#[derive(Clone, Copy)]
enum Role {
    File {
        is_named: bool,
    },
    /// In a catalog, which may be for a release of its own.
    Embedded {
        target: Target,
    },
}

/// What failed, so that a bundle got no verdict.
enum Abort {
    Source(Failure),
    Cluster(Failure),
}

impl From<Abort> for Failure {
    fn from((Abort::Source(failure) | Abort::Cluster(failure)): Abort) -> Self {
        failure
    }
}

impl Checker {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            cache: Cache::default(),
            folders: Folders::default(),
            findings: Vec::new(),
            verdicts: Vec::new(),
            catalog_verdicts: Vec::new(),
            catalogs: Vec::new(),
            working_directory: env::current_dir().unwrap_or_default(),
        }
    }

    pub fn one(mut self, input: Input) -> Result<Report, Failure> {
        let source = input.source?;
        if self.check_catalogs(&input.name, &source, input.is_catalog)? {
            return Ok(self.into_report(None));
        }
        self.only_bundle(&input.name, &source)
    }

    fn only_bundle(mut self, name: &str, source: &Opened) -> Result<Report, Failure> {
        let Examined { size, .. } = self.check_bundle(name, source)?;
        self.check_folders();
        Ok(self.into_report(size))
    }

    /// A source that cannot be opened is a finding here.
    pub fn several(mut self, inputs: &mut dyn Iterator<Item = Input>) -> Result<Report, Failure> {
        self.options.sizes = Sizes::Never;
        for input in inputs {
            let name = input.name.clone();
            match self.check_input(input) {
                Ok(()) => {}
                Err(Abort::Source(Failure { cause, fix, .. })) => {
                    let finding: Finding = codes::CANNOT_OPEN.finding(cause, fix);
                    self.findings.push(finding.in_bundle(&name));
                    self.verdicts.push(Verdict::new(name));
                }
                Err(Abort::Cluster(failure)) => return Err(failure),
            }
        }
        self.check_folders();
        for Finding { file, facts, .. } in &mut self.findings {
            let bundle = facts.bundle.trim_start_matches("./");
            let is_told = file.as_ref().is_some_and(|file| Path::new(file).starts_with(bundle));
            if !is_told && facts.mention == Mention::Nothing {
                facts.mention = Mention::Bundle;
            }
        }
        Ok(self.into_report(None))
    }

    fn check_input(&mut self, input: Input) -> Result<(), Abort> {
        let source = input.source.map_err(Abort::Source)?;
        if !self.check_catalogs(&input.name, &source, input.is_catalog)? {
            self.check_bundle_as(&input.name, &source, Role::File { is_named: input.is_named })?;
        }
        Ok(())
    }

    fn check_folders(&mut self) {
        let folders = mem::take(&mut self.folders);
        let packages = folders.check(self.options.target.olm, &mut self.findings);
        if self.options.keeps_packages && !packages.is_empty() {
            self.catalogs.push(CheckedCatalog { packages, is_incomplete: false, places: None });
        }
    }

    fn into_report(self, size: Option<Size>) -> Report {
        let mut summary = Summary::new(&self.options, size, self.verdicts);
        (summary.catalogs, summary.checked) = (self.catalog_verdicts, self.catalogs);
        Report { summary, findings: self.findings }
    }

    /// Gives a path as the report shows it. Editors and GitHub look it up from the working
    /// directory.
    fn shown_in(&self, source: &Opened) -> impl Fn(&Path) -> PathBuf + use<> {
        let base = if source.is_on_host { self.working_directory.clone() } else { "/".into() };
        move |path| match path.strip_prefix(&base) {
            Ok(below) if below != "" => below.to_owned(),
            _ => path.to_owned(),
        }
    }

    fn check_bundle(&mut self, name: &str, source: &Opened) -> Result<Examined, Abort> {
        self.check_bundle_as(name, source, Role::File { is_named: true })
    }

    fn check_bundle_as(
        &mut self,
        name: &str,
        source: &Opened,
        role: Role,
    ) -> Result<Examined, Abort> {
        let mut findings = Findings::new(limits::MAX_FINDINGS_IN_A_BUNDLE);
        let (bundle, unpacks) = unpacking::survey(source, &mut findings).map_err(Abort::Source)?;
        let mut checked = bundle.as_ref().map(|bundle| Checked::new(source, bundle, &self.options));
        let mut size = None;
        if let Some(checked) = &mut checked {
            size = checked.check(&mut self.cache, &mut findings)?;
        }
        if let Some(failure) = source.tree.failure() {
            return Err(Abort::Source(failure));
        }
        let (shown, mut verdict) = (self.shown_in(source), Verdict::new(name.to_owned()));
        let named = bundle.as_ref().and_then(|bundle| bundle.annotations.openshift_releases());
        let target = match &role {
            Role::File { .. } => &self.options.target,
            Role::Embedded { target } => target,
        };
        let (judge, findings) = (Judge::new(target, target.olm, named), findings.into_list());
        let mut outline = Rc::default();
        if let Some(checked) = &checked {
            let is_complete = checked.is_complete();
            outline = Rc::new(Outline::new(&checked.contents, target.olm, is_complete, &shown));
            verdict.describe(checked);
        }
        if let (Some(checked), Role::File { is_named }) = (&checked, role) {
            let (outline, source) = (Rc::clone(&outline), name.to_owned());
            let member = Member { name: outline.name.clone(), source, outline, judge, is_named };
            self.folders.add(Declared::new(member, checked, &shown));
            if self.options.compares_v1 {
                let on_v1 = Judge::new(&self.options.target, Olm::V1, named);
                verdict.olm_v1 = Some(OnV1::new(on_v1, judge.releases, &findings));
            }
        }
        verdict.judged_for(judge.releases);
        for mut finding in findings.into_iter().filter_map(|finding| judge.grade(finding)) {
            finding.file = finding.file.map(|file| shown(file.as_ref()).display().to_string());
            self.findings.push(finding.in_bundle(name));
        }
        self.verdicts.push(verdict);
        Ok(Examined { size: size.filter(|_| unpacks), outline, judge })
    }
}
