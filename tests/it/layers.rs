//! How layers add up to one file system.

use crate::support::handmade::{Handmade, Layer, gzip};
use crate::support::{Sandbox, files_in, noise};

fn annotated() -> Layer {
    Layer::new().file("metadata/annotations.yaml", "annotations:\n  a: b\n")
}

/// The manifests that come out of these layers, as `name=content`.
#[track_caller]
fn manifests_of(layers: impl IntoIterator<Item = Layer>) -> Vec<String> {
    let sandbox = Sandbox::new();
    let layers: Vec<_> = [annotated()].into_iter().chain(layers).map(Layer::tar).collect();
    Handmade(&sandbox).stack(&layers);
    sandbox.run("cpb --from oci:layout out").succeeds();
    assert_eq!(sandbox.list(""), ["layout", "out"]);
    let files = files_in(&sandbox.path("out/manifests"));
    files.iter().map(|(name, text)| format!("{name}={}", String::from_utf8_lossy(text))).collect()
}

fn lower() -> Layer {
    Layer::new().file("manifests/a", "1").file("./manifests/b", "1")
}

#[test]
fn a_later_layer_replaces_and_whites_out() {
    let upper = Layer::new().file("manifests/.wh.a", "").file("/manifests/b", "2");
    assert_eq!(manifests_of([lower().file("manifests/a/below", ""), upper]), ["b=2"]);
}

#[test]
fn a_whiteout_spares_its_own_layer_wherever_it_stands() {
    for whiteout in ["manifests/.wh..wh..opq", ".wh.manifests"] {
        let first = Layer::new().file(whiteout, "").file("manifests/c", "2");
        let last = Layer::new().file("manifests/c", "2").file(whiteout, "");
        assert_eq!(manifests_of([lower(), first]), ["c=2"]);
        assert_eq!(manifests_of([lower(), last]), ["c=2"]);
    }
    let upper = Layer::new().file("manifests/a", "2").file("manifests/.wh.a", "");
    assert_eq!(manifests_of([lower(), upper]), ["a=2", "b=1"]);
}

#[test]
fn an_opaque_directory_hides_all_depths_for_good() {
    let opaque = annotated().file("manifests/c", "2").file(".wh..wh..opq", "");
    let later = Layer::new().file("manifests/d", "3");
    assert_eq!(manifests_of([lower(), opaque, later]), ["c=2", "d=3"]);
}

#[test]
fn links_resolve_inside_the_image() {
    let links = Layer::new()
        .file("etc/passwd", "ours")
        .hard_link("manifests/hard", "etc/passwd")
        .symlink("manifests/absolute", "/etc/passwd")
        .symlink("manifests/climbing", "../../../../etc/passwd");
    let upper =
        Layer::new().file("etc/passwd", "new").hard_link("manifests/down", "manifests/hard");
    assert_eq!(
        manifests_of([links, upper]),
        ["absolute=new", "climbing=new", "down=ours", "hard=ours"]
    );
}

#[test]
fn no_name_leaves_the_image() {
    let layer = Layer::new()
        .file("../../manifests/a", "1")
        .file("manifests/../../../escaped", "")
        .symlink("up", "../../manifests")
        .file("up/b", "through");
    assert_eq!(manifests_of([layer]), ["a=1", "b=through"]);
}

#[test]
fn a_broken_link_is_named() {
    let sandbox = Sandbox::new();
    for (layer, code, message) in [
        (lower().symlink("manifests/c", "/etc/passwd"), 4, "link to /etc/passwd, which does not"),
        (lower().symlink("manifests/c", "c"), 4, "limit of 40 links"),
        (lower().symlink("loop", "loop").file("loop/a", ""), 5, "limit of 40 links"),
        (lower().hard_link("manifests/c", "gone"), 4, "/manifests/c is a hard link to /gone"),
    ] {
        Handmade(&sandbox).stack(&[annotated().tar(), layer.tar()]);
        sandbox.run("cpb --from oci:layout out").fails(code, &[message]);
    }
}

#[test]
fn a_bundle_on_top_of_a_distribution_is_read_in_bounded_memory() {
    let sandbox = Sandbox::new();
    let block = noise(1, 4 << 20);
    let distribution =
        (0..40).fold(Layer::new(), |layer, n| layer.file(&format!("usr/{n}"), &block));
    let distribution = distribution.hard_link("manifests/last", "usr/39").tar();
    let bundle = gzip(&annotated().file("manifests/a", &block[1..]).tar());
    Handmade(&sandbox).stack(&[distribution, bundle]);
    sandbox.run_within(100, "--from oci:layout out").succeeds();
    assert!(sandbox.read("out/manifests/last") == block);
    assert!(sandbox.read("out/manifests/a") == block[1..]);
}
