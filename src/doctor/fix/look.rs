//! The steps that only read. Nothing else can make a [`Look`].

use super::Step;
use super::command::Command;
use crate::cluster::objects::Id;

#[derive(Debug, Clone, PartialEq)]
pub struct Look(Command);

impl Look {
    pub fn command(&self) -> &Command {
        &self.0
    }
}

/// `what` follows `kubectl get`. An empty namespace is none.
pub fn get(what: &'static str, namespace: &str) -> Step {
    Step::Look(Look(Command::kubectl(namespace, "get").words(what)))
}

pub fn describe(resource: &'static str, object: &Id) -> Step {
    Step::Look(Look(Command::on("describe", resource, object)))
}

pub fn describe_all(resources: &'static str, namespace: &str) -> Step {
    Step::Look(Look(Command::kubectl(namespace, "describe").words(resources)))
}

pub fn logs(pod: &Id, container: &str) -> Step {
    let logs = Command::kubectl(&pod.namespace, "logs").value(&pod.name);
    Step::Look(Look(logs.words("-c").value(container)))
}

/// The resources of a CRD, or of any kind that the cluster has named.
pub fn resources(resource: &str, namespace: &str) -> Step {
    Step::Look(Look(Command::kubectl(namespace, "get").value(resource)))
}

pub fn current_context() -> Step {
    Step::Look(Look(Command::kubectl("", "config current-context")))
}
