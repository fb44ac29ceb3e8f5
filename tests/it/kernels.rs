//! Each foreign binary on a kernel of its own CPU, where the start-up check has to accept it.

use std::fs;
use std::process::Command;

use crate::support::cluster::{self, ConfigMap};
use crate::support::dist::{Arch, in_repository};
use crate::support::{Run, Sandbox, example_bundle, files_in};

/// The Job's three steps as its user. qemu passes what is sent to 10.96.0.1 to our loopback.
const START: &str = r#"
ip link set eth0 up
ip address add 10.96.0.2/24 dev eth0
echo 'job:x:1001:1001::/:/busybox/sh' >/etc/passwd
chmod -R a+rX /bin /busybox /etc /manifests /metadata /var
mkdir -m 777 /util /bundle
echo "This kernel is for $(cat /proc/sys/kernel/arch)."
su job -c 'set -e
    export KUBERNETES_SERVICE_HOST=10.96.0.1 KUBERNETES_SERVICE_PORT=PORT_NUMBER
    /bin/cp -Rv /bin/cpb /util/cpb
    /util/cpb /bundle
    /bin/opm alpha bundle extract -m /bundle/ CONFIGMAP -z
    echo "All three steps succeeded."' || true
poweroff -f
"#;

fn assert_unpacks_on(arch: Arch, kernel_name: &str) {
    let (root, configmap) = (Sandbox::new(), ConfigMap::create());
    root.add_bundle(".");
    root.mkdir("etc");
    fs::copy(arch.binary(), root.mkdir("bin").join("cpb")).unwrap();
    root.link("bin/cp", "cpb");
    root.link("bin/opm", "cpb");
    let account = "var/run/secrets/kubernetes.io/serviceaccount";
    root.write(&format!("{account}/token"), configmap.grant_as_olm());
    root.write(&format!("{account}/ca.crt"), cluster::text("ca.crt"));
    let address = cluster::address();
    let port = address.split_once(':').unwrap().1;
    root.write(
        "start",
        START.replace("PORT_NUMBER", port).replace("CONFIGMAP", &configmap.flags()),
    );

    let mut guest = Command::new("timeout");
    guest.arg("900").arg(in_repository("ci/guest")).arg(arch.name).arg(root.path(""));
    guest.args(["-netdev", "user,id=net,net=10.96.0.0/24,host=10.96.0.1,ipv6=off"]);
    let console = guest.args(["-device", "virtio-net,netdev=net"]).run().succeeds();

    console
        .prints(&format!("This kernel is for {kernel_name}."))
        .prints("All three steps succeeded.");
    assert_eq!(configmap.files(), files_in(&example_bundle().join("manifests")));
}

#[test]
#[ignore = "needs all four binaries: ci/test --all"]
fn arm64_stores_a_bundle_over_tls() {
    assert_unpacks_on(Arch::ARM64, "aarch64");
}

#[test]
fn s390x_stores_a_bundle_over_tls() {
    assert_unpacks_on(Arch::S390X, "s390x");
}

#[test]
#[ignore = "needs all four binaries: ci/test --all"]
fn ppc64le_stores_a_bundle_over_tls() {
    assert_unpacks_on(Arch::PPC64LE, "ppc64le");
}
