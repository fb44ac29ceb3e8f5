//! What may become a DEST, and several runs that write one at once.

use std::fs::File;
use std::process::{Child, Command, Stdio};

use crate::support::jail::Jail;
use crate::support::{Files, Outcome, Run, Sandbox, binary, files_in, noise};

/// Two bundles whose manifests have the same names and other bytes, and are slow enough to overlap.
fn two_bundles() -> Sandbox {
    let sandbox = Sandbox::new();
    for (seed, bundle) in [(1, "a"), (2, "b")] {
        sandbox.add_bundle(bundle);
        for number in 0..150 {
            sandbox.write(&format!("{bundle}/manifests/{number}.yaml"), noise(seed, 500));
        }
        sandbox.write(&format!("{bundle}/manifests/{bundle}.yaml"), bundle);
    }
    sandbox
}

fn start(sandbox: &Sandbox, line: &str) -> Child {
    sandbox.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn finish(child: Child) -> Outcome {
    child.wait_with_output().unwrap().into()
}

fn bundle_in(sandbox: &Sandbox, directory: &str) -> Files {
    let mut files = files_in(&sandbox.path(directory));
    files.remove(".cpb-files");
    files
}

#[test]
fn two_runs_at_once_leave_one_whole_bundle() {
    let sandbox = two_bundles();
    let whole = ["a", "b"].map(|source| bundle_in(&sandbox, source));
    for (line, codes) in [
        ("cpb --from SOURCE DEST", [0, 0]),
        ("cpb fit SOURCE DEST", [0, 2]),
        ("copy-content --catalog.from=SOURCE --catalog.to=DEST", [0, 0]),
    ] {
        for round in 0..8 {
            let line = line.replace("DEST", "out");
            if round % 2 == 0 {
                sandbox.mkdir("out");
            }
            let pair = ["a", "b"].map(|source| start(&sandbox, &line.replace("SOURCE", source)));
            let mut ended = pair.map(|child| finish(child).code.unwrap());
            let left = bundle_in(&sandbox, "out");
            assert!(
                whole.iter().zip(ended).any(|(tree, code)| code == 0 && *tree == left),
                "{line}"
            );
            ended.sort_unstable();
            assert_eq!(ended, codes, "{line}");
            sandbox.remove("out");
        }
    }
}

#[test]
fn a_run_writes_nothing_while_another_holds_the_destination() {
    let sandbox = Sandbox::with_bundle();
    for line in
        ["cpb --from image out", "cpb fit image out", "cp image/metadata/annotations.yaml out"]
    {
        let holder = File::open(sandbox.mkdir("out")).unwrap();
        holder.lock().unwrap();
        let mut waiting = start(&sandbox, line);
        std::thread::sleep(std::time::Duration::from_millis(300));
        assert!(waiting.try_wait().unwrap().is_none() && sandbox.list("out").is_empty(), "{line}");
        holder.unlock().unwrap();
        finish(waiting).succeeds();
        sandbox.remove("out");
    }
}

#[test]
fn a_path_through_a_missing_directory_is_judged_by_where_it_leads() {
    let sandbox = Sandbox::with_bundle();
    let name = sandbox.list("image/manifests").remove(0);
    sandbox.write(&format!("out/manifests/{name}"), "mine");
    let before = files_in(&sandbox.path("out"));
    sandbox.run("cpb --from image gone/../out").fails(2, &["cpb did not write it"]);
    sandbox.run("cpb fit image gone/../out").fails(2, &["is not an empty directory"]);
    assert_eq!(files_in(&sandbox.path("out")), before);

    sandbox.run("cpb fit image gone/../fitted").succeeds();
    sandbox.run("copy-content --catalog.from=image --catalog.to=gone/../out").succeeds();
    assert_eq!(files_in(&sandbox.path("out")), files_in(&sandbox.path("fitted")));
    assert!(!sandbox.path("gone").exists());
}

#[test]
fn copy_content_removes_nothing_across_a_mount() {
    let sandbox = Sandbox::new();
    for name in
        ["data/configs/package/a.json", "other/precious", "out/catalog/a", "out/catalog/z/file"]
    {
        sandbox.write(name, name);
    }
    let at = |name| sandbox.path(name).display().to_string();
    let before = ["data", "other", "out"].map(|name| files_in(&sandbox.path(name)));
    for (source, mount_point, cause) in [
        ("data/configs", "/out/catalog/z", "holds the source"),
        ("data/configs/package", "/out/catalog/z", "holds the source"),
        ("data", "/out/catalog", "holds the source"),
        ("data/configs/package", "/out/catalog", "is a part of the source"),
        ("other", "/out/catalog/z", "holds the mount point /out/catalog/z"),
        ("other/precious", "/out/catalog/z/file", "holds the mount point /out/catalog/z/file"),
    ] {
        let pod = Jail::new(&sandbox).binary_at("/copy-content").volume("data/configs", "/configs");
        pod.volume("out", "/out")
            .with(&format!("--bind {} {mount_point}", at(source)))
            .run("/copy-content --catalog.from=/configs --catalog.to=/out/catalog")
            .fails(2, &[cause]);
        assert_eq!(["data", "other", "out"].map(|name| files_in(&sandbox.path(name))), before);
    }
}

#[test]
fn copy_content_refuses_a_destination_without_a_name() {
    let sandbox = Sandbox::new();
    sandbox.write("configs/a", "a");
    sandbox.write("top/here/mine", "mine");
    for to in [".", "./", "..", "../here/.", "new/.."] {
        let line = format!("copy-content --catalog.from=../../configs --catalog.to={to}");
        sandbox.command_in("top/here", &line).run().fails(2, &["does not end in a name"]);
        assert_eq!(sandbox.list("top/here"), ["mine"]);
    }
}

#[test]
fn a_mistyped_command_is_no_destination() {
    let sandbox = Sandbox::new();
    sandbox.add_bundle(".");
    for (args, meant) in [
        ("chekc", "check"),
        ("chekc ./bundle", "check"),
        ("chek -o json", "check"),
        ("Check", "check"),
        ("--plain-http check", "check"),
        ("docter", "doctor"),
        ("docter --from .", "doctor"),
        ("adiut", "audit"),
        ("fti", "fit"),
        ("exctract", "extract"),
        ("version", "--version"),
        ("hlep", "--help"),
    ] {
        sandbox.run(&format!("cpb {args}")).fails(2, &[&format!("did you mean `cpb {meant}`")]);
        assert_eq!(sandbox.list(""), ["manifests", "metadata"]);
    }
    for name in
        "./chekc out dist deploy build helm git docker extracted checked versions/1".split(' ')
    {
        sandbox.run(&format!("cpb {name}")).succeeds();
        assert!(sandbox.path(name).join("metadata/annotations.yaml").exists());
    }
}

#[test]
fn whole_keeps_metadata_and_tests_and_its_absence_is_told() {
    let sandbox = Sandbox::with_bundle();
    sandbox.write("image/metadata/dependencies.yaml", "dependencies: []\n");
    sandbox.write("image/tests/scorecard/config.yaml", "kind: Configuration\n");
    sandbox.run("cpb --from image --whole out").succeeds();
    assert_eq!(bundle_in(&sandbox, "out"), files_in(&sandbox.path("image")));

    sandbox.write("out/tests/mine", "mine");
    sandbox.run("cpb --from image out").fails(2, &["out/tests/mine is in the way"]);
    sandbox.remove("out/tests/mine");
    sandbox
        .run("cpb --from image out")
        .succeeds()
        .prints("Left behind metadata/dependencies.yaml, tests/scorecard/config.yaml");
    assert_eq!(sandbox.list("out"), [".cpb-files", "manifests", "metadata"]);

    sandbox.write("out/tests/mine", "mine");
    sandbox.run("cpb --from image out").succeeds();
    sandbox.run("cpb --from image --whole out").fails(2, &["out/tests/mine is in the way"]);
    sandbox.link("image/tests/secret", sandbox.write("secret", ""));
    sandbox.run("cpb --from image --whole new").fails(4, &["leads out of the bundle"]);
}

#[test]
fn whole_keeps_a_script_executable_and_a_private_file_private() {
    let sandbox = Sandbox::with_bundle();
    for (name, mode) in [("image/tests/run.sh", 0o700), ("image/tests/token", 0o600)] {
        sandbox.write(name, "#!/bin/sh\n");
        sandbox.chmod(name, mode);
    }
    sandbox.chmod("image/tests", 0o700);
    sandbox.tool("tar -cf image.tar image");
    for copy in ["--whole --from image", "--whole --from image.tar", "fit image", "fit image.tar"] {
        sandbox.run(&format!("cpb {copy} out")).succeeds();
        assert_eq!(sandbox.mode("out/tests"), 0o700);
        assert_eq!(sandbox.mode("out/tests/run.sh"), 0o700);
        assert_eq!(sandbox.mode("out/tests/token"), 0o600);
        sandbox.remove("out");
    }
}

#[test]
fn a_destination_of_format_1_is_replaced() {
    let sandbox = Sandbox::with_bundle();
    sandbox.write("out/.cpb-files", "manifests/old.yaml\0metadata/annotations.yaml\0");
    sandbox.write("out/manifests/old.yaml", "old");
    sandbox.write("out/metadata/annotations.yaml", "old");
    sandbox.run("cpb --from image out").succeeds();
    assert_eq!(bundle_in(&sandbox, "out"), files_in(&sandbox.path("image")));
}

#[test]
fn advice_about_volumes_is_given_in_a_pod_alone() {
    let sandbox = Sandbox::with_bundle();
    sandbox.mkdir("out");
    sandbox.chmod("out", 0o555);
    let pod = Jail::new(&sandbox).binary_at("/cpb").bundle_image("image").volume("out", "/out");
    pod.run("/cpb /out").fails(1, &["Permission denied", "fsGroup"]);

    // In a user namespace, so that root is refused too.
    let mut laptop = Command::new("unshare");
    laptop.arg("--user").arg(binary()).args(["--from", "image", "out"]);
    let refused = laptop.current_dir(sandbox.path("")).env_remove("KUBERNETES_SERVICE_HOST").run();
    assert!(!refused.fails(1, &["Permission denied"]).stderr.contains("fsGroup"));
}
