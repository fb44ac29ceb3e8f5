//! `extract -z` and `cpb fit` on bundles above the limit.

use std::os::unix::fs::{MetadataExt, chown};

use nix::unistd::{getegid, geteuid, getgroups};
use serde_json::Value;

use crate::reencoding::objects;
use crate::support::cluster::{ConfigMap, decoded, kubectl};
use crate::support::documents::{oversize_bundle, repetitive_crd};
use crate::support::jail::run_job;
use crate::support::{Run, Sandbox, corpus, files_in, noise};

fn dry_run(sandbox: &Sandbox, limit: usize) -> Value {
    sandbox.run(&format!("cpb extract --dry-run -z -m image -o json -l {limit}")).succeeds().json()
}

fn stored_bytes(configmap: &Value) -> usize {
    let values = configmap["binaryData"].as_object().unwrap().values();
    values.map(|value| value.as_str().unwrap().trim_end_matches('=').len() * 3 / 4).sum()
}

fn reencoded(configmap: &Value) -> Option<&str> {
    configmap["metadata"]["annotations"]["cpb.reencoded"].as_str()
}

fn write_out(sandbox: &Sandbox, configmap: &Value) {
    for (key, bytes) in decoded(configmap) {
        sandbox.write(&format!("stored/manifests/{key}"), bytes);
    }
}

#[test]
fn the_job_stores_an_oversize_bundle_with_the_same_objects() {
    let (sandbox, configmap) = (oversize_bundle(), ConfigMap::create());
    configmap.extract(&sandbox, "-m image -z --no-fit").run().fails(5, &["leave out --no-fit"]);
    run_job(&sandbox, &sandbox.path("image"), &configmap, &configmap.grant_as_olm(), |jail| {
        jail.old_kernel(libc::EPERM)
    })
    .succeeds()
    .logs("by re-encoding larges.yaml;");

    let stored = configmap.get();
    assert_eq!(reencoded(&stored), Some("larges.yaml"));
    let originals = files_in(&sandbox.path("image/manifests"));
    let changed: Vec<_> =
        decoded(&stored).into_iter().filter(|(key, bytes)| originals[key] != *bytes).collect();
    assert_eq!(changed.len(), 1);
    write_out(&sandbox, &stored);
    assert_eq!(objects(&sandbox.path("stored")), objects(&sandbox.path("image")));
}

#[test]
fn each_step_is_taken_only_when_the_one_before_falls_short() {
    let sandbox = oversize_bundle();
    let originals = files_in(&sandbox.path("image/manifests"));
    let ordinary = dry_run(&sandbox, 9_999_999);
    assert_eq!(dry_run(&sandbox, stored_bytes(&ordinary)), ordinary);

    let tight = dry_run(&sandbox, stored_bytes(&ordinary) - 1);
    assert_eq!((reencoded(&tight), decoded(&tight)), (None, originals));
    assert!(stored_bytes(&tight) < stored_bytes(&ordinary));

    for (limit, keys) in [
        (700_000, "larges.yaml"),
        (400_000, "larges.yaml,mediums.yaml"),
        (200_000, "larges.yaml,mediums.yaml,smalls.yaml"),
    ] {
        let fitted = dry_run(&sandbox, limit);
        assert_eq!(reencoded(&fitted), Some(keys));
        assert!(stored_bytes(&fitted) <= limit);
    }
    sandbox
        .run("cpb extract --dry-run -z -m image")
        .succeeds()
        .prints("BEFORE")
        .prints("larges.yaml (re-encoded)");
}

