//! Entry points that are no programs, and programs that hand over to others.

use std::fs;

use serde_json::json;

use super::findings;
use super::root::Root;
use crate::support::dist::Arch;

#[test]
fn what_the_kernel_cannot_run_is_named() {
    let root = Root::with_programs("true dash");
    root.sandbox.link("root/usr/bin/sh", "dash");
    let real = fs::read("/usr/bin/true").unwrap();
    let long_name = format!("#!/{}bin/sh\n", "/".repeat(260));
    for (content, message) in [
        (&b"\xCF\xFA\xED\xFE\x0C\0\0\x01"[..], "Mach-O"),
        (b"MZ\x90\0", "Windows"),
        (b"", "is empty"),
        (b"\n<!DOCTYPE html><title>404</title>", "web page"),
        (b"\x1F\x8B\x08\0", "gzip"),
        (b"exit 0\n", "no #! line"),
        (b"\n#!/bin/sh\n", "no #! line"),
        (b"#! \n", "no #! line"),
        (long_name.as_bytes(), "no #! line"),
        (b"\xEF\xBB\xBF#!/bin/sh\n", "byte-order mark"),
        (b"#!/manager\n", "loop"),
        (b"#!/bin/sh -e\r\n", "not CRLF"),
        (&real[..20], "truncated"),
        (&real[..64], "truncated"),
        (&real[..real.len() / 3], "truncated"),
    ] {
        root.write("/manager", content);
        root.fails(json!(["/manager"]), "not-a-program /manager", message);
    }
    for (flags, message) in [("-c", "object file"), ("-shared", "shared library")] {
        root.compile("/manager", "int main() {}", flags);
        root.fails(json!(["/manager"]), "not-a-program /manager", message);
    }
    // Only section headers are at the very end.
    root.write("/manager", &real[..real.len() - 100]);
    root.starts(json!(["/manager"]));
}

#[test]
fn five_scripts_may_lead_to_a_program_and_no_more() {
    let root = Root::with_programs("true");
    root.write("/1", "#! /bin/true  an argument ");
    for depth in 2..=6 {
        root.write(&format!("/{depth}"), format!("#!/{}\n", depth - 1));
    }
    root.starts(json!(["/5"]));
    root.fails(json!(["/6"]), "not-a-program /6", "more than five");
}

#[test]
fn the_entry_point_is_looked_up_as_a_runtime_does() {
    let root = Root::with_programs("true");
    root.copy("/usr/bin/true", "/opt/tool");
    root.sandbox.write("root/data/tool", "");
    root.sandbox.link("root/dangling", "gone");
    root.starts(json!({"Cmd": ["tool"], "Env": ["PATH=/gone:/data:/opt"]}));
    root.starts(json!({"Cmd": ["./tool"], "WorkingDir": "/opt"}));
    root.starts(json!({"Entrypoint": ["true"], "Cmd": ["gone"]}));
    for (program, code, message) in [
        ("/dangling", "missing-entrypoint", "broken link to gone"),
        ("/opt", "missing-entrypoint", "a directory"),
        ("/opt/tool/", "missing-entrypoint", "is not a file"),
        ("tool", "missing-entrypoint", "not in its PATH"),
        ("/opt/tool -x", "missing-entrypoint", "each word on its own"),
        ("/data/tool", "entrypoint-not-executable", "0755"),
    ] {
        root.fails(json!([program]), &format!("{code} {program}"), message);
    }
    let within_a_file = json!({"Cmd": ["true"], "WorkingDir": "/opt/tool"});
    root.fails(within_a_file, "missing-entrypoint /opt/tool", "working directory");
    assert_eq!(findings(&root.audit(&json!({"Entrypoint": [""], "Cmd": null}), "")), [""; 0]);

    let bare = Root::new(Arch::host());
    bare.copy("/usr/bin/true", "/manager");
    bare.fails(json!(["/manager"]), "missing-interpreter /manager", "link it statically");
}

