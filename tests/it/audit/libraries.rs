//! The search for shared libraries and their versions, beside glibc's and musl's own loaders.

use std::env::consts::ARCH;

use serde_json::json;

use super::findings;
use super::root::Root;
use crate::support::Run;
use crate::support::dist::Arch;

const MAIN: &str = "int a(void); int main() { return a(); }";
/// For a program with no start files, which the C library's `_exit` ends.
const BARE: &str = "int a(void); void _exit(int); void _start() { _exit(a()); }";

/// `/app/lib/liba.so` needs `/app/lib/libb.so`.
fn add_libraries(root: &Root, flags: &str) {
    root.compile("/app/lib/libb.so", "int b() { return 0; }", "-shared -nostdlib");
    let flags = format!("-shared -nostdlib -Lroot/app/lib -lb {flags}");
    root.compile("/app/lib/liba.so", "int b(void); int a() { return b(); }", &flags);
}

fn link(root: &Root, source: &str, flags: &str) {
    root.compile(
        "/app/manager",
        source,
        &format!("-Lroot/app/lib -la -Wl,--allow-shlib-undefined {flags}"),
    );
}

#[test]
fn glibc_is_followed_through_each_place_where_it_looks() {
    let (root, manager) = (Root::with_programs("true"), || json!(["/app/manager"]));
    let with_path = |path| {
        json!({
            "Cmd": manager(),
            "Env": [format!("LD_LIBRARY_PATH={path}")],
            "WorkingDir": "/app/lib",
        })
    };
    add_libraries(&root, "");
    link(&root, MAIN, "");
    root.fails(manager(), "missing-library /app/manager", "not look for it at /app/lib/liba.so");
    for path in ["/gone:/app/lib", "/gone;$ORIGIN/lib", "/gone:"] {
        root.starts(with_path(path));
    }
    root.fails(with_path(""), "missing-library /app/manager", "LD_LIBRARY_PATH");

    // RPATH serves the libraries' needs too, and RUNPATH does not.
    link(&root, MAIN, "-Wl,--disable-new-dtags,-rpath,${ORIGIN}/lib");
    root.sandbox.link("root/usr/bin/manager", "/app/manager");
    root.starts(json!(["manager"]));
    add_libraries(&root, "-Wl,--enable-new-dtags,-rpath,/gone");
    root.fails(manager(), "missing-library /app/lib/liba.so", "needs libb.so");
    add_libraries(&root, "");
    link(&root, MAIN, "-Wl,--enable-new-dtags,-rpath,$ORIGIN/lib");
    root.fails(manager(), "missing-library /app/lib/liba.so", "needs libb.so");
    root.starts(json!({"Cmd": manager(), "Env": ["LD_PRELOAD=/gone.so libb.so"]}));
    link(&root, MAIN, "-lb -Wl,--enable-new-dtags,-rpath,$ORIGIN/lib");
    root.starts(manager());

    // A directory counts once ldconfig has seen it.
    link(&root, MAIN, "");
    root.write("/etc/ld.so.conf", "/app/lib\n");
    root.fails(manager(), "missing-library /app/manager", "run ldconfig");
    for format in ["old", "compat", "new"] {
        root.sandbox.tool(&format!("unshare --map-root-user /sbin/ldconfig -r root -c {format}"));
        root.starts(manager());
    }
    root.sandbox.remove("root/app/lib/libb.so");
    root.fails(manager(), "missing-library /app/lib/liba.so", "which is not in the image");
    assert_eq!(
        findings(&root.audit(&manager(), "--allow libb.so")),
        ["supplied-path /app/lib/libb.so"]
    );

    // Debian's loader has /usr/lib among its defaults, and not the /usr/lib64 of Red Hat's.
    root.compile("/usr/lib64/libb.so", "int b() { return 0; }", "-shared");
    root.fails(manager(), "missing-library /app/lib/liba.so", "/usr/lib64/libb.so");
    root.copy("root/usr/lib64/libb.so", "/usr/lib/libb.so");
    root.starts(manager());
}

#[test]
fn glibc_skips_another_cpu_s_library_and_stops_at_a_broken_one() {
    let (root, manager) = (Root::with_programs("true"), || json!(["/app/manager"]));
    add_libraries(&root, "");
    link(&root, MAIN, "-Wl,--disable-new-dtags,-rpath,/first:/app/lib");
    let mut library = std::fs::read(root.sandbox.path("root/app/lib/libb.so")).unwrap();
    for (content, message) in
        [(&b"INPUT(libb.so.1)"[..], "is text"), (&library[..5000], "truncated")]
    {
        root.write("/first/libb.so", content);
        root.fails(manager(), "missing-library /first/libb.so", message);
    }
    root.copy("/usr/bin/true", "/first/libb.so");
    root.fails(manager(), "missing-library /first/libb.so", "not a shared library");
    // As eBPF, which is foreign everywhere and excused.
    library[18] = 247;
    root.write("/first/libb.so", library);
    assert_eq!(findings(&root.audit(&manager(), "")), ["excused-binaries"]);
    root.sandbox.remove("root/app/lib/libb.so");
    root.fails(manager(), "missing-library /first/libb.so", "is built for");
}

fn add_versioned(root: &Root, versions: &str, source: &str) {
    root.sandbox.write("versions", versions);
    let source = format!("int a() {{ return 0; }} {source}");
    root.compile(
        "/app/lib/liba.so",
        &source,
        "-shared -Wl,-soname,liba.so,--version-script,versions",
    );
}

