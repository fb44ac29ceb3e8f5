//! Will these bundles unpack and install? They are read and packed by the Job's own code, so the
//! answer cannot drift from what the Job does. An error is only what stops an install.

mod apis;
mod cache;
mod channels;
mod cluster;
mod describe;
mod findings;
mod go_tools;
mod image;
mod manifests;
mod object;
mod operator;
mod opm;
mod other_annotations;
mod package;
mod size;
mod summary;
mod unpacking;

pub use cluster::Cluster;
pub use size::Size;
pub use summary::{Facts, Finding, Report, Summary, Verdict};

use std::env;
use std::path::{Path, PathBuf};

use crate::base::failure::Failure;
use crate::base::limits;
use crate::image::source::Opened;
use crate::olm::bundle::{self, Found};
use crate::olm::release::KubeVersion;
use crate::olm::unpacker::Unpacker;
use crate::report::codes::check as codes;
use crate::report::left_out;
use cache::Cache;
use findings::Findings;
use package::Release;

/// What the bundles are to be installed on.
pub enum Target {
    /// The newest release that a bundle is meant for.
    Newest,
    Release(KubeVersion),
    Cluster(Box<Cluster>),
}

/// For a bundle that is unpacked and gets no InstallPlan, on a release that is not known.
pub fn check(source: &Opened) -> Result<Report, Failure> {
    let mut report = Checker::new(Target::Newest, Unpacker::Cpb).one("", source)?;
    // These stop a bundle before it is unpacked, or after its plan is made.
    let beside_the_point = [codes::LOOSE_VERSION, codes::KUBE_TOO_OLD, codes::CRD_NOT_ESTABLISHED];
    report.findings.retain(|finding| !beside_the_point.contains(&finding.code));
    Ok(report)
}

/// Adds what the search for the bundles could not read, or left out.
pub fn add_gaps(report: &mut Report, found: &Found) {
    let mut add = |path: &Path, mut finding: Finding| {
        finding.facts.bundle = path.to_string_lossy().into_owned();
        report.findings.push(finding);
    };
    for (path, error) in &found.unreadable {
        let message = format_args!("{error}, so no bundle in it was checked");
        let fix = "let this user read it, or name only the folders beside it";
        add(path, codes::UNREADABLE.finding(message, fix).at(path, None));
        let bundle = path.to_string_lossy().into_owned();
        report.summary.bundles.push(Verdict { bundle, ..Verdict::default() });
    }
    for (path, reason) in &found.left_out {
        add(path, left_out::finding(path, *reason));
    }
}

pub struct Checker {
    target: Target,
    unpacker: Unpacker,
    cache: Cache,
    working_directory: PathBuf,
}

/// Why a bundle got no verdict.
enum Stop {
    Source(Failure),
    Cluster(Failure),
}

#[derive(Default)]
struct Checked {
    size: Option<Size>,
    findings: Vec<Finding>,
    /// For the rules that need its package.
    release: Option<Release>,
}

impl Checker {
    pub fn new(target: Target, unpacker: Unpacker) -> Self {
        let working_directory = env::current_dir().unwrap_or_default();
        Self { target, unpacker, cache: Cache::default(), working_directory }
    }

    pub fn one(mut self, name: &str, source: &Opened) -> Result<Report, Failure> {
        let Checked { size, mut findings, release } = (self.bundle(name, source, true))
            .map_err(|(Stop::Source(failure) | Stop::Cluster(failure))| failure)?;
        findings.extend(package::findings(release.as_slice(), |_| false));
        Ok(self.report(size, vec![name.to_owned()], findings))
    }

