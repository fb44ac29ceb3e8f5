//! Will these bundles install, and these catalogs upgrade their users? A bundle is read and packed
//! by the Job's own code, so the answer cannot drift from what the Job does.

mod bundle;
mod catalog;
mod cluster;
pub mod diagram;
mod findings;
mod folding;
mod judge;
mod options;
mod pair;
mod rules;
mod summary;
mod verdict;

pub use catalog::{CheckedCatalog, ensure_packages_exist};
pub use cluster::{Cluster, gates_of};
pub use findings::{Facts, Finding, Subject, brief};
pub use folding::fold_versions;
pub use options::{Options, Sizes};
pub use pair::Assessed;
pub use rules::package::{Broken, CheckedPackage, Published, VERSIONS_SHOWN};
pub use summary::Report;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, mem};

use crate::base::failure::Failure;
use crate::image::source::Opened;
use crate::olm::bundle::Found;
use crate::olm::target::{Target, Unpacker};
use crate::report::codes::{Code, check as codes};
use crate::report::left_out;
use bundle::{Examined, Role};
use findings::Mention;
use rules::bundle::size::Size;
use rules::cache::Cache;
use rules::package::Folders;
use summary::Summary;
use verdict::{CatalogVerdict, Verdict};

/// For a bundle that is unpacked and gets no InstallPlan, on a release that is not known.
pub fn check(source: &Opened) -> Result<Report, Failure> {
    let target = Target { unpacker: Unpacker::Cpb, ..Target::DEFAULT };
    let mut report = Checker::new(Options::offline(target)).only_bundle("", source)?;
    report
        .findings
        .retain(|finding| may_stop_the_plan(finding.code, finding.facts.field.as_deref()));
    Ok(report)
}

/// Others stop a bundle before it is unpacked, or after its plan is made.
pub fn may_stop_the_plan(code: Code, field: Option<&str>) -> bool {
    const READ_LATER: [&str; 5] = [
        "spec.install.spec.deployments",
        "spec.webhookdefinitions",
        "spec.apiservicedefinitions",
        "spec.nativeAPIs",
        "spec.relatedImages",
    ];
    let field = field.unwrap_or_default();
    if READ_LATER.iter().any(|start| field.starts_with(start)) {
        return [codes::WRONG_TYPE, codes::INVALID_QUANTITY].contains(&code);
    }
    ![codes::LOOSE_VERSION, codes::KUBE_TOO_OLD, codes::CRD_NOT_ESTABLISHED].contains(&code)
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
    not_judged: BTreeSet<&'static str>,
    working_directory: PathBuf,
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
            not_judged: BTreeSet::new(),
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
        let Examined { size, .. } = self.check_bundle(name, source, Role::Named)?;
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
            let role = if input.is_named { Role::Named } else { Role::Found };
            self.check_bundle(&input.name, &source, role)?;
        }
        Ok(())
    }

    fn check_folders(&mut self) {
        let folders = mem::take(&mut self.folders);
        let packages = folders.check(&self.options, &mut self.findings, &mut self.not_judged);
        if self.options.keeps_packages && !packages.is_empty() {
            self.catalogs.push(CheckedCatalog { packages, is_incomplete: false, places: None });
        }
    }

    fn into_report(self, size: Option<Size>) -> Report {
        let mut summary = Summary::new(&self.options, size, self.verdicts);
        (summary.catalogs, summary.checked) = (self.catalog_verdicts, self.catalogs);
        summary.not_judged = self.not_judged;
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
}