#[test]
fn a_large_bundle_reencodes_only_files_that_shrink_much() {
    let sandbox = Sandbox::with_bundle();
    let icon = format!("# a comment\nicon: {}\n", noise(1, 1_800_000));
    for (plural, copies) in [("larges", 24), ("mediums", 12), ("smalls", 2)] {
        sandbox
            .write(&format!("image/manifests/{plural}.yaml"), repetitive_crd(plural, 400, copies));
    }
    let ordinary = stored_bytes(&dry_run(&sandbox, 9_999_999));
    assert_eq!(reencoded(&dry_run(&sandbox, ordinary * 3 / 5)), Some("larges.yaml"));
    sandbox.write("image/manifests/icon.yaml", icon);
    let with_icon = stored_bytes(&dry_run(&sandbox, 9_999_999));
    let fitted = dry_run(&sandbox, with_icon - ordinary * 2 / 5);
    assert_eq!(reencoded(&fitted), Some("larges.yaml"));
}

#[test]
fn later_documents_go_last_of_all_and_with_a_warning() {
    let sandbox = Sandbox::with_bundle();
    let crds = ["firsts", "seconds"].map(|plural| repetitive_crd(plural, 400, 3));
    sandbox.write("image/manifests/both.yaml", crds.join("---\n"));
    let count = |configmap: &Value| {
        String::from_utf8_lossy(&decoded(configmap)["both.yaml"]).matches("---\n").count()
    };
    assert_eq!((count(&dry_run(&sandbox, 120_000)), count(&dry_run(&sandbox, 70_000))), (2, 1));
    sandbox
        .run("cpb extract --dry-run -z -m image -l 70000")
        .succeeds()
        .logs("only the first document of");
    sandbox.run("cpb fit image out -l 70000").fails(5, &["both.yaml"]);
}

#[test]
fn values_that_were_not_kept_in_memory_are_made_again() {
    let ballast = noise(1, 1 << 20);
    // With the first, the survey shows that it will fit. With the second, only the last step does.
    for tail in [format!("# {ballast}\n"), format!("---\n# {}\nlater: {ballast}\n", noise(2, 900))]
    {
        let sandbox = Sandbox::with_bundle();
        for index in 0..10 {
            sandbox.write(&format!("image/manifests/a{index}.yaml"), format!("kind: K\n{tail}"));
        }
        sandbox.write("image/manifests/b.bin", [b"\xFF", noise(3, 500_000).as_bytes()].concat());
        let (stored, originals) =
            (decoded(&dry_run(&sandbox, 1 << 20)), files_in(&sandbox.path("image/manifests")));
        assert_eq!(stored.len(), originals.len());
        assert_eq!(stored["a9.yaml"], b"---\n{kind: K}\n");
        assert!(stored["b.bin"] == originals["b.bin"]);
    }
}

#[test]
fn what_still_does_not_fit_exits_5_and_says_what_was_left_alone() {
    let (sandbox, configmap) = (Sandbox::with_bundle(), ConfigMap::create());
    sandbox.write("image/manifests/icon.yaml", format!("icon: !!binary {}\n", noise(1, 1_200_000)));
    let expected = [
        "even when fitted",
        "over the limit of 1048576",
        "icon.yaml (",
        "not re-encoded, as it has a tag",
    ];
    configmap.extract(&sandbox, "-m image -z").run().fails(5, &expected);
    assert!(configmap.files().is_empty());
    sandbox.run("cpb fit image out").fails(5, &expected);
    assert_eq!(sandbox.list(""), ["image"]);
}

#[test]
fn fit_copies_everything_and_reencodes_the_fewest_files() {
    let sandbox = oversize_bundle();
    sandbox.write("image/tests/scorecard/run.sh", "#!/bin/sh\n");
    sandbox.chmod("image/tests/scorecard/run.sh", 0o755);
    sandbox.link("image/latest", "tests");
    let source = files_in(&sandbox.path("image"));
    sandbox.mkdir("empty");
    for destination in ["new/deep", "empty"] {
        sandbox
            .run(&format!("cpb fit image {destination}"))
            .succeeds()
            .prints("with 1 file re-encoded");
    }
    let mut copy = files_in(&sandbox.path("new/deep"));
    assert_eq!(files_in(&sandbox.path("empty")), copy);
    assert_eq!(
        (sandbox.mode("empty/tests/scorecard/run.sh"), sandbox.path("empty/latest").is_symlink()),
        (0o755, true)
    );
    assert_eq!(objects(&sandbox.path("empty")), objects(&sandbox.path("image")));
    sandbox.run("cpb extract --dry-run -z --no-fit -m empty").succeeds();

    let changed = "manifests/larges.yaml".to_owned();
    assert_ne!(
        copy.insert(changed.clone(), source[&changed].clone()),
        Some(source[&changed].clone())
    );
    assert_eq!(copy, source);
    assert_eq!(files_in(&sandbox.path("image")), source);
}

