//! The paths of one namespace's operators under classic OLM.

mod catalogs;
mod source;

pub use catalogs::global_namespaces;
pub use source::describe_unsubscribed;

use super::forecast::{Forecast, State, named, unread};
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

/// OLM leaves a namespace alone only while each of its Subscriptions waits for a plan. Otherwise,
/// it replaces a plan that awaits approval as soon as a catalog leads to another version.
pub fn forecast<'s>(
    survey: &'s Survey,
    installs: &'s [Install],
    read: &'s dyn Fn(usize) -> Option<&'s Catalog>,
) -> Vec<Forecast<'s>> {
    let (mut superseded, mut has_idle) = (Vec::new(), false);
    for install in installs {
        let Owner::Subscription(subscription) = install.owner else { continue };
        let catalog = survey.catalogs.number_of(&subscription.catalog);
        has_idle |= install.plan.is_none();
        if catalog.is_some_and(|number| survey.catalogs.all[number].is_stood_in)
            && install.plan.as_ref().is_some_and(|plan| plan.awaits_approval())
        {
            superseded.push(install.id);
        }
    }
    if !has_idle || superseded.is_empty() {
        return resolve(survey, installs, read, &[]);
    }
    for Forecast { install, path, .. } in resolve(survey, installs, read, &superseded) {
        if let Some(planned) = &install.planned
            && path.first().is_none_or(|next| next.bundle.name == planned.name)
        {
            superseded.retain(|&id| id != install.id);
        }
    }
    resolve(survey, installs, read, &superseded)
}

/// `installs` has the Subscriptions first, so each has its number in the resolver. The plans of
/// the `superseded` do not count.
fn resolve<'s>(
    survey: &'s Survey,
    installs: &'s [Install],
    read: &'s dyn Fn(usize) -> Option<&'s Catalog>,
    superseded: &[&Id],
) -> Vec<Forecast<'s>> {
    let visible = catalogs::visible(survey, &installs[0].id.namespace);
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
        if !superseded.contains(&install.id) {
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
        catalogs::warn_of_outages(survey, forecast, &visible);
    }
    forecasts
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
        let message = match *doubt {
            // Where nothing comes, the reason for that says so.
            Doubt::Unread(_) if path.is_empty() => continue,
            Doubt::Unread(catalog) => return forecast.misses_catalog(survey.catalogs, catalog),
            Doubt::Supplier(catalog) => {
                let (cause, _) = unread(survey.catalogs, catalog);
                format!("OLM may pick other dependencies, since {cause}")
            }
            Doubt::Constraint => {
                "a bundle of its namespace has a constraint that only OLM can evaluate, which was \
                 taken to hold"
                    .to_owned()
            }
            Doubt::LateConflict => {
                "some upgrades of its namespace conflict in a way that can make OLM lose its \
                 preferences, so it may as well pick another version, or wait for a later plan"
                    .to_owned()
            }
            Doubt::Race(other) => {
                let mut message = format!(
                    "OLM takes the operators of a namespace in a random order, and may as well \
                     pick {}",
                    named(other)
                );
                if let Some(catalog) =
                    other.catalog.filter(|_| other.package != forecast.install.package)
                {
                    message += &format!(" from the catalog {}", survey.catalogs.all[catalog].id);
                }
                message
            }
        };
        let fix = "with manual approval, the plan shows what OLM has picked";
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
