//! What will happen to the operators of a cluster?
//!
//! Each `install` gets a `forecast`: its path by the resolver of its OLM, the `step` to the next
//! version judged against the cluster, and its `readiness` for a move of the whole cluster.

mod bundles;
mod catalogs;
mod classic;
mod contents;
mod deprecations;
mod extension;
mod forecast;
mod install;
mod judgement;
mod readiness;
mod save;
mod step;
mod stranded;
mod summary;
mod survey;

pub use catalogs::StandIn;
pub use contents::Contents;
pub use summary::Report;
pub use survey::{Live, Options};

use crate::base::failure::{Exit, Failure};
use crate::base::text::most_similar;
use crate::cluster::{Details, Snapshot};
use catalogs::Catalogs;
use forecast::Forecast;
use install::{Install, Owner};
use survey::Survey;

/// Returns the report, and a dump if the snapshot has a recorder.
pub fn predict(
    snapshot: &Snapshot,
    live: Option<Live>,
    options: &Options,
) -> Result<(Report, Option<String>), Failure> {
    let details = Details::new(snapshot, live.map(|live| (&**live.client, live.retry)));
    let catalogs = Catalogs::new(snapshot, &details, &options.stand_ins, &options.registry)?;
    let survey = &Survey::new(snapshot, &details, &catalogs, live, options)?;
    let installs = Install::all(snapshot);
    let is_chosen = |install: &Install| install.is_chosen(&snapshot.coverage.choice, options);
    if let Some(name) = &options.name
        && !installs.iter().any(is_chosen)
    {
        return Err(no_such_install(
            name,
            snapshot.coverage.choice.namespace.as_deref(),
            &installs,
        ));
    }

    let read = |number| Some(&catalogs.read(number).ok()?.catalog);
    let mut forecasts = Vec::new();
    let groups = installs.chunk_by(Install::is_resolved_with);
    for group in groups.filter(|group| group.iter().any(is_chosen)) {
        let mut own = match group[0].owner {
            Owner::Extension(extension) => vec![extension::forecast(survey, &group[0], extension)],
            _ => classic::forecast(survey, group, &read),
        };
        step::judge_all(survey, &mut own);
        own.retain(|forecast| is_chosen(forecast.install));
        forecasts.append(&mut own);
    }
    for forecast in &mut forecasts {
        complete(survey, forecast);
    }
    let dump = details.is_saving().then(|| save::dump(survey, &installs));
    Ok((summary::report(survey, forecasts), dump))
}

fn complete<'s>(survey: &'s Survey, forecast: &mut Forecast<'s>) {
    if let Owner::Csv = forecast.install.owner {
        classic::describe_unsubscribed(survey, forecast);
    }
    deprecations::add(survey, forecast);
    readiness::judge(survey, forecast);
}

fn no_such_install(name: &str, namespace: Option<&str>, installs: &[Install]) -> Failure {
    let names = installs.iter().map(|install| install.id.name.as_str());
    let fix = match most_similar(name, names) {
        Some(meant) if meant != name => format!("did you mean {meant}?"),
        _ => "`cpb upgrades -v` lists them; to compare two bundles or catalogs, name both".into(),
    };
    let place = namespace.map(|namespace| format!(" in {namespace}")).unwrap_or_default();
    Failure::new(Exit::Usage, format_args!("no install named {name} was seen{place}"), fix)
}
