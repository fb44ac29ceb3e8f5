//! `cpb audit`.

use std::fs;

use serde_json::{Value, json};
use tar::EntryType;

use crate::support::dist::Arch;
use crate::support::handmade::{Handmade, Layer, MANIFEST, digest};
use crate::support::layout::Layout;
use crate::support::registry::Registry;
use crate::support::{Outcome, Sandbox, elf_header};

fn program(layer: Layer, name: &str, content: impl AsRef<[u8]>) -> Layer {
    layer.entry(EntryType::Regular, name, "", 0o755, content.as_ref())
}

/// A little-endian ELF header of any class, type and machine.
fn elf(bits: u8, kind: u8, machine: u8) -> Vec<u8> {
    let mut header = elf_header("amd64");
    (header[4], header[16], header[18]) = (bits / 32, kind, machine);
    header
}

/// Each finding as `code file`, and the exit code with them.
#[track_caller]
fn findings(outcome: &Outcome) -> Vec<String> {
    let report = outcome.json();
    let findings = report["findings"].as_array().unwrap();
    let has_error = findings.iter().any(|finding| finding["severity"] == "error");
    assert_eq!(outcome.code, Some(has_error.into()), "{outcome:?}");
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let line = |it: &Value| format!("{} {}", text(&it["code"]), text(&it["file"])).trim().into();
    findings.iter().map(line).collect()
}

fn audit_image(
    arch: &str,
    process: Value,
    layers: impl IntoIterator<Item = Layer>,
    flags: &str,
) -> Outcome {
    let sandbox = Sandbox::new();
    let layers = Vec::from_iter(layers.into_iter().map(Layer::tar));
    Handmade(&sandbox).list(&[Handmade(&sandbox).image(arch, process, &layers)]);
    sandbox.run(&format!("cpb audit oci:layout -o json {flags}"))
}

/// The s390x image of operator-lifecycle-manager 2861, on a base like distroless' debug image.
#[test]
fn an_s390x_image_with_a_foreign_busybox_behind_bin_cp_is_caught() {
    let sandbox = Sandbox::new();
    sandbox.write("base/busybox/busybox", fs::read("/bin/busybox").unwrap());
    fs::hard_link(sandbox.path("base/busybox/busybox"), sandbox.path("base/busybox/cp")).unwrap();
    sandbox.link("base/bin/cp", "/busybox/cp");
    fs::copy(Arch::S390X.binary(), sandbox.path("olm")).unwrap();
    sandbox.write(
        "Containerfile",
        "FROM scratch\nCOPY base/ /\nCOPY olm /bin/olm\nCMD [\"/bin/olm\"]",
    );
    let image = Layout::build(&sandbox.path(""), &[Arch::S390X]).reference();
    let registry = Registry::start();
    let pushed = format!("docker://{}/olm", registry.address);
    sandbox.skopeo_copy(&format!("--all --format v2s2 --dest-tls-verify=false {image} {pushed}"));
    let manifest = sandbox.tool(&format!("skopeo --override-arch s390x inspect {image}")).json();

    for source in [image, format!("{pushed} --plain-http")] {
        (sandbox.run(&format!("cpb audit {source}")).fails(1, &["1 error", "foreign-binary"]))
            .prints(&format!("is built for {}, but its image is for linux/s390x", Arch::host()))
            .prints("error[foreign-binary]: /busybox/busybox (also /bin/cp, /busybox/cp) is built")
            .prints(&format!("layer: 1 of 1, {}", manifest["Layers"][0].as_str().unwrap()))
            .prints("linux/s390x: 3 files, 3 of them ELF: 1 matching, 2 foreign, 0 excused");
    }
}

