//! Whether an operator blocks a move of the whole cluster, to another release or to OLM v1.

use super::bundles;
use super::forecast::{Finding, Forecast, State, named, version_of};
use super::install::{Install, Owner};
use super::judgement::{self, Judgement};
use super::survey::Survey;
use crate::base::failure::{Exit, Failure};
use crate::olm::resolver::Candidate;
use crate::olm::shown::brief;
use crate::olm::target::{Olm, OpenShiftVersion, Release, Target, table};
use crate::olm::version;
use crate::report::codes::{Severity, check, doctor, upgrades as codes};

const LOSES_DATA: &str = "under OLM v1 an extension owns its CRDs: to delete it deletes them with \
    all custom resources, whatever helm.sh/resource-policy says, and so does an upgrade to a \
    bundle that lacks one. The operator is down from the deletion of its CSV until the extension \
    runs; without that deletion it runs twice, and both OLMs report success";
const MOVE_SAFELY: &str = "back up the custom resources; hand each CRD and other cluster-wide \
    object over to the extension, and never delete a CRD; delete an extension only with \
    --cascade=orphan";

pub fn judge(survey: &Survey, forecast: &mut Forecast) {
    let install = forecast.install;
    let (olm, release) = (survey.options.olm.unwrap_or(install.olm()), survey.wanted_release());
    if survey.options.olm.is_none() && release.is_none() {
        return;
    }
    let gates = survey.target.gates.filter(|_| release.is_none());
    let target = Target { olm, release: release.or(survey.target.release), gates, ..survey.target };
    let mut obstacles = Vec::new();
    for (index, &own) in forecast.running.iter().chain(&forecast.path).enumerate() {
        let found = obstacles_of(survey, install, own, target, index == 0);
        if found.is_empty() {
            forecast.first_ready = Some(version_of(own));
        }
        let is_last = found.iter().all(judgement::is_unread);
        obstacles.push(found);
        if is_last {
            break;
        }
    }
    let advice = match (&forecast.first_ready, obstacles.last()) {
        (Some(version), _) => {
            format!("first upgrade it to {version}, the first version on its path that is ready")
        }
        (None, Some(last)) if last.iter().all(judgement::is_unread) => {
            "upgrade it first; which version is ready could not be seen".to_owned()
        }
        _ => "no version on its path is ready: look for another channel or a newer catalog"
            .to_owned(),
    };
    for mut finding in obstacles.into_iter().next().unwrap_or_default() {
        if judgement::is_unread(&finding) {
            forecast.add(State::NotSeen, finding);
        } else {
            finding.fix = vec![advice.clone()];
            forecast.add(State::Blocks, finding);
        }
    }
    if olm == Olm::V1 && install.olm() == Olm::Classic {
        judge_move_to_v1(survey, forecast);
    }
}

/// Unless `wants_all`, what its properties tell spares the reading of its bundle.
fn obstacles_of(
    survey: &Survey,
    install: &Install,
    own: Candidate,
    target: Target,
    wants_all: bool,
) -> Vec<Finding> {
    let moves_release = survey.wanted_release().is_some();
    if !moves_release && target.olm == install.olm() {
        return Vec::new();
    }
    let listed =
        survey.catalogs.package_of(own).and_then(|package| package.bundle(&own.bundle.name));
    // Classic OLM goes by what it has noted on the CSV. An extension's status has no properties.
    let own = Candidate {
        bundle: listed.filter(|_| install.olm() == Olm::V1).unwrap_or(own.bundle),
        ..own
    };
    let mut findings = Vec::new();
    if let (Some(max), Some(Release::OpenShift(wanted))) =
        (&own.bundle.max_openshift_version, survey.wanted_release())
        && !allows(max, wanted)
    {
        let message = format!(
            "{} blocks OpenShift {wanted}: its olm.maxOpenShiftVersion is {}",
            named(own),
            brief(max)
        );
        findings.push(
            doctor::BLOCKS_CLUSTER_UPGRADE.finding(message, "").with_severity(Severity::Error),
        );
    }
    if let Some((required, _)) = own.bundle.dependency_for_v1().filter(|_| target.olm == Olm::V1) {
        let message =
            format!("{} requires {required}, and OLM v1 supports no dependencies", named(own));
        findings.push(check::V1_DEPENDENCY.finding(message, ""));
    }
    if findings.is_empty() || wants_all {
        let question = format!(
            "ready {:?} {} {:?} {:?}",
            install.kind(),
            install.id,
            target.olm,
            target.release
        );
        findings.extend(
            Judgement::of(survey, &question, own, &|| new_errors(survey, install, own, target))
                .findings,
        );
    }
    findings
}

