//! Whether an operator blocks a move of the whole cluster, to another release or to OLM v1.

use super::bundles::{self, Origin};
use super::forecast::{Forecast, State, named, v1_dependency, version_of};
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
    all custom resources, whatever helm.sh/resource-policy says. An upgrade to a bundle that lacks \
    a CRD deletes that one, and reports success. The operator is down from the deletion of its CSV \
    until the extension runs; without that deletion it may run twice, unnoticed by either OLM";
const MOVE_SAFELY: &str = "back up the custom resources; hand each CRD and other cluster-wide \
    object over to the extension, and never delete a CRD; delete an extension only with \
    --cascade=orphan. Up to OLM v1 1.10, it needs a ServiceAccount that may make and grant all \
    that is in the bundle";

pub fn judge(survey: &Survey, forecast: &mut Forecast) {
    let install = forecast.install;
    let (olm, release) = (survey.options.olm.unwrap_or(install.olm()), survey.wanted_release());
    if survey.options.olm.is_none() && release.is_none() {
        return;
    }
    let gates = survey.target.gates.filter(|_| release.is_none());
    let target = Target { olm, release: release.or(survey.target.release), gates, ..survey.target };
    let (mut obstacles, mut is_unread) = (Vec::new(), forecast.state == State::NotSeen);
    for (index, &own) in forecast.running.iter().chain(&forecast.path).enumerate() {
        let mut found = obstacles_of(survey, install, own, target, index == 0);
        let is_last = found.findings.iter().all(judgement::is_unread);
        if found.findings.is_empty() {
            forecast.first_ready = Some(version_of(own));
        }
        forecast.not_judged.append(&mut found.not_judged);
        if index == 0 {
            obstacles = found.findings;
        }
        if is_last {
            is_unread = true;
            break;
        }
    }
    let advice = advice(forecast, is_unread);
    for mut finding in obstacles {
        if judgement::is_unread(&finding) {
            forecast.add(State::NotSeen, finding);
            continue;
        }
        if !judgement::is_about_the_cluster(finding.code) {
            finding.fix.clear();
        }
        if finding.fix.is_empty() || forecast.first_ready.is_some() {
            finding.fix.insert(0, advice.clone());
        }
        forecast.add(State::Blocks, finding);
    }
    if release.is_some() {
        forecast.not_judged.push("which APIs the operators' own code calls".to_owned());
    }
    if olm == Olm::V1 && install.olm() == Olm::Classic {
        judge_move_to_v1(survey, forecast);
    }
}

/// If it `is_unread`, a part of its path is not known.
fn advice(forecast: &Forecast, is_unread: bool) -> String {
    if let Some(version) = &forecast.first_ready {
        return format!(
            "first upgrade it to {version}, the first version on its path that is ready"
        );
    }
    if is_unread {
        return "upgrade it first; which version is ready could not be seen".to_owned();
    }
    let way_out = match forecast.install.owner {
        Owner::Extension(own) if own.range.is_some() => "a wider range, another channel",
        Owner::Csv => "a Subscription",
        _ => "another channel",
    };
    format!("no version on its path is ready: try {way_out} or a newer catalog")
}

/// Unless `wants_all`, what its properties tell spares the reading of its bundle.
fn obstacles_of(
    survey: &Survey,
    install: &Install,
    own: Candidate,
    target: Target,
    wants_all: bool,
) -> Judgement {
    let moves_release = survey.wanted_release().is_some();
    if !moves_release && target.olm == install.olm() {
        return Judgement::default();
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
        && let Some(why) = objection(max, wanted, install.olm())
    {
        let message = format!(
            "{} blocks OpenShift {wanted}: its olm.maxOpenShiftVersion is {}{why}",
            named(own),
            brief(max)
        );
        findings.push(
            doctor::BLOCKS_CLUSTER_UPGRADE.finding(message, "").with_severity(Severity::Error),
        );
    }
    if let Some(message) = v1_dependency(own).filter(|_| target.olm == Olm::V1) {
        findings.push(check::V1_DEPENDENCY.finding(message, ""));
    }
    let mut judgement = Judgement::default();
    if findings.is_empty() || wants_all {
        let question = format!(
            "ready {:?} {} {:?} {:?}",
            install.kind(),
            install.id,
            target.olm,
            target.release
        );
        let judge = || new_errors(survey, install, own, target);
        judgement = Judgement::of(survey, &question, own, &judge);
    }
    findings.append(&mut judgement.findings);
    Judgement { findings, ..judgement }
}

/// The end of a message on `max`, if OLM holds the cluster back for it.
fn objection(max: &str, wanted: OpenShiftVersion, olm: Olm) -> Option<&'static str> {
    let is_plain = !max.starts_with('v') && max.matches('.').count() == 1;
    let parsed = version::parse_tolerantly(max).filter(|_| is_plain || olm == Olm::Classic);
    let Some(max) = parsed.filter(|own| own.patch == 0 && own.pre.is_empty()) else {
        return Some(", and anything but one MAJOR.MINOR blocks every minor upgrade");
    };
    // 4.22 is followed by 4.23, which is also called 5.0. So 4.99 allows that, and not 5.1.
    let needed = match OpenShiftVersion::with(wanted.kube_version()) {
        OpenShiftVersion::Four(minor) => (4, minor.into()),
        OpenShiftVersion::Five(0) => (4, 23),
        OpenShiftVersion::Five(minor) => (5, minor.into()),
    };
    ((max.major, max.minor) < needed).then_some("")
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
    let (mut then, mut judgement) = (assess(target)?, Judgement::default());
    if then.findings.iter().any(|finding| finding.code == check::NEEDS_CERT_MANAGER)
        && install.olm() == Olm::Classic
    {
        judgement.leave_out("whether the cluster has cert-manager, for webhooks under OLM v1");
    }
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
    let is_whole = then.outline.is_complete && fetched.origin != Origin::CsvAlone;
    if then.findings.is_empty() && !is_whole {
        let fix = "make its image readable, or have the catalog embed all its objects";
        return Err(Failure::new(Exit::BadInput, "only a part of it could be had", fix));
    }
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
