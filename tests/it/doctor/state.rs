//! The objects of one install.

use std::time::{Duration, SystemTime};

use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use crate::support::cluster::unique_name;

pub const STEPS: [&str; 3] = ["util", "pull", "extract"];
const OLM_API: &str = "operators.coreos.com/v1alpha1";

#[derive(Clone)]
pub struct Install {
    /// Of the catalog and the Job.
    pub namespace: String,
    /// Of the Subscription.
    pub home: String,
    pub node: String,
    pub package: String,
    pub util_image: String,
    pub opm_image: String,
    /// As in OLM 0.21: no label, no expiry and no log in the termination message.
    pub is_old: bool,
}

pub fn ago(seconds: u64) -> String {
    humantime::format_rfc3339_seconds(SystemTime::now() - Duration::from_secs(seconds)).to_string()
}

pub fn exited(code: i32, message: &str) -> Value {
    json!({"terminated": {"exitCode": code, "reason": "Error", "message": message}})
}

pub fn waiting(reason: &str, message: &str) -> Value {
    json!({"waiting": {"reason": reason, "message": message}})
}

/// The object with one field set. A number in the path is a place in a list.
pub fn with(mut object: Value, path: &str, value: impl Into<Value>) -> Value {
    *path.split('.').fold(&mut object, |inner, key| match key.parse::<usize>() {
        Ok(place) => &mut inner[place],
        Err(_) => &mut inner[key],
    }) = value.into();
    object
}

impl Install {
    pub fn new(package: &str) -> Self {
        Self {
            namespace: unique_name("catalogs"),
            home: unique_name("operators"),
            node: unique_name("node"),
            package: package.to_owned(),
            util_image: "registry.example/olm:v1".to_owned(),
            opm_image: "registry.example/opm:v1".to_owned(),
            is_old: false,
        }
    }

    /// Another operator from the same catalog.
    pub fn beside(&self, package: &str) -> Self {
        Self { package: package.to_owned(), ..self.clone() }
    }

    pub fn bundle_image(&self) -> String {
        format!("registry.example/hub/{}:v1.0.0", self.package)
    }

    pub fn name(&self) -> String {
        let hash = digest(&SHA256, self.bundle_image().as_bytes());
        hash.as_ref().iter().map(|byte| format!("{byte:02x}")).collect::<String>()[..63].to_owned()
    }

    pub fn pod_name(&self, number: usize) -> String {
        format!("{}zz{number:03}", &self.name()[..58])
    }

    pub fn object(&self, api: &str, kind: &str, name: &str) -> Value {
        json!({
            "apiVersion": api,
            "kind": kind,
            "metadata": {"name": name, "namespace": self.namespace},
        })
    }

