//! The forecasts as JSON, and as a table.

use serde::Serialize;

use super::catalogs::Listed;
use super::forecast::{Facts, Finding, Forecast, State, version_of};
use super::survey::Survey;
use crate::base::text::{counted, listed};
use crate::doctor;
use crate::olm::target::{KubeVersion, Olm, OpenShiftVersion, Release};
use crate::report::codes::{Code, Severity, check};
use crate::report::{self, Describe, text};
use crate::upgrades::bundles::{self, Change};

const CATALOGS_SHOWN: usize = 5;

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
        let (install, standing) = (forecast.install, standing(&forecast));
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

    fn lines_in_full(&self) -> Vec<String> {
        let Some(next) = &self.next else { return Vec::new() };
        let Self { namespace, name, operator, .. } = self;
        let from = self.running.as_ref().map_or("nothing", String::as_str);
        let mut lines = vec![format!("{namespace}/{name}, from {from} to {operator} {next}:")];
        // Without a bundle there are no changes, which must not read as "none".
        if self.changes.is_empty() && self.state >= State::NotSeen {
            lines.clear();
        } else {
            lines.extend(bundles::lines(&self.changes, true));
        }
        if self.path.len() > 1 {
            lines.push(format!("  Path: {}", self.path.join(", ")));
        }
        lines.push(String::new());
        lines
    }
}

/// Such as "would fail (upgrade-drops-version); awaits approval; gains 2 rights".
fn standing(forecast: &Forecast) -> String {
    let mut parts = Vec::new();
    let is_waiting = forecast.is_planned
        && forecast.install.plan.as_ref().is_some_and(|own| own.awaits_approval());
    let also = [State::WouldFail, State::Stranded, State::Blocks, State::NotSeen];
    for state in
        [forecast.state].into_iter().chain(also.into_iter().filter(|&own| own < forecast.state))
    {
        let mut causes =
            forecast.findings.iter().filter(|(own, _)| *own == state && state >= State::NotSeen);
        match causes.next().map(|(_, finding)| finding.code.name) {
            Some(code) if code.replace('-', " ") != state.name() => {
                parts.push(format!("{} ({code})", state.name()))
            }
            None if state != forecast.state => {}
            _ => parts.push(state.name().to_owned()),
        }
    }
    if is_waiting && forecast.state != State::AwaitsApproval {
        parts.push(State::AwaitsApproval.name().to_owned());
    }
    if let Some(version) = &forecast.first_ready
        && forecast.findings.iter().any(|(state, _)| *state == State::Blocks)
    {
        parts.push(format!("ready from {version}"));
    }
    let rights = forecast.changes.iter().filter(|change| change.gains_a_right()).count();
    if rights > 0 && forecast.running.is_some() {
        parts.push(format!("gains {}", counted(rights, "right")));
    }
    for (state, finding) in &forecast.findings {
        let code = finding.code.name.to_owned();
        if *state == State::UpToDate && finding.severity < Severity::Note && !parts.contains(&code)
        {
            parts.push(code);
        }
    }
    parts.join("; ")
}

impl Describe for Summary {
    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let mut rows =
            vec![["INSTALL", "RUNNING", "NEXT", "HEAD", "STATE"].map(str::to_owned).into()];
        for install in &self.installs {
            if self.shows_all {
                lines.extend(install.lines_in_full());
            }
            if self.shows_all || install.standing != State::UpToDate.name() {
                let mut row = vec![format!("{}/{}", install.namespace, install.name)];
                let versions = [&install.running, &install.next, &install.head];
                row.extend(versions.map(|version| version.clone().unwrap_or("-".to_owned())));
                row.push(install.standing.clone());
                rows.push(row);
            }
        }
        let (shown, hidden) = (rows.len() - 1, self.installs.len() + 1 - rows.len());
        if shown > 0 {
            lines.extend(text::table(&rows));
        }
        let ready = self
            .target
            .as_ref()
            .map(|target| format!(", and ready for {target}"))
            .unwrap_or_default();
        match (shown, hidden) {
            (0, 0) => lines.push("No install was seen.".to_owned()),
            (_, 0) => {}
            (0, 1) => lines.push(format!("The one install is up to date{ready}.")),
            (0, _) => lines.push(format!("All {hidden} installs are up to date{ready}.")),
            (_, 1) => lines.push(format!("1 more is up to date{ready}.")),
            _ => lines.push(format!("{hidden} more are up to date{ready}.")),
        }
        let stood_in = Vec::from_iter(self.catalogs.iter().filter(|own| own.stand_in));
        for alike in stood_in.chunk_by(|one, next| one.source == next.source) {
            let names = listed(alike.iter().map(|own| &own.name), CATALOGS_SHOWN);
            let noun = if alike.len() == 1 { "catalog" } else { "catalogs" };
            lines.push(format!("{} stood in for the {noun} {names}.", alike[0].source));
        }
        lines
    }

    fn last_line(&self, counts: Option<String>) -> Option<String> {
        let mut line = match self.release {
            Some(release) => format!("Judged on {release}"),
            None => {
                "Judged for the releases that each bundle names, as the dump does not tell its own"
                    .to_owned()
            }
        };
        line.extend(self.target.as_ref().map(|target| format!(", for a move to {target}")));
        line.extend(counts.map(|counts| format!(": {counts}")));
        if !self.not_judged.is_empty() {
            line += &format!(". Not judged: {}", self.not_judged.join("; "));
        }
        Some(line + ".")
    }
}