#[test]
fn a_finding_names_file_links_layer_and_both_architectures() {
    let base = program(Layer::new(), "usr/bin/olm", elf_header("arm64")).symlink("bin", "usr/bin");
    let tools = || program(Layer::new(), "bin/cp", elf_header("amd64")).symlink("copy", "bin/cp");
    let outcome = audit_image("arm64", json!({"Entrypoint": ["/bin/olm"]}), [base, tools()], "");
    assert_eq!(findings(&outcome), ["foreign-binary /usr/bin/cp"]);
    let finding = &outcome.json()["findings"][0];
    assert_eq!(finding["links"], json!(["/copy", "/bin/cp"]));
    assert_eq!(finding["layer"], digest(&tools().tar()));
    assert_eq!([&finding["found"], &finding["expected"]], ["amd64", "arm64"]);
    assert_eq!(finding["platform"], "linux/arm64");
}

#[test]
fn only_the_final_file_system_counts() {
    let foreign = |names: &[&str]| {
        names.iter().fold(Layer::new(), |layer, name| layer.file(name, elf_header("s390x")))
    };
    let lower = foreign(&["gone", "opaque/a", "replaced", "renamed"]).hard_link("kept", "renamed");
    let upper = (Layer::new().file(".wh.gone", "").file(".wh.renamed", ""))
        .file("opaque/.wh..wh..opq", "")
        .file("replaced", elf_header("amd64"));
    assert_eq!(
        findings(&audit_image("amd64", Value::Null, [lower, upper], "")),
        ["foreign-binary /kept"]
    );
}

#[test]
fn class_and_byte_order_count_as_much_as_the_machine() {
    let layer = || program(Layer::new(), "a", elf_header("ppc64le"));
    assert_eq!(findings(&audit_image("ppc64le", Value::Null, [layer()], "")), [""; 0]);
    assert_eq!(findings(&audit_image("ppc64", Value::Null, [layer()], "")), ["foreign-binary /a"]);
    let library = Layer::new().file("lib/a.so", elf(64, 3, 62));
    assert_eq!(
        findings(&audit_image("386", Value::Null, [library], "")),
        ["foreign-binary /lib/a.so"]
    );
}

#[test]
fn each_platform_is_judged_alone_and_none_stands_in_for_another() {
    let sandbox = Sandbox::new();
    let layout = Handmade(&sandbox);
    let same_binary = [program(Layer::new(), "manager", elf_header("amd64")).tar()];
    let [amd64, arm64] =
        ["amd64", "arm64"].map(|arch| layout.image(arch, Value::Null, &same_binary));
    let attestation = json!({
        "mediaType": MANIFEST, "digest": digest(b"never fetched"), "size": 1,
        "platform": {"os": "unknown", "architecture": "unknown"},
    });
    layout.list(&[layout.index(&[amd64.clone(), arm64, attestation])]);
    let audit = |flags| sandbox.run(&format!("cpb audit oci:layout -o json {flags}"));

    assert_eq!(findings(&audit("")), ["foreign-binary /manager"]);
    let counts = |platform, foreign: u8| json!({"platform": platform, "files": 1, "matching": 1 - foreign, "foreign": foreign, "excused": 0});
    assert_eq!(
        audit("").json()["platforms"],
        json!([counts("linux/amd64", 0), counts("linux/arm64", 1)])
    );
    assert_eq!(findings(&audit("--platform linux/amd64")), [""; 0]);
    assert_eq!(findings(&audit("--platform linux/aarch64/v8")), ["foreign-binary /manager"]);
    assert_eq!(findings(&audit("--platform linux/amd64/v3")), ["missing-platform"]);
    let lacking = audit("--platform linux/amd64 --platform linux/s390x");
    assert_eq!(findings(&lacking), ["missing-platform"]);
    lacking.prints("no image for linux/s390x, only for linux/amd64, linux/arm64\"");

    let mut lone = amd64;
    lone["platform"].take();
    layout.list(&[lone]);
    assert_eq!(findings(&audit("--platform linux/arm64")), ["missing-platform"]);
    assert_eq!(audit("--platform linux/arm64").json()["platforms"], json!([]));
    audit("--platform windows/amd64").fails(2, &["linux/ARCH", "s390x"]);
}

