//! Each kind of SOURCE on disk, as real tools write it.

use serde_json::{Value, json};

use crate::support::dist::Arch;
use crate::support::handmade::{Handmade, Layer, digest, gzip};
use crate::support::jail::Jail;
use crate::support::job::{BundleImage, FROM_SCRATCH};
use crate::support::{Sandbox, example_bundle, files_in};

/// Expects the example bundle in `out/`, and removes it for the next attempt.
#[track_caller]
pub fn assert_example_copied(sandbox: &Sandbox) {
    let mut copied = files_in(&sandbox.path("out"));
    copied.remove(".cpb-files");
    assert!(copied == files_in(&example_bundle()), "copied {:?}", copied.keys());
    sandbox.remove("out");
}

#[track_caller]
pub fn assert_contains_example(sandbox: &Sandbox, source: &str) {
    sandbox.run(&format!("cpb --from {source} out")).succeeds();
    assert_example_copied(sandbox);
}

/// A sandbox with buildah's index of the example bundle as `oci:built:v1`.
pub fn with_built_bundle() -> Sandbox {
    let (sandbox, image) = (Sandbox::new(), BundleImage::new(FROM_SCRATCH));
    sandbox.skopeo_copy(&format!("--all {} oci:built:v1", image.build(Arch::host()).reference()));
    sandbox
}

#[test]
fn every_form_of_an_image_gives_the_same_bundle() {
    let sandbox = with_built_bundle();
    sandbox.skopeo_copy("oci:built oci-archive:oci.tar:v1");
    sandbox.skopeo_copy("oci:built docker-archive:docker.tar:bundle:v1");
    sandbox.skopeo_copy("--dest-compress-format zstd oci:built oci:zstd");
    sandbox.skopeo_copy("--dest-compress-format zstd:chunked oci:built oci:chunked");
    sandbox
        .skopeo_copy("--dest-oci-accept-uncompressed-layers docker-archive:docker.tar oci:plain");
    sandbox.tool("gzip --keep docker.tar");
    for source in [
        "built",
        "oci:built",
        "oci:built:v1",
        "oci:zstd",
        "oci:chunked",
        "oci:plain",
        "oci.tar",
        "docker.tar",
        "docker.tar.gz",
        "oci-archive:oci.tar",
        "oci-archive:oci.tar:v1",
        "docker-archive:docker.tar",
        "docker-archive:docker.tar.gz:bundle:v1",
    ] {
        assert_contains_example(&sandbox, source);
    }
    sandbox
        .run("cpb --from oci-archive:docker.tar")
        .fails(4, &["no index.json", "docker-archive:"]);
    sandbox
        .run("cpb --from docker-archive:docker.tar:x")
        .fails(4, &["docker.io/library/bundle:v1"]);

    let mut archive = std::fs::read(sandbox.path("docker.tar")).unwrap();
    let inside_a_layer = archive.windows(11).position(|bytes| bytes == b"apiVersion:").unwrap();
    archive[inside_a_layer] = b'A';
    sandbox.write("docker.tar", archive);
    sandbox.run("cpb --from docker-archive:docker.tar out").fails(4, &["layer sha256:", "damaged"]);
}

