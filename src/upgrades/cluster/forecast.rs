//! What is predicted for one install.

use std::fmt::Display;

use serde::{Serialize, Serializer};

use super::catalogs::Catalogs;
use super::install::{Install, Trouble};
use crate::base::failure::Failure;
use crate::base::text::listed;
use crate::olm::resolver::Candidate;
use crate::olm::shown::brief;
use crate::report::codes::{Code, Severity, check, doctor, upgrades as codes};
use crate::report::{self, Describe};
use crate::upgrades::bundles::Change;

pub type Finding = report::Finding<Facts>;

#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Facts {
    /// Each as `NAMESPACE/NAME`. Empty for a finding about the whole cluster.
    pub installs: Vec<String>,
    /// The name of the one that has the `file` and the `field`.
    pub bundle: Option<String>,
    pub field: Option<String>,
}

/// Of several that hold, the last counts. From `NotSeen` on, each has an error that says why.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    UpToDate,
    Pinned,
    Ahead,
    NoSubscription,
    Behind,
    InProgress,
    AwaitsApproval,
    NotSeen,
    Blocks,
    Stranded,
    WouldFail,
    Stuck,
}

pub struct Forecast<'s> {
    pub install: &'s Install<'s>,
    /// The one that it is upgraded from, if that is known.
    pub catalog: Option<usize>,
    pub running: Option<Candidate<'s>>,
    /// From the next version on, as far as OLM takes it.
    pub path: Vec<Candidate<'s>>,
    /// Whether OLM has chosen the next version already.
    pub is_planned: bool,
    /// Those that come with the next version.
    pub dependencies: Vec<Candidate<'s>>,
    pub head: Option<String>,
    pub state: State,
    /// Each with the state that it leads to.
    pub findings: Vec<(State, Finding)>,
    pub changes: Vec<Change>,
    pub not_judged: Vec<String>,
    pub deprecations: Vec<String>,
    /// The first version that is ready for where the cluster is to move.
    pub first_ready: Option<String>,
}

impl<'s> Forecast<'s> {
    pub fn new(install: &'s Install, catalog: Option<usize>) -> Self {
        let package = install.package;
        let running = install.running.as_ref();
        let mut forecast = Self {
            install,
            catalog,
            running: running.map(|bundle| Candidate { package, bundle, catalog, channel: "" }),
            path: Vec::new(),
            is_planned: false,
            dependencies: Vec::new(),
            head: None,
            state: State::UpToDate,
            findings: Vec::new(),
            changes: Vec::new(),
            not_judged: Vec::new(),
            deprecations: Vec::new(),
            first_ready: None,
        };
        match &install.trouble {
            Some(Trouble::Unseen(kind)) => {
                let message = format!("the {} of its namespace were not seen", kind.row().resource);
                forecast
                    .not_seen(message, "ask for the right to list them, or add them to the dump");
            }
            Some(Trouble::Stuck(why)) => forecast.stuck(why),
            None => {}
        }
        forecast
    }

    /// Where it is once OLM has done all that it will.
    pub fn last(&self) -> Option<Candidate<'s>> {
        self.path.last().copied().or(self.running)
    }

    /// For a next version that OLM has yet to choose.
    pub fn expect(&mut self, next: Candidate) {
        let Some(running) = self.running else { return self.reach(State::InProgress) };
        self.reach(State::Behind);
        let versions = next.bundle.version.as_ref().zip(running.bundle.version.as_ref());
        if versions.is_some_and(|(next, running)| next.cmp_precedence(running).is_lt()) {
            let message = format!("OLM takes {} down to {}", named(running), version_of(next));
            let fix = "see that the operator can be downgraded, or correct what asks for that";
            self.warn(check::DOWNGRADE_EDGE, message, fix);
        }
    }

    pub fn reach(&mut self, state: State) {
        self.state = self.state.max(state);
    }

    /// The finding is an error if `state` needs one, and else at most a warning.
    pub fn report(&mut self, state: State, code: Code, message: impl Display, fix: impl Display) {
        let severity = if state >= State::NotSeen {
            Severity::Error
        } else {
            code.severity.max(Severity::Warning)
        };
        self.add(state, code.finding(message, fix).with_severity(severity));
    }

    pub fn add(&mut self, state: State, finding: Finding) {
        self.reach(state);
        self.findings.push((state, finding));
    }

    pub fn warn(&mut self, code: Code, message: impl Display, fix: impl Display) {
        self.report(State::UpToDate, code, message, fix);
    }

    pub fn not_seen(&mut self, message: impl Display, fix: impl Display) {
        self.report(State::NotSeen, doctor::NOT_SEEN, message, fix);
    }

    pub fn stuck(&mut self, why: &str) {
        let fix = "`cpb doctor` tells why, and what to do";
        self.report(State::Stuck, codes::UPGRADE_STUCK, format_args!("it is stuck: {why}"), fix);
    }

    /// For a catalog without which its versions are not known.
    pub fn misses_catalog(&mut self, catalogs: &Catalogs, number: usize) {
        let (cause, fix) = unread(catalogs, number);
        self.not_seen(format_args!("what comes next is not known, since {cause}"), fix);
    }
}

/// Why a catalog could not be read, and the fix.
pub fn unread(catalogs: &Catalogs, number: usize) -> (String, String) {
    let id = &catalogs.all[number].id;
    match catalogs.read(number) {
        Err(Failure { cause, fix, .. }) if !id.name.is_empty() => {
            let stand_in = format!("give its content with --catalog {}=SOURCE", brief(&id.name));
            let fix = if fix.is_empty() { stand_in } else { format!("{fix}; or {stand_in}") };
            (format!("the catalog {id} could not be read: {cause}"), fix)
        }
        _ => (
            "not all catalogs were seen".to_owned(),
            "ask for the right to list them, or give their content with --catalog SOURCE".into(),
        ),
    }
}

/// Why OLM v1 refuses it, if it has a dependency.
pub fn v1_dependency(candidate: Candidate) -> Option<String> {
    let (required, _) = candidate.bundle.dependency_for_v1()?;
    Some(format!("{} requires {required}, and OLM v1 supports no dependencies", named(candidate)))
}

/// Its version, or else its name.
pub fn version_of(Candidate { bundle, .. }: Candidate) -> String {
    brief(&bundle.version.as_ref().map_or_else(|| bundle.name.clone(), ToString::to_string))
}

/// Such as "lantern 1.2.0".
pub fn named(candidate: Candidate) -> String {
    match candidate.package {
        "" => brief(&candidate.bundle.name),
        package => format!("{} {}", brief(package), version_of(candidate)),
    }
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::UpToDate => "up to date",
            Self::Pinned => "pinned",
            Self::Ahead => "ahead",
            Self::NoSubscription => "no subscription",
            Self::Behind => "behind",
            Self::InProgress => "in progress",
            Self::AwaitsApproval => "awaits approval",
            Self::NotSeen => "not seen",
            Self::Blocks => "blocks the target",
            Self::Stranded => "stranded",
            Self::WouldFail => "would fail",
            Self::Stuck => "stuck",
        }
    }
}

impl Serialize for State {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Describe for Facts {
    fn lines(&self) -> Vec<String> {
        const INSTALLS_SHOWN: usize = 5;
        let mut lines = Vec::from_iter(self.bundle.iter().map(|bundle| format!("in:  {bundle}")));
        if !self.installs.is_empty() {
            lines.push(format!("for: {}", listed(&self.installs, INSTALLS_SHOWN)));
        }
        lines
    }
}
