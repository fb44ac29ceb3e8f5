//! Dumps past a limit, with little memory to spare.

use std::fs::File;
use std::process::Command;

use crate::support::handmade::{Layer, gzip, header};
use crate::support::{Run, Sandbox, binary};

#[track_caller]
fn assert_refused(sandbox: &Sandbox, path: &str, message: &str) {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", r#"ulimit -v 262144 && exec "$0" doctor --from "$1""#])
        .arg(binary())
        .arg(path);
    shell.env("CPB_TERMINATION_LOG", sandbox.path("none")).current_dir(sandbox.path(""));
    shell.run().fails(2, &[message]);
}

#[test]
fn a_file_past_a_limit_is_refused_alone_in_a_folder_and_in_an_archive() {
    let mut bomb = String::from("a0: &a0 [x]\n");
    for level in 1..30 {
        bomb += &format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9));
    }
    let sandbox = Sandbox::new();
    for (content, limit) in [
        ("[".repeat(200_000), "limit of 120 levels"),
        (format!("a: {}", "[".repeat(200_000)), "limit of 200 levels"),
        ("- ".repeat(200_000), "limit of 200 levels"),
        (bomb, "aliases expand past the limit"),
        (format!("{{\"a\": [{}0]}}", "0,".repeat(500_000)), "limit of 400000 values"),
        (format!("a: [{}0]", "0,".repeat(500_000)), "limit of 400000 values"),
        (format!("{{\"a\": \"{}\"}}", "x".repeat(17 << 20)), "limit of 16777216 bytes"),
    ] {
        sandbox.write("archive", Layer::new().file("dump.yaml", &content).tar());
        sandbox.write("folder/dump.yaml", content);
        assert_refused(&sandbox, "archive", limit);
        assert_refused(&sandbox, "folder/dump.yaml", limit);
        assert_refused(&sandbox, "folder", limit);
    }
}

#[test]
fn too_many_objects_to_keep_are_refused() {
    let sandbox = Sandbox::new();
    let node = |number| format!("{{\"kind\":\"Node\",\"metadata\":{{\"name\":\"n{number}\"}}}}\n");
    sandbox.write("dump", (0..=100_000).map(node).collect::<String>());
    assert_refused(&sandbox, "dump", "line 100001: more than the limit of 100000 objects");
}

#[test]
fn too_many_namespaces_are_refused() {
    let sandbox = Sandbox::new();
    let secret = |number| format!(r#"{{"metadata":{{"name":"a","namespace":"n{number}"}}}}"#);
    sandbox.write("dump", (0..=50_000).map(secret).collect::<String>());
    assert_refused(&sandbox, "dump", "limit of 50000 namespaces");
}

#[test]
fn an_archive_past_a_limit_is_refused() {
    let sandbox = Sandbox::new();
    let file = |bytes| header(tar::EntryType::Regular, 0o644, bytes).as_bytes().to_vec();
    let mut named = Layer::new().file(&"n".repeat(4000), "").tar();
    named.truncate(named.len() - 1024);
    for (archive, limit) in [
        ([gzip(&file(8 << 30)), gzip(&vec![0; 8 << 20]).repeat(1024)].concat(), "200 times"),
        (gzip(&file(0).repeat(1000)).repeat(201), "limit of 200000 files"),
        (gzip(&named.repeat(100)).repeat(170), "limit of 67108864 bytes"),
        (Layer::new().file(&"a/".repeat(65), "").tar(), "limit of 64 levels"),
    ] {
        sandbox.write("archive", archive);
        assert_refused(&sandbox, "archive", limit);
    }
}

#[test]
fn huge_and_endless_files_pipes_and_link_loops_are_refused() {
    let sandbox = Sandbox::new();
    File::create(sandbox.write("huge/dump.json", "")).unwrap().set_len(8 << 30).unwrap();
    sandbox.mkfifo("piped/pods.json");
    sandbox.link("circle/down/up", "..");
    sandbox.link("knot/a.yaml", "a.yaml");
    for (path, message) in [
        ("huge", "limit of 4294967296 bytes"),
        ("huge/dump.json", "limit of 4294967296 bytes"),
        ("/dev/zero", "limit of 16777216 bytes"),
        ("piped", "pods.json: is a named pipe"),
        ("circle", "up: is a link loop"),
        ("knot", "limit of 40 links"),
        ("knot/a.yaml", "limit of 40 links"),
    ] {
        assert_refused(&sandbox, path, message);
    }
}
