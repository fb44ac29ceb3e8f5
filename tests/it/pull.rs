//! `cpb [DEST]`.

use crate::support::jail::Jail;
use crate::support::{Outcome, PREFIX, Run, Sandbox, files_in};

const ANNOTATIONS: &str = "image/metadata/annotations.yaml";

fn pull(sandbox: &Sandbox) -> Outcome {
    sandbox.command_in("image", "cpb ../out").run()
}

#[track_caller]
fn assert_copied(sandbox: &Sandbox, from: &str, to: &str) {
    assert_eq!(files_in(&sandbox.path(to).join("manifests")), files_in(&sandbox.path(from)));
}

#[test]
fn copies_manifests_and_annotations_alone_and_says_so() {
    let sandbox = Sandbox::with_bundle();
    sandbox.write("image/metadata/dependencies.yaml", "dependencies: []\n");
    sandbox.mkdir("image/manifests/empty/too");
    let said = pull(&sandbox).succeeds().prints("snapshot-operator").prints("Copied 3 manifests");
    assert_eq!(said.stdout.lines().count(), 2);
    assert_copied(&sandbox, "image/manifests", "out");
    assert_eq!(sandbox.list("out/manifests").len(), 3);
    assert_eq!(sandbox.list("out/metadata"), ["annotations.yaml"]);
    assert_eq!(sandbox.read("out/metadata/annotations.yaml"), sandbox.read(ANNOTATIONS));
}

#[test]
fn a_second_run_drops_stale_manifests_and_nothing_else() {
    let sandbox = Sandbox::with_bundle();
    sandbox.write("image/manifests/old.yaml", "old");
    sandbox.write("out/notes.txt", "mine");
    pull(&sandbox).succeeds();
    sandbox.remove("image/manifests/old.yaml");
    pull(&sandbox).succeeds();
    assert_copied(&sandbox, "image/manifests", "out");
    assert_eq!(sandbox.read("out/notes.txt"), "mine");

    sandbox.write("out/manifests/old.yaml", "mine now");
    let before = files_in(&sandbox.path("out"));
    pull(&sandbox).fails(2, &["out/manifests/old.yaml", "cpb did not write it"]);
    assert_eq!(files_in(&sandbox.path("out")), before);
}

#[test]
fn the_source_is_no_destination() {
    let sandbox = Sandbox::new();
    sandbox.add_bundle("bundle");
    sandbox.link("alias", "bundle");
    let before = files_in(&sandbox.path("bundle"));
    for line in ["cpb", "cpb alias/", "cpb bundle/manifests/copy", "cpb new/../bundle"] {
        sandbox.run(line).fails(2, &["is the source bundle"]);
    }
    assert_eq!(files_in(&sandbox.path("bundle")), before);
}

#[test]
fn the_manifests_annotation_is_read_against_the_root() {
    for value in ["deploy/olm", "deploy/olm/", "/deploy/olm/"] {
        let sandbox = Sandbox::new();
        sandbox.write(ANNOTATIONS, format!("annotations:\n  {PREFIX}manifests.v1: {value}\n"));
        sandbox.write("image/deploy/olm/a.yaml", "a");
        sandbox.run("cpb out").succeeds();
        assert_copied(&sandbox, "image/deploy/olm", "out");
    }
}

#[test]
fn the_search_skips_unrelated_files_and_its_own_output_and_lists_other_candidates() {
    let sandbox = Sandbox::new();
    sandbox.write("zoo/metadata/annotations.yaml", "annotations:\n  owner: another tool\n");
    sandbox.write("zoo/annotations.yaml", "{ not yaml");
    sandbox.run("cpb").fails(4, &["no bundle found"]);

    sandbox.add_bundle("opt/one");
    for _ in 0..2 {
        sandbox.run("cpb").succeeds().prints("opt/one");
    }
    assert_copied(&sandbox, "opt/one/manifests", "bundle");

    sandbox.add_bundle("opt/two");
    sandbox.run("cpb").fails(4, &["several bundles", "opt/one/metadata", "opt/two/metadata"]);
}

