//! The registry of finding codes, as users meet it.

use std::collections::BTreeSet;
use std::fs;

use crate::support::{Sandbox, codes};

/// A command, and one of its codes.
type Code = (String, String);

fn codes_in_the_file() -> BTreeSet<Code> {
    let mut codes = BTreeSet::new();
    for line in include_str!("codes.txt").lines().filter(|line| !line.starts_with('#')) {
        let (command, code) = line.split_once(' ').expect("each line is COMMAND CODE");
        codes.insert((command.to_owned(), code.to_owned()));
    }
    codes
}

fn codes_in_the_binary() -> BTreeSet<Code> {
    let listing = Sandbox::new().run("cpb --explain").succeeds().stdout;
    let mut codes = BTreeSet::new();
    let mut command = "";
    for line in listing.lines() {
        if let Some(heading) = line.strip_prefix("cpb ") {
            command = heading;
        } else if line.starts_with(' ') {
            let code = line.split_whitespace().next().unwrap();
            codes.insert((command.to_owned(), code.to_owned()));
        }
    }
    codes
}

/// As lines of `codes.txt`.
fn lines(codes: &BTreeSet<Code>) -> String {
    codes.iter().map(|(command, code)| format!("{command} {code}\n")).collect()
}

#[test]
fn no_released_code_is_removed() {
    let removed = &codes_in_the_file() - &codes_in_the_binary();
    assert!(
        removed.is_empty(),
        "these codes are gone, or belong to another command now. Users' scripts match on them, \
         so restore them in src/report/codes:\n{}",
        lines(&removed)
    );
}

#[test]
fn every_new_code_is_recorded() {
    let added = &codes_in_the_binary() - &codes_in_the_file();
    assert!(
        added.is_empty(),
        "these codes are new. A released name cannot change, so choose it with care, and then \
         add these lines to tests/it/codes.txt:\n{}",
        lines(&added)
    );
}

#[test]
fn a_code_is_explained_and_a_mistyped_one_gets_a_suggestion() {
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
    let mut missing = codes_in_the_binary();
    missing.retain(|(_, code)| !fs::exists(folder.join(code)).unwrap());
    assert!(missing.is_empty(), "no test produces these codes:\n{}", lines(&missing));
}