const NEW: &str = "A_1.9 {}; A_1.10 { global: *; } A_1.9;";
const OLD: &str = "A_1.2 {}; A_1.9 { global: *; } A_1.2;";

#[test]
fn a_symbol_version_is_named_with_the_newest_that_there_is() {
    let (root, manager) = (Root::with_programs("true"), || json!(["/app/manager"]));
    // With so many names, the tables lie past what is held in memory.
    let name = "x".repeat(5000);
    let many: String = (0..600).map(|index| format!("char {name}{index} = 1;")).collect();
    for source in ["", &many] {
        add_versioned(&root, NEW, source);
        link(&root, MAIN, "");
        root.sandbox
            .tool("patchelf --set-rpath /a/long/path/that/has/to/move:/app/lib root/app/manager");
        root.starts(manager());
        add_versioned(&root, OLD, source);
        let message =
            "/app/manager needs A_1.10, but /app/lib/liba.so has nothing newer than A_1.9";
        root.fails(manager(), "missing-symbol-version /app/manager", message);
    }
    let mut without_room = root.sandbox.command("cpb audit layer.tar --entrypoint /app/manager");
    let outcome = without_room.env("TMPDIR", "/nonexistent").run();
    outcome.prints("warning[start-not-followed]").prints("TMPDIR");
    let mut in_place = root.sandbox.command("cpb audit root --entrypoint /app/manager");
    in_place.env("TMPDIR", "/nonexistent").run().fails(1, &["missing-symbol-version"]);
}

#[test]
fn musl_has_rules_of_its_own() {
    let (root, manager) = (Root::new(Arch::host()), || json!(["/app/manager"]));
    let loader = format!("/lib/ld-musl-{ARCH}.so.1");
    root.copy(&loader, &loader);
    root.copy(&loader, "/link/libc.so");
    let flags = |more| format!("-nostdlib -Lroot/link -lc -Wl,--dynamic-linker,{loader} {more}");
    add_libraries(&root, "");
    link(&root, BARE, &flags("-Wl,--enable-new-dtags,-rpath,$ORIGIN/lib"));
    root.starts(manager());
    link(&root, BARE, &flags("-Wl,-rpath,/app/lib:/$LIB"));
    root.fails(manager(), "missing-library /app/manager", "needs liba.so");
    root.starts(json!({"Cmd": manager(), "Env": ["LD_LIBRARY_PATH=/app/lib"]}));
    root.sandbox.link("root/usr/local/lib", "/app/lib");
    root.starts(manager());
    let paths = format!("/etc/ld-musl-{ARCH}.path");
    root.write(&paths, "/lib\n");
    root.fails(manager(), "missing-library /app/manager", "needs liba.so");
    root.write(&paths, "/lib\n/app/lib\n");

    add_versioned(&root, NEW, "");
    link(&root, BARE, &flags(""));
    add_versioned(&root, OLD, "");
    root.starts(manager());
}

#[test]
fn a_big_endian_root_is_followed_as_under_qemu() {
    let (root, manager) = (Root::new(Arch::S390X), || json!(["/app/manager"]));
    root.copy("/usr/s390x-linux-gnu/lib/ld64.so.1", "/lib/ld64.so.1");
    root.copy("/usr/s390x-linux-gnu/lib/libc.so.6", "/lib/s390x-linux-gnu/libc.so.6");
    add_versioned(&root, NEW, "");
    link(&root, BARE, "root/lib/s390x-linux-gnu/libc.so.6");
    root.sandbox
        .tool("patchelf --set-interpreter /lib/ld64.so.1 --set-rpath /app/lib root/app/manager");
    root.starts(manager());
    add_versioned(&root, OLD, "");
    root.fails(manager(), "missing-symbol-version /app/manager", "needs A_1.10");
    root.sandbox.remove("root/lib/s390x-linux-gnu/libc.so.6");
    root.fails(manager(), "missing-library /app/manager", "needs libc.so.6");
}

#[test]
fn a_program_for_small_pages_is_a_warning_on_arm64_and_an_error_on_ppc64le() {
    let (source, manager) = ("int count = 1; void _start() { count++; }", json!(["/manager"]));
    for (arch, code) in [(Arch::ARM64, 0), (Arch::PPC64LE, 1)] {
        let root = Root::new(arch);
        root.compile("/manager", source, "-static -Wl,-z,max-page-size=65536");
        assert!(findings(&root.audit(&manager, "")).is_empty());
        root.compile("/manager", source, "-static -Wl,-z,max-page-size=4096");
        assert_eq!(findings(&root.audit(&manager, "").exits(code)), ["needs-small-pages /manager"]);
    }
}

#[test]
fn a_program_for_some_nodes_alone_is_a_warning() {
    let (root, manager) = (Root::new(Arch::AMD64), json!(["/manager"]));
    let note = |levels| {
        format!(
            r#"__attribute__((section(".note.gnu.property"), aligned(8), used))
        static const int note[] = {{4, 16, 5, 0x554E47, 0xC0008002, 4, {levels}, 0}};"#
        )
    };
    let go = |level| format!(r#"char info[] = "\nbuild\tGOOS=linux\nbuild\tGOAMD64=v{level}\n";"#);
    for (source, is_warned) in [(note(3), false), (note(7), true), (go(2), false), (go(3), true)] {
        root.compile("/manager", &format!("{source} void _start() {{}}"), "-static -nostdlib");
        let expected = if is_warned { vec!["needs-newer-cpu /manager"] } else { vec![] };
        assert_eq!(findings(&root.audit(&manager, "")), expected, "{source}");
    }
}