#[test]
fn a_link_inside_the_bundle_is_copied_as_its_content() {
    let sandbox = Sandbox::with_bundle();
    sandbox.write("image/common/role.yaml", "role");
    sandbox.link("image/manifests/role.yaml", "../common/role.yaml");
    pull(&sandbox).succeeds();
    assert_eq!(files_in(&sandbox.path("out/manifests"))["role.yaml"], b"role");
}

#[test]
fn a_broken_bundle_exits_4_with_the_path_and_writes_nothing() {
    type Damage = fn(&Sandbox);
    let cases: [(Damage, &str); 14] = [
        (|sandbox| _ = sandbox.write(ANNOTATIONS, ""), "annotations.yaml: no annotations"),
        (
            |sandbox| _ = sandbox.write(ANNOTATIONS, "annotations:\n"),
            "annotations.yaml: no annotations",
        ),
        (
            |sandbox| _ = sandbox.write(ANNOTATIONS, "annotations:\n  a: b\n c: d\n"),
            "annotations.yaml, line 3: invalid YAML",
        ),
        (
            |sandbox| _ = sandbox.write(ANNOTATIONS, b"annotations:\n  a: \xE9\n"),
            "line 2: invalid YAML: the text is neither",
        ),
        (
            |sandbox| {
                _ = sandbox
                    .write(ANNOTATIONS, format!("annotations:\n  {PREFIX}channels.v1: [a]\n"))
            },
            "line 2: operators.",
        ),
        (
            |sandbox| {
                _ = sandbox
                    .write(ANNOTATIONS, format!("annotations:\n  {PREFIX}manifests.v1: ../x\n"))
            },
            "line 2: the manifests annotation \"../x\" leads out",
        ),
        (
            |sandbox| sandbox.remove("image/manifests"),
            "manifests: the manifests directory is missing",
        ),
        (
            |sandbox| _ = (sandbox.remove("image/manifests"), sandbox.write("image/manifests", "")),
            "manifests: is not a directory",
        ),
        (
            |sandbox| _ = (sandbox.remove("image/manifests"), sandbox.mkdir("image/manifests")),
            "directory is empty",
        ),
        (
            |sandbox| _ = sandbox.write("image/manifests/crds/v1/a.yaml", ""),
            "manifests/crds: is a subdirectory",
        ),
        (
            |sandbox| sandbox.link("image/manifests/a", sandbox.write("secret", "")),
            "manifests/a: leads out of the bundle",
        ),
        (|sandbox| sandbox.link("image/manifests/a", "gone"), "manifests/a: is a link to gone"),
        (
            |sandbox| sandbox.link("image/manifests/a", "a"),
            "manifests/a: cannot be read: a link loop",
        ),
        (|sandbox| sandbox.mkfifo("image/manifests/a"), "manifests/a: is a named pipe"),
    ];
    for (damage, cause) in cases {
        let sandbox = Sandbox::with_bundle();
        damage(&sandbox);
        pull(&sandbox).fails(4, &[cause]);
        assert!(!sandbox.path("out").exists(), "{cause}");
    }
}

#[test]
fn a_device_or_an_unreadable_file_exits_4_and_keeps_the_earlier_copy() {
    let sandbox = Sandbox::with_bundle();
    sandbox.write("image/manifests/z.yaml", "z");
    let pod =
        || Jail::new(&sandbox).binary_at("/cpb").bundle_image("image").volume("out", "/bundle");
    pod().run("/cpb /bundle").succeeds();
    let earlier = files_in(&sandbox.path("out"));

    let device = pod().with("--dev-bind /dev/null /manifests/z.yaml");
    device.run("/cpb /bundle").fails(4, &["/manifests/z.yaml: is a device"]);
    sandbox.chmod("image/manifests/z.yaml", 0o200);
    pod().run("/cpb /bundle").fails(4, &["/manifests/z.yaml has mode 0200", "UID 1001", "chmod"]);
    assert_eq!(files_in(&sandbox.path("out")), earlier);
}
