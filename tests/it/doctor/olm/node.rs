//! Stands in for the scheduler and the kubelet. It runs the catalog operator and the `extract` step
//! for real, and goes by the name of any other image.

use std::fs::File;
use std::process::Command;

use serde_json::{Value, json};

use super::api::Api;
use super::program;
use crate::doctor::state::{ago, exited, waiting};
use crate::support::{Process, Run, Sandbox, cluster};

pub const GONE: &str = "registry.example/gone:1";
pub const CRASHING: &str = "registry.example/crashing:1";

pub struct Node<'a> {
    pub api: &'a Api,
    /// Holds each bundle image as a folder of the image's name.
    pub images: &'a Sandbox,
    pub catalog_operator: Option<Process>,
}

impl Node<'_> {
    pub fn tend_pods(&mut self) {
        for pod in self.api.get("/api/v1/pods")["items"].as_array().into_iter().flatten() {
            let [namespace, name] =
                ["namespace", "name"].map(|key| pod["metadata"][key].as_str().unwrap());
            let path = format!("/api/v1/namespaces/{namespace}/pods/{name}");
            let is_operator = pod["metadata"]["labels"]["app"] == "catalog-operator";
            if !pod["metadata"]["deletionTimestamp"].is_null() {
                self.catalog_operator.take_if(|_| is_operator);
                self.api.send(
                    "PATCH",
                    &format!("{path}/status"),
                    &json!({"status": {"phase": "Failed"}}),
                );
                self.api.send("DELETE", &format!("{path}?gracePeriodSeconds=0"), &Value::Null);
            } else if pod["spec"]["nodeName"].is_null() {
                let binding = json!({"metadata": {"name": name}, "target": {"name": "node"}});
                self.api.send("POST", &format!("{path}/binding"), &binding);
                if is_operator {
                    self.start_catalog_operator(&pod["spec"]["containers"][0]);
                }
                let status = if pod["spec"]["initContainers"].is_array() {
                    self.unpack(pod)
                } else {
                    pretend(pod)
                };
                self.api.send("PATCH", &format!("{path}/status"), &json!({"status": status}));
            }
        }
    }

    fn start_catalog_operator(&mut self, container: &Value) {
        let log = File::create(cluster::file("catalog.log")).unwrap();
        let mut command = Command::new(program("catalog"));
        command.args(strings(&container["args"])).env("KUBECONFIG", cluster::file("kubeconfig"));
        self.catalog_operator = Some(Process::start(command.stderr(log)));
    }

    fn unpack(&self, pod: &Value) -> Value {
        let image = pod["spec"]["initContainers"][1]["image"].as_str().unwrap();
        let line =
            strings(&pod["spec"]["containers"][0]["command"]).join(" ").replace("/bundle/", image);
        let mut extract = self.images.command(&line);
        let outcome = extract
            .env("KUBECONFIG", cluster::file("kubeconfig"))
            .env("CONTAINER_IMAGE", image)
            .run();
        let code = outcome.code.unwrap();
        let message = if code == 0 { "" } else { outcome.last_line() };
        json!({
            "phase": if code == 0 { "Succeeded" } else { "Failed" },
            "initContainerStatuses": [
                container("util", exited(0, "")),
                container("pull", exited(0, "")),
            ],
            "containerStatuses": [container("extract", exited(code, message))],
        })
    }
}

fn pretend(pod: &Value) -> Value {
    let own = &pod["spec"]["containers"][0];
    let with_state = |state| container(own["name"].as_str().unwrap(), state);
    let (phase, status) = match own["image"].as_str().unwrap() {
        GONE => (
            "Pending",
            with_state(waiting(
                "ErrImagePull",
                &format!("failed to resolve reference: {GONE}: not found"),
            )),
        ),
        CRASHING => {
            let mut status =
                with_state(waiting("CrashLoopBackOff", "back-off 20s restarting failed container"));
            status["lastState"] = exited(2, "starting\npanic: WATCH_NAMESPACE must be set\n");
            ("Running", status)
        }
        _ => ("Running", with_state(json!({"running": {}}))),
    };
    let is_ready = if status["ready"] == true { "True" } else { "False" };
    let ready = json!({"type": "Ready", "status": is_ready, "lastTransitionTime": ago(0)});
    json!({"phase": phase, "conditions": [ready], "containerStatuses": [status]})
}

fn container(name: &str, state: Value) -> Value {
    let ready = state["running"].is_object();
    json!({
        "name": name,
        "state": state,
        "ready": ready,
        "image": "",
        "imageID": "",
        "restartCount": 0,
    })
}

fn strings(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item.as_str().unwrap()).collect()
}