#[test]
fn an_index_entry_is_held_to_its_config() {
    let sandbox = Sandbox::new();
    let layout = Handmade(&sandbox);
    for (os, arch, expected) in [
        ("linux", "x86_64", &[][..]),
        ("linux", "arm64", &["platform-mismatch", "foreign-binary /a"]),
        ("windows", "amd64", &["platform-mismatch", "not-linux"]),
        ("linux", "vax", &["platform-mismatch", "unknown-architecture"]),
    ] {
        let mut image = layout.image(
            "amd64",
            Value::Null,
            &[Layer::new().file("a", elf_header("amd64")).tar()],
        );
        image["platform"] = json!({"os": os, "architecture": arch});
        layout.list(&[image]);
        assert_eq!(findings(&sandbox.run("cpb audit oci:layout -o json")), expected);
    }
}

#[test]
fn harmless_foreign_files_are_notes_unless_the_image_starts_with_one() {
    let harmless = || {
        (Layer::new().file("probe.o", elf(64, 1, 247)).file("kernel.cubin", elf(64, 2, 190)))
            .file("usr/lib/crt1.o", elf(64, 1, 183))
            .file("usr/lib/firmware/qcom/adsp.mbn", elf(32, 2, 164))
            .file("app/node_modules/a/prebuilds/linux-arm64/a.node", elf(64, 3, 183))
            .file("usr/lib32/libc.so.6", elf(32, 3, 3))
    };
    let outcome = audit_image("amd64", Value::Null, [harmless()], "--strict");
    assert_eq!(findings(&outcome), ["excused-binaries"; 5]);
    assert_eq!(outcome.json()["platforms"][0]["excused"], 6);
    let on_s390x = findings(&audit_image("s390x", Value::Null, [harmless()], ""));
    assert_eq!(on_s390x[0], "foreign-binary /usr/lib32/libc.so.6");

    let started = program(Layer::new(), "node_modules/a", elf_header("arm64"));
    let outcome = audit_image("amd64", json!({"Cmd": ["node_modules/a"]}), [started], "");
    assert_eq!(findings(&outcome), ["foreign-binary /node_modules/a"]);
}

#[test]
fn allow_excuses_what_it_names_and_no_more() {
    for (globs, left) in [
        ("--allow /opt/cross", &["/cli-arm64", "/opt/cli-arm64"][..]),
        ("--allow /*-arm64", &["/opt/cli-arm64", "/opt/cross/lib/a.so"]),
        ("--allow *-arm64 --allow lib/", &[]),
        ("--allow /opt/**", &["/cli-arm64"]),
    ] {
        let names = ["cli-arm64", "opt/cli-arm64", "opt/cross/lib/a.so"];
        let layer =
            names.iter().fold(Layer::new(), |layer, name| layer.file(name, elf_header("arm64")));
        let expected = left.iter().map(|path| format!("foreign-binary {path}"));
        let expected = Vec::from_iter(expected.chain(["excused-binaries".to_owned()]));
        assert_eq!(
            findings(&audit_image("amd64", Value::Null, [layer], globs)),
            expected,
            "{globs}"
        );
    }
}

#[test]
fn an_empty_glob_is_refused() {
    audit_image("amd64", Value::Null, [], "--allow=").fails(2, &["--allow", "names nothing"]);
}

#[test]
fn a_wholly_foreign_image_gets_a_bounded_report() {
    let layer =
        (0..700).fold(Layer::new(), |layer, n| layer.file(&format!("{n}"), elf_header("arm64")));
    let outcome = audit_image("amd64", Value::Null, [layer], "");
    assert_eq!(findings(&outcome)[50..], ["more-foreign-binaries"]);
    outcome.prints("has 650 more files");
}

