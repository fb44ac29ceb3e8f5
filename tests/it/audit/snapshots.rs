//! Whole reports. Every image is made of fixed bytes, so even its digest is the same everywhere.

#[path = "../../../src/base/elf/tests/sample.rs"]
mod sample;

use serde_json::{Value, json};

use super::program;
use crate::support::handmade::{Handmade, Layer};
use crate::support::registry::Registry;
use crate::support::snapshot::assert_report;
use crate::support::{Run, Sandbox};
use sample::Sample;

const CSV: &str = "bundle/manifests/snapshot-operator.clusterserviceversion.yaml";
const LOADER: &str = "/lib/ld.so.1";

fn with_static(layer: Layer, name: &str, arch: &str) -> Layer {
    program(layer, name, Sample::new(arch).bytes())
}

#[track_caller]
fn assert_image(name: &str, arch: &str, process: Value, layers: Vec<Layer>) {
    let sandbox = Sandbox::new();
    let layers: Vec<_> = layers.into_iter().map(Layer::tar).collect();
    Handmade(&sandbox).list(&[Handmade(&sandbox).image(arch, process, &layers)]);
    assert_report(name, |flags| sandbox.run(&format!("cpb audit oci:layout {flags}")));
}

/// As in `docs/walkthroughs.md`: the image for arm64 holds the program for amd64.
#[test]
fn the_example_bundle() {
    let (sandbox, registry) = (Sandbox::new(), Registry::start());
    let layers = [with_static(Layer::new(), "manager", "amd64").tar()];
    let process = json!({"Entrypoint": ["/manager"], "User": "1001"});
    let layout = Handmade(&sandbox);
    let images = ["amd64", "arm64"].map(|arch| layout.image(arch, process.clone(), &layers));
    layout.list(&[layout.index(&images)]);
    let address = registry.address;
    let target = format!("docker://{address}/snapshot-operator:v1.2.0");
    sandbox.skopeo_copy(&format!(
        "--all --preserve-digests --dest-tls-verify=false oci:layout {target}"
    ));
    let mirror = sandbox.write(
        "registries.conf",
        format!(
            "[[registry]]\nprefix = 'registry.example'\nlocation = '{address}'\ninsecure = true"
        ),
    );
    let assert_audit = |name: &str, arguments: &str| {
        assert_report(name, |flags| {
            let mut command = sandbox.command(&format!("cpb audit {arguments} {flags}"));
            command.env("CONTAINERS_REGISTRIES_CONF", &mirror).run()
        });
    };

    sandbox.add_bundle("bundle");
    assert_audit("audit.example", "bundle");
    assert_audit("audit.example-manifests", "bundle --manifests-only --platform amd64,arm64,s390x");
    assert_audit("audit.example-layers", "bundle --platform linux/amd64,linux/arm64");

    let related = "\nspec:\n  relatedImages:\n    - image: ./local\n";
    sandbox.write(CSV, sandbox.read(CSV).replacen("\nspec:\n", related, 1));
    sandbox.mkdir("empty");
    assert_audit("audit.several-sources", "bundle ./absent empty oci:layout --platform s390x");
}

#[test]
fn foreign_binaries() {
    let base = with_static(Layer::new(), "usr/bin/tool", "s390x").symlink("bin", "usr/bin");
    let mut top = Layer::new().symlink("usr/bin/alias", "tool");
    for name in ["manager", "lib/firmware/blob", "app/node_modules/fast/build/fast.node"] {
        top = with_static(top, name, "amd64");
    }
    let base = with_static(base, "usr/bin/native", "arm64");
    assert_image("audit.foreign-binaries", "arm64", json!({"Cmd": ["/manager"]}), vec![base, top]);
}

#[test]
fn a_wrong_base_image() {
    let base = with_static(with_static(Layer::new(), "bin/sh", "amd64"), "lib/libc.so.6", "amd64");
    let manager = Sample { loader: Some(LOADER), ..Sample::new("s390x") };
    let top = program(Layer::new(), "manager", manager.bytes());
    assert_image("audit.wrong-base-image", "s390x", json!({"Cmd": ["/manager"]}), vec![base, top]);
}

#[test]
fn a_missing_interpreter() {
    let manager = Sample { loader: Some(LOADER), ..Sample::new("amd64") };
    let layers = vec![program(Layer::new(), "manager", manager.bytes())];
    assert_image("audit.missing-interpreter", "amd64", json!({"Cmd": ["/manager"]}), layers);
}

#[test]
fn missing_libraries_and_versions() {
    let manager = Sample {
        loader: Some(LOADER),
        needed: &["libc.so.6", "libaside.so", "libgone.so", "libtext.so"],
        needed_version: Some(("libc.so.6", "GLIBC_2.34")),
        ..Sample::new("s390x")
    };
    let library = Sample { defined_version: Some("GLIBC_2.28"), ..Sample::new("s390x") };
    let layer = program(Layer::new(), "lib/ld.so.1", Sample::glibc_loader("s390x").bytes())
        .file("usr/lib/libc.so.6", library.bytes())
        .file("opt/libaside.so", library.bytes())
        .file("usr/lib/libtext.so", "INPUT(libtext.so.1)");
    let layers = vec![program(layer, "manager", manager.bytes())];
    assert_image("audit.missing-library", "s390x", json!({"Cmd": ["/manager"]}), layers);
}

#[test]
fn a_shell_wrapper() {
    let mut layer = Layer::new();
    for name in ["sbin/tini", "usr/bin/env", "bin/sh"] {
        layer = with_static(layer, name, "amd64");
    }
    let script = "#!/usr/bin/env sh\nset -e\nexport APP=/opt/app\nexec \"$APP/manager\" \"$@\"\n";
    let process = json!({"Entrypoint": ["tini", "--", "/start.sh"], "Cmd": ["--leader-elect"]});
    assert_image("audit.shell-wrapper", "amd64", process, vec![program(layer, "start.sh", script)]);
}

#[test]
fn users() {
    for (name, user) in [("audit.unknown-user", "nonroot"), ("audit.denied-user", "app")] {
        let layer = Layer::new()
            .file("etc/passwd", "root:x:0:0::/:/bin/sh\napp:x:1001:1001::/:/bin/sh\n")
            .entry(tar::EntryType::Regular, "manager", "", 0o750, &Sample::new("arm64").bytes());
        assert_image(name, "arm64", json!({"User": user, "Cmd": ["/manager"]}), vec![layer]);
    }
}
