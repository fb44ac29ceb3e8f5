//! A Subscription names a catalog that does not exist, or that its namespace cannot see.

use serde_json::json;

use crate::base::text::{listed, most_similar};
use crate::cluster::objects::{Id, Reason, Subscription};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{SUBSCRIPTION, comment, commented_out};
use crate::doctor::namespace::Namespace;
use crate::report::codes::doctor as codes;

const INCLUDE_GLOBAL: &str = "Take the annotation exclude-global-namespace-resolution off the \
    OperatorGroup, or use a catalog of this namespace:";
const MOVE_CATALOG: &str =
    "Create the CatalogSource in one of those two, and point the Subscription at it:";

/// OLM calls a catalog missing when it is not among those that the namespace can see.
pub fn called_missing(subscription: &Subscription) -> Option<&Reason> {
    let condition = subscription.condition("CatalogSourcesUnhealthy");
    condition.filter(|reason| reason.mentions(&[" missing", "at least one catalogsource"]))
}

/// For a Subscription in whose catalog OLM found nothing. `None` if that is there and in sight.
pub fn finding(namespace: &Namespace, subscription: &Subscription) -> Option<Finding> {
    let (context, name, wanted) = (namespace.context, namespace.name, &subscription.catalog);
    let is_excluded = namespace.groups().iter().any(|group| group.excludes_global_catalogs);
    let is_visible = |id: &Id| {
        let is_global = context.global_namespace.is_none_or(|global| global == id.namespace);
        id.namespace == name || (is_global && !is_excluded)
    };
    let is_called_missing = context.global_namespace.is_none()
        && called_missing(subscription).is_some()
        && wanted.namespace != name;
    let catalogs = &context.objects.catalogs;
    let others: Vec<_> = catalogs.keys().filter(|id| is_visible(id) && *id != wanted).collect();

    let (code, message, advice) = if !catalogs.contains_key(wanted) {
        let mut message = format!("the CatalogSource {wanted} does not exist");
        if !others.is_empty() {
            message += &format!("; there are: {}", listed(&others, 5));
        }
        (codes::CATALOG_MISSING, message, "Create it, or point the Subscription at another:")
    } else if is_excluded && !is_visible(wanted) {
        let message = format!(
            "the catalog {wanted} cannot be seen from {name}, whose OperatorGroup excludes the \
             global catalogs"
        );
        (codes::CATALOG_INVISIBLE, message, INCLUDE_GLOBAL)
    } else if !is_visible(wanted) || is_called_missing {
        let global = context.global_namespace.unwrap_or("OLM's global namespace");
        let message = format!(
            "the catalog {wanted} cannot be seen from {name}: a catalog serves only its own \
             namespace, unless it is in {global}"
        );
        (codes::CATALOG_INVISIBLE, message, MOVE_CATALOG)
    } else {
        return None;
    };
    let similar = most_similar(&wanted.name, others.iter().map(|id| id.name.as_str()));
    let command = match others.iter().find(|id| Some(id.name.as_str()) == similar) {
        Some(id) => {
            let change = json!({"spec": {"source": id.name, "sourceNamespace": id.namespace}});
            context.kubectl.patch(SUBSCRIPTION, &subscription.id, &change)
        }
        None => context.kubectl.run_on(&format!("edit {SUBSCRIPTION}"), &subscription.id),
    };
    let fix = [comment(advice), commented_out(command)];
    let mut finding = Finding::new(code, Stage::Catalog, message, fix);
    finding.facts.catalog = Some(wanted.clone());
    Some(finding)
}
