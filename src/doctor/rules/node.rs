//! The pod has no node, or one that cannot run it.

use super::{Case, Cause};
use crate::doctor::clue::{Clue, Origin};
use crate::doctor::kubectl::remark;
use crate::finding::Code;

const UNSCHEDULABLE: Code = Code::error("pod-unschedulable");
const NODE_UNFIT: Code = Code::error("node-cannot-run-pod");

/// Why a kubelet refuses or ends a pod, beside `OutOf` and a resource.
const REFUSALS: [&str; 8] = [
    "Evicted",
    "NodeAffinity",
    "NodeLost",
    "NodeShutdown",
    "Preempting",
    "Shutdown",
    "Terminated",
    "UnexpectedAdmissionError",
];

pub fn unschedulable(case: &Case, clue: &Clue) -> Option<Cause> {
    clue.is(&["Unschedulable", "FailedScheduling"]).then(|| {
        let fix = [
            remark("Make room on a Linux node, or lift a taint that the evidence names. The Job takes no tolerations from its CatalogSource."),
            case.kubectl.run("describe nodes", &[]),
        ];
        Cause::new(UNSCHEDULABLE, "no node can take the Job's pod", fix)
    })
}

/// Old releases ask for no operating system.
pub fn not_linux(case: &Case, _: &Clue) -> Option<Cause> {
    let node = case.node()?;
    let os = &node.foreign_os.as_ref()?.message;
    let taint = case.kubectl.run("taint --overwrite node", &[&node.name]);
    let fix = [remark("Keep Linux pods off that node:"), format!("{taint} os=other:NoSchedule")];
    let message =
        format!("the pod was placed on node {}, which runs {os} and not Linux", node.name);
    Some(Cause::new(NODE_UNFIT, message, fix))
}

pub fn gave_up_the_pod(case: &Case, clue: &Clue) -> Option<Cause> {
    let is_refusal =
        clue.container.is_none() && (clue.is(&REFUSALS) || clue.reason.starts_with("OutOf"));
    match clue.origin {
        Origin::Node => Some(unfit(case, "is not ready")),
        Origin::Event
            if clue.is(&["NodeNotReady"])
                && case.node().is_none_or(|it| it.not_ready.is_some()) =>
        {
            Some(unfit(case, "is not ready"))
        }
        _ => {
            is_refusal.then(|| unfit(case, &format!("refused or ended the pod ({})", clue.reason)))
        }
    }
}

pub fn cannot_start_the_pod(case: &Case, clue: &Clue) -> Option<Cause> {
    if clue.says(&["no space left on device"]) {
        return Some(unfit(case, "has no disk space left"));
    }
    let is_stalled = clue.is(&["FailedCreatePodSandBox", "FailedMount", "NetworkNotReady"]);
    (is_stalled && case.has_had_its_time())
        .then(|| unfit(case, "cannot set up the pod's network or volumes"))
}

fn unfit(case: &Case, complaint: &str) -> Cause {
    let Some(node) = case.attempt.node else {
        let fix =
            [remark("Mend what the evidence names."), case.kubectl.run("describe nodes", &[])];
        return Cause::new(NODE_UNFIT, format!("the pod's node {complaint}"), fix);
    };
    let fix = [
        remark("Mend the node, and keep pods off it until then:"),
        case.kubectl.run("describe node", &[node]),
        case.kubectl.run("cordon", &[node]),
    ];
    Cause::new(NODE_UNFIT, format!("node {node} {complaint}"), fix)
}
