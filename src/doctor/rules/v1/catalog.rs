//! A ClusterCatalog cannot be read. That stops every extension that selects it, whichever catalog
//! has the extension's package, and one with no selector selects all.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::json;

use super::pull::Failure;
use super::{CATALOG, TIME_TO_RETRY, controllers, deletion, global, stopping};
use crate::cluster::Lookup;
use crate::cluster::objects::{CATALOGD, ClusterCatalog, OPERATOR_CONTROLLER, Reason};
use crate::doctor::context::Context;
use crate::doctor::extension_error::Fault;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{Step, choice, comment, look};
use crate::doctor::install::Extended;
use crate::doctor::rule::{Outcome, Precedence, Rule, Scope};
use crate::report::codes::doctor as codes;

pub const NOT_SERVING: Rule = Rule {
    scope: Scope::Cluster(evaluate),
    precedence: Precedence::ClusterCatalog,
    yields_to: &[],
};

/// operator-controller copies each catalog whole, after every update and restart.
const TIME_TO_COPY: Duration = Duration::from_secs(60);

const STOPS_ALL: &str = "an extension that selects it is not installed, upgraded or repaired, \
    whichever catalog has its package; one with no selector selects every catalog";
const TURN_OFF: &str = "Or turn the catalog off, which lets extensions use the others:";
const ADD_LABEL: &str = "Name a catalog image, not a bundle or an SQLite index. It needs the label \
    operators.operatorframework.io.index.configs.v1, which opm generate dockerfile sets.";
const VALIDATE: &str = "Its publisher has to correct its content: opm validate finds the error.";
const TRUST_CATALOGD: &str = "Renew catalogd's certificate, or put its authority into the \
    --catalogd-cas-dir of operator-controller.";
const REACH_CATALOGD: &str = "See whether catalogd has a ready pod behind its Service, and whether \
    a NetworkPolicy or a proxy stands between the two:";
const READ_AGAIN: &str = "Then make operator-controller read all catalogs again:";

fn evaluate<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let mut waiting = BTreeMap::<&str, Vec<&Extended>>::new();
    if context.coverage.choice.namespace.is_none() {
        let catalogs = context.cluster.cluster_catalogs().seen();
        waiting.extend(catalogs.map(|catalog| (catalog.name.as_str(), Vec::new())));
    }
    for install in context.chosen_extensions() {
        if let Some(Fault::Catalog(name)) = install.fault {
            waiting.entry(name).or_default().push(install);
        }
    }
    let mut outcomes = Vec::new();
    for (name, installs) in waiting {
        let finding = match context.cluster.cluster_catalogs().named(name) {
            Lookup::Found(catalog) => own_fault(context, catalog, installs.is_empty())
                .or_else(|| unreachable(context, catalog, installs.first()?)),
            Lookup::Unseen(_) => installs.first().and_then(|own| unseen(context, name, own)),
            Lookup::Absent => None,
        };
        if let Some(mut finding) = finding {
            if !installs.is_empty() {
                finding.facts.related.push(STOPS_ALL.to_owned());
            }
            outcomes.push(stopping(&installs, finding));
        }
    }
    outcomes
}

fn own_fault(context: &Context, catalog: &ClusterCatalog, stops_nobody: bool) -> Option<Finding> {
    let ClusterCatalog { name, status, .. } = catalog;
    if let Some(deletion) = &catalog.deletion {
        return deletion::of_catalog(context, name, deletion);
    }
    let error = status.obstacle.as_ref().filter(|_| !catalog.is_turned_off)?;
    if error.code == "Retrying" && !context.may_have_lasted(status.moved, TIME_TO_RETRY) {
        return None;
    }
    let image = catalog.image.as_deref();
    let named = image.map_or("its image".to_owned(), |image| format!("its image {image}"));
    let (code, why, mut fix) = if error.mentions(&["missing the required label"]) {
        let why = format!("{named} is no file-based catalog");
        (codes::CATALOG_NOT_SERVING, why, vec![comment(ADD_LABEL)])
    } else if error.mentions(&["error storing fbc"]) && !error.mentions(&["no space left"]) {
        let why = format!("catalogd cannot read the content of {named}");
        (codes::CATALOG_NOT_SERVING, why, vec![comment(VALIDATE)])
    } else if error.mentions(&["source catalog content", "source bundle content", "no space left"])
    {
        let failure = Failure::of(error);
        (failure.code, format!("catalogd cannot pull {named}: {}", failure.why), failure.fix(image))
    } else {
        let fix = vec![comment("Its log has more:"), controllers::logs(context, CATALOGD)];
        (codes::CATALOG_NOT_SERVING, format!("catalogd fails on {named}"), fix)
    };
    let source = json!({"spec": {"source": {"image": {"ref": "IMAGE"}}}});
    fix.extend([comment("To name another image:"), choice::patch(CATALOG, &global(name), &source)]);
    let is_mild = status.has_result && stops_nobody;
    if !is_mild {
        fix.extend(turn_off(name));
    }
    let state =
        if is_mild { "is not updated, and serves its old content" } else { "does not serve" };
    let message = format!("the ClusterCatalog {name} {state}: {why}");
    let mut finding = Finding::new(code, Stage::Catalog, message, fix);
    finding.facts.image = catalog.image.clone();
    let finding = finding.quoting("ClusterCatalog", name, error).only_warning_if(is_mild);
    Some(finding.may_pass(code == codes::IMAGE_PULL_FAILED))
}