#[test]
fn fit_leaves_out_the_operating_system_of_an_image() {
    let sandbox = Sandbox::with_bundle();
    sandbox.write("image/bin/sh", "");
    sandbox.write("image/tests/scorecard/config.yaml", "");
    sandbox.tool("tar cf image.tar -C image .").succeeds();
    sandbox.run("cpb fit image.tar out").succeeds();
    assert_eq!(sandbox.list("out"), ["manifests", "metadata", "tests"]);
}

#[test]
fn fit_never_writes_to_its_source_or_over_anything() {
    let sandbox = oversize_bundle();
    std::fs::rename(sandbox.path("image/manifests"), sandbox.path("image/real")).unwrap();
    sandbox.link("image/manifests", sandbox.path("image/real"));
    sandbox.write("taken/.keep", "");
    let before = files_in(&sandbox.path(""));
    for (destination, cause) in [
        ("taken", "not an empty"),
        ("taken/.keep", "not an empty"),
        ("image", "not an empty"),
        ("image/x", "inside the source"),
    ] {
        sandbox.run(&format!("cpb fit image {destination}")).fails(2, &[cause]);
    }
    sandbox.run("cpb fit image out").succeeds();
    assert!(!sandbox.path("out/manifests").is_symlink());
    sandbox.remove("out");
    assert_eq!(files_in(&sandbox.path("")), before);
}

#[test]
#[ignore = "needs CPB_CORPUS"]
fn the_corpus_bundles_that_were_too_large_are_stored_whole() {
    for (name, record) in crate::corpus::recorded("too large") {
        let (outcome, configmap) = crate::corpus::unpack(&name);
        outcome.succeeds();
        let keys =
            |digests: &Value| digests.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
        assert_eq!(keys(&configmap["binaryData"]), keys(&record["sha256"]));
        let sandbox = Sandbox::new();
        write_out(&sandbox, &configmap);
        assert!(objects(&sandbox.path("stored")) == objects(&corpus().join(name)));
    }
}

#[test]
#[ignore = "needs CPB_CORPUS"]
fn corpus_bundles_fit_into_what_a_plain_encoder_reaches() {
    let sandbox = Sandbox::new();
    for (name, limit) in [
        ("elasticsearch-operator-0.0.17", 323_732),
        ("openstack-operator-main", 759_512),
        ("observability-operator-1.5.0", 407_348),
        ("argocd-operator-0.18.0", 95_332),
        ("redis-operator-0.4.0", 461_436),
    ] {
        sandbox
            .command(&format!("cpb extract --dry-run -z -l {limit} -m"))
            .arg(corpus().join(name))
            .run()
            .succeeds();
    }
}

