//! Input that is inside the limits, and stands for much more than its bytes.

use super::{ACCOUNT, CSV, EXTRA, edit};
use crate::support::Sandbox;

const MIB: u64 = 256;

#[test]
fn forty_operators_whose_aliases_each_stand_for_62_mebibytes() {
    let sandbox = Sandbox::with_bundle();
    let keywords = format!("keywords: [&a {}{}]", "x".repeat(64_000), ", *a".repeat(1000));
    let swollen = sandbox.read(CSV).replace("keywords: [backup, snapshot]", &keywords);
    for number in 0..40 {
        sandbox.write(&format!("image/manifests/z{number}.yaml"), format!("{swollen}# {number}\n"));
    }
    sandbox
        .run_within(MIB, "check image")
        .exits(1)
        .prints("[object-too-large]")
        .prints("[second-csv]");
}

#[test]
fn one_file_of_999_000_values() {
    let sandbox = Sandbox::with_bundle();
    sandbox.write(EXTRA, format!("{ACCOUNT}secrets:\n{}", "- a: b\n".repeat(333_000)));
    sandbox.run_within(MIB, "check image").exits(1).prints("[object-too-large]");
}

#[test]
fn a_problem_that_is_repeated_without_end_is_listed_a_few_times_and_hides_no_other() {
    let sandbox = Sandbox::with_bundle();
    edit(&sandbox, CSV, "[backup, snapshot]", &format!("[{}]", "1,".repeat(100_000)));
    edit(&sandbox, CSV, "version: 1.2.0", "version: one");
    let report =
        sandbox.run_within(MIB, "check image -o json").exits(1).prints("99980 more").json();
    assert_eq!(report["findings"].as_array().unwrap().len(), 21);
    sandbox.run("cpb check image --ignore wrong-type").fails(1, &["invalid-version"]);
}