#[test]
fn the_entry_point_is_followed_to_its_interpreter() {
    let dynamic = fs::read("/bin/ls").unwrap();
    let files = || {
        let layer = program(Layer::new(), "opt/static", fs::read(Arch::host().binary()).unwrap());
        let layer =
            program(program(layer, "usr/bin/ls", &dynamic), "good.sh", "#! /opt/static -x\n");
        let layer = program(program(layer, "ls.sh", "#!/bin/ls"), "crlf.sh", "#!/opt/static\r\n");
        layer.symlink("bin", "usr/bin").symlink("dangling", "gone").file("opt/data", "")
    };
    let audit = |process| audit_image(Arch::host().name, process, [files()], "");
    for fine in [
        Value::Null,
        json!({"Entrypoint": [""], "Cmd": null}),
        json!({"Entrypoint": ["/good.sh"], "Cmd": ["gone"]}),
        json!({"Cmd": ["static"], "Env": ["PATH=/gone:/opt"]}),
        json!({"Cmd": ["./static"], "WorkingDir": "/opt"}),
    ] {
        assert_eq!(findings(&audit(fine)), [""; 0]);
    }
    for (program, expected, words) in [
        ("/dangling", "missing-entrypoint /dangling", "is no file"),
        ("/opt", "missing-entrypoint /opt", "is no file"),
        ("static", "missing-entrypoint static", "not in its PATH"),
        ("/opt/static -x", "missing-entrypoint /opt/static -x", "each word on its own"),
        ("ls", "missing-interpreter /usr/bin/ls", "/ld"),
        ("/ls.sh", "missing-interpreter /bin/ls", "link it statically"),
        ("/crlf.sh", "missing-interpreter /crlf.sh", "not CRLF"),
        ("/opt/data", "entrypoint-not-executable /opt/data", "0755"),
    ] {
        assert_eq!(findings(&audit(json!({"Entrypoint": [program]})).prints(words)), [expected]);
    }
}

#[test]
fn a_directory_and_its_tar_are_held_to_one_platform() {
    let sandbox = Sandbox::new();
    let foreign = Arch::foreign().next().unwrap();
    sandbox.write("root/tool", elf_header(foreign.name));
    fs::hard_link(sandbox.path("root/tool"), sandbox.path("root/twin")).unwrap();
    sandbox.link("root/cp", "/twin");
    sandbox.link("root/outside", "/bin/busybox");
    sandbox.mkfifo("root/pipe");
    sandbox.tool("tar -czf root.tar.gz -C root .");
    for source in ["root", "root.tar.gz"] {
        let audit = |flags: &str| sandbox.run(&format!("cpb audit {source} -o json {flags}"));
        assert_eq!(findings(&audit("")), ["foreign-binary /tool"]);
        assert_eq!(audit("").json()["findings"][0]["links"], json!(["/cp", "/twin"]));
        assert_eq!(findings(&audit(&format!("--platform linux/{foreign}"))), [""; 0]);
        audit("--platform amd64,arm64").fails(2, &["--platform once"]);
    }
}

#[test]
fn an_archive_is_never_passed_as_a_plain_tar() {
    let sandbox = Sandbox::new();
    Handmade(&sandbox).stack(&[Layer::new().file("a", elf_header("arm64")).tar()]);
    sandbox.tool("tar -cf image.tar -C layout .");
    sandbox.run("cpb audit image.tar").fails(4, &["oci-archive:"]);
    for source in ["oci-archive:image.tar", "layout"] {
        assert_eq!(
            findings(&sandbox.run(&format!("cpb audit {source} -o json"))),
            ["foreign-binary /a"]
        );
    }
}

#[test]
fn names_from_an_image_stay_text_in_every_format() {
    let sandbox = Sandbox::new();
    Handmade(&sandbox)
        .stack(&[Layer::new().file("a\u{1b}[2J\r::error::b", elf_header("arm64")).tar()]);
    for format in ["text", "json", "github"] {
        let outcome = sandbox.run(&format!("cpb audit oci:layout -o {format}")).fails(1, &[]);
        assert!(!outcome.prints("[2J").stdout.contains(['\u{1b}', '\r']));
    }
}
