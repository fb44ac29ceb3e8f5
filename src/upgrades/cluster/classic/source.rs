//! Finds the package that a Subscription follows, or says why there is none.

use crate::cluster::objects::{Id, Subscription, version_in};
use crate::olm::catalog::Package;
use crate::olm::graph::Graph;
use crate::olm::resolver::Candidate;
use crate::olm::shown::brief;
use crate::olm::target::Olm;
use crate::report::codes::{doctor, upgrades as codes};
use crate::upgrades::cluster::forecast::{self, Forecast, State};
use crate::upgrades::cluster::install::Trouble;
use crate::upgrades::cluster::survey::Survey;

#[derive(Clone, Copy)]
pub struct Source<'s> {
    pub package: &'s Package,
    /// The version that a first install has to take.
    pub start: Option<Candidate<'s>>,
}

pub fn find<'s>(
    survey: &'s Survey,
    subscription: &Subscription,
    visible: &[usize],
    forecast: &mut Forecast<'s>,
) -> Option<Source<'s>> {
    let (id, number) = (&subscription.catalog, forecast.catalog?);
    if let Some(Trouble::Unseen(_)) = forecast.install.trouble {
        return None;
    }
    if !visible.contains(&number) {
        let (code, why) = if survey.snapshot.catalogs().get(id).is_absent() {
            (doctor::CATALOG_MISSING, "does not exist")
        } else {
            (doctor::CATALOG_INVISIBLE, "is not one that its namespace can see")
        };
        let fix = "create the catalog there, or point the Subscription at one that has the package";
        forecast.strand(code, format!("its catalog {id} {why}"), fix);
        return None;
    }
    let Ok(contents) = survey.catalogs.read(number) else {
        by_package_server(survey, subscription, number, forecast);
        return None;
    };
    let Some(package) = contents.catalog.package(&subscription.package) else {
        forecast.lacks_package(&format!("the catalog {id}"));
        return None;
    };
    let channel = subscription.channel.as_deref();
    if let Some(name) = channel.filter(|name| package.channel(name).is_none()) {
        forecast.lacks_channel(package, name);
        return None;
    }
    let is_first = forecast.running.is_none() && forecast.install.planned.is_none();
    let Some(name) = subscription.starting_csv.as_ref().filter(|_| is_first) else {
        return Some(Source { package, start: None });
    };
    let mut channels =
        package.channels.iter().filter(|own| channel.is_none_or(|name| name == own.name));
    let listing = channels.find(|own| own.entries.iter().any(|entry| entry.name == *name));
    let Some((channel, bundle)) = listing.zip(package.bundle(name)) else {
        let message = format!("its channel does not have its startingCSV, {}", brief(name));
        forecast.strand(doctor::NO_SUCH_VERSION, message, "correct startingCSV, or remove it");
        return None;
    };
    Some(Source { package, start: Some(Candidate::new(number, package, &channel.name, bundle)) })
}

/// A PackageManifest has the heads, and no edge.
fn by_package_server(
    survey: &Survey,
    subscription: &Subscription,
    catalog: usize,
    forecast: &mut Forecast,
) {
    let last = forecast.install.planned.as_ref().or(forecast.install.running.as_ref());
    let mut is_at_head = false;
    let package = Id::new(&subscription.id.namespace, &subscription.package);
    survey.details.offers(&package, &mut |offer| {
        let channel = offer.channel(subscription.channel.as_deref());
        if let Some(channel) = channel.filter(|_| offer.is_from(&subscription.catalog)) {
            let version = channel.head_version.as_deref().or(version_in(&channel.head));
            forecast.head = Some(version.unwrap_or(&channel.head).to_owned());
            is_at_head = last.is_some_and(|last| last.name == channel.head);
        }
    });
    if !is_at_head {
        return forecast.misses_catalog(survey.catalogs, catalog);
    }
    let (cause, fix) = forecast::unread(survey.catalogs, catalog);
    let message = format!("only the package server's head was compared, since {cause}");
    forecast.warn(codes::PARTLY_JUDGED, message, fix);
}

/// No catalog is read for it alone, unless its bundle has to be judged.
pub fn describe_unsubscribed<'s>(survey: &'s Survey, forecast: &mut Forecast<'s>) {
    let (install, options) = (forecast.install, survey.options);
    let is_needed = options.olm.is_some() || options.release.is_some();
    for (number, catalog) in survey.catalogs.all.iter().enumerate() {
        let is_classic = !catalog.id.namespace.is_empty() || catalog.id.name.is_empty();
        let contents = if catalog.is_stood_in || is_needed && is_classic {
            survey.catalogs.read(number).ok()
        } else {
            catalog.contents()
        };
        if let Some(package) = contents.and_then(|own| own.catalog.package(install.package)) {
            let channel = package.channel(&package.default_channel);
            let graph = channel.and_then(|channel| Graph::new(package, channel, Olm::Classic, &[]));
            forecast.head = graph.map(|graph| graph.head().version.to_string());
            forecast.running =
                forecast.running.map(|own| Candidate { catalog: Some(number), ..own });
            break;
        }
    }
    if install.trouble.is_none() {
        let message = "it runs with no Subscription, and so gets no update";
        let fix = "subscribe to its package, and then run `cpb doctor` for the next step";
        forecast.report(State::NoSubscription, doctor::NO_SUBSCRIPTION, message, fix);
    }
}