#[test]
#[ignore = "needs CPB_CORPUS"]
fn the_api_server_makes_the_same_crds_of_a_reencoded_corpus_bundle() {
    let (sandbox, bundle) = (Sandbox::new(), corpus().join("observability-operator-1.5.0"));
    sandbox.command("cpb fit --all").arg(&bundle).arg("out").run().succeeds();
    let originals = files_in(&bundle.join("manifests"));
    let crds = originals.iter().filter(|(_, bytes)| {
        String::from_utf8_lossy(bytes).contains("\nkind: CustomResourceDefinition")
    });
    let names: Vec<_> = crds.map(|(name, _)| format!("manifests/{name}")).collect();
    assert!(names.len() > 10);

    let created = |root: &std::path::Path| -> Vec<Value> {
        let files = || names.iter().flat_map(|name| ["-f".into(), root.join(name)]);
        let answers = kubectl("create -o json").args(files()).run().succeeds().stdout;
        kubectl("delete").args(files()).run().succeeds();
        let crds =
            serde_json::Deserializer::from_str(&answers).into_iter::<Value>().map(Result::unwrap);
        crds.map(|crd| {
            [&crd["spec"], &crd["metadata"]["annotations"]].into_iter().cloned().collect()
        })
        .collect()
    };
    let (before, after) = (created(&bundle), created(&sandbox.path("out")));
    assert_eq!(before.len(), names.len());
    assert!(before == after);
}

#[test]
fn in_place_gives_what_a_copy_would_hold_and_then_changes_nothing() {
    let sandbox = oversize_bundle();
    sandbox.chmod("image/manifests/larges.yaml", 0o664);
    sandbox.run("cpb fit image copy").succeeds();
    for reencoded in ["1 file", "0 files"] {
        sandbox.run("cpb fit --in-place image").succeeds().prints(&format!("with {reencoded} re-"));
        assert!(files_in(&sandbox.path("image")) == files_in(&sandbox.path("copy")));
        assert_eq!(sandbox.list("image"), sandbox.list("copy"));
        assert_eq!(sandbox.mode("image/manifests/larges.yaml"), 0o664);
    }
}

#[test]
fn in_place_keeps_the_owner_and_the_group() {
    let sandbox = oversize_bundle();
    let path = sandbox.path("image/manifests/larges.yaml");
    let (user, group) = another_owner();
    chown(&path, Some(user), Some(group)).unwrap();
    sandbox.run("cpb fit --in-place image").succeeds().prints("with 1 file re-");
    let fitted = path.metadata().unwrap();
    assert_eq!((fitted.uid(), fitted.gid()), (user, group));
}

#[test]
fn in_place_keeps_an_acl() {
    const ACL: &str = "system.posix_acl_access";
    // Its version, then the tag, permissions and ID of each entry: the owner, one more user,
    // the group, the mask and the others.
    let mut acl = 2_u32.to_le_bytes().to_vec();
    let user = geteuid().as_raw();
    for (tag, permissions, id) in [(1, 6, !0), (2, 6, user), (4, 0, !0), (16, 6, !0), (32, 0, !0)] {
        acl.extend([tag, 0, permissions, 0]);
        acl.extend(id.to_le_bytes());
    }
    let sandbox = oversize_bundle();
    let path = sandbox.path("image/manifests/larges.yaml");
    xattr::set(&path, ACL, &acl).unwrap();
    sandbox.run("cpb fit --in-place image").succeeds().prints("with 1 file re-");
    assert_eq!(xattr::get(&path, ACL).unwrap(), Some(acl));
}

/// Root can give a file to anybody, and others only to another of their own groups.
fn another_owner() -> (u32, u32) {
    if geteuid().is_root() {
        return (1234, 5678);
    }
    let group = getgroups().unwrap().into_iter().find(|&group| group != getegid());
    (geteuid().as_raw(), group.expect("root, or a user in two groups").as_raw())
}

#[test]
fn in_place_changes_nothing_that_it_cannot_fit() {
    let sandbox = Sandbox::with_bundle();
    let before = files_in(&sandbox.path("image"));
    sandbox.run("cpb fit --in-place image -l 100").fails(5, &["even when fitted"]);
    sandbox.tool("tar -cf image.tar image");
    sandbox.run("cpb fit --in-place image.tar").fails(2, &["rewrites a directory"]);
    sandbox.run("cpb fit --in-place image out").fails(2, &["--in-place"]);
    assert_eq!(files_in(&sandbox.path("image")), before);
}
