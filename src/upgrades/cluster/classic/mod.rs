//! The paths of one namespace's operators under classic OLM.

mod source;

pub use source::describe_unsubscribed;

use std::cmp::Reverse;

use super::forecast::{Forecast, State, named};
use super::install::{Install, Owner};
use super::stranded;
use super::survey::Survey;
use crate::cluster::objects::{Id, Subscription};
use crate::olm::catalog::{Catalog, Package};
use crate::olm::graph::Graph;
use crate::olm::resolver::classic::{Doubt, Namespace, Plan};
use crate::olm::resolver::{Candidate, Obstacle};
use crate::olm::target::Olm;
use crate::report::codes::{check, doctor, upgrades as codes};

/// Where the global catalogs are, if the catalog operator was not seen.
const USUAL_NAMESPACES: [&str; 2] = ["olm", "openshift-marketplace"];

/// `installs` has the Subscriptions first, so each has its number in the resolver.
pub fn forecast<'s>(
    survey: &'s Survey,
    installs: &'s [Install],
    read: &'s dyn Fn(usize) -> Option<&'s Catalog>,
) -> Vec<Forecast<'s>> {
    let visible = visible_catalogs(survey, installs);
    let mut namespace = Namespace::new(visible.clone(), read);
    let (mut forecasts, mut sources, mut invalid) = (Vec::new(), Vec::new(), None);
    for install in installs {
        let Owner::Subscription(subscription) = install.owner else {
            let forecast = Forecast::new(install, None);
            let package = install.csv.and_then(|csv| csv.properties.package.as_deref());
            if let Some(running) = forecast.running {
                namespace.add_unsubscribed(Candidate {
                    package: package.unwrap_or_default(),
                    ..running
                });
            }
            forecasts.push(forecast);
            continue;
        };
        let mut forecast = Forecast::new(install, survey.catalogs.number_of(&subscription.catalog));
        let earlier_findings = forecast.findings.len();
        let source = source::find(survey, subscription, &visible, &mut forecast);
        if forecast.findings[earlier_findings..].iter().any(|(state, _)| *state > State::NotSeen) {
            invalid = invalid.or(Some(install.id));
        }
        if !is_plan_superseded(survey, installs, &forecast) {
            add_planned(survey, &mut forecast);
        }
        let (channel, start) = (subscription.channel.as_deref(), source.and_then(|own| own.start));
        let source = forecast.catalog.zip(source.map(|source| source.package));
        namespace.subscribe(source, channel, start, forecast.last());
        sources.push((subscription, source.map(|(_, package)| package)));
        forecasts.push(forecast);
    }

    let outcome = if sources.is_empty() { Ok(Plan::default()) } else { namespace.upgrade_all() };
    for (number, (forecast, (subscription, package))) in
        forecasts.iter_mut().zip(sources).enumerate()
    {
        let Some(package) = package else { continue };
        match (&outcome, invalid) {
            (Ok(plan), None) => {
                follow(survey, forecast, plan, namespace.path(number), number);
                if let Some(graph) = short_of_head(forecast, subscription, package) {
                    match namespace.preferred(number).zip(namespace.obstacle_for(number)) {
                        Some((next, obstacle)) => forecast.is_held(survey.catalogs, next, obstacle),
                        None => forecast.lacks_edge(&graph),
                    }
                }
            }
            (outcome, _) => {
                let is_short = short_of_head(forecast, subscription, package).is_some();
                fail(survey, forecast, is_short, invalid, outcome.as_ref().err().copied());
            }
        }
        warn_of_catalogs(survey, forecast, &visible);
    }
    forecasts
}

