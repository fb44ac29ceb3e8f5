//! An install of which too little was seen. It comes before every rule that concludes from a lack.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use crate::cluster::objects::Id;
use crate::cluster::{Gap, Kind};
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::comment;
use crate::doctor::install::{Install, Standing, Subscribed};
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::doctor::unpack::Unpack;
use crate::doctor::unseen::SAVE_WHOLE_DUMP;
use crate::report::codes::doctor as codes;

pub const NOT_SEEN: Rule =
    Rule { scope: Scope::Cluster(evaluate), precedence: Precedence::NotSeen, yields_to: &[] };

fn evaluate<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let with_job = BTreeSet::from_iter(context.unpacks.iter().flat_map(Unpack::waiting));
    let mut by_kind = BTreeMap::<Kind, Vec<Install>>::new();
    for install in context.all_chosen() {
        if let Some(gap) = gap(context, install, &with_job) {
            by_kind.entry(gap.kind).or_default().push(install);
        }
    }
    let is_live = context.coverage.is_live();
    let advice = if is_live { "Ask for the right to list them." } else { SAVE_WHOLE_DUMP };
    let mut outcomes = Vec::new();
    for (kind, installs) in by_kind {
        let resource = kind.row().resource;
        let message = format!("there is no verdict on an install whose {resource} were not seen");
        // One that is under way may yet get to where enough is seen.
        let is_under_way = installs.iter().all(|install| install.standing().stage().is_some());
        let finding = Finding::new(codes::NOT_SEEN, Stage::Olm, message, [comment(advice)]);
        outcomes.push(Cause::explaining(installs, finding.may_pass(is_under_way)).into());
    }
    outcomes
}

/// What hides its stage, or else what the rules of that stage go by.
fn gap(context: &Context, install: Install, with_job: &BTreeSet<&Id>) -> Option<Gap> {
    let (_, id) = install.key();
    match (install.standing(), install) {
        (Standing::Installed, _) => None,
        (Standing::Unseen(gap), _) => Some(gap.clone()),
        (Standing::At(Stage::Csv), Install::Subscription(own)) if own.csv.is_none() => None,
        (Standing::At(Stage::Csv | Stage::Pods), _) => context.cluster.pods().gap(&id.namespace),
        (Standing::At(_), Install::Subscription(install)) if !with_job.contains(id) => {
            before_csv(context, install)
        }
        (Standing::At(_), _) => None,
    }
}

fn before_csv(context: &Context, install: &Subscribed) -> Option<Gap> {
    let cluster = context.cluster;
    let (own, catalogs) = (&install.id().namespace, &install.subscription.catalog.namespace);
    if matches!(install.plan, Some(Cow::Owned(_))) {
        return cluster.plans().gap(own);
    }
    // That unpacking has failed is a verdict, even if the cause is not seen.
    let is_unpacking =
        install.is_at(Stage::Unpack) && install.subscription.unpack_failure().is_none();
    if is_unpacking && context.bundles.candidates(install).is_empty() {
        return cluster.jobs().gap(catalogs);
    }
    if install.is_at(Stage::Resolution) {
        let has_group = cluster.groups().seen_in(own).next().is_some();
        let has_catalog = !cluster.catalogs().get(&install.subscription.catalog).is_unseen();
        let groups = if has_group { None } else { cluster.groups().gap(own) };
        return groups.or(if has_catalog { None } else { cluster.catalogs().gap(catalogs) });
    }
    None
}
