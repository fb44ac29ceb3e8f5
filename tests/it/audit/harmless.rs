//! Foreign files that do no harm, and those that only look as if they did none.

use serde_json::{Value, json};

use super::{audit_image, elf, findings, program};
use crate::support::elf_header;
use crate::support::handmade::Layer;

#[test]
fn harmless_foreign_files_are_notes_unless_the_image_starts_with_one() {
    let harmless = || {
        Layer::new()
            .file("probe.o", elf(64, 1, 247))
            .file("kernel.cubin", elf(64, 2, 190))
            .file("usr/lib/crt1.o", elf(64, 1, 183))
            .file("usr/lib/firmware/qcom/adsp.mbn", elf(32, 2, 164))
            .file("app/node_modules/a/prebuilds/linux-arm64/a.node", elf(64, 3, 183))
            .file("app/node_modules/a/prebuilds/linux-x64/a.node", elf(64, 3, 62))
            .file("usr/bin/qemu-x86_64-static", elf_header("arm64"))
            .file("usr/lib32/libc.so.6", elf(32, 3, 3))
    };
    let outcome = audit_image("amd64", Value::Null, [harmless()], "--strict");
    assert_eq!(findings(&outcome), ["excused-binaries"; 6]);
    assert_eq!(outcome.json()["platforms"][0]["excused"], 7);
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
        let expected: Vec<_> = expected.chain(["excused-binaries".to_owned()]).collect();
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
fn an_npm_package_needs_a_prebuild_for_this_cpu() {
    let on_arm64 = |files: &[(&str, &str)], flags| {
        let add = |layer: Layer, (name, arch): &(&str, &str)| {
            layer.file(&format!("node_modules/{name}"), elf_header(arch))
        };
        findings(&audit_image("arm64", Value::Null, [files.iter().fold(Layer::new(), add)], flags))
    };
    let (built, family) =
        (("a/build/Release/a.node", "amd64"), ("@esbuild/linux-x64/bin/esbuild", "amd64"));
    for lone in [built, family, ("@a/b/prebuilds/linux-x64/b.so", "amd64")] {
        let warning = format!("foreign-prebuild /node_modules/{}", lone.0);
        assert_eq!(on_arm64(&[lone, ("z/z.node", "arm64")], ""), [&warning, "excused-binaries"]);
    }
    for fine in [
        &[built, ("a/prebuilds/linux-arm64/a.node", "arm64")][..],
        &[family, (".pnpm/x/node_modules/@esbuild/linux-arm64/bin/esbuild", "arm64")],
        &[("clipboardy/fallbacks/linux/xsel", "amd64"), ("a/test/a.node", "amd64")],
    ] {
        assert_eq!(on_arm64(fine, ""), ["excused-binaries"]);
    }
    assert_eq!(on_arm64(&[built], "--allow node_modules/a"), ["excused-binaries"]);
}

#[test]
fn only_a_pure_wheel_may_hold_foreign_helpers() {
    for (tag, file, expected) in [
        ("py3-none-any", "helper_amd64.so", "excused-binaries"),
        ("py3-none-manylinux2014_x86_64", "helper_amd64.so", "foreign-binary"),
        ("py3-none-any", "core.cpython-312-x86_64-linux-gnu.so", "foreign-binary"),
    ] {
        let layer = Layer::new()
            .file(&format!("site/my_tool/bin/{file}"), elf_header("amd64"))
            .file("site/My_Tool-1.0.dist-info/WHEEL", format!("Wheel-Version: 1.0\nTag: {tag}\n"));
        let found = findings(&audit_image("arm64", Value::Null, [layer], ""));
        assert!(matches!(&found[..], [only] if only.starts_with(expected)), "{tag}: {found:?}");
    }
}
