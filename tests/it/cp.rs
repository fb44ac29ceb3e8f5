//! The `cp` role.

use std::fs::{self, File};
use std::time::{Duration, UNIX_EPOCH};

use crate::support::jail::Jail;
use crate::support::{Run, Sandbox, elf_header};

const FOREIGN: &str = if cfg!(target_arch = "s390x") { "amd64" } else { "s390x" };

#[test]
fn copies_to_a_file_or_into_a_directory_with_the_mode() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "A");
    sandbox.write("b", "B");
    sandbox.chmod("a", 0o751);
    sandbox.mkdir("dir");
    sandbox.run("cp -Rv a copy").succeeds().prints("'a' -> 'copy'\n");
    assert_eq!(sandbox.run("cp a b dir").succeeds().stdout, "");
    assert_eq!(sandbox.list("dir"), ["a", "b"]);
    assert_eq!(
        (sandbox.read("copy"), sandbox.mode("copy"), sandbox.mode("dir/a")),
        ("A".into(), 0o751, 0o751)
    );
}

#[test]
fn replaces_a_file_without_touching_the_old_one() {
    let sandbox = Sandbox::new();
    sandbox.write("new", "new");
    fs::hard_link(sandbox.write("dest", "old"), sandbox.path("running")).unwrap();
    sandbox.write(".dest.cpb-partial", "left by a killed run");
    sandbox.run("cp -f new dest").succeeds();
    assert_eq!((sandbox.read("dest"), sandbox.read("running")), ("new".into(), "old".into()));
    assert_eq!(sandbox.list(""), ["dest", "new", "running"]);
}

#[test]
fn follows_links_unless_it_is_recursive() {
    let sandbox = Sandbox::new();
    sandbox.write("tree/sub/file", "x");
    sandbox.link("tree/link", "sub/file");
    sandbox.mkdir("flat");
    for line in
        ["cp tree/link content", "cp -r tree copy", "cp -R tree/. flat", "cp -R tree/. flat"]
    {
        sandbox.run(line).succeeds();
    }
    assert!(!sandbox.path("content").is_symlink());
    for copy in ["copy/link", "flat/link"] {
        assert_eq!(fs::read_link(sandbox.path(copy)).unwrap().to_str(), Some("sub/file"));
        assert_eq!(sandbox.read(copy), "x");
    }
}

#[test]
fn keeps_times_with_p() {
    let sandbox = Sandbox::new();
    let long_ago = UNIX_EPOCH + Duration::from_secs(1_000_000);
    File::open(sandbox.write("a", "A")).unwrap().set_modified(long_ago).unwrap();
    sandbox.run("cp -p a b").succeeds();
    assert_eq!(fs::metadata(sandbox.path("b")).unwrap().modified().unwrap(), long_ago);
}

#[test]
fn a_foreign_executable_is_refused_and_nothing_is_left() {
    let sandbox = Sandbox::new();
    sandbox.write("tree/a-script", "#!/bin/sh\n");
    sandbox.write("tree/tool", elf_header(FOREIGN));
    sandbox.mkdir("out");
    for line in ["cp tree/a-script tree/tool out", "cp -R tree out"] {
        sandbox
            .run(line)
            .fails(3, &["tree/tool", &format!("built for {FOREIGN}, but this node is ")]);
        assert!(sandbox.list("out").is_empty());
    }
    let mut allowed = sandbox.command("cp tree/tool out");
    allowed.env("CPB_ALLOW_EMULATION", "1").run().succeeds().logs("warning: wrong architecture");
    assert_eq!(sandbox.list("out"), ["tool"]);
}

#[test]
fn mistakes_are_refused_before_anything_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write("dir/file", "x");
    sandbox.mkfifo("pipe");
    for (line, cause) in [
        ("cp missing out", "cannot read missing: No such file"),
        ("cp dir out", "pass -R"),
        ("cp pipe out", "not a regular file"),
        ("cp dir/file pipe", "another kind of file"),
        ("cp dir/file dir", "the source itself"),
        ("cp -R dir dir/inner", "into itself"),
        ("cp dir/file dir/file out", "out is not a directory"),
        ("cp dir/file out/", "out/ is not a directory"),
        ("cp dir/file no/out", "cannot write no/out"),
    ] {
        sandbox.run(line).fails(1, &[cause]);
        assert_eq!(
            (sandbox.list(""), sandbox.list("dir")),
            (vec!["dir".into(), "pipe".into()], vec!["file".into()])
        );
    }
    sandbox.run("cp dir").fails(2, &["required arguments"]);
}

#[test]
fn a_full_or_read_only_volume_is_named() {
    let sandbox = Sandbox::new();
    let util = || Jail::new(&sandbox).binary_at("/bin/cp").binary_at("/bin/cpb");
    let copy = "/bin/cp -Rv /bin/cpb /util/cpb";
    util()
        .with("--size 65536 --tmpfs /util")
        .run(copy)
        .fails(1, &["/util/cpb", "No space", "free space"]);
    util().with("--dir /util").run(copy).fails(1, &["/util/cpb", "Read-only", "emptyDir"]);
}