#[test]
fn a_first_line_is_followed_through_env() {
    let root = Root::with_programs("env dash");
    root.sandbox.link("root/usr/bin/sh", "dash");
    for line in ["/usr/bin/env sh", "/usr/bin/env -S A=1 sh -e", "/bin/sh -eu"] {
        root.write("/run.sh", format!("#!{line}\necho started\n"));
        root.starts(json!(["/run.sh"]));
    }
    for (line, code, message) in [
        ("/bin/bash", "missing-interpreter", "use a base image that has it"),
        ("/bin/sh\r", "missing-interpreter", "not CRLF"),
        ("/usr/bin/env bash", "missing-interpreter", "runs bash, which is not in its PATH"),
        ("/usr/bin/env sh\r", "missing-interpreter", "not CRLF"),
        ("/usr/bin/env sh -e", "missing-interpreter", "env -S"),
        ("/usr/bin/env -S PATH=/opt sh", "missing-interpreter", "PATH, /opt"),
    ] {
        root.write("/run.sh", format!("#!{line}\necho started\n"));
        root.fails(json!(["/run.sh"]), &format!("{code} /run.sh"), message);
    }

    // As in UBI's minimal images, whose one binary is told by an option what to be.
    root.copy("/usr/bin/env", "/real/env");
    let source =
        r#"int execv(); int main(int count, char **words) { execv("/real/env", words + 2); }"#;
    root.compile("/usr/bin/coreutils", source, "");
    root.write("/usr/bin/env", "#!/usr/bin/coreutils --coreutils-prog-shebang=env\n");
    root.starts(json!(["env", "sh", "-c", ":"]));
    root.write("/run.sh", "#!/usr/bin/env bash\n");
    root.fails(json!(["/run.sh"]), "missing-interpreter /run.sh", "runs bash");
}

#[test]
fn wrappers_are_followed_to_what_they_run() {
    let root = Root::with_programs("true env dash bash tini dumb-init sleep");
    root.sandbox.link("root/usr/bin/sh", "dash");
    root.write(
        "/entry.sh",
        "#!/bin/bash\n# Licence\nset -euo pipefail\nexport A=1\n\nexec \"$@\"\n",
    );
    root.write("/plain", "exit 0\n");
    root.write("/download", "404: Not Found");
    for wrapper in [
        &["tini", "-s", "-e", "143", "--"][..],
        &["dumb-init", "--rewrite", "15:2", "env", "-u", "A", "B=1"],
        &["sh", "-ec"],
        &["sh", "-c", "sleep 0; cd /usr && A=1 exec \"$0\" > /dev/null 2>&1"],
        &["/entry.sh"],
    ] {
        let running = |program| json!({"Entrypoint": wrapper, "Cmd": [program]});
        root.starts(running("true"));
        root.starts(running("/plain"));
        root.fails(running("/manager"), "missing-entrypoint /manager", "runs /manager");
    }
    root.fails(json!(["sh", "-c", "/download"]), "missing-entrypoint 404:", "/download runs");
    root.fails(json!(["sh", "/gone.sh"]), "missing-entrypoint /gone.sh", "runs /gone.sh");
    root.fails(json!(["sh", "/bin/true"]), "not-a-program /bin/true", "put -c before it");
    let by_variable =
        json!({"Cmd": ["sh", "-c", "${OPERATOR} --flag=$X"], "Env": ["OPERATOR=/op"]});
    root.fails(by_variable, "missing-entrypoint /op", "runs /op");
}

#[test]
fn an_init_keeps_options_for_itself_and_has_no_applets() {
    let root = Root::with_programs("true tini");
    root.fails(json!(["tini", "true", "--leader-elect"]), "not-a-program /usr/bin/tini", "put --");
    root.starts(json!(["tini", "-s", "--", "true", "--leader-elect"]));
    root.starts(json!(["tini", "true", "serve", "-v"]));
    root.starts(json!({"Cmd": ["tini", "true", "--leader-elect"], "Env": ["POSIXLY_CORRECT=1"]}));
    root.sandbox.link("root/init", "usr/bin/tini");
    root.fails(json!(["/init", "--", "/manager"]), "missing-entrypoint /manager", "runs /manager");
    root.copy("/usr/bin/tini-static", "/tini");
    root.fails(json!(["/tini", "--", "sh", "-c", "true"]), "missing-entrypoint sh", "runs sh");
}

