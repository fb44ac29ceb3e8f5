//! The pod has no node, or one that cannot run it.

use super::case::{Case, Owner};
use super::clue::{Clue, Origin};
use crate::base::text::listed;
use crate::cluster::objects::Id;
use crate::doctor::finding::Finding;
use crate::doctor::fix::{Command, FIX_QUOTED_ERROR, choice, comment, look};
use crate::report::codes::doctor as codes;

const ROOM_FOR_JOB: &str = "Make room on a Linux node, or lift a taint that the evidence names. \
    The Job takes no tolerations from its CatalogSource.";
const ROOM_FOR_CATALOG: &str = "Make room on a node, or set nodeSelector and tolerations under \
    spec.grpcPodConfig of the CatalogSource.";
const ROOM_FOR_OPERATOR: &str = "Make room on a node, or set nodeSelector, tolerations or \
    resources under spec.config of the Subscription.";
const SET_PAUSE_IMAGE: &str = "Set sandbox_image (containerd) or pause_image (CRI-O) to an image \
    that the node can pull by itself.";

pub fn unschedulable(case: &Case, clue: &Clue) -> Option<Finding> {
    // Room may come within seconds. A node with other labels seldom does.
    let is_lasting = !case.is_unpack()
        && clue.mentions(&["didn't match pod's node affinity", "didn't match node selector"])
        && !clue.mentions(&["insufficient", "too many pods"]);
    if !clue.is(&["Unschedulable", "FailedScheduling"]) || !(is_lasting || case.has_waited()) {
        return None;
    }
    let advice = match case.owner {
        Owner::Unpack(..) => ROOM_FOR_JOB,
        Owner::Catalog(_) => ROOM_FOR_CATALOG,
        Owner::Operator => ROOM_FOR_OPERATOR,
        Owner::Extension | Owner::Olm => {
            "Make room on a node, or lift a taint that the evidence names."
        }
    };
    let mut fix = vec![comment(advice), look::describe_all("nodes", "")];
    let mut message = format!("{} cannot be scheduled: no node can take it", case.the_pod());
    if clue.mentions(&["were unschedulable"]) {
        let cordoned: Vec<_> =
            case.context.cluster.nodes().seen().filter(|node| node.is_cordoned).collect();
        if let Some(node) = cordoned.first() {
            message +=
                &format!("; cordoned: {}", listed(cordoned.iter().map(|node| &node.name), 3));
            let uncordon = choice::run(Command::kubectl("", "uncordon").value(&node.name));
            fix.extend([
                comment("Or, if its maintenance is over, let a node take pods again:"),
                uncordon,
            ]);
        }
    }
    Some(case.cause(codes::POD_UNSCHEDULABLE, message, fix).may_pass(true))
}

/// Old releases ask for no operating system.
pub fn not_linux(case: &Case, _: &Clue) -> Option<Finding> {
    let node = case.node()?;
    let (name, os) = (&node.name, &node.foreign_os.as_ref()?.message);
    let taint = Command::kubectl("", "taint --overwrite node").value(name);
    let taint = choice::run(taint.words("os=other:NoSchedule"));
    let fix = [comment("To keep Linux pods off that node:"), taint];
    let message = format!("the pod was placed on node {name}, which runs {os} and not Linux");
    Some(case.cause(codes::NODE_CANNOT_RUN_POD, message, fix))
}

pub fn gave_up_the_pod(case: &Case, clue: &Clue) -> Option<Finding> {
    let is_down = || case.node().is_none_or(|node| node.not_ready.is_some());
    let problem = match clue.origin {
        Origin::Node => "is not ready",
        Origin::Event if clue.is(&["NodeNotReady"]) && is_down() => "is not ready",
        _ if clue.is_disruption() && case.has_waited() => {
            &format!("refused or ended the pod ({})", clue.reason)
        }
        _ => return None,
    };
    Some(node_fault(case, problem).may_pass(true))
}

/// An operator that says so may mean a volume of its own.
pub fn disk_full(case: &Case, clue: &Clue) -> Option<Finding> {
    let is_about_node = case.is_unpack() || !clue.is_output();
    let is_full = is_about_node && clue.mentions(&["no space left on device"]);
    is_full.then(|| node_fault(case, "has no disk space left"))
}

/// The runtime pulls it by itself, with none of the pod's secrets.
pub fn no_pause_image(case: &Case, clue: &Clue) -> Option<Finding> {
    let phrases =
        ["sandbox image", "failed to pull image", "failed pulling image", "initializing source"];
    if !clue.is(&["FailedCreatePodSandBox"]) || !clue.mentions(&phrases) {
        return None;
    }
    let image = case.image(clue).map_or_else(String::new, |image| format!(" {image}"));
    let problem = format!("cannot pull its pause image{image}, which every pod needs");
    let mut cause = node_fault(case, &problem);
    cause.facts.steps.insert(0, comment(SET_PAUSE_IMAGE));
    Some(cause)
}

pub fn cannot_start_the_pod(case: &Case, clue: &Clue) -> Option<Finding> {
    let reasons = ["FailedCreatePodSandBox", "FailedMount", "NetworkNotReady"];
    let is_stuck = clue.is(&reasons) && case.is_overdue();
    is_stuck.then(|| node_fault(case, "cannot set up the pod's network or volumes").may_pass(true))
}

fn node_fault(case: &Case, problem: &str) -> Finding {
    let Some(node) = case.attempt.node else {
        let fix = [comment(FIX_QUOTED_ERROR), look::describe_all("nodes", "")];
        return case.cause(codes::NODE_CANNOT_RUN_POD, format!("the pod's node {problem}"), fix);
    };
    let fix = [
        comment("Fix the node:"),
        look::describe("node", &Id::new("", node)),
        comment("If other nodes are healthy, you may keep pods off this one until then:"),
        choice::run(Command::kubectl("", "cordon").value(node)),
    ];
    case.cause(codes::NODE_CANNOT_RUN_POD, format!("node {node} {problem}"), fix)
}
