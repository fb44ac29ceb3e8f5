//! An extension or a catalog has been deleted, and a finalizer keeps it.

use serde_json::json;

use super::controllers::{self, failed_cleanup, is_olms_turn};
use super::{CATALOG, EXTENSION, global, stopping};
use crate::base::text::listed;
use crate::cluster::objects::{Deletion, Manager, OPERATOR_CONTROLLER};
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{Command, Step, choice, comment};
use crate::doctor::install::{Extended, TIME_TO_FINALIZE};
use crate::doctor::rule::{Outcome, Precedence, Rule, Scope};
use crate::doctor::rules::finalizer;
use crate::report::codes::doctor as codes;

pub const BLOCKED: Rule = Rule {
    scope: Scope::Cluster(evaluate),
    precedence: Precedence::ExtensionDeletion,
    yields_to: &[],
};

const FOREGROUND: &str = "foregroundDeletion";
const MAX_SHOWN: usize = 5;

const RELEASE: &str = "Bring back the controller that removes it. If that is gone for good, remove \
    the finalizer, which skips its clean-up:";
const DATA_GOES: &str =
    "Once the extension is gone, its CRDs and all their custom resources go too.";
const SEE_RESOURCES: &str = "A CRD goes once its last custom resource has. Those may wait for a \
    finalizer of the operator, which was deleted beside them. Removing that skips its clean-up:";

fn evaluate<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let installs = context.chosen_extensions();
    installs.filter_map(|own| Some(stopping(&[own], of_extension(context, own)?))).collect()
}

fn of_extension(context: &Context, install: &Extended) -> Option<Finding> {
    let (name, status) = (install.name(), &install.extension.status);
    let deletion = install.extension.deletion.as_ref()?;
    if is_olms_turn(deletion, status) || !context.may_have_lasted(deletion.since, TIME_TO_FINALIZE)
    {
        return None;
    }
    let mut finding = blocked(context, "ClusterExtension", EXTENSION, name, deletion);
    let facts = &mut finding.facts;
    if deletion.finalizers.iter().any(|own| own == FOREGROUND) {
        let manager = Some(Manager::Extension(name.to_owned()));
        let crds = context.cluster.crds().search().filter(|crd| crd.manager == manager);
        let crds = Vec::from_iter(crds.map(|crd| crd.name.as_str()));
        if !crds.is_empty() {
            facts.related.push(format!("its CRD {} is still there", listed(&crds, MAX_SHOWN)));
        }
        facts.steps.push(comment(SEE_RESOURCES));
        for crd in crds.iter().copied().take(MAX_SHOWN).chain(crds.is_empty().then_some("CRD")) {
            facts.steps.push(choice::run(Command::kubectl("", "get -A").value(crd)));
            let patch = Command::kubectl("NAMESPACE", "patch").value(crd).words("NAME");
            let release = json!({"metadata": {"finalizers": null}});
            facts.steps.push(choice::run(patch.words("--type=merge -p").value(release)));
        }
    }
    facts.steps.insert(0, comment(DATA_GOES));
    match failed_cleanup(status) {
        Some(error) => {
            facts
                .steps
                .extend([comment("See why:"), controllers::logs(context, OPERATOR_CONTROLLER)]);
            Some(finding.quoting("ClusterExtension", name, error))
        }
        None => Some(finding),
    }
}

pub fn of_catalog(context: &Context, name: &str, deletion: &Deletion) -> Option<Finding> {
    let is_foreign = deletion.finalizers.iter().all(|own| !own.starts_with(finalizer::OF_OLM_V1));
    let is_due = is_foreign && context.may_have_lasted(deletion.since, TIME_TO_FINALIZE);
    is_due.then(|| blocked(context, "ClusterCatalog", CATALOG, name, deletion))
}

fn blocked(
    context: &Context,
    kind: &str,
    resource: &'static str,
    name: &str,
    deletion: &Deletion,
) -> Finding {
    let (mut holders, mut fix) = (Vec::new(), Vec::<Step>::new());
    // From the last, so that each patch leaves the places of the others as they are.
    for (place, holder) in deletion.finalizers.iter().enumerate().rev() {
        holders.push(finalizer::describe(context, holder));
        // Without `orphan`, all that was meant to stay would go.
        if !finalizer::is_of_kubernetes(holder) {
            let path = format!("/metadata/finalizers/{place}");
            let test = json!({"op": "test", "path": path, "value": holder});
            let patch = json!([test, {"op": "remove", "path": path}]);
            fix.push(choice::patch(resource, &global(name), &patch));
        }
    }
    let advice =
        if fix.is_empty() { "Only Kubernetes should remove that finalizer." } else { RELEASE };
    fix.insert(0, comment(advice));
    let holders =
        if holders.is_empty() { "that was not seen".into() } else { holders.join("; and ") };
    let message =
        format!("the {kind} {name} has been deleted, and is held by the finalizer {holders}");
    Finding::new(codes::DELETION_BLOCKED, Stage::Deletion, message, fix)
}
