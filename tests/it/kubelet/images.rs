//! What the node's registry holds.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use crate::support::cluster::{kubectl, kubectl_with_input};
use crate::support::dist::{Arch, ci_images_command, in_repository};
use crate::support::documents::oversize_bundle;
use crate::support::unpack_job::{self, Tools, hashed_name, policy_for};
use crate::support::{EACH_SECOND, Files, Run, Sandbox, eventually, files_in};

pub const FOREIGN_CP: &str = "registry.example/foreign/olm:1";
const OPM_BASE: &str = "registry.example/real/opm:1";

#[derive(Clone, Copy, PartialEq)]
pub enum Bundle {
    Good,
    Oversize,
    Broken,
}

impl Bundle {
    pub const ALL: [Self; 3] = [Self::Good, Self::Oversize, Self::Broken];

    pub fn name(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Oversize => "oversize",
            Self::Broken => "broken",
        }
    }

    /// OLM wants these to differ within a catalog.
    pub fn csv_name(self) -> String {
        format!("{}.v1.2.0", self.name())
    }

    pub fn image(self) -> String {
        format!("registry.example/bundles/{}:1", self.name())
    }

    pub fn manifests(self) -> Files {
        files_in(&self.write().path("image/manifests"))
    }

    fn write(self) -> Sandbox {
        let sandbox =
            if self == Self::Oversize { oversize_bundle() } else { Sandbox::with_bundle() };
        let csv = "image/manifests/snapshot-operator.clusterserviceversion.yaml";
        sandbox.write(csv, sandbox.read(csv).replace("snapshot-operator.v1.2.0", &self.csv_name()));
        if self == Self::Broken {
            sandbox.write("image/metadata/annotations.yaml", "annotations:\n  a: b: c\n");
        }
        sandbox
    }
}

/// The folder of OLM's programs, where it is given.
pub fn olm_kit() -> Option<PathBuf> {
    env::var_os("CPB_OLM").filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// `settings` are umoci's.
pub fn push(image: &str, folder: &Path, settings: &[&str]) {
    let name = image.strip_prefix("registry.example/").unwrap();
    Command::new(in_repository("ci/node-image"))
        .arg(name)
        .arg(folder)
        .args(settings)
        .run()
        .succeeds();
}

/// An image of these programs alone, each under its name in `/bin`.
pub fn push_programs(image: &str, programs: &[(&str, &Path)], settings: &[&str]) {
    let root = Sandbox::new();
    for (name, program) in programs {
        fs::copy(program, root.mkdir("bin").join(name)).unwrap();
    }
    push(image, &root.path(""), &[&["--config.user=1001"], settings].concat());
}

/// Once for all tests.
pub fn push_and_apply_policy() {
    static DONE: LazyLock<()> = LazyLock::new(|| {
        push_ours();
        push_programs(FOREIGN_CP, &[("cp", &Arch::foreign().next().unwrap().binary())], &[]);
        for bundle in Bundle::ALL {
            push(&bundle.image(), &bundle.write().path("image"), &[]);
        }
        apply_policy();
    });
    *DONE
}

/// As their user would. Only a catalog pod runs the base's `opm`, so without OLM any program does.
fn push_ours() {
    let real_opm = olm_kit().map_or("/bin/busybox".into(), |kit| kit.join("opm"));
    push_programs(OPM_BASE, &[("opm", &real_opm)], &["--config.entrypoint=/bin/opm"]);
    let output = Sandbox::new();
    let mut images = ci_images_command();
    images.arg("--output").arg(output.path(""));
    images.args(["--arch", Arch::host().name, "--opm-base", OPM_BASE]);
    images.args(["--insecure", "--push", "registry.example/olm"]).run().succeeds();
}

fn apply_policy() {
    kubectl("apply -f").arg(in_repository(policy_for(kubectl))).run().succeeds();
    let job = unpack_job::job("default", &hashed_name(), Tools::STOCK, &Bundle::Good.image());
    let mut pod = job["spec"]["template"].clone();
    (pod["apiVersion"], pod["kind"]) = ("v1".into(), "Pod".into());
    pod["spec"]["serviceAccountName"] = "default".into();
    eventually(EACH_SECOND, || {
        let admitted = kubectl_with_input("create --dry-run=server -o json -f -", pod.to_string());
        let is_adopted = admitted.stdout.contains(Tools::WITH_POLICY.util);
        if is_adopted { Ok(()) } else { Err(format!("{admitted:?}")) }
    });
}