    pub fn node(&self, architecture: &str) -> Value {
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": self.node}, "status": {
            "conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": ago(0)}],
            "nodeInfo": {
                "architecture": architecture,
                "operatingSystem": "linux",
                "kernelVersion": "5.15.0",
                "containerRuntimeVersion": "containerd://1.6.6",
            },
        }})
    }

    pub fn configmap(&self) -> Value {
        let owner =
            json!({"apiVersion": OLM_API, "kind": "CatalogSource", "name": "hub", "uid": "1"});
        with(self.object("v1", "ConfigMap", &self.name()), "metadata.ownerReferences", [owner])
    }

    fn template(&self) -> Value {
        let (name, bundle) = (self.name(), self.bundle_image());
        let policy = if self.is_old { "File" } else { "FallbackToLogsOnError" };
        let container = |name: &str, image: &str, command: &str| {
            let command: Vec<_> = command.split(' ').collect();
            json!({
                "name": name,
                "image": image,
                "command": command,
                "terminationMessagePolicy": policy,
            })
        };
        let extract =
            format!("opm alpha bundle extract -m /bundle/ -n {} -c {name} -z", self.namespace);
        let labels = json!({"operatorframework.io/bundle-unpack-ref": name});
        json!({"metadata": {"labels": if self.is_old { json!({}) } else { labels }}, "spec": {
            "restartPolicy": "Never",
            "initContainers": [
                container("util", &self.util_image, "/bin/cp -Rv /bin/cpb /util/cpb"),
                container("pull", &bundle, "/util/cpb /bundle"),
            ],
            "containers": [container("extract", &self.opm_image, &extract)],
        }})
    }

    pub fn running_job(&self, age: u64) -> Value {
        let mut job = self.object("batch/v1", "Job", &self.name());
        job["metadata"]["labels"] = self.template()["metadata"]["labels"].take();
        job["spec"] = json!({"backoffLimit": 3, "template": self.template()});
        if !self.is_old {
            job["spec"]["ttlSecondsAfterFinished"] = 300.into();
        }
        with(job, "status.startTime", ago(age))
    }

    fn ended_job(&self, conditions: [&str; 2], reason: &str, age: u64) -> Value {
        let condition = |kind| {
            json!({
                "type": kind,
                "status": "True",
                "reason": reason,
                "lastTransitionTime": ago(age),
            })
        };
        with(self.running_job(age + 600), "status.conditions", conditions.map(condition))
    }

    pub fn failed_job(&self, reason: &str, age: u64) -> Value {
        self.ended_job(["FailureTarget", "Failed"], reason, age)
    }

    pub fn complete_job(&self) -> Value {
        let job = self.ended_job(["SuccessCriteriaMet", "Complete"], "CompletionsReached", 60);
        with(job, "status.completionTime", ago(60))
    }

    /// A pod that no node has taken.
    pub fn new_pod(&self, number: usize) -> Value {
        let mut pod = self.object("v1", "Pod", &self.pod_name(number));
        pod["spec"] = self.template()["spec"].take();
        pod["metadata"]["labels"] = self.template()["metadata"]["labels"].take();
        with(with(pod, "metadata.labels.job-name", self.name()), "status.phase", "Pending")
    }

    /// A pod that got as far as `step`, which is in this state.
    pub fn pod(&self, number: usize, step: &str, state: Value) -> Value {
        let place = STEPS.iter().position(|name| *name == step).unwrap();
        let [util, pull, extract] = [0, 1, 2].map(|index: usize| {
            let state = match index.cmp(&place) {
                std::cmp::Ordering::Less => json!({
                    "terminated": {"exitCode": 0, "reason": "Completed"},
                }),
                std::cmp::Ordering::Equal => state.clone(),
                std::cmp::Ordering::Greater => waiting("PodInitializing", ""),
            };
            json!({
                "name": STEPS[index],
                "state": state,
                "image": "",
                "imageID": "",
                "ready": false,
                "restartCount": 0,
            })
        });
        let phase = match state["terminated"]["exitCode"].as_i64() {
            Some(0) => "Succeeded",
            Some(_) => "Failed",
            None => "Pending",
        };
        let status = json!({
            "phase": phase,
            "initContainerStatuses": [util, pull],
            "containerStatuses": [extract],
        });
        with(with(self.new_pod(number), "spec.nodeName", &*self.node), "status", status)
    }

    /// A Job that has used up its four pods, each of which ended so.
    pub fn backed_off(&self, step: &str, state: Value) -> Vec<Value> {
        let pods = (0..4).map(|number| self.pod(number, step, state.clone()));
        pods.chain([self.configmap(), self.failed_job("BackoffLimitExceeded", 200)]).collect()
    }

    fn event(&self, about: Value, reason: &str, message: &str) -> Value {
        let ordinary =
            ["SuccessfulCreate", "Completed", "Scheduled", "Pulling", "Pulled", "BackOff"];
        let mut event = self.object("v1", "Event", &unique_name("event"));
        event["type"] = if ordinary.contains(&reason) { "Normal" } else { "Warning" }.into();
        event["involvedObject"] = with(about, "namespace", &*self.namespace);
        with(with(with(event, "reason", reason), "message", message), "lastTimestamp", ago(10))
    }

    pub fn job_event(&self, reason: &str, message: &str) -> Value {
        self.event(json!({"kind": "Job", "name": self.name()}), reason, message)
    }

    /// About the first pod.
    pub fn pod_event(&self, container: Option<&str>, reason: &str, message: &str) -> Value {
        let path = container.map(|name| format!("spec.initContainers{{{name}}}"));
        self.event(
            json!({"kind": "Pod", "name": self.pod_name(0), "fieldPath": path}),
            reason,
            message,
        )
    }

    fn at_home(&self, kind: &str, name: &str) -> Value {
        with(self.object(OLM_API, kind, name), "metadata.namespace", &*self.home)
    }

    pub fn csv_name(&self) -> String {
        format!("{}.v1.0.0", self.package)
    }

    pub fn subscription(&self, condition: &str, reason: &str, message: &str) -> Value {
        let spec =
            json!({"name": self.package, "source": "hub", "sourceNamespace": self.namespace});
        let condition =
            json!({"type": condition, "status": "True", "reason": reason, "message": message});
        let status = json!({"conditions": [condition], "currentCSV": self.csv_name()});
        with(with(self.at_home("Subscription", &self.package), "spec", spec), "status", status)
    }

    /// What OLM shows its user once the Job has failed.
    pub fn given_up(&self) -> Vec<Value> {
        let message = "Bundle unpacking failed. Reason: BackoffLimitExceeded, and Message: \
            Job has reached the specified backoff limit";
        if !self.is_old {
            return vec![self.subscription("BundleUnpackFailed", "BundleUnpackFailed", message)];
        }
        let subscription = self.subscription("InstallPlanFailed", "InstallCheckFailed", message);
        let lookup = json!({
            "path": self.bundle_image(),
            "identifier": self.csv_name(),
            "catalogSourceRef": {"name": "hub", "namespace": self.namespace},
        });
        let status = json!({"phase": "Failed", "bundleLookups": [lookup]});
        vec![
            with(subscription, "status.installPlanRef.name", "install-x7k2p"),
            with(self.at_home("InstallPlan", "install-x7k2p"), "status", status),
        ]
    }

    pub fn csv(&self, phase: &str, reason: &str, message: &str) -> Value {
        let modes = json!([
            {"type": "OwnNamespace", "supported": true},
            {"type": "AllNamespaces", "supported": false},
        ]);
        let csv = with(
            self.at_home("ClusterServiceVersion", &self.csv_name()),
            "spec.installModes",
            modes,
        );
        with(csv, "status", json!({"phase": phase, "reason": reason, "message": message}))
    }
}
