//! Bundles past a limit are refused by name, within 256 MiB of address space.

use std::fs::File;

use crate::support::{Outcome, Sandbox, noise};

const ANNOTATIONS: &str = "image/metadata/annotations.yaml";
const MANIFEST: &str = "image/manifests/x.yaml";

fn capped(sandbox: &Sandbox, arguments: &str) -> Outcome {
    sandbox.run_within(256, arguments)
}

#[track_caller]
fn assert_every_command_refuses(sandbox: &Sandbox, code: i32, message: &str) {
    for arguments in ["out", "extract --dry-run -z -m image", "fit image out"] {
        capped(sandbox, arguments).fails(code, &[message]);
    }
    capped(sandbox, "check image").fails(1, &[]).prints(message);
    assert_eq!(sandbox.list(""), ["image"]);
}

fn sparse(sandbox: &Sandbox, relative: &str, bytes: u64) {
    File::create(sandbox.path(relative)).unwrap().set_len(bytes).unwrap();
}

/// YAML that is costly to parse, each with the message for its limit.
fn hostile_yaml() -> [(String, &'static str); 3] {
    let level =
        |level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9));
    [
        (format!("a: {}\n", "[".repeat(200_000)), "limit of 200 levels"),
        (
            format!("a0: &a0 [x]\n{}", (1..30).map(level).collect::<String>()),
            "aliases expand past the limit",
        ),
        (format!("a: [{}]\n", "1,".repeat(1_100_000)), "limit of 1000000 values"),
    ]
}

#[test]
fn a_huge_file_a_huge_total_and_a_huge_count() {
    let sandbox = Sandbox::with_bundle();
    sparse(&sandbox, MANIFEST, 8 << 30);
    assert_every_command_refuses(&sandbox, 5, "limit of 33554432 for one file");

    sandbox.remove(MANIFEST);
    for index in 0..9 {
        sparse(&sandbox, &format!("image/manifests/{index}"), 32 << 20);
    }
    assert_every_command_refuses(&sandbox, 5, "limit of 268435456 for a bundle");

    for index in 0..10_000 {
        sparse(&sandbox, &format!("image/manifests/{index}"), 0);
    }
    assert_every_command_refuses(&sandbox, 5, "limit of 10000 files");
}

#[test]
fn a_pipe_and_a_link_loop() {
    for path in [MANIFEST, ANNOTATIONS] {
        let sandbox = Sandbox::with_bundle();
        sandbox.write(path, "");
        sandbox.remove(path);
        sandbox.mkfifo(path);
        assert_every_command_refuses(&sandbox, 4, "is a named pipe");
        sandbox.remove(path);
        sandbox.link(path, sandbox.path(path));
        assert_every_command_refuses(&sandbox, 4, "limit of 40 links");
    }
}

#[test]
fn hostile_annotations_and_kubeconfigs() {
    for (text, message) in hostile_yaml() {
        let sandbox = Sandbox::with_bundle();
        sandbox.write("config", &text);
        capped(&sandbox, "extract -m image -c name -k config").fails(6, &[message]);
        sandbox.remove("config");
        sandbox.write(ANNOTATIONS, text);
        assert_every_command_refuses(&sandbox, 4, message);
    }
}

#[test]
fn a_kubeconfig_that_never_ends_or_never_starts() {
    let sandbox = Sandbox::with_bundle();
    sandbox.mkfifo("pipe");
    capped(&sandbox, "extract -m image -c name -k pipe").fails(6, &["pipe that nothing writes to"]);
    capped(&sandbox, "extract -m image -c name -k /dev/zero").fails(6, &["limit of 4194304 bytes"]);
}

#[test]
fn a_hostile_manifest_is_reported_by_check_and_left_alone_by_fitting() {
    let as_json =
        (format!("{{\"a\": [{}1]}}\n", "1,".repeat(12_000_000)), "limit of 1000000 values");
    for (text, message) in hostile_yaml().into_iter().chain([as_json]) {
        let sandbox = Sandbox::with_bundle();
        let text =
            if text.starts_with('{') { text } else { format!("# {}\n{text}", noise(1, 900)) };
        sandbox.write(MANIFEST, &text);
        capped(&sandbox, "check image").fails(1, &["invalid-yaml"]).prints(message);
        capped(&sandbox, "fit --all image out").succeeds();
        assert!(sandbox.read("out/manifests/x.yaml") == text);
    }
}

#[test]
fn many_small_mappings_reach_the_limit_before_memory_runs_out() {
    let distinct: String = (0..400_000).map(|index| format!("- k{index}: v{index}\n")).collect();
    let as_json = format!("{{\"a\": [{}1]}}\n", "{\"b\":1},".repeat(490_000));
    for text in [format!("a:\n{distinct}"), as_json] {
        let sandbox = Sandbox::with_bundle();
        sandbox.write(MANIFEST, &text);
        capped(&sandbox, "check image").fails(1, &[]).prints("limit of 1000000 values");
        capped(&sandbox, "fit --all --datalimit 9999999 image out").succeeds();
        assert!(sandbox.read("out/manifests/x.yaml") == text);
    }
}

#[test]
fn a_bundle_larger_than_the_memory_is_measured_and_refused() {
    let sandbox = Sandbox::with_bundle();
    let first = sandbox.write(MANIFEST, noise(1, 4 << 20));
    for index in 1..32 {
        std::fs::hard_link(&first, sandbox.path(&format!("image/manifests/{index}"))).unwrap();
    }
    sandbox.run_within(96, "extract --dry-run -m image -z --no-fit").fails(5, &["it takes 13"]);
}

#[test]
fn documents_at_the_value_and_alias_limits_are_reencoded() {
    let values: String = (0..999_000).map(|index| format!("{index:x},")).collect();
    let aliases = format!("&a {},{}", "x".repeat(64 << 10), "*a,".repeat(990));
    for list in [values, aliases] {
        let sandbox = Sandbox::with_bundle();
        sandbox.write(MANIFEST, format!("# {}\nkind: K\na: [{list}]\n", noise(1, 90_000)));
        capped(&sandbox, "fit --all --datalimit 9999999 image out").succeeds();
        assert!(sandbox.read("out/manifests/x.yaml").starts_with("---"));
    }
}
