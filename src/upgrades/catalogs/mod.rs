//! The move from one catalog to another: has every version that users may run a way to the head?

mod diagram;
mod package;
mod summary;

use std::collections::HashSet;

pub use diagram::draw;

use crate::base::failure::{Exit, Failure};
use crate::base::text::listed;
use crate::check::{self, CheckedCatalog, Facts, Finding};
use crate::report::codes::{Severity, check as check_codes, upgrades as codes};
use summary::Summary;

pub type Report = crate::report::Report<Summary, Facts>;

/// The old catalog comes first, each with its name and what `check` has made of it.
pub fn compare(sides: [(&str, check::Report); 2], is_verbose: bool) -> Result<Report, Failure> {
    let [(old_name, mut old_report), (new_name, mut new_report)] = sides;
    let old = only_catalog(old_name, &mut old_report)?;
    let new = only_catalog(new_name, &mut new_report)?;
    let mut summary = Summary::new(old_name, new_name, &new_report, is_verbose);
    let mut findings = new_faults(&old, old_report.findings, new_report.findings);
    let first = findings.len();
    for package in &old.packages {
        let name = &package.package.name;
        summary.packages.push(match new.package(name) {
            Some(successor) => package::compare(package, successor, summary.olm, &mut findings),
            None if new.is_incomplete => continue,
            None => package::removed(package, new_name, &mut findings),
        });
    }
    let added = new.packages.iter().filter(|own| old.package(&own.package.name).is_none());
    for package in added {
        summary.packages.push(package::added(package, summary.olm, &mut findings));
    }
    for finding in &mut findings[first..] {
        new.locate(finding);
        new_name.clone_into(&mut finding.facts.bundle);
    }
    // An edge from another channel may be found by both.
    let mut seen = HashSet::new();
    let place = |own: &Finding| format!("{:?}{:?}{}", own.file, own.line, own.message);
    findings.retain(|own| own.is_flaw() || seen.insert(place(own)));
    summary.catalogs = [old, new];
    Ok(Report { summary, findings })
}

fn only_catalog(name: &str, report: &mut check::Report) -> Result<CheckedCatalog, Failure> {
    let (catalogs, checked) = (&report.summary.catalogs, &mut report.summary.checked);
    if checked.len() == 1 {
        return Ok(checked.remove(0));
    }
    if let Some(Finding { message, fix, .. }) =
        report.findings.first().filter(|_| checked.is_empty())
    {
        return Err(Failure::new(Exit::BadInput, message, fix.concat()));
    }
    let names = listed(catalogs.iter().map(|verdict| &verdict.catalog), 3);
    let cause = format!("{name} holds more than one catalog");
    Err(Failure::new(Exit::Usage, cause, format_args!("name one of them: {names}")))
}

/// What `check` finds in the new catalog alone, and what kept either from being read.
/// Who is stranded is judged anew, with the versions of both.
fn new_faults(old_catalog: &CheckedCatalog, old: Vec<Finding>, new: Vec<Finding>) -> Vec<Finding> {
    let known: HashSet<_> = old.iter().map(identity).collect();
    let mut findings = Vec::new();
    for finding in old {
        let is_unread = [check_codes::UNREADABLE, check_codes::CANNOT_OPEN].contains(&finding.code);
        if is_unread || old_catalog.is_incomplete && finding.is_flaw() {
            findings.push(finding);
        }
    }
    for finding in new {
        let is_new = finding.severity != Severity::Note && !known.contains(&identity(&finding));
        let is_judged_anew = finding.code == codes::STRANDED && finding.severity == Severity::Error;
        if finding.is_flaw() || is_new && !is_judged_anew {
            findings.push(finding);
        }
    }
    findings
}

/// The same in both catalogs, for a fault that both have.
fn identity(finding: &Finding) -> String {
    let embedded = finding.facts.bundle.rsplit_once('#').map_or("", |(_, bundle)| bundle);
    format!("{} {} {embedded} {}", finding.severity.name(), finding.code.name, finding.message)
}
