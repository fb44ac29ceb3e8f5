//! The report on a cluster, which is also its JSON.

mod text;

use serde::Serialize;

use super::catalogs::Listed;
use super::forecast::{Facts, Finding, Forecast, State, version_of};
use super::survey::Survey;
use crate::base::text::counted;
use crate::doctor;
use crate::olm::target::{KubeVersion, Olm, OpenShiftVersion, Release};
use crate::report;
use crate::report::codes::{Code, Severity, check};
use crate::upgrades::bundles::Change;

pub type Report = report::Report<Summary, Facts>;

#[derive(Serialize)]
pub struct Summary {
    source: String,
    /// The one that was chosen.
    namespace: Option<String>,
    /// These two are the cluster's, where it tells.
    kube_version: Option<KubeVersion>,
    openshift_version: Option<OpenShiftVersion>,
    /// Where it is to move, in words.
    target: Option<String>,
    /// Those that were read.
    catalogs: Vec<CatalogLine>,
    installs: Vec<InstallLine>,
    not_judged: Vec<String>,
    #[serde(skip)]
    release: Option<Release>,
    #[serde(skip)]
    shows_all: bool,
}

#[derive(Serialize)]
struct CatalogLine {
    name: String,
    source: String,
    stand_in: bool,
}

#[derive(Serialize)]
struct InstallLine {
    namespace: String,
    name: String,
    kind: &'static str,
    operator: String,
    catalog: Option<String>,
    running: Option<String>,
    next: Option<String>,
    head: Option<String>,
    path: Vec<String>,
    state: State,
    /// Those of its findings, the gravest first.
    codes: Vec<Code>,
    /// The InstallPlan that has the next version.
    plan: Option<String>,
    first_ready: Option<String>,
    deprecations: Vec<String>,
    changes: Vec<Change>,
    not_judged: Vec<String>,
    #[serde(skip)]
    standing: String,
}

pub fn report(survey: &Survey, forecasts: Vec<Forecast>) -> Report {
    let Survey { snapshot, options, target, .. } = survey;
    let mut findings = findings_of_cluster(survey);
    let (mut installs, mut not_judged) = (Vec::new(), Vec::new());
    for mut forecast in forecasts {
        for (_, finding) in &forecast.findings {
            add_finding(&mut findings, finding, forecast.install.id.to_string());
        }
        forecast.not_judged.sort();
        forecast.not_judged.dedup();
        not_judged.extend_from_slice(&forecast.not_judged);
        installs.push(InstallLine::new(survey, forecast));
    }
    let mut catalogs = Vec::new();
    for listed in survey.catalogs.all.iter().filter(|own| !own.id.name.is_empty()) {
        let Some(contents) = listed.contents().filter(|_| is_shown(survey, listed, &installs))
        else {
            continue;
        };
        let (name, source, stand_in) =
            (listed.id.to_string(), contents.source.clone(), listed.is_stood_in);
        if !stand_in && !source.contains('@') {
            not_judged.push(format!("whether {name} still serves what its tag has now"));
        }
        catalogs.push(CatalogLine { name, source, stand_in });
    }
    not_judged.sort();
    not_judged.dedup();
    let olm =
        options.olm.map(|olm| if olm == Olm::V1 { "OLM v1" } else { "classic OLM" }.to_owned());
    let moves =
        Vec::from_iter(survey.wanted_release().map(|own| own.to_string()).into_iter().chain(olm));
    let choice = &snapshot.coverage.choice;
    let summary = Summary {
        source: snapshot.source.clone(),
        namespace: choice.namespace.clone(),
        kube_version: target.release.map(Release::kube_version),
        openshift_version: target.release.and_then(Release::openshift_version),
        target: (!moves.is_empty()).then(|| moves.join(" with ")),
        catalogs,
        installs,
        not_judged,
        release: target.release,
        shows_all: options.is_verbose || options.name.is_some() || choice.has_names(),
    };
    Report { summary, findings }
}

/// A stand-in for all is given to catalogs that nobody uses, too.
fn is_shown(survey: &Survey, listed: &Listed, installs: &[InstallLine]) -> bool {
    let is_used = |install: &InstallLine| install.catalog == Some(listed.id.to_string());
    !listed.is_stood_in || installs.iter().any(is_used) || survey.options.is_verbose
}

fn findings_of_cluster(survey: &Survey) -> Vec<Finding> {
    let mut findings = Vec::new();
    for gap in doctor::gaps(survey.snapshot, &survey.options.kubectl) {
        findings.push(Finding { fix: gap.fix, ..gap.code.finding(gap.message, "") });
    }
    // catalogd serves what `opm` refuses to.
    let has_classic = survey.snapshot.subscriptions().seen().next().is_some();
    for stand_in in &survey.options.stand_ins {
        let (source, flaws) = (&stand_in.contents.source, &stand_in.contents.catalog.flaws);
        if let Some(first) = flaws.first() {
            let count = counted(flaws.len(), "flaw");
            let message = format!(
                "`opm` would not serve {source}, for {count}; the first: {}",
                first.message
            );
            let finding: Finding = check::INVALID_CATALOG
                .finding(message, "`cpb check` on it lists all, with their fixes");
            let severity = if has_classic { Severity::Error } else { Severity::Warning };
            findings
                .push(finding.with_severity(severity).at(&first.origin.file, first.origin.line));
        }
    }
    findings
}

/// One finding stands for all installs that have it alike.
fn add_finding(findings: &mut Vec<Finding>, new: &Finding, install: String) {
    let is_same = |own: &Finding| {
        (own.severity, own.code, &own.message, &own.fix)
            == (new.severity, new.code, &new.message, &new.fix)
            && (&own.file, own.line, &own.facts.bundle) == (&new.file, new.line, &new.facts.bundle)
    };
    let place = findings.iter().position(is_same).unwrap_or(findings.len());
    if place == findings.len() {
        findings.push(new.clone());
    }
    let installs = &mut findings[place].facts.installs;
    if installs.last() != Some(&install) {
        installs.push(install);
    }
}

impl InstallLine {
    fn new(survey: &Survey, forecast: Forecast) -> Self {
        let (install, standing) = (forecast.install, text::standing(&forecast));
        let mut codes = Vec::new();
        for severity in [Severity::Error, Severity::Warning, Severity::Note] {
            for (_, finding) in &forecast.findings {
                if finding.severity == severity && !codes.contains(&finding.code) {
                    codes.push(finding.code);
                }
            }
        }
        let path = Vec::from_iter(forecast.path.iter().copied().map(version_of));
        let catalog = forecast.catalog.map(|number| survey.catalogs.all[number].id.to_string());
        Self {
            namespace: install.id.namespace.clone(),
            name: install.id.name.clone(),
            kind: install.kind().row().name,
            operator: install.package.to_owned(),
            catalog: catalog.filter(|name| !name.is_empty()),
            running: forecast.running.map(version_of),
            next: path.first().cloned(),
            head: forecast.head,
            path,
            state: forecast.state,
            codes,
            plan: install
                .plan
                .as_ref()
                .filter(|_| forecast.is_planned)
                .map(|plan| plan.id.name.clone()),
            first_ready: forecast.first_ready,
            deprecations: forecast.deprecations,
            changes: forecast.changes,
            not_judged: forecast.not_judged,
            standing,
        }
    }
}
