//! The steps that are the admin's to decide, or to fill in.

use serde_json::Value as Json;

use super::Step;
use super::command::Command;
use crate::cluster::objects::Id;

pub fn run(command: Command) -> Step {
    Step::Choice(command)
}

pub fn edit(resource: &'static str, object: &Id) -> Step {
    run(Command::on("edit", resource, object))
}

pub fn delete(resource: &'static str, object: &Id) -> Step {
    run(Command::on("delete", resource, object))
}

pub fn patch(resource: &'static str, object: &Id, change: &Json) -> Step {
    run(Command::patch(resource, object, change))
}

pub fn apply(object: &Json) -> Step {
    run(Command::apply(object))
}

pub fn scale_up(deployment: &Id) -> Step {
    run(Command::on("scale --replicas=1", "deployment", deployment))
}

pub fn restart(deployment: &Id) -> Step {
    run(Command::on("rollout restart", "deployment", deployment))
}

/// Of another program than kubectl.
pub fn other(line: String) -> Step {
    run(Command::other(line))
}

/// The same steps, with every change left to the admin.
pub fn offer(steps: impl IntoIterator<Item = Step>) -> Vec<Step> {
    let offer = |step| match step {
        Step::Change(change) => run(change.command()),
        other => other,
    };
    steps.into_iter().map(offer).collect()
}
