//! The `copy-content` role.

use std::fs;

use crate::support::Sandbox;
use crate::support::jail::Jail;

const BOTH: &str = "copy-content --catalog.from=configs --catalog.to=out/catalog \
    --cache.from=cache --cache.to=out/cache";

fn in_pod(sandbox: &Sandbox, destination: &str) -> crate::support::Outcome {
    Jail::new(sandbox)
        .binary_at("/copy-content")
        .read_only("configs", "/configs")
        .volume("out", "/out")
        .run(&format!("/copy-content --catalog.from /configs --catalog.to {destination}"))
}

#[test]
fn copies_modes_and_links_and_makes_no_cache_unasked() {
    let sandbox = Sandbox::new();
    sandbox.write("configs/package/catalog.json", "{}");
    sandbox.link("configs/latest", "package");
    sandbox.chmod("configs/package/catalog.json", 0o440);
    sandbox.chmod("configs/package", 0o750);
    sandbox.run("copy-content --catalog.from=configs --catalog.to=out/catalog").succeeds();
    assert_eq!(sandbox.list("out"), ["catalog"]);
    assert_eq!(sandbox.mode("out/catalog/package"), 0o750);
    assert_eq!(sandbox.mode("out/catalog/package/catalog.json"), 0o440);
    assert_eq!(
        fs::read_link(sandbox.path("out/catalog/latest")).unwrap().to_str(),
        Some("package")
    );
}

#[test]
fn a_second_copy_leaves_nothing_of_the_first() {
    let sandbox = Sandbox::new();
    for name in ["configs/a", "configs/b", "cache/a", "cache/b"] {
        sandbox.write(name, name);
    }
    sandbox.run(BOTH).succeeds();
    sandbox.remove("configs/b");
    sandbox.remove("cache/b");
    sandbox.run(BOTH).succeeds();
    assert_eq!([sandbox.list("out/catalog"), sandbox.list("out/cache")], [["a"], ["a"]]);
    assert_eq!(sandbox.read("out/cache/a"), "cache/a");
}

#[test]
fn a_restart_replaces_read_only_directories_and_may_fill_a_mount_point() {
    let sandbox = Sandbox::new();
    sandbox.write("configs/package/catalog.json", "{}");
    sandbox.chmod("configs/package", 0o555);
    for destination in ["/out/catalog", "/out/catalog", "/out"] {
        in_pod(&sandbox, destination).succeeds();
    }
    assert_eq!(sandbox.list("out"), ["package"]);
    for directory in ["configs/package", "out/package"] {
        sandbox.chmod(directory, 0o755);
    }
}

#[test]
fn overlapping_paths_and_missing_sources_remove_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("top/configs/a", "a");
    sandbox.write("old/a", "a");
    sandbox.link("alias", "top");
    for (flags, code, cause) in [
        ("--catalog.to=top/configs", 2, "is, or holds, the source"),
        ("--catalog.to=top", 2, "is, or holds, the source"),
        ("--catalog.to=alias/configs/", 2, "is, or holds, the source"),
        ("--catalog.to=new/../top", 2, "is, or holds, the source"),
        ("--catalog.to=top/configs/inner", 2, "is inside the source"),
        ("--catalog.to=out --cache.from=old --cache.to=top", 2, "holds, the source top/configs"),
        ("--catalog.to=out --cache.from=old --cache.to=out", 2, "also the catalog's"),
        ("--catalog.to=old --cache.from=missing --cache.to=out", 1, "cannot read missing"),
        ("--catalog.to=old --cache.from=top", 2, "--cache.to"),
        ("--catalog.to=old --catalogue=x", 2, "--catalogue"),
    ] {
        sandbox
            .run(&format!("copy-content --catalog.from=top/configs {flags}"))
            .fails(code, &[cause]);
        assert_eq!([sandbox.list("top/configs"), sandbox.list("old")], [["a"], ["a"]]);
    }
}

#[test]
fn a_permission_error_names_path_mode_owner_and_uid() {
    let sandbox = Sandbox::new();
    sandbox.write("configs/package/catalog.json", "{}");
    for (path, mode) in
        [("configs/package/catalog.json", 0o200), ("configs/package", 0o300), ("out", 0o555)]
    {
        sandbox.mkdir("out");
        sandbox.remove("out");
        sandbox.mkdir("out");
        sandbox.chmod(path, mode);
        let permissions =
            format!("/{path} has mode {mode:04o} and owner 1001:1001, and we run as UID 1001");
        in_pod(&sandbox, "/out/catalog").fails(1, &["Permission denied", &permissions]);
        sandbox.chmod(path, 0o755);
    }
}