/// OLM holds the cluster back for a value that is no `MAJOR.MINOR`, too.
fn allows(max: &str, wanted: OpenShiftVersion) -> bool {
    let Some(max) =
        version::parse_tolerantly(max).filter(|own| own.patch == 0 && own.pre.is_empty())
    else {
        return false;
    };
    let known = max.to_string().parse::<OpenShiftVersion>();
    known.map_or(max.major >= 4, |max| max.kube_version() >= wanted.kube_version())
}

/// Those that `check` finds for the target, and not for the cluster as it is.
fn new_errors(
    survey: &Survey,
    install: &Install,
    own: Candidate,
    target: Target,
) -> Result<Judgement, Failure> {
    let fetched = bundles::fetch(survey, own)?;
    // Discovery tells of this release alone.
    let cluster = survey.cluster.as_ref().filter(|_| survey.wanted_release().is_none());
    let assess = |target| {
        fetched.assess(own, target, cluster.map(|own| own.read_only_in(&install.id.namespace)))
    };
    let mut then = assess(target)?;
    then.findings.retain(|finding| finding.severity == Severity::Error);
    if !then.findings.is_empty() {
        // With no release to compare, all that depends on one counts.
        let earliest = Release::Kubernetes(table::OLDEST);
        let release = survey.target.release.or(survey.wanted_release().map(|_| earliest));
        let now = assess(Target { olm: install.olm(), release, ..survey.target })?;
        let errors = now.findings.iter().filter(|finding| finding.severity == Severity::Error);
        let known = Vec::from_iter(errors.map(|finding| (finding.code, &finding.message)));
        then.findings.retain(|finding| !known.contains(&(finding.code, &finding.message)));
    }
    if then.findings.is_empty() && !then.outline.is_complete {
        let fix = "make its image readable, or have the catalog embed all its objects";
        return Err(Failure::new(Exit::BadInput, "only a part of it could be had", fix));
    }
    let mut judgement = Judgement::default();
    for finding in then.findings {
        judgement.adopt(finding, true);
    }
    Ok(judgement)
}

/// What follows from how it is installed, whatever its version.
fn judge_move_to_v1(survey: &Survey, forecast: &mut Forecast) {
    let install = forecast.install;
    forecast.warn(codes::MOVE_TO_V1, LOSES_DATA, MOVE_SAFELY);
    let Some(csv) = install.csv else { return };
    let mut others =
        survey.snapshot.csvs().seen().filter(|own| own.id.namespace != csv.id.namespace);
    if let Some(other) =
        others.find(|other| csv.apis.iter().any(|api| api.is_crd && other.owns(&api.name)))
    {
        let message = format!("{} has the same CRDs, which only one extension can own", other.id);
        let fix = "replace both with one install that watches all namespaces";
        forecast.report(State::Blocks, doctor::OBJECT_CONFLICT, message, fix);
        forecast.first_ready = None;
    }
    if csv.targets.iter().any(|target| !target.is_empty()) {
        let message = "it watches only some namespaces, and as an extension would watch all";
        forecast.warn(codes::MOVE_TO_V1, message, "see that it may act on resources everywhere");
    }
    if let Owner::Subscription(own) = install.owner {
        if !own.config_fields.is_empty() {
            let message = format!(
                "an extension has no place for its spec.config: {}",
                brief(&own.config_fields.join(", "))
            );
            forecast.warn(
                codes::MOVE_TO_V1,
                message,
                "do without, or wait for v1's gate DeploymentConfig",
            );
        }
        if own.is_manual {
            let message = "its upgrades need approval, and OLM v1 asks for none";
            forecast.warn(codes::MOVE_TO_V1, message, "give the extension an exact version");
        }
    }
}
