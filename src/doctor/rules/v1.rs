//! OLM v1, whose conditions do say what is wrong.

use std::time::Duration;

use crate::cluster::Kind;
use crate::cluster::objects::Extension;
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{FIX_QUOTED_ERROR, comment};
use crate::doctor::install::{Install, STUCK_AFTER};
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::report::codes::Code;
use crate::report::codes::doctor as codes;

pub const NOT_INSTALLED: Rule = Rule {
    reads: &[Kind::ClusterCatalog],
    scope: Scope::Cluster(evaluate),
    precedence: Precedence::OlmV1,
    yields_to: &[],
};

/// An extension that is made with its catalog retries until that serves.
const TIME_TO_RETRY: Duration = Duration::from_secs(30);

fn evaluate<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let mut outcomes = Vec::new();
    let needs_catalogs = context.coverage.choice.namespace.is_none()
        || context.chosen_extensions().any(|extension| !extension.is_done);
    for catalog in context.objects.cluster_catalogs.values() {
        let (code, kind) = (codes::CATALOG_NOT_SERVING, "ClusterCatalog");
        if needs_catalogs && !catalog.is_done && is_overdue(context, catalog) {
            let finding = finding(context, code, kind, catalog, "does not serve");
            outcomes.push(Cause::fault(finding).into());
        }
    }
    for extension in context.chosen_extensions().filter(|chosen| is_overdue(context, chosen)) {
        let (code, kind) = (codes::EXTENSION_NOT_INSTALLED, "ClusterExtension");
        let state = if extension.is_done {
            "cannot be brought to the version that it asks for"
        } else {
            "is not installed"
        };
        let finding = finding(context, code, kind, extension, state);
        outcomes.push(Cause::explaining([Install::Extension(extension)], finding).into());
    }
    outcomes
}

fn is_blocked(object: &Extension) -> bool {
    object.obstacle.as_ref().is_some_and(|obstacle| obstacle.code != "Retrying")
}

fn is_overdue(context: &Context, object: &Extension) -> bool {
    match object.obstacle {
        Some(_) => is_blocked(object) || context.may_have_lasted(object.moved, TIME_TO_RETRY),
        None => !object.is_done && context.has_lasted(object.moved, STUCK_AFTER),
    }
}

fn finding(context: &Context, code: Code, kind: &str, object: &Extension, state: &str) -> Finding {
    let name = &object.id.name;
    let describe = context.kubectl.run(&format!("describe {}", kind.to_lowercase()), &[name]);
    let message = format!("the {kind} {name} {state}");
    let reason = object.obstacle.clone().or_else(|| object.reason.clone()).unwrap_or_default();
    let has_error = !reason.message.is_empty();
    let advice = if has_error { FIX_QUOTED_ERROR } else { "See whether OLM v1's controllers run." };
    let finding = Finding::new(code, Stage::OlmV1, message, [comment(advice), describe]);
    finding.quoting(kind, name, &reason).may_pass(!is_blocked(object))
}
