//! How every role reports a failure.

use std::fs::File;

use crate::support::jail::Jail;
use crate::support::{Run, Sandbox};

#[test]
fn a_usage_error_is_one_line() {
    let sandbox = Sandbox::with_bundle();
    for (line, cause) in [
        ("cpb extract", "--configmapname"),
        (
            "cpb extract --dryrun",
            "a similar argument exists: '--dry-run'; see `cpb extract --help`",
        ),
        ("cpb extract -c a -o json", "--dry-run"),
        ("cpb extract -c ../secrets/x", "lower-case"),
        ("cpb a b", "'b'"),
        ("opm --use-http alpha bundle extract -l -1", "see `opm alpha bundle extract --help`"),
        ("opm serve /configs", "there is no real opm"),
        ("cp -a x y", "see `cp --help`"),
    ] {
        let failed = sandbox.run(line).fails(2, &[cause]);
        assert_eq!((failed.stderr.lines().count(), &*failed.stdout), (1, ""), "{line}");
    }
    sandbox
        .command("cpb extract -m image -c a")
        .env("CPB_API_TIMEOUT", "1m")
        .run()
        .fails(2, &["CPB_API_TIMEOUT"]);
}

#[test]
fn every_role_has_help_and_a_version_with_its_target() {
    let sandbox = Sandbox::new();
    for role in ["cp", "cpb", "opm", "copy-content"] {
        sandbox.run(&format!("{role} --help")).succeeds().prints(&format!("Usage: {role}"));
        sandbox
            .run(&format!("{role} --version"))
            .succeeds()
            .prints(env!("CARGO_PKG_VERSION"))
            .prints("-linux-");
    }
}

#[test]
fn cause_and_fix_go_to_the_termination_log_only_if_it_exists() {
    let sandbox = Sandbox::new();
    sandbox.run("cpb").fails(4, &["no bundle found"]);
    assert!(sandbox.list("").is_empty());

    let log = sandbox.write("log", "x".repeat(5000));
    let pod = Jail::new(&sandbox)
        .binary_at("/cpb")
        .with(&format!("--bind {} /dev/termination-log", log.display()));
    let failed = pod.run("/cpb /bundle").fails(4, &["no bundle found"]);
    assert_eq!(format!("error: {}", sandbox.read("log")), failed.stderr);
}

#[test]
fn a_long_hostile_cause_stays_one_safe_line_that_the_kubelet_keeps_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("termination-log", "");
    let name = "\x1b[2J\n".repeat(2000);
    let failed =
        sandbox.command("cp").args([&name, "out"]).run().fails(1, &[r"\u{1b}[2J\n", "too long"]);
    let log = sandbox.read("termination-log");
    assert!(log.len() <= 4096 && log.contains("Fix: "));
    assert!(!failed.stderr.trim_end().contains(['\x1b', '\n']));
}

#[test]
fn lost_output_is_a_failure_only_where_it_is_the_result() {
    let sandbox = Sandbox::with_bundle();
    let closed_pipe = || std::io::pipe().unwrap().1;
    let full_disk = File::create("/dev/full").unwrap();
    let dry_run = || sandbox.command("cpb extract --dry-run -m image -o json");
    dry_run().stdout(closed_pipe()).run().fails(1, &["standard output", "Broken pipe"]);
    dry_run().stdout(full_disk).run().fails(1, &["standard output", "No space"]);
    sandbox.command("cpb out").stdout(closed_pipe()).stderr(closed_pipe()).run().succeeds();
}
