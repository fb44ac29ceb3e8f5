//! OLM's pods from the built images, under podman: with limits that an emulated node cannot show,
//! and with bundle images of other shapes.

use std::fs;

use crate::support::cluster::ConfigMap;
use crate::support::dist::Arch;
use crate::support::documents::repetitive_crd;
use crate::support::job::{BundleImage, FROM_SCRATCH, assert_unpacks, distribution, unpack};
use crate::support::layout::{Layout, SHIPPED};
use crate::support::node::{MEMORY_LIMIT, Node};
use crate::support::write_with_mode;

fn node() -> Node {
    Node::new(Arch::host())
}

/// What the other tests here would prove nothing without.
#[test]
fn containers_are_restricted_as_olm_restricts_them() {
    let node = node();
    let image = node.pull(&SHIPPED.base);
    let read = |script| node.run(&image, &[], &["busybox", "sh", "-c", script]).succeeds().stdout;

    let status = read("busybox cat /proc/self/status");
    for line in ["Uid:\t1001", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"] {
        assert!(status.contains(line), "no {line:?} in {status}");
    }
    assert_eq!(read("busybox awk '$2 == \"/\" { print substr($4, 1, 3) }' /proc/mounts"), "ro,\n");
    if Node::limits_memory() {
        let limit =
            "cd /sys/fs/cgroup; busybox cat memory.max memory/memory.limit_in_bytes 2>&-; :";
        assert_eq!(read(limit), format!("{MEMORY_LIMIT}\n"));
    }
}

#[test]
fn unpacks_with_no_more_cpu_than_olm_requests() {
    assert_unpacks(node().starved(), &BundleImage::new(FROM_SCRATCH));
}

#[test]
fn fits_an_oversize_bundle_within_the_memory_that_olm_requests() {
    let (image, configmap) = (BundleImage::new(FROM_SCRATCH), ConfigMap::create());
    for name in ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"] {
        let path = image.context().join(format!("bundle/manifests/{name}.yaml"));
        write_with_mode(&path, repetitive_crd(name, 400, 16), 0o644);
    }
    unpack(node(), &image, &configmap).outcome.succeeds().logs("by re-encoding");
    assert_eq!(configmap.files().len(), 13);
}

#[test]
fn unpacks_an_image_with_a_workdir_beside_the_bundle() {
    assert_unpacks(node(), &BundleImage::new("FROM scratch\nCOPY bundle/ /\nWORKDIR /work"));
}

#[test]
fn unpacks_an_image_with_the_bundle_in_its_workdir() {
    assert_unpacks(
        node(),
        &BundleImage::new("FROM scratch\nWORKDIR /opt/operator\nCOPY bundle/ ."),
    );
}

#[test]
fn unpacks_an_image_that_is_a_whole_distribution() {
    assert_unpacks(node(), &distribution());
}

#[test]
fn a_catalog_pod_gets_its_content_and_reaches_the_real_opm() {
    let context = tempfile::tempdir().unwrap();
    fs::write(context.path().join("index.json"), "{}").unwrap();
    fs::write(context.path().join("Containerfile"), "FROM scratch\nCOPY index.json /configs/")
        .unwrap();
    let catalog = Layout::build(context.path(), &[Arch::host()]);
    let node = node().env("GOMEMLIMIT", "30MiB");
    let run = |image, command: &[&str]| {
        node.run(&node.pull(image), &["/utilities", "/extracted-catalog"], command)
    };

    run(&SHIPPED.util, &["cp", "/bin/copy-content", "/utilities/copy-content"]).succeeds();
    let (from, to) = ("--catalog.from=/configs", "--catalog.to=/extracted-catalog/catalog");
    run(&catalog, &["/utilities/copy-content", from, to]).succeeds();

    let copy = node.volume("/extracted-catalog").join("catalog/index.json");
    assert_eq!(fs::read_to_string(copy).unwrap(), "{}");
    // The first is the real one itself, and the second is ours, which hands over.
    for opm in ["/bin/opm", "opm"] {
        let served = run(&SHIPPED.opm, &[opm, "serve", "/extracted-catalog/catalog", "a b", ""]);
        assert_eq!(served.stdout, "<serve></extracted-catalog/catalog><a b><><30MiB><pid 1>");
        assert_eq!(served.code, Some(42));
    }
}

#[test]
fn the_util_image_says_that_it_has_no_real_opm() {
    let node = node();
    let served = node.run(&node.pull(&SHIPPED.util), &[], &["/bin/opm", "serve", "/configs"]);
    served.fails(2, &["no real opm at /bin/opm"]);
}
