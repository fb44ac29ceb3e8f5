//! OLM's unpack Job, container by container.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::cluster::{self, ConfigMap};
use super::dist::Arch;
use super::layout::{Layout, SHIPPED};
use super::node::Node;
use super::{Outcome, Run, example_bundle, files_in, write_with_mode};

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// A bundle image as operator-sdk writes it.
pub const FROM_SCRATCH: &str = "FROM scratch\nCOPY bundle/ /";

/// The makings of a bundle image: a build context with the example bundle in `bundle/`.
pub struct BundleImage(TempDir);

impl BundleImage {
    pub fn new(containerfile: &str) -> Self {
        let context = TempDir::new().unwrap();
        Command::new("cp").arg("-R").arg(example_bundle()).arg(context.path()).run().succeeds();
        fs::write(context.path().join("Containerfile"), containerfile).unwrap();
        Self(context)
    }

    pub fn context(&self) -> &Path {
        self.0.path()
    }

    pub fn build(&self, arch: Arch) -> Layout {
        Layout::build(self.context(), &[arch])
    }
}

/// How a pod ended: with its first container that failed, or with its last.
pub struct Ended {
    pub container: &'static str,
    pub outcome: Outcome,
    pub termination_message: String,
}

/// Runs the three containers with the commands and volumes that OLM gives them.
pub fn unpack(node: Node, bundle: &BundleImage, configmap: &ConfigMap) -> Ended {
    let address = cluster::address();
    let (host, port) = address.split_once(':').unwrap();
    let node = node
        .env("KUBERNETES_SERVICE_HOST", host)
        .env("KUBERNETES_SERVICE_PORT", port)
        .env("CONTAINER_IMAGE", "registry.example/bundle:1");
    let account = node.volume(SERVICE_ACCOUNT);
    for (name, content) in
        [("token", configmap.grant_as_olm()), ("ca.crt", cluster::text("ca.crt"))]
    {
        write_with_mode(&account.join(name), content, 0o644);
    }

    let bundle = bundle.build(node.arch);
    let extract = format!("opm alpha bundle extract -m /bundle/ {} -z", configmap.flags());
    let containers: [(_, _, &[_], _); 3] = [
        ("util", &SHIPPED.util, &["/util"], "/bin/cp -Rv /bin/cpb /util/cpb"),
        ("pull", &bundle, &["/util", "/bundle"], "/util/cpb /bundle"),
        ("extract", &SHIPPED.opm, &["/bundle"], &extract),
    ];
    for (container, image, volumes, command) in containers {
        let volumes = [volumes, &[SERVICE_ACCOUNT]].concat();
        let outcome = node.run(&node.pull(image), &volumes, &Vec::from_iter(command.split(' ')));
        if outcome.code != Some(0) || container == "extract" {
            return Ended { container, outcome, termination_message: node.termination_message() };
        }
    }
    unreachable!("extract is the last container")
}

/// Runs the Job, and checks that the example bundle has arrived.
#[track_caller]
pub fn assert_unpacks(node: Node, bundle: &BundleImage) {
    let configmap = ConfigMap::create();
    let ended = unpack(node, bundle, &configmap);
    ended.outcome.succeeds();
    assert_eq!(ended.termination_message, "");
    assert_eq!(configmap.files(), files_in(&example_bundle().join("manifests")));
}

/// A whole distribution: Debian's required packages, as this machine has them installed.
pub fn distribution() -> BundleImage {
    let image = BundleImage::new("FROM scratch\nADD system.tar /\nCOPY bundle/ /");
    // First the directories that /bin and its like may be links to.
    let pack = r"
        required=$(dpkg-query -Wf '${Priority} ${db:Status-Status} ${binary:Package}\n' |
            sed -n 's/^required installed //p')
        { realpath /bin /sbin /lib*; dpkg-query --listfiles libc6 libcrypt1 $required | grep ^/; } |
            tar -cf system.tar --no-recursion --hard-dereference --ignore-failed-read -T -";
    Command::new("sh").args(["-c", pack]).current_dir(image.context()).run().succeeds();
    image
}
