//! The catalogs that a namespace sees.

use std::cmp::Reverse;

use crate::cluster::objects::Id;
use crate::report::codes::doctor;
use crate::upgrades::cluster::forecast::Forecast;
use crate::upgrades::cluster::survey::Survey;

/// Where the global catalogs are, if the catalog operator was not seen.
const USUAL_NAMESPACES: [&str; 2] = ["olm", "openshift-marketplace"];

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
pub fn visible(survey: &Survey, own: &str) -> Vec<usize> {
    let Survey { snapshot, catalogs, .. } = survey;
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

/// OLM may go on with its copy of a catalog that is down, for half an hour.
pub fn warn_of_outages(survey: &Survey, forecast: &mut Forecast, visible: &[usize]) {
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
