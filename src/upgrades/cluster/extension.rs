//! The path of a ClusterExtension under OLM v1.

use super::forecast::{Forecast, State, named, version_of};
use super::install::Install;
use super::survey::Survey;
use crate::base::limits;
use crate::base::text::listed;
use crate::cluster::objects::{Extension, Id};
use crate::olm::catalog::Package;
use crate::olm::graph::Graph;
use crate::olm::resolver::v1::{self, Refusal, Source};
use crate::olm::resolver::{Candidate, Obstacle};
use crate::olm::shown::brief;
use crate::olm::target::Olm;
use crate::olm::version;
use crate::olm::version_constraint::Constraint;
use crate::report::codes::{doctor, upgrades as codes};

struct Resolution<'s> {
    survey: &'s Survey<'s>,
    extension: &'s Extension,
    /// Each with the number of its catalog.
    packages: Vec<(usize, &'s Package)>,
    forecast: Forecast<'s>,
}

pub fn forecast<'s>(
    survey: &'s Survey,
    install: &'s Install,
    extension: &'s Extension,
) -> Forecast<'s> {
    let forecast = Forecast::new(install, None);
    let mut resolution = Resolution { survey, extension, packages: Vec::new(), forecast };
    resolution.resolve();
    resolution.forecast
}

impl<'s> Resolution<'s> {
    fn resolve(&mut self) -> Option<()> {
        self.find_packages()?;
        let graph = self.graph_with_highest_head()?;
        self.forecast.head = Some(graph.head().version.to_string());
        let text = self.extension.range.as_deref();
        let range = text.and_then(Constraint::parse);
        if text.is_some() && range.is_none() {
            let message = "its spec.source.catalog.version is no range of versions".to_owned();
            self.forecast.strand(doctor::EXTENSION_INVALID, message, "correct it");
            return None;
        }
        let sources = self.sources(range.as_ref());
        self.follow(&sources)?;

        let goal = v1::resolve(&sources, None);
        if let Err(Refusal::NoBundle) = goal {
            let message = format!("no version on offer is within its range, {}", brief(text?));
            let fix = "widen spec.source.catalog.version, or add such a version to the catalog";
            self.forecast.strand(doctor::NO_SUCH_VERSION, message, fix);
            return None;
        }
        let last = self.forecast.last()?;
        let (own, head) = (last.bundle.version.as_ref()?, graph.head());
        let goal = goal.ok().filter(|goal| goal.bundle.version.as_ref() > Some(own));
        match goal {
            Some(goal) => self.lacks_edge_to(goal, last),
            None if version::by_release(own, head.version).is_lt() => {
                let why = match &range {
                    Some(range) if !range.allows(head.version) => {
                        format!("its range is {}", brief(text?))
                    }
                    _ if head.bundle.is_deprecated => "that is deprecated".to_owned(),
                    _ => "a catalog of a higher priority has no newer one".to_owned(),
                };
                let message =
                    format!("{} does not go on to {}, since {why}", named(last), head.version);
                let fix =
                    "nothing, if that is meant; else change the extension's version or selector";
                self.forecast.report(State::Pinned, codes::VERSION_PINNED, message, fix);
            }
            None if v1::resolve(&sources, Some(last.bundle)).is_err() => {
                self.forecast.lacks_edge(&Graph::new(
                    graph.package,
                    graph.channel,
                    Olm::V1,
                    &[last.bundle],
                )?);
            }
            None => {}
        }
        Some(())
    }

    /// Every catalog that it selects has a say.
    fn find_packages(&mut self) -> Option<()> {
        let (Survey { snapshot, catalogs, .. }, forecast) = (self.survey, &mut self.forecast);
        let mut selected = Vec::new();
        for catalog in snapshot.cluster_catalogs().seen() {
            if !catalog.is_turned_off && self.extension.selector.picks(catalog) {
                selected.extend(catalogs.number_of(&Id::new("", &catalog.name)));
            }
        }
        let unseen = catalogs.number_of(&Id::default())?;
        let is_stood_in = catalogs.all[unseen].is_stood_in;
        let has_none = snapshot.cluster_catalogs().seen().next().is_none();
        if has_none && (is_stood_in || snapshot.cluster_catalogs().gap("").is_some()) {
            selected.push(unseen);
        }
        if selected.is_empty() {
            let message = "it selects no catalog that is available".to_owned();
            forecast.strand(
                doctor::CATALOG_MISSING,
                message,
                "create one, or correct its selector",
            );
            return None;
        }
        for &number in &selected {
            let Ok(contents) = catalogs.read(number) else {
                forecast.misses_catalog(catalogs, number);
                return None;
            };
            let Some(package) = contents.catalog.package(&self.extension.package) else { continue };
            // One stand-in for several catalogs is one catalog, and no rival of itself.
            let listed = &catalogs.all[number];
            let is_twin = |&(other, _): &(usize, &Package)| {
                listed.is_stood_in
                    && catalogs.all[other].priority == listed.priority
                    && catalogs.read(other).is_ok_and(|other| other.source == contents.source)
            };
            if !self.packages.iter().any(is_twin) {
                self.packages.push((number, package));
            }
        }
        if self.packages.is_empty() {
            let names = listed(selected.iter().map(|&number| &catalogs.all[number].id), 3);
            forecast.lacks_package(format!("the catalog {names}").trim_end());
            return None;
        }
        let name = forecast.running.map_or("", |running| &running.bundle.name);
        let mut with_running = self.packages.iter().filter(|(_, own)| own.bundle(name).is_some());
        forecast.catalog = Some(with_running.next().unwrap_or(&self.packages[0]).0);
        forecast.running =
            forecast.running.map(|own| Candidate { catalog: forecast.catalog, ..own });
        Some(())
    }