#[test]
fn a_directory_and_its_tars_give_the_same_bundle() {
    let sandbox = Sandbox::with_bundle();
    sandbox.tool("tar -cf flat.tar -C image .");
    sandbox.tool("tar -czf folder.tar.gz --format=pax image");
    sandbox.tool("tar -c --zstd -f folder.tar.zst image");
    sandbox.write("image/manifest.json", r#"{"name": "not Docker's"}"#);
    sandbox.tool("tar -rf flat.tar -C image manifest.json");
    sandbox.run("cpb --from image copy").succeeds();
    sandbox.tool("tar -cf our-own-copy.tar copy");
    for source in ["image", "flat.tar", "folder.tar.gz", "folder.tar.zst", "our-own-copy.tar"] {
        assert_contains_example(&sandbox, source);
    }
    sandbox.run("cpb --from image image").fails(2, &["is the source bundle"]);
}

#[test]
fn a_directory_never_stands_for_the_bundle_at_the_root() {
    let sandbox = Sandbox::with_bundle();
    let jail = Jail::new(&sandbox).binary_at("/cpb").bundle_image("image");
    let jail = jail.read_only(sandbox.mkdir("empty"), "/other");
    jail.run("/cpb --from /other /bundle").fails(4, &["/other: no bundle found"]);
}

#[test]
fn a_dry_run_of_an_image_shows_what_the_job_would_store() {
    let sandbox = Sandbox::with_bundle();
    let layer = Layer::bundle("").file("metadata/dependencies.yaml", "left: behind\n");
    Handmade(&sandbox).stack(&[layer.tar()]);
    let stored = |source| sandbox.run(&format!("cpb extract --dry-run -z -o json -m {source}"));
    assert_eq!(stored("oci:layout").succeeds().json(), stored("image").succeeds().json());
    sandbox.run("cpb extract -c name -m oci:layout").fails(4, &["no such directory"]);
}

#[test]
fn the_working_directory_is_that_of_the_image() {
    let sandbox = Sandbox::new();
    let layout = Handmade(&sandbox);
    let broken = Layer::new().file("metadata/annotations.yaml", "[").tar();
    let layers = [Layer::bundle("opt/v1/").symlink("app", "opt/v1").tar(), broken];
    layout.list(&[layout.image("amd64", json!({"WorkingDir": "/app"}), &layers)]);
    assert_contains_example(&sandbox, "oci:layout");
    layout.list(&[layout.image(
        "amd64",
        json!({"WorkingDir": "/new"}),
        &[Layer::bundle("").tar()],
    )]);
    assert_contains_example(&sandbox, "oci:layout");
    layout.list(&[layout.image("amd64", json!({"WorkingDir": "/new"}), &layers[..1])]);
    sandbox.run("cpb --from oci:layout out").fails(4, &["/new: no bundle found"]);
}

#[test]
fn a_bundle_is_found_in_nested_indexes_whatever_its_platform() {
    let sandbox = Sandbox::new();
    let layout = Handmade(&sandbox);
    let mut attestation = layout.image("amd64", Value::Null, &[b"{}".into()]);
    attestation["platform"] = json!({"os": "unknown", "architecture": "unknown"});
    let image = layout.image("mips64le", Value::Null, &[Layer::bundle("").tar()]);
    layout.list(&[layout.index(&[attestation.clone(), layout.index(&[image])])]);
    assert_contains_example(&sandbox, "oci:layout");
    layout.list(&[attestation]);
    sandbox.run("cpb --from oci:layout out").fails(4, &["holds no container image"]);
}

#[test]
fn a_layout_of_several_images_needs_a_tag() {
    let sandbox = Sandbox::new();
    let layout = Handmade(&sandbox);
    let tagged = |tag: &str, layer: Layer| {
        let mut image = layout.image("amd64", Value::Null, &[layer.tar()]);
        image["annotations"] = json!({"org.opencontainers.image.ref.name": tag});
        image
    };
    layout.list(&[tagged("empty", Layer::new()), tagged("example.com/a:1", Layer::bundle(""))]);
    assert_contains_example(&sandbox, "oci:layout:example.com/a:1");
    sandbox.run("cpb --from oci:layout").fails(4, &["several images: empty, example.com/a:1"]);
    sandbox.run("cpb --from oci:layout:v9").fails(4, &["no image named v9", "empty, example"]);
}

#[test]
fn damage_to_any_blob_is_named_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    let layer = gzip(&Layer::bundle("").tar());
    Handmade(&sandbox).stack(std::slice::from_ref(&layer));
    for (name, whole) in files_in(&sandbox.path("layout/blobs/sha256")) {
        let path = Handmade::path_of(&format!("sha256:{name}"));
        let mut flipped = whole.clone();
        flipped[whole.len() / 2] ^= 1;
        for damaged in [flipped, whole[..whole.len() - 1].to_vec(), [&whole[..], b" "].concat()] {
            sandbox.write(&path, damaged);
            sandbox.run("cpb --from oci:layout out").fails(4, &[&name, "is damaged"]);
        }
        sandbox.write(&path, whole);
    }
    sandbox.remove(&Handmade::path_of(&digest(&layer)));
    sandbox.run("cpb --from oci:layout out").fails(4, &[&digest(&layer), "No such file"]);
    assert!(!sandbox.path("out").exists());
}

#[test]
fn what_is_no_source_says_why() {
    let sandbox = Sandbox::with_bundle();
    let tar = Layer::bundle("").tar();
    let mut bad_checksum = gzip(&tar);
    *bad_checksum.iter_mut().nth_back(5).unwrap() ^= 1;
    sandbox.write("cut-between-entries.tar", &tar[..tar.len() - 1024]);
    sandbox.write("cut.tar.gz", &gzip(&tar)[..500]);
    sandbox.write("checksum.tar.gz", bad_checksum);
    sandbox.write("empty.tar", "");
    sandbox.write("notes.txt", "text\n".repeat(200));
    sandbox.write("bundle.zip", b"PK\x03\x04");
    for (source, code, message) in [
        ("cut-between-entries.tar", 4, "cut short"),
        ("cut.tar.gz", 4, "cannot read cut.tar.gz"),
        ("checksum.tar.gz", 4, "checksum"),
        ("empty.tar", 4, "cut short"),
        ("notes.txt", 4, "it is not a tar"),
        ("bundle.zip", 4, "compressed with zip"),
        ("./gone", 4, "./gone: No such file"),
        ("gone.tar.gz", 4, "gone.tar.gz: No such file"),
        ("image/gone", 4, "image/gone: No such file"),
        ("oci:gone", 4, "gone: No such file"),
        ("oci:image", 4, "it has no index.json"),
        ("oci:", 2, "the source is empty"),
        ("Gone:v1", 4, "neither a file nor an image reference"),
        (
            "docker://me:secret@localhost/a",
            2,
            "docker://[user]@localhost/a is not an image reference",
        ),
        ("https://localhost/a", 2, "docker://REGISTRY"),
        ("docker-daemon:a:1", 2, "skopeo copy"),
        ("containers-storage:a:1", 2, "skopeo copy --all"),
    ] {
        sandbox.run(&format!("cpb --from {source} out")).fails(code, &[message]);
    }
}
