//! Sources that are built to exhaust us are refused, in bounded memory and naming the limit.

use serde_json::{Value, json};
use tar::EntryType;

use crate::support::handmade::{Handmade, Layer, MANIFEST, digest, gzip, header};
use crate::support::{Sandbox, elf_header};

const MIB: usize = 1 << 20;

#[track_caller]
fn assert_refused(sandbox: &Sandbox, source: &str, message: &str) {
    sandbox.run_within(256, &format!("--from {source} out")).fails(5, &[message]);
}

#[track_caller]
fn assert_tar_refused(tar: &[u8], message: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("source.tar", tar);
    assert_refused(&sandbox, "source.tar", message);
}

/// An entry of that many MiB of zeros, with each MiB compressed on its own.
fn zeros(kind: EntryType, mib: usize, compress: impl Fn(&[u8]) -> Vec<u8>) -> Vec<u8> {
    let header = compress(header(kind, 0o644, (mib * MIB) as u64).as_bytes());
    [header, compress(&vec![0; MIB]).repeat(mib + 1)].concat()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    let sandbox = Sandbox::new();
    sandbox.write("bytes", bytes);
    sandbox.tool("zstd --quiet bytes");
    std::fs::read(sandbox.path("bytes.zst")).unwrap()
}

#[test]
fn a_bomb_is_refused() {
    for compress in [gzip, zstd] {
        assert_tar_refused(
            &zeros(EntryType::Regular, 8192, compress),
            "limit of 200 times its size",
        );
    }
}

#[test]
fn a_bomb_cannot_be_split_into_layers() {
    let sandbox = Sandbox::new();
    Handmade(&sandbox).stack(&vec![zeros(EntryType::Regular, 400, gzip); 20]);
    assert_refused(&sandbox, "oci:layout", "limit of 200 times its size");
}

#[test]
fn a_zstd_window_is_bounded() {
    let frame_with_a_window_of_1_gib = b"\x28\xB5\x2F\xFD\x00\xA0\x01\x00\x00";
    assert_tar_refused(frame_with_a_window_of_1_gib, "above the limit of 67108864");
}

#[test]
fn tar_headers_and_paths_are_bounded() {
    for kind in [EntryType::XHeader, EntryType::GNULongName, EntryType::GNULongLink] {
        assert_tar_refused(&zeros(kind, 400, gzip), "header is above the limit of 1048576");
    }
    let long = "a/".repeat(2049);
    assert_tar_refused(&Layer::new().file(&long, "").tar(), "limit of 4096 bytes");
    assert_tar_refused(&Layer::new().symlink("a", &long).tar(), "limit of 4096 bytes");
}

#[test]
fn entries_and_their_names_are_bounded() {
    let below = format!("/{}", "n".repeat(61)).repeat(64);
    let deep = (0..8000).fold(Layer::new(), |layer, n| layer.file(&format!("{n}{below}"), ""));
    assert_tar_refused(&deep.tar(), "limit of 500000 entries");
    let wide = gzip(&Layer::new().symlink("a", &"x".repeat(4096)).tar()[..5632]);
    assert_tar_refused(&wide.repeat(9_000), "limit of 33554432 bytes");
}

#[test]
fn the_work_of_following_links_is_bounded() {
    let detour = |next| format!("{}link{next}", "a/../".repeat(800));
    let maze =
        (0..39).fold(Layer::new(), |layer, n| layer.symlink(&format!("link{n}"), &detour(n + 1)));
    let tar = (0..200).fold(maze, |layer, _| layer.file("link0/file", "")).tar();
    assert_tar_refused(&tar, "limit of 5000000 directories and links");
}

#[test]
fn long_names_count_for_more_of_that_work() {
    let detour = format!("{}/../", "n".repeat(4000));
    let layer = Layer::new().symlink("link", &detour);
    let tar = (0..20_000).fold(layer, |layer, _| layer.file("link/file", "")).tar();
    assert_tar_refused(&tar, "limit of 5000000 directories and links");
}

#[test]
fn an_audit_bounds_what_it_reads_and_remembers() {
    let sandbox = Sandbox::new();
    let accounts = |layer: Layer, n: u8| layer.file("passwd", vec![b'a' + n; 4 << 20]);
    sandbox.write("settings.tar", (0..17).fold(Layer::new(), accounts).tar());
    sandbox.run_within(256, "audit settings.tar").fails(5, &["limit of 67108864 bytes"]);

    let mut table_at_4_gib = elf_header("amd64");
    (table_at_4_gib[36], table_at_4_gib[54], table_at_4_gib[56]) = (1, 56, 1);
    sandbox.write("sparse", table_at_4_gib);
    sandbox.tool("truncate --size 8G sparse");
    sandbox.tool("tar --create --sparse --format gnu --file sparse.tar sparse");
    sandbox.run_within(256, "audit sparse.tar").fails(5, &["holes beyond the limit of 268435456"]);
}

#[test]
fn indexes_and_manifests_are_bounded() {
    let sandbox = Sandbox::new();
    let layout = Handmade(&sandbox);
    let image = layout.image("amd64", Value::Null, &[]);
    let nested =
        |depth, width| (0..depth).fold(image.clone(), |inner, _| layout.index(&vec![inner; width]));
    for (entry, message) in [
        (nested(8, 1), "deeper than the limit of 8"),
        (nested(6, 100), "limit of 256 entries"),
        (layout.image("amd64", Value::Null, &vec![Vec::new(); 513]), "limit of 512 layers"),
        (
            json!({"mediaType": MANIFEST, "digest": digest(b""), "size": 8_u64 << 30}),
            "limit of 4194304",
        ),
    ] {
        layout.list(&[entry]);
        assert_refused(&sandbox, "oci:layout", message);
    }
    let malformed = |message| sandbox.run_within(256, "--from oci:layout out").fails(4, &[message]);
    layout.list(&[json!({"digest": "sha256:../../../etc/passwd", "size": 1})]);
    malformed("64 lower-case hex digits");
    sandbox.write("layout/index.json", format!("{{\"manifests\": {}", "[".repeat(200_000)));
    malformed("index.json is malformed");
    sandbox.tool("truncate --size 8G layout/index.json");
    assert_refused(&sandbox, "oci:layout", "limit of 4194304");
}

#[test]
fn a_named_pipe_is_never_opened() {
    let sandbox = Sandbox::new();
    sandbox.mkfifo("pipe");
    sandbox.mkfifo("layout/index.json");
    for source in ["pipe", "oci-archive:pipe", "docker-archive:pipe", "oci:layout"] {
        sandbox.run(&format!("cpb --from {source} out")).fails(4, &["it is a named pipe"]);
    }
}