/// The others whose catalogs a namespace sees. It is one, where the catalog operator was seen.
pub fn global_namespaces<'s>(survey: &Survey<'s>, own: &str) -> Vec<&'s str> {
    let snapshot = survey.snapshot;
    if snapshot.groups().seen_in(own).any(|group| group.excludes_global_catalogs) {
        return Vec::new();
    }
    if let Some(global) = survey.global_namespace {
        return vec![global];
    }
    let mut likely = USUAL_NAMESPACES.to_vec();
    likely.retain(|name| snapshot.catalogs().seen_in(name).next().is_some());
    likely.extend(snapshot.subscriptions().seen_in(own).map(|own| &*own.catalog.namespace));
    likely
}

/// By priority, then those of the namespace itself, then by name.
fn visible_catalogs(survey: &Survey, installs: &[Install]) -> Vec<usize> {
    let (Survey { snapshot, catalogs, .. }, own) = (survey, installs[0].id.namespace.as_str());
    let mut namespaces = global_namespaces(survey, own);
    namespaces.push(own);
    // A dump shows a namespace's catalogs only if there are any.
    let has_gap = |name: &&str| {
        snapshot.catalogs().gap(name).is_some() && (*name != own || snapshot.coverage.is_live())
    };
    let mut visible = Vec::new();
    for (number, catalog) in catalogs.all.iter().enumerate() {
        let exists = catalog.is_stood_in || !snapshot.catalogs().get(&catalog.id).is_absent();
        let stands_for_unseen = catalog.id == Id::default() && namespaces.iter().any(has_gap);
        if stands_for_unseen || exists && namespaces.contains(&&*catalog.id.namespace) {
            let key = (Reverse(catalog.priority), catalog.id.namespace != own, &catalog.id.name);
            visible.insert(visible.partition_point(|(other, _)| *other <= key), (key, number));
        }
    }
    visible.into_iter().map(|(_, number)| number).collect()
}

/// OLM leaves a namespace alone only while each of its Subscriptions waits for a plan. So with
/// another catalog, a plan that awaits approval is replaced if anything else is installed there.
fn is_plan_superseded(survey: &Survey, installs: &[Install], forecast: &Forecast) -> bool {
    let is_idle =
        |other: &Install| matches!(other.owner, Owner::Subscription(_)) && other.plan.is_none();
    forecast.catalog.is_some_and(|number| survey.catalogs.all[number].is_stood_in)
        && forecast.install.plan.as_ref().is_some_and(|plan| plan.awaits_approval())
        && installs.iter().any(is_idle)
}

fn add_planned<'s>(survey: &'s Survey, forecast: &mut Forecast<'s>) {
    let (install, catalogs) = (forecast.install, survey.catalogs);
    let candidate = |package, catalog, bundle| {
        let own = Candidate { package, bundle, catalog, channel: "" };
        // A plan has the properties only of a bundle that is in an image.
        let listed = catalogs.package_of(own).and_then(|package| package.bundle(&bundle.name));
        Candidate { bundle: listed.filter(|_| bundle.image.is_empty()).unwrap_or(bundle), ..own }
    };
    let Some(planned) = &install.planned else { return };
    forecast.path.push(candidate(install.package, forecast.catalog, planned));
    for (package, catalog, bundle) in &install.dependencies {
        forecast.dependencies.push(candidate(package, catalogs.number_of(catalog), bundle));
    }
    let awaits_approval = install.plan.as_ref().is_some_and(|plan| plan.awaits_approval());
    forecast.reach(if awaits_approval { State::AwaitsApproval } else { State::InProgress });
    forecast.is_planned = true;
}

