//! OLM's pods on a real kubelet and containerd, under Pod Security `restricted`. `ci/node` gives
//! these tests their cluster, whose node is an emulated guest.

mod images;
mod jobs;
mod olm;
mod peer;
mod subscriptions;

use serde_json::{Value, json};

use self::images::Bundle;
use crate::support::cluster::{self, create, decoded, kubectl, unique_name};
use crate::support::dist::Arch;
use crate::support::unpack_job::Tools;
use crate::support::{EACH_SECOND, Outcome, Run, Sandbox, eventually};

/// How an unpack pod comes by its images.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    Policy,
    Patch,
    /// OLM's own image with a `/bin/cp` for another CPU, as users have had it.
    ForeignCp,
    /// OLM as it comes.
    Go,
}

impl Way {
    fn in_job(self) -> Tools {
        match self {
            Self::Policy => Tools::STOCK,
            Self::Patch => Tools::WITH_PATCH,
            Self::ForeignCp => Tools { util: images::FOREIGN_CP, ..Tools::STOCK },
            Self::Go => {
                Tools { util: "registry.example/go/olm:1", opm: "registry.example/go/opm:1" }
            }
        }
    }

    fn in_pod(self) -> Tools {
        if self == Self::Policy { Tools::WITH_POLICY } else { self.in_job() }
    }
}

/// Deleted when dropped, so that a failed Job's retries do not keep the node busy.
struct Namespace {
    name: String,
    way: Way,
}

impl Namespace {
    /// The policy is applied throughout, so the other ways opt out of it.
    fn create(way: Way) -> Self {
        images::push_and_apply_policy();
        let name = unique_name("node");
        let mut labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        if way != Way::Policy {
            labels["cpb.unpack"] = json!("disabled");
        }
        let metadata = json!({"name": name, "labels": labels});
        create(&[json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})]);
        Self { name, way }
    }

    fn kubectl(&self, line: &str) -> Outcome {
        kubectl(&format!("-n {} {line}", self.name)).run()
    }

    /// Waits for an object of `kind` that `is_wanted`.
    #[track_caller]
    fn wait_for(&self, kind: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        eventually(EACH_SECOND, || {
            let list = self.kubectl(&format!("get {kind} -o json")).succeeds().json();
            let found = list["items"].as_array().unwrap().iter().find(|item| is_wanted(item));
            found.cloned().ok_or_else(|| format!("{list:#}"))
        })
    }

    /// The first pod to end of those that unpack `bundle`.
    #[track_caller]
    fn ended_pod(&self, bundle: Bundle) -> Value {
        let pod = self.wait_for("pods", |pod| {
            let phase = &pod["status"]["phase"];
            pod["spec"]["initContainers"][1]["image"] == bundle.image()
                && (phase == "Succeeded" || phase == "Failed")
        });
        self.way.in_pod().assert_in(&pod);
        let mark = pod["metadata"]["annotations"]["cpb.adoptedBy"].as_str();
        assert_eq!(mark, (self.way == Way::Policy).then_some("policy"));
        pod
    }

    /// Returns the ConfigMap.
    #[track_caller]
    fn assert_unpacks(&self, bundle: Bundle) -> Value {
        let pod = self.ended_pod(bundle);
        assert_eq!(pod["status"]["phase"], "Succeeded", "{pod:#}");
        let name = pod["spec"]["serviceAccountName"].as_str().unwrap();
        let configmap = self.kubectl(&format!("get configmap {name} -o json")).succeeds().json();
        let stored = decoded(&configmap);
        if bundle == Bundle::Oversize {
            assert!(stored.keys().eq(bundle.manifests().keys()));
            self.kubectl(&format!("logs {} -c extract", name_of(&pod))).prints("by re-encoding");
        } else {
            assert_eq!(stored, bundle.manifests());
        }
        configmap
    }

    #[track_caller]
    fn assert_describes_the_broken_bundle(&self) {
        let pod = self.ended_pod(Bundle::Broken);
        let shown = self.kubectl(&format!("describe pod {}", name_of(&pod))).succeeds().stdout;
        let line = shown.lines().find(|line| line.contains(". Fix: ")).expect(&shown);
        for message in ["Message:", "/metadata/annotations.yaml, line 2"] {
            assert!(line.contains(message), "no {message:?} in: {line}");
        }
    }

    #[track_caller]
    fn assert_doctor_names_the_foreign_cp(&self) {
        assert_eq!(self.ended_pod(Bundle::Good)["status"]["phase"], "Failed");
        let found = self.doctor().prints("[wrong-architecture]").prints("/bin/cp");
        found.prints(images::FOREIGN_CP).prints(Arch::host().name);
    }

    fn doctor(&self) -> Outcome {
        let sandbox = Sandbox::new();
        let mut doctor = sandbox.command(&format!("cpb doctor -n {}", self.name));
        doctor.env("KUBECONFIG", cluster::file("kubeconfig")).run()
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        self.kubectl(&format!("delete namespace {} --wait=false", self.name));
    }
}

fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}
