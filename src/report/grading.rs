//! Which findings are shown, how severe they are, and whether they fail the command.

use super::Finding;
use super::codes::{Code, Severity};
use crate::base::failure::{Exit, Failure};
use crate::base::text::counted;

pub struct Grading<'a> {
    /// A warning fails too.
    pub strict: bool,
    pub ignored: &'a [Code],
    /// These are errors, even if they are also ignored.
    pub denied: &'a [Code],
}

impl Grading<'_> {
    /// Also sorts the findings, the most severe first.
    pub fn apply<Facts>(&self, findings: &mut Vec<Finding<Facts>>) {
        findings.retain_mut(|finding| {
            let is_denied = self.denied.contains(&finding.code);
            if is_denied {
                finding.severity = Severity::Error;
            }
            is_denied || !self.ignored.contains(&finding.code)
        });
        findings.sort_by_key(|finding| finding.severity);
    }

    pub fn fails(&self, severity: Severity) -> bool {
        severity <= if self.strict { Severity::Warning } else { Severity::Error }
    }

    pub fn outcome<Facts>(&self, findings: &[Finding<Facts>]) -> Result<(), Failure> {
        let Some(first) = findings.iter().find(|finding| self.fails(finding.severity)) else {
            return Ok(());
        };
        let code = first.code.name;
        let fix = format!("follow each finding's fix; `cpb --explain {code}` says more");
        Err(Failure::new(Exit::Other, format!("{}; the first is {code}", counts(findings)), fix))
    }
}

/// "1 error, 0 warnings, 2 notes".
pub fn counts<Facts>(findings: &[Finding<Facts>]) -> String {
    let count = |severity: Severity| {
        let found = findings.iter().filter(|finding| finding.severity == severity);
        counted(found.count(), severity.name())
    };
    [Severity::Error, Severity::Warning, Severity::Note].map(count).join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deny_wins_over_ignore_and_strict_fails_a_warning() {
        let mut warnings = Code::all().filter(|code| code.severity == Severity::Warning);
        let [kept, ignored, denied] = std::array::from_fn(|_| warnings.next().unwrap());
        let mut findings = [kept, ignored, denied].map(|code| code.finding::<()>("", "")).to_vec();
        let grading = Grading { strict: false, ignored: &[ignored, denied], denied: &[denied] };
        grading.apply(&mut findings);
        assert_eq!(counts(&findings), "1 error, 1 warning, 0 notes");
        assert!(grading.outcome(&findings).unwrap_err().cause.ends_with(denied.name));
        assert!(grading.outcome(&findings[1..]).is_ok());
        assert!(Grading { strict: true, ..grading }.outcome(&findings[1..]).is_err());
    }
}