fn follow<'s>(
    survey: &Survey,
    forecast: &mut Forecast<'s>,
    plan: &Plan<'s>,
    path: &[Candidate<'s>],
    number: usize,
) {
    forecast.path.extend_from_slice(path);
    if forecast.is_planned {
        return;
    }
    let needed = plan.dependencies.iter().filter(|(own, _)| *own == number);
    forecast.dependencies.extend(needed.map(|&(_, dependency)| dependency));
    if let Some(&next) = path.first() {
        forecast.expect(next);
    }
    for (_, doubt) in plan.doubts.iter().filter(|(own, _)| *own == number) {
        let (message, fix) = match *doubt {
            // Where nothing comes, the reason for that says so.
            Doubt::Unread(_) if path.is_empty() => continue,
            Doubt::Unread(catalog) => return forecast.misses_catalog(survey.catalogs, catalog),
            Doubt::Constraint => (
                "a bundle of its namespace has a constraint that only OLM can evaluate, which was \
                 taken to hold"
                    .to_owned(),
                "with manual approval, the plan shows what OLM has picked",
            ),
            Doubt::Race(other) => (
                format!(
                    "it competes with another upgrade, so OLM may as well pick {}",
                    named(other)
                ),
                "with manual approval, the plan shows what OLM has picked",
            ),
        };
        forecast.warn(codes::PARTLY_JUDGED, message, fix);
    }
}

/// Sets the head, and gives the graph of its channel unless it gets there. With no channel, OLM
/// follows the edges of all, so any head will do.
fn short_of_head<'s>(
    forecast: &mut Forecast<'s>,
    subscription: &Subscription,
    package: &'s Package,
) -> Option<Graph<'s>> {
    let last = forecast.last().map(|last| last.bundle);
    let graph_of = |channel| Graph::new(package, channel, Olm::Classic, last.as_slice());
    let is_at_head = |graph: &Graph| last.is_some_and(|last| graph.head().name() == last.name);
    let name = subscription.channel.as_ref().unwrap_or(&package.default_channel);
    let others = package.channels.iter().filter(|_| subscription.channel.is_none());
    let reached = others.filter_map(graph_of).find(is_at_head);
    let Some(graph) = reached.or_else(|| graph_of(package.channel(name)?)) else {
        let message = format!("the channel {name} has no head, so OLM cannot resolve it");
        forecast.strand(check::INVALID_CATALOG, message, "`cpb check` on the catalog tells why");
        return None;
    };
    forecast.head = Some(graph.head().version.to_string());
    (!is_at_head(&graph)).then_some(graph)
}

/// Nothing is resolved in a namespace that has an `invalid` Subscription, or no solution.
fn fail(
    survey: &Survey,
    forecast: &mut Forecast,
    is_short: bool,
    invalid: Option<&Id>,
    obstacle: Option<Obstacle>,
) {
    let (why, fix) = match (invalid, obstacle.map(|own| (own, stranded::explain(own)))) {
        (Some(id), _) => (
            format!("the Subscription {id} matches nothing in a catalog"),
            "correct that Subscription, or delete it, which leaves its operator running".to_owned(),
        ),
        (None, Some((_, Some((_, why, fix))))) => (why, fix),
        (None, Some((obstacle, None))) if is_short => {
            return forecast.cannot_resolve(survey.catalogs, obstacle);
        }
        (None, _) => return,
    };
    let message =
        format!("OLM resolves nothing in the namespace {}: {why}", forecast.install.id.namespace);
    if is_short {
        forecast.strand(doctor::RESOLUTION_FAILED, message, &fix);
    } else {
        forecast.warn(doctor::RESOLUTION_FAILED, message, fix);
    }
}

/// OLM may go on with its copy of a catalog that is down, for half an hour.
fn warn_of_catalogs(survey: &Survey, forecast: &mut Forecast, visible: &[usize]) {
    for listed in visible.iter().map(|&number| &survey.catalogs.all[number]) {
        let catalog = survey.snapshot.catalogs().get(&listed.id).found();
        if !listed.is_stood_in
            && catalog.is_some_and(|own| own.connection.code == "TRANSIENT_FAILURE")
        {
            let message = format!(
                "OLM cannot reach the catalog {}, and makes no plan until it can",
                listed.id
            );
            forecast.warn(doctor::CATALOG_UNREACHABLE, message, "`cpb doctor` tells why");
        }
    }
}
