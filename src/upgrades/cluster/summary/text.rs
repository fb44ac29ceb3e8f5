//! The report on a cluster as a table.

use super::{InstallLine, Summary};
use crate::base::text::{counted, listed};
use crate::report::codes::Severity;
use crate::report::{Describe, text};
use crate::upgrades::bundles;
use crate::upgrades::cluster::forecast::{Forecast, State};
use crate::upgrades::cluster::judgement::GAINED_RIGHTS;

const HEADINGS: [&str; 5] = ["INSTALL", "RUNNING", "NEXT", "HEAD", "STATE"];
const CATALOGS_SHOWN: usize = 5;

/// Such as "would fail (upgrade-drops-version); awaits approval; gains 2 rights".
pub fn standing(forecast: &Forecast) -> String {
    let cause_of = |state| forecast.findings.iter().find(|(own, _)| *own == state);
    let mut parts = Vec::new();
    for state in [State::Stuck, State::WouldFail, State::Stranded, State::Blocks, State::NotSeen] {
        let Some((_, finding)) = cause_of(state) else { continue };
        let (name, code) = (state.name(), finding.code.name);
        let says_more = code.replace('-', " ") != name;
        parts.push(if says_more { format!("{name} ({code})") } else { name.to_owned() });
    }
    let plan = forecast.install.plan.as_ref().filter(|_| forecast.is_planned);
    if parts.is_empty() {
        parts.push(forecast.state.name().to_owned());
    } else if plan.is_some_and(|plan| plan.awaits_approval()) {
        parts.push(State::AwaitsApproval.name().to_owned());
    }
    if let Some((_, version)) = cause_of(State::Blocks).zip(forecast.first_ready.as_ref()) {
        parts.push(format!("ready from {version}"));
    }
    let rights = forecast.changes.iter().filter(|change| change.gains_a_right()).count();
    if rights > 0 && forecast.running.is_some() {
        parts.push(format!("gains {}", counted(rights, "right")));
    }
    for (state, finding) in &forecast.findings {
        let code = finding.code.name.to_owned();
        let is_remark = *state == State::UpToDate && finding.severity != Severity::Note;
        if is_remark && !parts.contains(&code) {
            parts.push(code);
        }
    }
    parts.join("; ")
}

impl InstallLine {
    fn row(&self) -> Vec<String> {
        let mut row = vec![format!("{}/{}", self.namespace, self.name)];
        for version in [&self.running, &self.next, &self.head] {
            row.push(version.as_deref().unwrap_or("-").to_owned());
        }
        row.push(self.standing.clone());
        row
    }

    fn changes_in_full(&self) -> Vec<String> {
        let Self { namespace, name, operator, next: Some(next), .. } = self else {
            return Vec::new();
        };
        let from = self.running.as_deref().unwrap_or("nothing");
        let mut lines = vec![format!("{namespace}/{name}, from {from} to {operator} {next}:")];
        let knows_rights = !self.not_judged.iter().any(|subject| subject == GAINED_RIGHTS);
        lines.extend(bundles::lines(&self.changes, knows_rights, true));
        if self.path.len() > 1 {
            lines.push(format!("  Path: {}", self.path.join(", ")));
        }
        lines.push(String::new());
        lines
    }
}

impl Summary {
    /// For the installs that have no row.
    fn count_line(&self, shown: usize) -> Option<String> {
        let subject = match (shown, self.installs.len() - shown) {
            (0, 0) => return Some("No install was seen.".to_owned()),
            (_, 0) => return None,
            (0, 1) => "The one install is".to_owned(),
            (0, all) => format!("All {all} installs are"),
            (_, 1) => "1 more is".to_owned(),
            (_, more) => format!("{more} more are"),
        };
        Some(match &self.target {
            Some(target) => format!("{subject} up to date, and ready for {target}."),
            None => format!("{subject} up to date."),
        })
    }
}

impl Describe for Summary {
    fn lines(&self) -> Vec<String> {
        let (mut lines, mut rows) = (Vec::new(), vec![HEADINGS.map(str::to_owned).into()]);
        for install in &self.installs {
            if self.shows_all {
                lines.extend(install.changes_in_full());
            }
            if self.shows_all || install.standing != State::UpToDate.name() {
                rows.push(install.row());
            }
        }
        if rows.len() > 1 {
            lines.extend(text::table(&rows));
        }
        lines.extend(self.count_line(rows.len() - 1));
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
            None => "Judged without the cluster's release, which the dump does not tell".to_owned(),
        };
        line.extend(self.target.as_ref().map(|target| format!(", for a move to {target}")));
        line.extend(counts.map(|counts| format!(": {counts}")));
        if !self.not_judged.is_empty() {
            line += &format!(". Not judged: {}", self.not_judged.join("; "));
        }
        Some(line + ".")
    }
}