fn turn_off(name: &str) -> [Step; 2] {
    let unavailable = json!({"spec": {"availabilityMode": "Unavailable"}});
    [comment(TURN_OFF), choice::patch(CATALOG, &global(name), &unavailable)]
}

/// It stays `Serving` whatever becomes of catalogd.
fn unreachable(context: &Context, catalog: &ClusterCatalog, install: &Extended) -> Option<Finding> {
    let error = install.extension.status.obstacle.as_ref()?;
    let starts = [CATALOGD, OPERATOR_CONTROLLER].map(|name| controllers::started(context, name));
    let since = starts.into_iter().fold(catalog.status.moved, Option::max);
    if !catalog.status.has_result
        || error.mentions(&["is not being served"])
        || !context.may_have_lasted(since, TIME_TO_COPY)
        || controllers::outage(context, CATALOGD).is_some()
    {
        return None;
    }
    Some(not_copied(context, &catalog.name, install, error))
}

fn not_copied(context: &Context, name: &str, install: &Extended, error: &Reason) -> Finding {
    let restart = choice::restart(&controllers::deployment(context, OPERATOR_CONTROLLER));
    let (code, why, fix) = if error.mentions(&["error loading package", "error parsing catalog"]) {
        let fix = [vec![comment(VALIDATE)], turn_off(name).into()].concat();
        (codes::CATALOG_INVALID, "its content is malformed", fix)
    } else if error.mentions(&["x509: "]) {
        let fix = vec![comment(TRUST_CATALOGD), comment(READ_AGAIN), restart];
        (codes::CATALOG_UNREACHABLE, "it does not trust the certificate of catalogd", fix)
    } else {
        let namespace = controllers::deployment(context, CATALOGD).namespace;
        let show = look::get("deployments,pods,endpointslices,networkpolicies", &namespace);
        let fix = vec![comment(REACH_CATALOGD), show, comment(READ_AGAIN), restart];
        (codes::CATALOG_UNREACHABLE, "catalogd does not deliver it", fix)
    };
    let message = format!("operator-controller cannot read the ClusterCatalog {name}: {why}");
    let finding = Finding::new(code, Stage::Catalog, message, fix);
    let finding = finding.quoting("ClusterExtension", install.name(), error);
    finding.may_pass(code == codes::CATALOG_UNREACHABLE)
}

/// Only an extension tells of it.
fn unseen(context: &Context, name: &str, install: &Extended) -> Option<Finding> {
    let status = &install.extension.status;
    let error = status.obstacle.as_ref()?;
    if !context.may_have_lasted(status.answered, TIME_TO_COPY) {
        return None;
    }
    if !error.mentions(&["is not being served"]) {
        let is_down = controllers::outage(context, CATALOGD).is_some();
        return (!is_down).then(|| not_copied(context, name, install, error));
    }
    let message = format!("the ClusterCatalog {name} does not serve, and was not seen itself");
    let show = [comment("See why:"), look::describe(CATALOG, &global(name))];
    let fix = [show, turn_off(name)].concat();
    let finding = Finding::new(codes::CATALOG_NOT_SERVING, Stage::Catalog, message, fix);
    Some(finding.quoting("ClusterExtension", install.name(), error).may_pass(true))
}
