//! A kill or a failed write at any point: never exit 0 on a part, and a second run gives the whole.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::support::jail::Jail;
use crate::support::{Files, Sandbox, example_bundle, files_in};

/// Every system call by which the copying roles change a file system, on any architecture.
const CHANGES: [&str; 6] = [
    "?open,?openat",
    "write,?copy_file_range,?sendfile",
    "?mkdir,?mkdirat",
    "?rename,?renameat,?renameat2",
    "?unlink,?unlinkat,?rmdir",
    "fchmod,?chmod,?fchmodat",
];

/// Runs `line` with `fault` at each change in turn, from the state that `prepare` makes.
fn disturb_everywhere(
    line: &str,
    fault: &str,
    prepare: impl Fn(&Sandbox),
    is_acceptable_between: impl Fn(&Files, &Files) -> bool,
) {
    let fresh = || {
        let sandbox = Sandbox::with_bundle();
        sandbox.mkdir("out");
        prepare(&sandbox);
        sandbox
    };
    let undisturbed = fresh();
    undisturbed.run(line).succeeds();
    let whole = files_in(&undisturbed.path("out"));

    let mut disturbed = 0;
    for call in CHANGES.iter().flat_map(|calls| calls.split(',')) {
        for nth in 1.. {
            let sandbox = fresh();
            let role = sandbox.command(line);
            let mut strace = Command::new("strace");
            strace.args([
                "-o",
                "trace",
                "-e",
                &format!("trace={call}"),
                "-e",
                &format!("inject={call}:{fault}:when={nth}"),
            ]);
            strace.arg(role.get_program()).args(role.get_args()).current_dir(sandbox.path(""));
            let status = strace.env("CPB_TERMINATION_LOG", "none").output().unwrap().status;
            if status.signal().is_none() && !sandbox.read("trace").contains("(INJECTED)") {
                break;
            }
            disturbed += 1;
            let left = files_in(&sandbox.path("out"));
            assert!(is_acceptable_between(&left, &whole), "{call} {nth}: {:?}", left.keys());
            if status.success() {
                assert!(
                    whole.iter().all(|(name, bytes)| left.get(name) == Some(bytes)),
                    "{call} {nth}"
                );
            } else if left != whole {
                sandbox.run(line).succeeds();
                assert!(files_in(&sandbox.path("out")) == whole, "{call} {nth}");
            }
        }
    }
    assert!(disturbed > 5, "strace disturbed nothing");
}

const FAULTS: [&str; 2] = ["signal=KILL", "error=ENOSPC"];

#[test]
fn cp_leaves_the_old_file_or_the_new_one() {
    for fault in FAULTS {
        let prepare = |sandbox: &Sandbox| _ = sandbox.write("out/copy", "old");
        disturb_everywhere(
            "cp image/metadata/annotations.yaml out/copy",
            fault,
            prepare,
            |left, whole| left["copy"] == b"old" || left["copy"] == whole["copy"],
        );
    }
}

#[test]
fn a_part_of_a_copied_bundle_has_no_annotations() {
    let prepare = |sandbox: &Sandbox| {
        sandbox.write("image/manifests/stale.yaml", "stale");
        sandbox.run("cpb --from image out").succeeds();
        sandbox.remove("image/manifests/stale.yaml");
        sandbox.write("image/manifests/new.yaml", "new");
    };
    for fault in FAULTS {
        disturb_everywhere("cpb --from image out", fault, prepare, |left, _| {
            let has = |name| left.contains_key(name);
            !has("metadata/annotations.yaml")
                || has("manifests/stale.yaml") != has("manifests/new.yaml")
        });
    }
}

#[test]
fn fit_leaves_no_bundle_or_the_whole_one() {
    for fault in FAULTS {
        for (destination, annotations) in
            [("out/new", "new/metadata/annotations.yaml"), ("out", "metadata/annotations.yaml")]
        {
            disturb_everywhere(
                &format!("cpb fit --all image {destination}"),
                fault,
                |_| {},
                |left, whole| !left.contains_key(annotations) || left == whole,
            );
        }
    }
}

#[test]
fn copy_content_is_whole_after_a_second_run() {
    for fault in FAULTS {
        let prepare = |sandbox: &Sandbox| _ = sandbox.write("out/catalog/old/stale.json", "{}");
        disturb_everywhere(
            "copy-content --catalog.from=image --catalog.to=out/catalog",
            fault,
            prepare,
            |_, _| true,
        );
    }
}

#[test]
fn a_volume_that_is_really_full_or_read_only_is_named() {
    let sandbox = Sandbox::with_bundle();
    for line in [
        "/cpb --from /image /out",
        "/cpb fit /image /out",
        "/copy-content --catalog.from=/image --catalog.to=/out/c",
    ] {
        let pod = || {
            Jail::new(&sandbox)
                .binary_at("/cpb")
                .binary_at("/copy-content")
                .read_only("image", "/image")
        };
        pod()
            .with("--size 4096 --tmpfs /out")
            .run(line)
            .fails(1, &["cannot write /out", "No space"]);
        pod().with("--dir /out").run(line).fails(1, &["cannot write /out", "Read-only"]);
    }
}

#[test]
fn fit_in_place_leaves_each_file_old_or_new() {
    let before = files_in(&example_bundle());
    for fault in FAULTS {
        let prepare = |sandbox: &Sandbox| sandbox.add_bundle("out");
        disturb_everywhere("cpb fit --all --in-place out", fault, prepare, |left, whole| {
            let is_stray = |name: &String| !name.starts_with('.') && !before.contains_key(name);
            !left.keys().any(is_stray)
                && before.keys().all(|name| left[name] == before[name] || left[name] == whole[name])
        });
    }
}
