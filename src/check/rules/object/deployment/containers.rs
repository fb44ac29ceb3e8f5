//! What is asked of a pod's containers in relation to each other, and to the pod.

use std::collections::BTreeSet;

use super::constraints::Struct;
use super::fields;
use super::review::{NEVER_READY, POD_REFUSED, Review};
use crate::check::findings::shown;
use crate::image::oci::Reference;
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::olm::target::table::{PROC_MOUNT_IS_KEPT, SIDECARS, SLEEP_IS_KEPT};
use crate::olm::target::{Olm, Targets};

/// Classic OLM sets it in every container but the init containers, whatever they had.
const INJECTED_VARIABLE: &str = "OPERATOR_CONDITION_NAME";
const DEFAULT_GRACE_SECONDS: f64 = 30.0;

pub fn validate(review: &mut Review, pod: &Field) {
    let (main, init) = (review.get(pod, "containers"), review.get(pod, "initContainers"));
    names(review, &main, &init);
    let mut taken = BTreeSet::new();
    for container in main.items() {
        host_ports(review, pod, &container, &mut taken, true);
        common(review, pod, &container, true);
    }
    // They run one at a time.
    for container in init.items() {
        host_ports(review, pod, &container, &mut BTreeSet::new(), false);
        common(review, pod, &container, false);
        sidecar(review, &review.get(&container, "restartPolicy"));
    }
}

/// Where the field is dropped, the pod waits for the sidecar to end.
fn sidecar(review: &mut Review, policy: &Field) {
    if policy.text() == "Always" && review.has_pods {
        let problem = format_args!("makes a sidecar, which needs Kubernetes {SIDECARS}");
        let fix = "move the container to containers, and remove this field";
        review.on(Targets::before(SIDECARS)).report(NEVER_READY, policy, &problem, &fix);
    }
}

fn names(review: &mut Review, main: &Field, init: &Field) {
    if review.olm == Olm::V1 {
        return review.distinct(&mut main.items().chain(init.items()), &["name"]);
    }
    // Classic OLM's CRD has refused a name that is repeated within a list.
    let mut taken = BTreeSet::new();
    for container in main.items() {
        taken.insert(container.get("name").text());
    }
    for container in init.items() {
        let name = container.get("name");
        if !name.is_empty() && taken.contains(name.text()) {
            review.repeated(&name, name.text());
        }
    }
}

fn common(review: &mut Review, pod: &Field, container: &Field, is_main: bool) {
    let (variables, type_) = (review.get(container, "env"), Struct::named("Env"));
    let gets_variable = is_main && review.olm == Olm::Classic;
    for variable in variables.items() {
        if !gets_variable || variable.get("name").text() != INJECTED_VARIABLE {
            fields::validate(review, &variable, type_);
        }
    }
    sleeps(review, pod, container);
    let proc_mount = review.get(container, "securityContext.procMount");
    if proc_mount.text() == "Unmasked"
        && review.get(pod, "hostUsers").value.as_bool() != Some(false)
    {
        let (problem, fix) = ("needs a user namespace", "remove it, or set `hostUsers: false`");
        review.on(Targets::since(PROC_MOUNT_IS_KEPT)).refuse(&proc_mount, &problem, &fix);
    }
    if review.has_pods {
        root_user(review, pod, container);
        probed_ports(review, container);
    }
}

fn host_ports(
    review: &mut Review,
    pod: &Field,
    container: &Field,
    taken: &mut BTreeSet<String>,
    is_main: bool,
) {
    let is_on_host = review.get(pod, "hostNetwork").is_true();
    for port in review.get(container, "ports").items() {
        let (own, mut host) = (review.get(&port, "containerPort"), review.get(&port, "hostPort"));
        if is_on_host && host.is_empty() && review.has_pods {
            host = own;
        }
        if host.is_empty() {
            continue;
        }
        if is_on_host && is_main && host.number() != own.number() {
            let problem = "differs from containerPort, while hostNetwork is true";
            review.refuse(&host, &problem, &"remove it");
        }
        let protocol = review.get(&port, "protocol");
        let protocol = if protocol.is_empty() { "TCP" } else { protocol.text() };
        let address =
            format!("{}:{}/{protocol}", review.get(&port, "hostIP").text(), host.number());
        if let Some(address) = taken.replace(address) {
            review.repeated(&host, &address);
        }
    }
}

fn sleeps(review: &mut Review, pod: &Field, container: &Field) {
    for hook in ["lifecycle.postStart.sleep.seconds", "lifecycle.preStop.sleep.seconds"] {
        let seconds = review.get(container, hook);
        if !seconds.is_set() {
            continue;
        }
        let grace = review.get(pod, "terminationGracePeriodSeconds").value.as_f64();
        let grace = grace.unwrap_or(DEFAULT_GRACE_SECONDS);
        if seconds.number() > grace {
            let problem = format_args!("is above the pod's grace period of {grace} s");
            let fix = "shorten it, or raise terminationGracePeriodSeconds";
            review.on(Targets::since(SLEEP_IS_KEPT)).refuse(&seconds, &problem, &fix);
        }
    }
}

/// The kubelet refuses to start it.
fn root_user(review: &mut Review, pod: &Field, container: &Field) {
    let [user, non_root] =
        ["securityContext.runAsUser", "securityContext.runAsNonRoot"].map(|name| {
            let own = review.get(container, name);
            if own.is_set() { own } else { review.get(pod, name) }
        });
    if non_root.is_true() && user.value.as_f64() == Some(0.0) {
        let problem = "is 0, while runAsNonRoot is true";
        review.report(NEVER_READY, &user, &problem, &"name a user other than root");
    }
}

/// The kubelet cannot run a probe whose port it does not find. That keeps only these two unmet.
fn probed_ports(review: &mut Review, container: &Field) {
    let ports = review.get(container, "ports");
    for probe in ["readinessProbe", "startupProbe"] {
        let probe = review.get(container, probe);
        for handler in ["httpGet.port", "tcpSocket.port"] {
            let wanted = review.get(&probe, handler);
            let is_named = |port: Field| review.get(&port, "name").text() == wanted.text();
            if NameForm::PortName.allows(wanted.text()) && !ports.items().any(is_named) {
                let problem = format_args!("is {}, which names no port", shown(wanted.value));
                let fix = "give that name to one of the container's ports, or use the number";
                review.report(NEVER_READY, &wanted, &problem, &fix);
            }
        }
    }
}

pub fn image(review: &mut Review, image: &Field) {
    let text = image.text();
    if text.trim() != text {
        review.report(POD_REFUSED, image, &"has white space around it", &"remove the white space");
    } else if let Err(error) = text.parse::<Reference>() {
        let problem = format_args!("is {}, which the kubelet cannot parse", shown(image.value));
        review.report(NEVER_READY, image, &problem, &format_args!("correct the name: {error}"));
    }
}

pub fn escalation(review: &mut Review, context: &Field) {
    let allowed = review.get(context, "allowPrivilegeEscalation");
    if allowed.value.as_bool() != Some(false) {
        return;
    }
    // The API server looks for this spelling alone.
    if review.get(context, "privileged").is_true()
        || review.get(context, "capabilities.add").contains("CAP_SYS_ADMIN")
    {
        let problem = "is false, while the container is privileged or adds CAP_SYS_ADMIN";
        review.refuse(&allowed, &problem, &"drop that privilege, or remove this field");
    }
}
