//! The registry of finding codes, as users meet it.

use std::fs;

use crate::support::{Sandbox, codes};

/// Those of 0.1.0, which programs may match on for good.
const RELEASED: &str = "\
api-forbidden api-proxy api-refused api-unreachable bad-bundle bundle-too-large
catalog-pod-failed csv-failed dangling-link default-channel-elsewhere empty-first-document
entrypoint-not-executable excused-binaries foreign-binary hidden-by-volume image-certificate
image-lacks-platform image-not-found image-not-mirrored image-pull-failed image-unauthorized
invalid-annotations invalid-yaml job-loop missing-crd missing-entrypoint missing-interpreter
missing-platform missing-program more-foreign-binaries near-limit needs-gzip no-all-namespaces
no-annotations no-bundle no-channel no-csv no-manifests no-package no-unpack-job
node-cannot-run-pod not-a-file not-linux not-stored object-too-large out-of-memory
outside-bundle past-limit platform-mismatch pod-quota pod-refused pod-security pod-unschedulable
private-file renamed-key second-csv several-bundles several-documents skipped-value
stale-failure stray-file subdirectory threads-refused token-missing too-large
too-large-for-stock-olm unknown-architecture unknown-cause unreadable utf-16 wrong-architecture";

fn listed() -> Vec<String> {
    let list = Sandbox::new().run("cpb --explain").succeeds().stdout;
    let rows = list.lines().filter(|line| line.starts_with(' '));
    rows.map(|row| row.split_whitespace().next().unwrap().to_owned()).collect()
}

#[test]
fn every_released_code_is_listed() {
    let listed = listed();
    for code in RELEASED.split_whitespace() {
        assert!(listed.iter().any(|known| known == code), "{code} is gone");
    }
}

#[test]
fn a_code_is_explained_and_a_slip_is_corrected() {
    let sandbox = Sandbox::new();
    // Not through `run`, which would take the explanation for a finding.
    let explained = sandbox.command("cpb --explain subdirectory").output().unwrap();
    let text = String::from_utf8(explained.stdout).unwrap();
    assert!(text.starts_with("error[subdirectory]: ") && text.contains("Move the files"), "{text}");
    sandbox.run("cpb --explain subdirectroy").fails(2, &["did you mean subdirectory"]);
    sandbox.run("cpb check . --deny frobnicate").fails(2, &["no such code", "--explain"]);
}

#[test]
#[ignore = "ci/test runs it after the others"]
fn every_code_was_printed_by_some_test() {
    let folder = codes::folder().expect("CPB_CODES_SEEN names the folder that the tests filled");
    let mut missing = listed();
    missing.retain(|code| !fs::exists(folder.join(code)).unwrap());
    assert!(missing.is_empty(), "no test produces {missing:?}");
}
