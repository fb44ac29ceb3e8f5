//! A catalog past a limit is refused as that, and nothing in it is said to be missing.

use std::fs::File;

use super::{CATALOG, findings, flaws, with_catalog};
use crate::support::Sandbox;

/// Its package lacks a channel, which may be in what is not read.
fn with_package() -> Sandbox {
    with_catalog("schema: olm.package\nname: lamp\ndefaultChannel: stable\n")
}

#[track_caller]
fn assert_past_limit(sandbox: &Sandbox, expected: &str) {
    let found = findings(sandbox, "configs", "past-limit");
    assert!(matches!(&found[..], [only] if only.contains(expected)), "{found:?}");
    assert_eq!(flaws(sandbox), [""; 0]);
}

fn add_sparse_file(sandbox: &Sandbox, name: &str, bytes: u64) {
    File::create(sandbox.path("configs").join(name)).unwrap().set_len(bytes).unwrap();
}

#[test]
fn a_blob_a_file_and_all_files_have_a_size() {
    let sandbox = with_package();
    add_sparse_file(&sandbox, "a", 65 << 20);
    assert_past_limit(&sandbox, "the blob from line 1 on is above the limit of 67108864 bytes");
    add_sparse_file(&sandbox, "a", (2 << 30) + 1);
    assert_past_limit(&sandbox, "limit of 2147483648 bytes");
    for name in ["a", "b", "c", "d", "e"] {
        add_sparse_file(&sandbox, name, 2 << 30);
    }
    assert_past_limit(&sandbox, "limit of 8589934592 bytes");
}

#[test]
fn blobs_and_folders_have_a_depth() {
    let sandbox = with_package();
    let nested = "[".repeat(300) + &"]".repeat(300);
    for text in [format!("{{\"a\": {nested}}}"), format!("a: {nested}")] {
        sandbox.write("configs/a", text);
        assert_past_limit(&sandbox, "limit of 200 levels");
    }
    sandbox.mkdir(&format!("configs/{}", "b/".repeat(65)));
    assert_past_limit(&sandbox, "limit of 64 levels");
}

#[test]
fn ignore_files_have_a_size_and_a_cost() {
    let sandbox = with_package();
    sandbox.write("configs/.indexignore", format!("#{}\n", "a".repeat(1023)).repeat(1024));
    assert_past_limit(&sandbox, "limit of 1048576 bytes");
    sandbox.write("configs/.indexignore", format!("*[{}]\n", "a".repeat(60_000)).repeat(16));
    sandbox.write(&format!("configs/{}", "b".repeat(250)), "");
    assert_past_limit(&sandbox, "limit of 200000000 steps");
}

#[test]
fn a_file_is_never_in_memory_whole() {
    let filler = format!("---\nschema: other\ntext: {}\n", "a".repeat(100_000));
    let sandbox = with_catalog(CATALOG.to_owned() + &filler.repeat(700));
    sandbox.run_within(64, "check configs").succeeds();
}
