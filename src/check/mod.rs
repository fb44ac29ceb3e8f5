//! Will these bundles unpack and install? They are read and packed by the Job's own code, so the
//! answer cannot drift from what the Job does. An error is only what stops an install.

mod cluster;
mod findings;
mod folding;
mod judge;
mod pair;
mod rules;
mod summary;
mod verdict;

pub use cluster::Cluster;
pub use findings::Finding;
pub use folding::fold_versions;
pub use summary::Report;

use std::env;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::base::failure::Failure;
use crate::base::limits;
use crate::image::source::Opened;
use crate::olm::bundle::{self, Found};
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
use rules::package::Packages;
use summary::Summary;
use verdict::{OnV1, Verdict};

/// For a bundle that is unpacked and gets no InstallPlan, on a release that is not known.
pub fn check(source: &Opened) -> Result<Report, Failure> {
    let target = Target { unpacker: Unpacker::Cpb, ..Target::DEFAULT };
    let mut report = Checker::new(Options::offline(target)).one("", source)?;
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
    packages: Packages,
    findings: Vec<Finding>,
    verdicts: Vec<Verdict>,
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
}

/// When the report shows a bundle's sizes, which are slow to measure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sizes {
    Never,
    NearLimit,
    Always,
}

impl Options {
    pub fn offline(target: Target) -> Self {
        Self { target, cluster: None, sizes: Sizes::Never, compares_v1: false }
    }
}

/// What failed, so that a bundle got no verdict.
enum Abort {
    Source(Failure),
    Cluster(Failure),
}

impl Checker {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            cache: Cache::default(),
            packages: Packages::default(),
            findings: Vec::new(),
            verdicts: Vec::new(),
            working_directory: env::current_dir().unwrap_or_default(),
        }
    }

    pub fn one(mut self, name: &str, source: &Opened) -> Result<Report, Failure> {
        let outcome = self.check_bundle(name, source);
        let Examined { size, .. } =
            outcome.map_err(|(Abort::Source(failure) | Abort::Cluster(failure))| failure)?;
        self.findings.extend(self.packages.check(|_| false));
        Ok(self.into_report(size))
    }

    /// A source that cannot be opened is a finding here.
    pub fn several(
        mut self,
        sources: impl Iterator<Item = (String, Result<Opened, Failure>)>,
    ) -> Result<Report, Failure> {
        self.options.sizes = Sizes::Never;
        for (name, source) in sources {
            let source = source.map_err(Abort::Source);
            match source.and_then(|source| self.check_bundle(&name, &source)) {
                Ok(_) => {}
                Err(Abort::Source(Failure { cause, fix, .. })) => {
                    let finding: Finding = codes::CANNOT_OPEN.finding(cause, fix);
                    self.findings.push(finding.in_bundle(&name));
                    self.verdicts.push(Verdict::new(name));
                }
                Err(Abort::Cluster(failure)) => return Err(failure),
            }
        }
        self.findings.extend(self.packages.check(bundle::have_no_other_siblings));
        for Finding { file, facts, .. } in &mut self.findings {
            let bundle = facts.bundle.trim_start_matches("./");
            if !file.as_ref().is_some_and(|file| Path::new(file).starts_with(bundle)) {
                facts.mention = Mention::Bundle;
            }
        }
        Ok(self.into_report(None))
    }

    fn into_report(self, size: Option<Size>) -> Report {
        Report {
            summary: Summary::new(&self.options, size, self.verdicts),
            findings: self.findings,
        }
    }

    fn check_bundle(&mut self, name: &str, source: &Opened) -> Result<Examined, Abort> {
        // Editors and GitHub look a path up from the working directory.
        let base = if source.is_on_host { &self.working_directory } else { Path::new("/") };
        let relative = |path: &Path| match path.strip_prefix(base) {
            Ok(below) if below != "" => below.to_owned(),
            _ => path.to_owned(),
        };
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
        let mut verdict = Verdict::new(name.to_owned());
        let named = bundle.as_ref().and_then(|bundle| bundle.annotations.openshift_releases());
        let target = &self.options.target;
        let (judge, findings) = (Judge::new(target, target.olm, named), findings.into_list());
        let mut outline = Rc::default();
        if let Some(checked) = &checked {
            let is_complete = checked.is_complete();
            outline = Rc::new(Outline::new(&checked.contents, target.olm, is_complete, &relative));
            self.packages.add(name, checked, Rc::clone(&outline), judge, &relative);
            verdict.describe(checked);
        }
        verdict.judged_for(judge.releases);
        if self.options.compares_v1 && checked.is_some() {
            let on_v1 = Judge::new(target, Olm::V1, named);
            verdict.olm_v1 = Some(OnV1::new(on_v1, judge.releases, &findings));
        }
        for mut finding in findings.into_iter().filter_map(|finding| judge.grade(finding)) {
            finding.file = finding.file.map(|file| relative(file.as_ref()).display().to_string());
            self.findings.push(finding.in_bundle(name));
        }
        self.verdicts.push(verdict);
        Ok(Examined { size: size.filter(|_| unpacks), outline, judge })
    }
}
