//! A Subscription names a catalog that does not exist, or that its namespace cannot see.

use serde_json::json;

use crate::base::text::{listed, most_similar};
use crate::cluster::objects::{Id, Subscription};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{SUBSCRIPTION, choice, remark};
use crate::doctor::stages::namespace::Namespace;
use crate::report::codes::doctor as codes;

/// For a Subscription in whose catalog OLM found nothing. `None` if that is there and in sight.
pub fn finding(namespace: &Namespace, subscription: &Subscription) -> Option<Finding> {
    let (context, wanted) = (namespace.context, &subscription.catalog);
    let is_excluded = namespace.groups().iter().any(|it| it.excludes_global_catalogs);
    let is_visible = |id: &Id| {
        id.namespace == namespace.name
            || (!is_excluded
                && context.global_namespace.is_none_or(|global| global == id.namespace))
    };
    let catalogs = &context.snapshot.catalogs;
    // OLM calls a catalog missing when it is not among those that the namespace can see.
    let is_called_missing = subscription.condition("CatalogSourcesUnhealthy").is_some_and(|it| {
        it.says(&[" missing", "at least one catalogsource"]) && context.global_namespace.is_none()
    });
    let (code, message, mut fix) = if !catalogs.contains_key(wanted) {
        let others = catalogs.keys().filter(|id| is_visible(id));
        let others = match listed(others, 5).as_str() {
            "" => String::new(),
            names => format!("; there are: {names}"),
        };
        let message = format!("the CatalogSource {wanted} does not exist{others}");
        (
            codes::CATALOG_MISSING,
            message,
            vec![remark("Create it, or point the Subscription at another:")],
        )
    } else if is_excluded && !is_visible(wanted) {
        let message = format!(
            "the catalog {wanted} cannot be seen from {}, whose OperatorGroup excludes the global catalogs",
            namespace.name
        );
        let advice = "Take the annotation exclude-global-namespace-resolution off the OperatorGroup, or use a catalog of this namespace:";
        (codes::CATALOG_INVISIBLE, message, vec![remark(advice)])
    } else if !is_visible(wanted) || (is_called_missing && wanted.namespace != namespace.name) {
        let global = context.global_namespace.unwrap_or("OLM's global namespace");
        let message = format!(
            "the catalog {wanted} cannot be seen from {}: a catalog serves only its own namespace, unless it is in {global}",
            namespace.name
        );
        (
            codes::CATALOG_INVISIBLE,
            message,
            vec![remark(
                "Create the CatalogSource in one of those two, and point the Subscription at it:",
            )],
        )
    } else {
        return None;
    };
    let visible = || catalogs.keys().filter(|id| is_visible(id) && *id != wanted);
    let similar = most_similar(&wanted.name, visible().map(|id| id.name.as_str()));
    fix.push(choice(match visible().find(|id| Some(id.name.as_str()) == similar) {
        Some(id) => {
            let change = json!({"spec": {"source": id.name, "sourceNamespace": id.namespace}});
            context.kubectl.patch(SUBSCRIPTION, &subscription.id, &change)
        }
        None => context.kubectl.run_on(&format!("edit {SUBSCRIPTION}"), &subscription.id),
    }));
    let mut finding = Finding::new(code, Stage::Catalog, message, fix);
    finding.facts.catalog = Some(wanted.clone());
    Some(finding)
}
