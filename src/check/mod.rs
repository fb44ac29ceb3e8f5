//! Will these bundles unpack and install? They are read and packed by the Job's own code, so the
//! answer cannot drift from what the Job does. An error is only what stops an install.

mod cluster;
mod findings;
mod rules;
mod summary;

pub use cluster::Cluster;
pub use findings::Finding;
pub use summary::Report;

use std::env;
use std::path::{Path, PathBuf};

use crate::base::failure::Failure;
use crate::base::limits;
use crate::image::source::Opened;
use crate::olm::bundle::{self, Found};
use crate::olm::target::{Target, Unpacker};
use crate::report::codes::check as codes;
use crate::report::left_out;
use findings::Findings;
use rules::bundle::size::Size;
use rules::bundle::{Checked, unpacking};
use rules::cache::Cache;
use rules::package::Packages;
use summary::{Summary, Verdict};

/// For a bundle that is unpacked and gets no InstallPlan, on a release that is not known.
pub fn check(source: &Opened) -> Result<Report, Failure> {
    let target = Target { kube_version: None, unpacker: Unpacker::Cpb };
    let mut report = Checker::new(target, None).one("", source)?;
    // These stop a bundle before it is unpacked, or after its plan is made.
    let irrelevant = [codes::LOOSE_VERSION, codes::KUBE_TOO_OLD, codes::CRD_NOT_ESTABLISHED];
    report.findings.retain(|finding| !irrelevant.contains(&finding.code));
    Ok(report)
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
    working_directory: PathBuf,
}

/// The same for every bundle of a run.
struct Options {
    target: Target,
    /// For dry runs.
    cluster: Option<Cluster>,
    /// Whether the report shows sizes, which are slow to measure.
    wants_size: bool,
}

/// What failed, so that a bundle got no verdict.
enum Abort {
    Source(Failure),
    Cluster(Failure),
}

impl Checker {
    pub fn new(target: Target, cluster: Option<Cluster>) -> Self {
        Self {
            options: Options { target, cluster, wants_size: false },
            cache: Cache::default(),
            packages: Packages::default(),
            findings: Vec::new(),
            working_directory: env::current_dir().unwrap_or_default(),
        }
    }

    pub fn one(mut self, name: &str, source: &Opened) -> Result<Report, Failure> {
        self.options.wants_size = true;
        let outcome = self.check_bundle(name, source);
        let size = outcome.map_err(|(Abort::Source(failure) | Abort::Cluster(failure))| failure)?;
        self.findings.extend(self.packages.check(|_| false));
        Ok(self.into_report(size, vec![Verdict::new(name.to_owned())]))
    }

    /// A source that cannot be opened is a finding here.
    pub fn several(
        mut self,
        sources: impl Iterator<Item = (String, Result<Opened, Failure>)>,
    ) -> Result<Report, Failure> {
        let mut verdicts = Vec::new();
        for (name, source) in sources {
            let source = source.map_err(Abort::Source);
            match source.and_then(|source| self.check_bundle(&name, &source)) {
                Ok(_) => {}
                Err(Abort::Source(Failure { cause, fix, .. })) => {
                    let finding: Finding = codes::CANNOT_OPEN.finding(cause, fix);
                    self.findings.push(finding.in_bundle(&name));
                }
                Err(Abort::Cluster(failure)) => return Err(failure),
            }
            verdicts.push(Verdict::new(name));
        }
        self.findings.extend(self.packages.check(bundle::have_no_other_siblings));
        for Finding { file, facts, .. } in &mut self.findings {
            let bundle = facts.bundle.trim_start_matches("./");
            facts.is_ambiguous =
                !file.as_ref().is_some_and(|file| Path::new(file).starts_with(bundle));
        }
        Ok(self.into_report(None, verdicts))
    }

    fn into_report(self, size: Option<Size>, bundles: Vec<Verdict>) -> Report {
        let Options { target, cluster, .. } = self.options;
        let (kube_version, unpacker) = (target.release(), target.unpacker);
        let cluster = cluster.map(|cluster| cluster.address());
        let summary = Summary { size, kube_version, unpacker, cluster, bundles };
        Report { summary, findings: self.findings }
    }

    fn check_bundle(&mut self, name: &str, source: &Opened) -> Result<Option<Size>, Abort> {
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
        if let Some(checked) = &checked {
            self.packages.add(name, checked, &relative);
        }
        for mut finding in findings.into_list() {
            finding.file = finding.file.map(|file| relative(file.as_ref()).display().to_string());
            self.findings.push(finding.in_bundle(name));
        }
        Ok(if unpacks { size } else { None })
    }
}
