//! Stands in for the scheduler and the kubelet. It runs OLM's programs and the `extract` step for
//! real, and goes by the name of any other image.

use std::collections::BTreeMap;
use std::env;
use std::fs::File;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use super::api::{Api, items, text};
use super::needs;
use crate::doctor::state::{ago, exited, waiting};
use crate::support::{Process, Run, Sandbox, cluster};

pub const GONE: &str = "registry.example/gone:1";
pub const CRASHING: &str = "registry.example/crashing:1";
/// A pod of this image runs the program that its command names.
const OLM_IMAGE: &str = "registry.example/olm:1";

pub fn program(name: &str) -> PathBuf {
    let folder = env::var_os("CPB_OLM_PROGRAMS");
    PathBuf::from(folder.expect("a network of its own: run this with ci/olm")).join(name)
}

/// A Deployment of one of OLM's programs, but for its name. The process lives as long as the pod.
pub fn deployment(labels: Value, container: &str, program: &str, args: &[&str]) -> Value {
    let command = [format!("/bin/{program}")];
    let container =
        json!({"name": container, "image": OLM_IMAGE, "command": command, "args": args});
    let spec = json!({
        // Two processes would want the same ports.
        "strategy": {"type": "Recreate"},
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
    });
    json!({"metadata": {"labels": labels}, "spec": spec})
}

pub struct Node<'a> {
    api: &'a Api,
    /// Holds each bundle image as a folder of the image's name.
    images: &'a Sandbox,
    /// Each with its program's name, by its pod's name.
    processes: BTreeMap<String, (String, Process)>,
}

impl<'a> Node<'a> {
    pub fn new(api: &'a Api, images: &'a Sandbox) -> Self {
        Self { api, images, processes: BTreeMap::new() }
    }

    pub fn tend_pods(&mut self) {
        self.report_exits();
        for pod in items(&self.api.get("/api/v1/pods"), "/items") {
            let (namespace, name) = (text(pod, "/metadata/namespace"), text(pod, "/metadata/name"));
            let path = format!("/api/v1/namespaces/{namespace}/pods/{name}");
            if !pod["metadata"]["deletionTimestamp"].is_null() {
                self.processes.remove(name);
                let ended = json!({"status": {"phase": "Failed"}});
                self.api.send("PATCH", &format!("{path}/status"), &ended);
                self.api.send("DELETE", &format!("{path}?gracePeriodSeconds=0"), &Value::Null);
            } else if pod["spec"]["nodeName"].is_null() {
                let binding = json!({"metadata": {"name": name}, "target": {"name": "node"}});
                self.api.send("POST", &format!("{path}/binding"), &binding);
                let container = &pod["spec"]["containers"][0];
                if container["image"] == OLM_IMAGE {
                    self.start(name, container);
                }
                let is_unpack_pod = text(pod, "/spec/initContainers/1/name") == "pull";
                let status = if is_unpack_pod { self.unpack(pod) } else { pretend(self.api, pod) };
                self.api.send("PATCH", &format!("{path}/status"), &json!({"status": status}));
            } else if needs::is_waiting(pod) {
                let status = pretend(self.api, pod);
                self.api.send("PATCH", &format!("{path}/status"), &json!({"status": status}));
            }
        }
    }

    fn start(&mut self, pod: &str, container: &Value) {
        let name = text(container, "/command/0").trim_start_matches("/bin/");
        let log = File::create(cluster::file(&format!("{name}.log"))).unwrap();
        let address = cluster::address();
        let (host, port) = address.split_once(':').unwrap();
        let mut command = Command::new(program(name));
        command.args(strings(&container["args"])).args(local_flags(name));
        command.env("KUBECONFIG", cluster::file("kubeconfig")).env("TMPDIR", cluster::file(""));
        command.env("KUBERNETES_SERVICE_HOST", host).env("KUBERNETES_SERVICE_PORT", port);
        command.current_dir(cluster::file("")).stdout(log.try_clone().unwrap()).stderr(log);
        self.processes.insert(pod.to_owned(), (name.to_owned(), Process::start(&mut command)));
    }

    fn report_exits(&mut self) {
        self.processes.retain(|_, (name, process)| {
            let Some(status) = process.0.try_wait().unwrap() else { return true };
            eprintln!("{name} ended with {status}:\n{}", cluster::text(&format!("{name}.log")));
            false
        });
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

/// What a pod's volumes would give. These come last, so that no case can take them away: without
/// a cache folder of their own, OLM v1's programs empty `/var/cache`.
fn local_flags(program: &str) -> Vec<String> {
    let files: &[_] = match program {
        "package-server" => &[
            ("kubeconfig", "kubeconfig"),
            ("tls-cert-file", "server.crt"),
            ("tls-private-key-file", "server.key"),
        ],
        "catalogd" => &[
            ("cache-dir", "catalogd-cache"),
            ("tls-cert", "server.crt"),
            ("tls-key", "server.key"),
            ("pull-cas-dir", "authorities"),
        ],
        "operator-controller" => &[
            ("cache-path", "operator-controller-cache"),
            ("catalogd-cas-dir", "authorities"),
            ("pull-cas-dir", "authorities"),
        ],
        _ => &[],
    };
    files.iter().map(|(flag, file)| format!("--{flag}={}", cluster::file(file).display())).collect()
}

fn pretend(api: &Api, pod: &Value) -> Value {
    let own = &pod["spec"]["containers"][0];
    let with_state = |state| container(own["name"].as_str().unwrap(), state);
    let (phase, status) = match own["image"].as_str().unwrap() {
        _ if let Some(state) = needs::waiting_state(api, pod) => ("Pending", with_state(state)),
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