    fn graph_with_highest_head(&mut self) -> Option<Graph<'s>> {
        let (wanted, mut best) = (&self.extension.channels, None::<Graph>);
        for (_, package) in &self.packages {
            let channels = package.channels.iter();
            for channel in channels.filter(|own| wanted.is_empty() || wanted.contains(&own.name)) {
                let Some(graph) = Graph::new(package, channel, Olm::V1, &[]) else { continue };
                let is_higher = |best: &Graph| {
                    version::by_release(graph.head().version, best.head().version).is_gt()
                };
                if best.as_ref().is_none_or(is_higher) {
                    best = Some(graph);
                }
            }
        }
        if best.is_none() {
            self.forecast.lacks_channel(self.packages[0].1, &wanted.join(" or "));
        }
        best
    }

    fn sources(&self, range: Option<&Constraint>) -> Vec<Source<'s>> {
        let mut sources = Vec::new();
        for &(number, package) in &self.packages {
            let catalog = (number, self.survey.catalogs.all[number].priority);
            sources.push(Source::new(catalog, package, &self.extension.channels, range));
        }
        sources
    }

    /// Fills the path. `None` if it ends in an error that has been reported.
    fn follow(&mut self, sources: &[Source<'s>]) -> Option<()> {
        let (catalogs, forecast) = (self.survey.catalogs, &mut self.forecast);
        for _ in 0..limits::MAX_UPGRADE_STEPS {
            let last = forecast.last().map(|last| last.bundle);
            let next = match v1::resolve(
                sources,
                last.filter(|_| !self.extension.is_self_certified),
            ) {
                Ok(next) => next,
                Err(Refusal::NoBundle) => return Some(()),
                Err(Refusal::Ambiguous(rivals)) => {
                    let [first, second] = rivals.map(|number| &catalogs.all[number].id);
                    let message = format!(
                        "the catalogs {first} and {second} both offer it, with the same priority"
                    );
                    let fix = "give the extension a selector, or one catalog a higher priority";
                    forecast.strand(doctor::CATALOG_AMBIGUOUS, message, fix);
                    return None;
                }
            };
            let is_repeated = forecast.path.iter().any(|earlier| earlier.is(&next));
            if is_repeated || last.is_some_and(|last| last.version == next.bundle.version) {
                return Some(());
            }
            if forecast.path.is_empty() {
                forecast.expect(next);
                forecast.catalog = next.catalog;
            }
            forecast.path.push(next);
        }
        forecast.cannot_resolve(catalogs, Obstacle::PastLimit);
        None
    }

    /// `goal` is what a first install would get.
    fn lacks_edge_to(&mut self, goal: Candidate<'s>, last: Candidate<'s>) {
        let between = |own: &Candidate| {
            last.bundle.version < own.bundle.version && own.bundle.version < goal.bundle.version
        };
        if let Some(step) = v1::resolve(&self.sources(None), Some(last.bundle)).ok().filter(between)
        {
            let [from, step, to] = [last, step, goal].map(version_of);
            let message = format!(
                "no edge leads from {} to {to}, and its range leaves out {step}",
                named(last)
            );
            let fix = format!(
                "ask for the range '>={from} <={to}', so that OLM goes through the versions between"
            );
            return self.forecast.strand(doctor::NO_UPGRADE_PATH, message, &fix);
        }
        let Some(package) = self.survey.catalogs.package_of(goal) else { return };
        let wanted = &self.extension.channels;
        let channels =
            package.channels.iter().filter(|own| wanted.is_empty() || wanted.contains(&own.name));
        let mut with_goal =
            channels.filter(|own| own.entries.iter().any(|entry| entry.name == goal.bundle.name));
        match with_goal.find_map(|channel| Graph::new(package, channel, Olm::V1, &[last.bundle])) {
            Some(graph) => self.forecast.lacks_edge(&graph),
            None => {
                let message = format!("no edge leads from {} to {}", named(last), version_of(goal));
                self.forecast.strand(codes::STRANDED, message, "have the catalog add one");
            }
        }
    }
}
