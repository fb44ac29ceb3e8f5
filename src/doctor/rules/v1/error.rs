//! OLM states an error of an extension. Each kind of error has a module that finds its cause.

use super::case::Case;
use super::{TIME_TO_RETRY, account, apply, bundle, crd, ownership, resolution, stopping};
use crate::doctor::context::Context;
use crate::doctor::extension_error::Fault;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::rule::{Outcome, Precedence, Rule, Scope};

pub const STATED: Rule = Rule {
    scope: Scope::Cluster(evaluate),
    precedence: Precedence::ExtensionError,
    yields_to: &[],
};

fn evaluate<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let mut outcomes = Vec::new();
    for install in context.chosen_extensions() {
        let extension = install.extension;
        let Some((fault, error)) = install.fault.as_ref().zip(extension.status.obstacle.as_ref())
        else {
            continue;
        };
        let case = Case { context, install, extension, error, stage: fault.stage() };
        if is_due(&case, fault)
            && let Some(mut finding) = finding(&case, fault)
        {
            finding.facts.related.extend(apply::half_applied(&case, fault));
            outcomes.push(stopping(&[install], finding));
        }
    }
    outcomes
}

fn is_due(case: &Case, fault: &Fault) -> bool {
    let (context, status) = (case.context, &case.extension.status);
    let since = match fault {
        _ if case.error.code != "Retrying" || case.stage == Stage::Bundle => return true,
        Fault::Unsupported(_) | Fault::CrdChange(_) | Fault::InvalidSource => return true,
        Fault::NoBundle | Fault::Ambiguous(_) => {
            let catalogs = context.cluster.cluster_catalogs().seen();
            let picked = catalogs.filter(|catalog| case.extension.selector.picks(catalog));
            picked.map(|catalog| catalog.status.moved).fold(status.moved, Option::max)
        }
        // An upgrade that a catalog starts changes only the status, and may stumble once.
        Fault::Refused if case.error.is_race() => status.answered,
        _ => status.moved,
    };
    context.may_have_lasted(since, TIME_TO_RETRY)
}

fn finding(case: &Case, fault: &Fault) -> Option<Finding> {
    Some(match fault {
        // Other rules look at the catalog, and at the pods.
        Fault::Catalog(_) | Fault::Deadline => return None,
        Fault::NoAccount => account::missing(case),
        Fault::NoNamespace(name) => account::no_namespace(case, name),
        Fault::StaleToken => account::stale_token(case),
        Fault::Denied => account::denied(case),
        Fault::InvalidSource => resolution::invalid_source(case),
        Fault::BadEntry => resolution::bad_entry(case),
        Fault::NoBundle => resolution::no_bundle(case),
        Fault::Ambiguous(catalogs) => resolution::ambiguous(case, catalogs),
        Fault::Pull => bundle::not_pulled(case),
        Fault::Unsupported(feature) => bundle::unsupported(case, *feature),
        Fault::Malformed => bundle::malformed(case),
        Fault::InvalidConfig => bundle::invalid_config(case),
        Fault::CrdChange(name) => crd::unsafe_change(case, name),
        Fault::Taken(object) => ownership::taken(case, object),
        Fault::Unserved { kind, api } => apply::unserved(case, kind, api),
        Fault::LongName => apply::long_name(case),
        Fault::Interrupted => apply::interrupted(case),
        Fault::Refused | Fault::Unknown => apply::refused(case),
    })
}