    /// A source that cannot be opened is a finding here.
    pub fn several(
        mut self,
        sources: impl Iterator<Item = (String, Result<Opened, Failure>)>,
    ) -> Result<Report, Failure> {
        let (mut names, mut findings, mut releases) = (Vec::new(), Vec::new(), Vec::new());
        for (name, source) in sources {
            match source.map_err(Stop::Source).and_then(|it| self.bundle(&name, &it, false)) {
                Ok(checked) => {
                    findings.extend(checked.findings);
                    releases.extend(checked.release);
                }
                Err(Stop::Source(Failure { cause, fix, .. })) => {
                    let mut finding: Finding = codes::CANNOT_OPEN.finding(cause, fix);
                    finding.facts.bundle.clone_from(&name);
                    findings.push(finding);
                }
                Err(Stop::Cluster(failure)) => return Err(failure),
            }
            names.push(name);
        }
        findings.extend(package::findings(&releases, bundle::are_all_of_their_folders));
        for Finding { file, facts, .. } in &mut findings {
            let bundle = facts.bundle.trim_start_matches("./");
            facts.is_ambiguous = !file.as_ref().is_some_and(|it| Path::new(it).starts_with(bundle));
        }
        Ok(self.report(None, names, findings))
    }

    fn report(&self, size: Option<Size>, bundles: Vec<String>, findings: Vec<Finding>) -> Report {
        let cluster = match &self.target {
            Target::Cluster(cluster) => Some(cluster.address()),
            _ => None,
        };
        let verdict = |bundle| Verdict { bundle, ..Verdict::default() };
        let bundles = bundles.into_iter().map(verdict).collect();
        let (kube_version, unpacker) = (self.target.kube_version(), self.unpacker);
        Report { summary: Summary { size, kube_version, unpacker, cluster, bundles }, findings }
    }

    fn bundle(&mut self, name: &str, source: &Opened, wants_size: bool) -> Result<Checked, Stop> {
        // Editors and GitHub look a path up from the working directory.
        let base = if source.is_on_host { self.working_directory.clone() } else { "/".into() };
        let relative = |path: &Path| {
            let below = path.strip_prefix(&base).ok().filter(|it| *it != Path::new(""));
            below.unwrap_or(path).to_owned()
        };
        let mut findings = Findings::new(limits::FINDINGS_IN_A_BUNDLE);
        let mut checked = Checked::default();
        if let Some((bundle, unpacks)) = unpacking::survey(source, &mut findings)? {
            let (target, cache, unpacker) = (&mut self.target, &mut self.cache, self.unpacker);
            let manifests = manifests::read(&bundle, wants_size, target, cache, &mut findings)?;
            findings.extend(channels::findings(&bundle));
            findings.extend(operator::findings(&bundle, &manifests));
            findings.extend(apis::findings(&bundle, &manifests, target).map_err(Stop::Cluster)?);
            findings.extend(opm::findings(&bundle));
            findings.extend(image::findings(&bundle, &manifests, source));
            let mut of_go_tools = go_tools::findings(&bundle, source);
            of_go_tools.extend(other_annotations::findings(&bundle, source));
            for finding in of_go_tools {
                findings.extend([go_tools::graded(finding, unpacker)]);
            }
            match size::judge(&bundle, &manifests, unpacker, wants_size) {
                Ok((size, about_size)) => {
                    let directory = &bundle.manifests_directory;
                    findings.extend(about_size.into_iter().map(|it| it.at(directory, None)));
                    checked.size = size.filter(|_| unpacks);
                }
                // A file that cannot be read has been reported.
                Err(error) => findings
                    .extend(Some(unpacking::of_flaw(error)?).filter(|_| !manifests.is_incomplete)),
            }
            checked.release = Some(Release::new(name, &bundle, &manifests, &relative));
        }
        source.tree.failure().map_or(Ok(()), |failure| Err(Stop::Source(failure)))?;
        checked.findings = findings.into_list();
        for Finding { file, facts, .. } in &mut checked.findings {
            *file = file.as_ref().map(|it| relative(it.as_ref()).to_string_lossy().into_owned());
            name.clone_into(&mut facts.bundle);
        }
        Ok(checked)
    }
}

impl Target {
    fn kube_version(&self) -> KubeVersion {
        match self {
            Self::Newest => KubeVersion::NEWEST,
            Self::Release(version) => *version,
            Self::Cluster(cluster) => cluster.kube_version(),
        }
    }

    fn cluster(&mut self) -> Option<&mut Cluster> {
        match self {
            Self::Cluster(cluster) => Some(cluster),
            _ => None,
        }
    }
}