#[test]
fn a_script_is_followed_past_its_messages_and_its_line_endings() {
    let root = Root::with_programs("true dash");
    root.sandbox.link("root/usr/bin/sh", "dash");
    root.write("/entry.sh", "#!/bin/sh\nexec 2>&1\necho starting >&2\nexec \"$@\"\n");
    root.starts(json!(["/entry.sh", "true", "--leader-elect"]));
    root.fails(json!(["/entry.sh", "/manager"]), "missing-entrypoint /manager", "runs /manager");
    let no_program = json!(["/entry.sh", "--leader-elect"]);
    root.fails(no_program, "missing-entrypoint --leader-elect", "replace all of CMD");
    root.write("/entry.sh", "#!/bin/sh\r\n\r\nset -e\r\nexec true\r\n");
    root.fails(json!(["sh", "/entry.sh"]), "missing-entrypoint true", "not CRLF");
    root.write("/entry.sh", "<html>404</html>\n");
    root.fails(json!(["sh", "/entry.sh"]), "not-a-program /entry.sh", "web page");
}

#[test]
fn a_shell_needs_the_directory_that_it_enters_and_the_file_that_it_reads() {
    let root = Root::with_programs("true dash mkdir rmdir");
    root.sandbox.link("root/usr/bin/sh", "dash");
    let shell = |line: &str| json!(["sh", "-c", line]);
    root.fails(shell("cd /gone && exec true"), "missing-entrypoint /gone", "not a directory");
    root.fails(shell("set -e; . /gone; exec true"), "missing-entrypoint /gone", "runs /gone");
    root.fails(shell("unset A; readonly B=/gone; exec $B"), "missing-entrypoint /gone", "runs");
    root.starts(shell("cd /gone; exec true"));
    root.starts(shell("mkdir /made && cd /made && rmdir /made && exec true"));
}

#[test]
fn a_shell_is_not_blamed_for_what_it_can_do_without() {
    let root = Root::with_programs("true dash");
    root.sandbox.link("root/usr/bin/sh", "dash");
    root.copy("/bin/busybox", "/busybox/sh");
    for line in [
        "/gone; true",
        "/gone || true",
        "/gone && true; true",
        "/gone | true",
        "/gone & true",
        "! /gone",
        "if /gone; then :; fi",
        "gone() { :; }; gone",
        "[ -x /gone ] && exec /gone\nexit 0",
        "echo /gone # ; /gone",
        "${UNSET:-true}",
        "$UNSET true",
        "/bin/tru?",
        "cd /usr/bin; ./true",
        "PATH=/usr; bin/true",
        "exit 0; /gone",
        "set -e; set +e; /gone; :",
    ] {
        root.starts(json!(["sh", "-c", line]));
    }
    root.starts(json!(["/busybox/sh", "-c", "sleep 0"]));
    root.sandbox.remove("root/usr/bin/sh");
    root.write("/plain", "exit 0\n");
    root.starts(json!(["/busybox/sh", "-c", "/plain"]));
    root.fails(json!(["/busybox/sh", "-c", "manager"]), "missing-entrypoint manager", "PATH");
}

#[test]
fn flags_name_another_program_and_excuse_a_supplied_one() {
    let root = Root::with_programs("true tini");
    root.sandbox.link("root/manager", "/plugins/manager");
    let audit = |flags| findings(&root.audit(&json!(["tini", "--", "/manager"]), flags));
    assert_eq!(audit(""), ["missing-entrypoint /manager"]);
    assert_eq!(audit("--allow /usr"), ["missing-entrypoint /manager"]);
    assert_eq!(audit("--allow /plugins"), ["supplied-path /manager"]);
    assert_eq!(audit("--entrypoint true"), [""; 0]);
    assert_eq!(audit("--entrypoint true --entrypoint /gone"), ["missing-entrypoint /gone"]);
    root.sandbox.run("cpb audit root --entrypoint /bin/true").succeeds();
    root.sandbox.run("cpb audit root --entrypoint /manager").fails(1, &["missing-entrypoint"]);
}
