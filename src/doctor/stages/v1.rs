//! OLM v1, whose conditions do say what is wrong.

use std::time::Duration;

use crate::cluster::Snapshot;
use crate::cluster::objects::Extension;
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::remark;
use crate::doctor::pod::PATIENCE;
use crate::report::codes::Code;
use crate::report::codes::doctor as codes;

/// An extension that is made with its catalog retries until that serves.
const TIME_TO_RETRY: Duration = Duration::from_secs(30);

pub fn chosen_extensions(snapshot: &Snapshot) -> impl Iterator<Item = &Extension> {
    let choice = &snapshot.coverage.choice;
    snapshot
        .extensions
        .values()
        .filter(|it| choice.subscriptions.is_empty() && choice.has_namespace(&it.namespace))
}

pub fn findings(context: &Context) -> Vec<Finding> {
    let snapshot = context.snapshot;
    let is_chosen = snapshot.coverage.choice.namespace.is_none()
        || chosen_extensions(snapshot).any(|it| !it.is_done);
    let catalogs = snapshot.cluster_catalogs.values().filter(|it| is_chosen && !it.is_done);
    let catalogs = catalogs.filter_map(|it| {
        judge(context, it, codes::CATALOG_NOT_SERVING, "ClusterCatalog", "does not serve")
    });
    catalogs
        .chain(chosen_extensions(snapshot).filter_map(|it| judge_extension(context, it)))
        .collect()
}

pub fn judge_extension(context: &Context, extension: &Extension) -> Option<Finding> {
    let state = if extension.is_done {
        "cannot be brought to the version that it asks for"
    } else {
        "is not installed"
    };
    judge(context, extension, codes::EXTENSION_NOT_INSTALLED, "ClusterExtension", state)
}

fn judge(
    context: &Context,
    object: &Extension,
    code: Code,
    kind: &str,
    state: &str,
) -> Option<Finding> {
    let is_blocked = object.obstacle.as_ref().is_some_and(|it| it.code != "Retrying");
    let is_due = match object.obstacle {
        Some(_) => is_blocked || context.may_have_lasted(object.moved, TIME_TO_RETRY),
        None => !object.is_done && context.has_lasted(object.moved, PATIENCE),
    };
    is_due.then(|| {
        let describe = context.kubectl.run(&format!("describe {}", kind.to_lowercase()), &[&object.name]);
        let fix = [remark("Mend what the evidence names. With no evidence, see whether the controllers of OLM v1 run."), describe];
        let finding = Finding::new(code, Stage::OlmV1, format!("the {kind} {} {state}", object.name), fix).may_pass(!is_blocked);
        match object.obstacle.as_ref().or(object.words.as_ref()) {
            Some(words) => finding.quoting(kind, &object.name, words),
            None => finding,
        }
    })
}
