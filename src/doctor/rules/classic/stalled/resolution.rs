//! OLM has made neither a Job nor a plan, and gives no error.

use super::{MOMENT, ON_ITS_WAY, last_asked, unknown};
use crate::cluster::Kind;
use crate::doctor::finding::Stage;
use crate::doctor::install::STUCK_AFTER;
use crate::doctor::namespace::Namespace;
use crate::doctor::rule::{Cause, Judge, Precedence, Rule};
use crate::doctor::rules::classic::{absent_catalog, olm};
use crate::olm::unpacker::CATALOG_OPERATOR;

pub const UNRESOLVED: Rule = Rule {
    reads: &[Kind::CatalogSource, Kind::OperatorGroup, Kind::Pod],
    judge: Judge::Namespace(|namespace| {
        Some(cause(namespace)?.holding_up(namespace.installs_without_plan()).into())
    }),
    precedence: Precedence::Unresolved,
    yields_to: ON_ITS_WAY,
};

fn cause<'s>(namespace: &Namespace<'s>) -> Option<Cause<'s>> {
    let (context, installs) = (namespace.context, namespace.installs_at(Stage::Resolution));
    let first = installs.first()?.subscription;
    let (name, catalogs) = (format!("the Subscription {}", first.id), &first.catalog.namespace);
    if !first.has_status
        && context.may_have_lasted(first.created, MOMENT)
        && let Some(finding) = olm::no_status(context, CATALOG_OPERATOR, &name, catalogs)
    {
        return Some(Cause::explaining(installs, finding));
    }
    // Old releases tell of a missing catalog in this condition alone.
    for &install in &installs {
        if let Some(reason) = absent_catalog::called_missing(install.subscription)
            && let Some(finding) = absent_catalog::finding(namespace, install.subscription)
        {
            let finding = finding.quoting("Subscription", install.id(), reason);
            return Some(Cause::explaining([install], finding));
        }
    }
    if !context.has_lasted(last_asked(namespace, &installs), STUCK_AFTER) {
        return None;
    }
    let what = format!("OLM has made neither a Job nor a plan for {name}");
    let finding = unknown(namespace, installs[0], Stage::Resolution, &what);
    Some(Cause::explaining(installs, finding))
}
