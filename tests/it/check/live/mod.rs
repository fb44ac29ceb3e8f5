//! `check`'s verdicts, compared with what a live OLM does. `ci/olm` starts one.
//!
//! The live tests make their catalogs with the `opm` in `CPB_OLM`, for OLM v1 too. `CPB_CASE` names
//! the cases to run, with commas between them.

pub mod case;
pub mod catalog;
mod classic;
mod published;
pub mod stand_ins;
pub mod trial;
mod v1;

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use serde_json::Value;

use crate::doctor::olm::api::{items, text};
use crate::doctor::olm::classic::Classic;
use crate::doctor::olm::suite::{chosen, side_by_side, with_olm};
use crate::doctor::olm::v1::V1;
use crate::support::Sandbox;
use case::Case;
use catalog::Catalog;
use trial::{Bench, Ending, Installer};

const CASES: &str = "check/live/cases";
/// Classic OLM throttles its own requests, and v1 installs one bundle at a time.
pub const MAX_AT_ONCE: usize = 6;

#[test]
fn check_gives_each_live_case_its_verdict() {
    let cases = case::all(CASES, &[]);
    let mut failed = side_by_side(&cases, 2, |case| &case.name, assert_verdict::<Classic>);
    failed.extend(side_by_side(&cases, 2, |case| &case.name, assert_verdict::<V1>));
    assert!(failed.is_empty(), "these cases failed: {failed:?}");
}

#[test]
#[ignore = "needs OLM's programs: run it with ci/olm"]
fn cases_on_classic_olm_end_as_check_says() {
    install_cases::<Classic>();
}

#[test]
#[ignore = "needs OLM v1's programs: run it with ci/olm --v1"]
fn cases_on_olm_v1_end_as_check_says() {
    install_cases::<V1>();
}

#[test]
#[ignore = "needs OLM's programs and CPB_BUNDLES: run it with ci/olm"]
fn bundles_on_classic_olm_end_as_check_says() {
    published::install_all::<Classic>();
}

#[test]
#[ignore = "needs OLM v1's programs and CPB_BUNDLES: run it with ci/olm --v1"]
fn bundles_on_olm_v1_end_as_check_says() {
    published::install_all::<V1>();
}

/// The codes that `check` gives for a cluster like that of `ci/olm`, whose node unpacks with cpb.
struct Verdict {
    errors: BTreeSet<String>,
    warnings: BTreeSet<String>,
    report: Value,
}

impl Verdict {
    fn of<O: Installer>(sandbox: &Sandbox, bundle: &Path) -> Self {
        let line = format!(
            "cpb check --kube-version 1.34 --olm {} --unpacker cpb -o json {}",
            O::NAME,
            bundle.display()
        );
        let report = sandbox.run(&line).json();
        let codes = |severity: &str| {
            let findings = items(&report, "/findings").iter();
            let findings = findings.filter(|finding| finding["severity"] == severity);
            findings.map(|finding| text(finding, "/code").to_owned()).collect()
        };
        Self { errors: codes("error"), warnings: codes("warning"), report }
    }
}

fn assert_verdict<O: Installer>(case: &Case) {
    let (sandbox, expected) = (Sandbox::new(), case.expected(O::NAME));
    let verdict = Verdict::of::<O>(&sandbox, &case.write(&sandbox, "bundle"));
    let context = format!("on {}: {:#}", O::NAME, verdict.report["findings"]);
    assert_eq!(verdict.errors, BTreeSet::from_iter(expected.error), "{context}");
    if verdict.errors.is_empty() {
        assert_eq!(verdict.warnings, BTreeSet::from_iter(expected.warning), "{context}");
    }
}

fn install_cases<O: Installer>() {
    let all = case::all(CASES, &[]);
    let chosen = chosen(&Vec::from_iter(all.iter().map(|case| case.name.as_str())));
    let cases = Vec::from_iter(all.iter().filter(|case| chosen.contains(case.name.as_str())));
    with_olm(|olm: &O, api, images| {
        let bench = Bench::new(olm, api, images);
        stand_ins::create(api, &stand_ins::of_add_ons());
        let run = |case: &&Case| install_case(case, &bench);
        let failed = side_by_side(&cases, MAX_AT_ONCE, |case| &case.name, run);
        assert!(failed.is_empty(), "these cases failed: {failed:?}");
    });
}

fn install_case<O: Installer>(case: &Case, bench: &Bench<O>) {
    let (start, sandbox) = (Instant::now(), Sandbox::new());
    let (bundle, expected) = (case.write(&sandbox, "bundle"), case.expected(O::NAME));
    let ending = match Catalog::render(&bundle) {
        Ok(catalog) => bench.install(&case.name, &bundle, &catalog, expected.says.as_deref()),
        Err(refusal) => Ending::Failed(refusal),
    };
    eprintln!("{} ({} s) {ending}", case.name, start.elapsed().as_secs());
    ending.assert_is(&expected);
}
