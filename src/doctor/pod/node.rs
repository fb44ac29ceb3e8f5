//! The pod has no node, or one that cannot run it.

use super::case::{Case, Cause, Owner};
use super::clue::{Clue, Origin};
use crate::doctor::fix::{choice, remark};
use crate::report::codes::doctor as codes;

pub fn unschedulable(case: &Case, clue: &Clue) -> Option<Cause> {
    // Room may come within seconds. A node with other labels seldom does.
    let is_lasting = !case.is_unpack()
        && clue.says(&["didn't match pod's node affinity", "didn't match node selector"])
        && !clue.says(&["insufficient", "too many pods"]);
    (clue.is(&["Unschedulable", "FailedScheduling"]) && (is_lasting || case.has_waited())).then(|| {
        let advice = match case.workload.owner {
            Owner::Unpack(..) => "Make room on a Linux node, or lift a taint that the evidence names. The Job takes no tolerations from its CatalogSource.",
            Owner::Catalog(_) => "Make room on a node, or set nodeSelector and tolerations under spec.grpcPodConfig of the CatalogSource.",
            Owner::Operator => "Make room on a node, or set nodeSelector, tolerations or resources under spec.config of the Subscription.",
            Owner::Olm => "Make room on a node, or lift a taint that the evidence names.",
        };
        let fix = [remark(advice), case.context.kubectl.run("describe nodes", &[])];
        let message = format!("{} cannot be scheduled: no node can take it", case.the_pod());
        Cause::new(codes::POD_UNSCHEDULABLE, message, fix).that_may_pass()
    })
}

/// Old releases ask for no operating system.
pub fn not_linux(case: &Case, _: &Clue) -> Option<Cause> {
    let node = case.node()?;
    let os = &node.foreign_os.as_ref()?.message;
    let taint = case.context.kubectl.run("taint --overwrite node", &[&node.name]);
    let fix = [
        remark("To keep Linux pods off that node:"),
        choice(format!("{taint} os=other:NoSchedule")),
    ];
    let message =
        format!("the pod was placed on node {}, which runs {os} and not Linux", node.name);
    Some(Cause::new(codes::NODE_CANNOT_RUN_POD, message, fix))
}

pub fn gave_up_the_pod(case: &Case, clue: &Clue) -> Option<Cause> {
    let is_down = || case.node().is_none_or(|it| it.not_ready.is_some());
    let complaint = match clue.origin {
        Origin::Node => "is not ready".to_owned(),
        Origin::Event if clue.is(&["NodeNotReady"]) && is_down() => "is not ready".to_owned(),
        _ if clue.is_disruption() && case.has_waited() => {
            format!("refused or ended the pod ({})", clue.reason)
        }
        _ => return None,
    };
    Some(unfit(case, &complaint).that_may_pass())
}

/// An operator that says so may mean a volume of its own.
pub fn disk_full(case: &Case, clue: &Clue) -> Option<Cause> {
    (clue.says(&["no space left on device"]) && (case.is_unpack() || !clue.is_output()))
        .then(|| unfit(case, "has no disk space left"))
}

/// The runtime pulls it by itself, with none of the pod's secrets.
pub fn no_pause_image(case: &Case, clue: &Clue) -> Option<Cause> {
    let words =
        ["sandbox image", "failed to pull image", "failed pulling image", "initializing source"];
    (clue.is(&["FailedCreatePodSandBox"]) && clue.says(&words)).then(|| {
        let image = case.image(clue).map_or_else(String::new, |image| format!(" {image}"));
        let mut cause = unfit(case, &format!("cannot pull its pause image{image}, which every pod needs"));
        let advice = "Set sandbox_image (containerd) or pause_image (CRI-O) to an image that the node can pull by itself.";
        cause.fix.insert(0, remark(advice));
        cause
    })
}

pub fn cannot_start_the_pod(case: &Case, clue: &Clue) -> Option<Cause> {
    let is_stalled = clue.is(&["FailedCreatePodSandBox", "FailedMount", "NetworkNotReady"]);
    (is_stalled && case.has_had_its_time())
        .then(|| unfit(case, "cannot set up the pod's network or volumes").that_may_pass())
}

fn unfit(case: &Case, complaint: &str) -> Cause {
    let kubectl = case.context.kubectl;
    let Some(node) = case.attempt.node else {
        let fix = [remark("Mend what the evidence names."), kubectl.run("describe nodes", &[])];
        return Cause::new(codes::NODE_CANNOT_RUN_POD, format!("the pod's node {complaint}"), fix);
    };
    let fix = [
        remark("Mend the node:"),
        kubectl.run("describe node", &[node]),
        remark("If other nodes are well, you may keep pods off this one until then:"),
        choice(kubectl.run("cordon", &[node])),
    ];
    Cause::new(codes::NODE_CANNOT_RUN_POD, format!("node {node} {complaint}"), fix)
}
