//! Binaries for another CPU, and the platforms of an index.

use std::fs;

use serde_json::{Value, json};

use super::{audit_image, elf, findings, program};
use crate::support::dist::Arch;
use crate::support::handmade::{Handmade, Layer, MANIFEST, digest};
use crate::support::layout::Layout;
use crate::support::registry::Registry;
use crate::support::{Sandbox, elf_header};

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
        sandbox
            .run(&format!("cpb audit {source}"))
            .fails(1, &["1 error", "foreign-binary"])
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
    let outcome = audit_image("arm64", Value::Null, [base, tools()], "");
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
    let upper = Layer::new()
        .file(".wh.gone", "")
        .file(".wh.renamed", "")
        .file("opaque/.wh..wh..opq", "")
        .file("replaced", elf_header("amd64"));
    assert_eq!(
        findings(&audit_image("amd64", Value::Null, [lower, upper], "")),
        ["foreign-binary /kept"]
    );
}

#[test]
fn a_layer_that_two_platforms_share_does_the_same_to_each() {
    let sandbox = Sandbox::new();
    let layout = Handmade(&sandbox);
    let shared = Layer::new()
        .file("opt/.wh.gone", "")
        .hard_link("opt/twin", "opt/own")
        .symlink("opt/link", "tool")
        .file("opt/tool", elf_header("s390x"))
        .tar();
    let image = |arch| {
        let own =
            Layer::new().file("opt/own", elf_header(arch)).file("opt/gone", elf_header("s390x"));
        layout.image(arch, Value::Null, &[own.tar(), shared.clone(), shared.clone()])
    };
    layout.list(&[layout.index(&[image("amd64"), image("arm64")])]);
    let outcome = sandbox.run("cpb audit oci:layout -o json");
    assert_eq!(findings(&outcome), ["foreign-binary /opt/tool"; 2]);
    for platform in 0..2 {
        assert_eq!(outcome.json()["findings"][platform]["links"], json!(["/opt/link"]));
        assert_eq!(outcome.json()["platforms"][platform]["matching"], 2);
    }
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
    let index = layout.index(&[amd64.clone(), arm64.clone(), attestation]);
    layout.list(std::slice::from_ref(&index));
    let audit = |flags| sandbox.run(&format!("cpb audit oci:layout -o json {flags}"));

    assert_eq!(findings(&audit("")), ["foreign-binary /manager"]);
    let counts = |image: &Value, platform, foreign: u8| {
        json!({
            "image": "oci:layout",
            "digest": image["digest"],
            "platform": platform,
            "files": 1,
            "matching": 1 - foreign,
            "foreign": foreign,
            "excused": 0,
        })
    };
    assert_eq!(
        audit("").json()["platforms"],
        json!([counts(&amd64, "linux/amd64", 0), counts(&arm64, "linux/arm64", 1)])
    );
    assert_eq!(audit("").json()["images"][0]["digest"], index["digest"]);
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
fn an_index_entry_must_match_its_config() {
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
fn a_directory_and_its_tar_are_checked_for_one_platform() {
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
    for source in ["image.tar", "oci-archive:image.tar", "layout"] {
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

fn with_tools(layer: Layer, directory: &str, count: usize, arch: &str) -> Layer {
    (0..count).fold(layer, |layer, n| layer.file(&format!("{directory}/{n}"), elf_header(arch)))
}

#[test]
fn a_wrong_base_is_one_finding_and_the_first() {
    let base =
        program(with_tools(Layer::new(), "usr/bin", 700, "amd64"), "bin/sh", elf_header("amd64"));
    let own = Layer::new().file("a", elf_header("s390x")).file("manager", elf_header("arm64"));
    let outcome = audit_image("arm64", json!({"Cmd": ["/bin/sh"]}), [base, own], "");
    assert_eq!(findings(&outcome), ["wrong-base-image", "foreign-binary /a"]);
    outcome.prints("the base image of linux/arm64 is for amd64: 701 files").prints("BUILDPLATFORM");

    let distroless = Layer::new().file("lib/libc.so.6", elf_header("amd64"));
    let outcome =
        audit_image("arm64", Value::Null, [with_tools(distroless, "lib", 1, "amd64")], "");
    assert_eq!(findings(&outcome), ["wrong-base-image"]);
}

#[test]
fn many_foreign_files_on_the_right_base_get_a_bounded_report() {
    let base = program(Layer::new(), "bin/sh", elf_header("amd64"));
    let outcome = audit_image("amd64", Value::Null, [with_tools(base, "opt", 700, "arm64")], "");
    assert_eq!(findings(&outcome)[50..], ["more-foreign-binaries"]);
    outcome.prints("has 650 more files");

    let few = with_tools(Layer::new(), "plugins", 3, "arm64");
    assert_eq!(findings(&audit_image("amd64", Value::Null, [few], "")).len(), 3);
}

#[test]
fn an_empty_source_does_not_pass() {
    let sandbox = Sandbox::new();
    sandbox.mkdir("empty/sub");
    sandbox.run("cpb audit empty").fails(1, &["nothing-to-examine"]);
    assert_eq!(findings(&audit_image("amd64", Value::Null, [], "")), ["nothing-to-examine"]);
    sandbox.write("notes/README", "text");
    sandbox.run("cpb audit notes").succeeds().prints("warning[nothing-to-examine]");
    sandbox.run("cpb audit notes --manifests-only").fails(2, &["no manifest"]);
}
