//! A CSV has been deleted, and a finalizer keeps it.

use serde_json::json;

use super::case::CsvCase;
use crate::cluster::objects::OLM_OPERATOR;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{CSV, choice, comment};
use crate::doctor::install::TIME_TO_FINALIZE;
use crate::doctor::rules::{controller, finalizer};
use crate::report::codes::doctor as codes;

const RELEASE: &str = "Bring back the controller that removes it. If that is gone for good, remove \
    the finalizer, which skips its clean-up:";

pub fn finding(&CsvCase { namespace, csv, .. }: &CsvCase) -> Option<Finding> {
    let (context, deletion) = (namespace.context, csv.deletion.as_ref()?);
    let is_olms_turn = deletion.finalizers == [finalizer::OF_OLM];
    if !context.has_lasted(deletion.since, TIME_TO_FINALIZE)
        || (is_olms_turn && controller::outage(context, OLM_OPERATOR).is_some())
    {
        return None;
    }
    let (mut holders, mut fix) = (Vec::new(), vec![comment(RELEASE)]);
    // From the last, so that each patch leaves the places of the others as they are.
    for (place, name) in deletion.finalizers.iter().enumerate().rev() {
        let path = format!("/metadata/finalizers/{place}");
        let patch =
            json!([{"op": "test", "path": path, "value": name}, {"op": "remove", "path": path}]);
        holders.push(finalizer::describe(context, name));
        fix.push(choice::patch(CSV, &csv.id, &patch));
    }
    let mut message = format!("the CSV {} has been deleted, and is held by ", csv.id);
    if holders.is_empty() {
        message += "a finalizer";
    } else {
        message += &format!("the finalizer {}", holders.join("; and "));
    }
    let finding =
        Finding::new(codes::DELETION_BLOCKED, Stage::Deletion, message, namespace.then_wake(fix));
    let successors = namespace.installs_without_plan();
    let successors = successors.filter(|install| install.subscription.package == csv.package());
    Some(finding.waited_on_by(successors.map(|install| install.id())))
}
