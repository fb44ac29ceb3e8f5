//! The path of a ClusterExtension under OLM v1.

use super::forecast::{Forecast, State, named, version_of};
use super::install::Install;
use super::survey::Survey;
use crate::base::text::listed;
use crate::cluster::objects::{Extension, Id};
use crate::olm::catalog::{Channel, Package};
use crate::olm::graph::Graph;
use crate::olm::resolver::v1::{self, Path, Refusal, Source};
use crate::olm::resolver::{Candidate, Obstacle};
use crate::olm::shown::brief;
use crate::olm::target::Olm;
use crate::olm::version;
use crate::olm::version_constraint::Constraint;
use crate::report::codes::{doctor, upgrades as codes};

struct Resolution<'s> {
    survey: &'s Survey<'s>,
    extension: &'s Extension,
    range: Option<Constraint>,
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
    let range = extension.range.as_deref().and_then(Constraint::parse);
    let mut resolution = Resolution { survey, extension, range, packages: Vec::new(), forecast };
    resolution.resolve();
    resolution.forecast
}

impl<'s> Resolution<'s> {
    fn resolve(&mut self) -> Option<()> {
        self.find_packages()?;
        let Some(head) = self.head() else {
            self.forecast.lacks_channel(self.packages[0].1, &self.extension.channels.join(" or "));
            return None;
        };
        self.forecast.head = Some(version_of(head));
        if self.extension.range.is_some() && self.range.is_none() {
            let message = "its spec.source.catalog.version is no range of versions".to_owned();
            self.forecast.strand(doctor::EXTENSION_INVALID, message, "correct it");
            return None;
        }
        let sources = self.sources(self.range.as_ref());
        let Some(goal) = v1::goal(&sources) else {
            let message = format!("no version on offer is within its range, {}", self.range_text());
            let fix = "widen spec.source.catalog.version, or add such a version to the catalog";
            self.forecast.strand(doctor::NO_SUCH_VERSION, message, fix);
            return None;
        };
        let Path { steps, end } = self.follow(&sources);
        if let Some(first) = steps.first().or(end.as_ref().ok()) {
            self.forecast.catalog = first.catalog;
        }
        match (steps.first(), &mut self.forecast.running, &end) {
            (Some(&next), ..) => self.forecast.expect(next),
            (None, Some(running), Ok(kept)) => running.catalog = kept.catalog,
            _ => {}
        }
        self.forecast.path = steps;
        self.explain_end(end, goal, head)
    }

    /// Why its path ends where it does. `goal` is what a first install would get.
    fn explain_end(
        &mut self,
        end: Result<Candidate, Refusal>,
        goal: Candidate<'s>,
        head: Candidate<'s>,
    ) -> Option<()> {
        let catalogs = self.survey.catalogs;
        let last = self.forecast.last();
        let is_below = |other| last.is_some_and(|last| is_lower(last, other));
        match end {
            Err(Refusal::PastLimit) => self.forecast.cannot_resolve(catalogs, Obstacle::PastLimit),
            Err(Refusal::Ambiguous(rivals)) => {
                let [first, second] = rivals.map(|number| &catalogs.all[number].id);
                let message = format!(
                    "the catalogs {first} and {second} both offer it, with the same priority"
                );
                let fix = "give the extension a selector, or one catalog a higher priority";
                self.forecast.strand(doctor::CATALOG_AMBIGUOUS, message, fix);
            }
            Ok(_) if !is_below(head) => {}
            _ if is_below(goal) => self.lacks_edge(last?, goal),
            Ok(_) => self.is_pinned(last?, head),
            Err(_) if !self.allows(last?) => {
                let message = format!(
                    "its range, {}, leaves out {}, and no edge leads down to {}",
                    self.range_text(),
                    named(last?),
                    version_of(goal)
                );
                let fix = "let spec.source.catalog.version include the version that runs; or, if \
                    the operator can be downgraded, set upgradeConstraintPolicy to SelfCertified";
                self.forecast.strand(doctor::NO_UPGRADE_PATH, message, fix);
            }
            Err(_) if is_below(head) && self.allows(head) => self.lacks_edge(last?, head),
            Err(_) => {
                let message = format!(
                    "OLM cannot resolve it: {} is not on offer, and its channels and its range \
                     have nothing newer than {}",
                    named(last?),
                    version_of(goal)
                );
                let fix = "update the catalog, or correct the extension's channels or version";
                self.forecast.report(State::Ahead, codes::CATALOG_BEHIND, message, fix);
            }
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

    fn channels(&self, package: &'s Package) -> impl Iterator<Item = &'s Channel> + use<'s> {
        let wanted = &self.extension.channels;
        package.channels.iter().filter(|own| wanted.is_empty() || wanted.contains(&own.name))
    }

    /// The highest of its channels. catalogd also serves a channel that has none.
    fn head(&self) -> Option<Candidate<'s>> {
        let mut highest = None;
        for &(number, package) in &self.packages {
            for channel in self.channels(package) {
                let Some(graph) = Graph::new(package, channel, Olm::V1, &[]) else { continue };
                let head = Candidate::new(number, package, &channel.name, graph.head().bundle);
                if highest.is_none_or(|highest| is_lower(highest, head)) {
                    highest = Some(head);
                }
            }
        }
        highest.or_else(|| v1::goal(&self.sources(None)))
    }

    fn sources(&self, range: Option<&Constraint>) -> Vec<Source<'s>> {
        let mut sources = Vec::new();
        for &(number, package) in &self.packages {
            let catalog = (number, self.survey.catalogs.all[number].priority);
            sources.push(Source::new(catalog, package, &self.extension.channels, range));
        }
        sources
    }

    fn follow(&self, sources: &[Source<'s>]) -> Path<'s> {
        let running = self.forecast.running.map(|running| running.bundle);
        v1::follow(sources, running, self.extension.is_self_certified)
    }

    fn allows(&self, Candidate { bundle, .. }: Candidate) -> bool {
        let both = self.range.as_ref().zip(bundle.version.as_ref());
        both.is_none_or(|(range, version)| range.allows(version))
    }

    fn range_text(&self) -> String {
        brief(self.extension.range.as_deref().unwrap_or("*"))
    }

    fn is_pinned(&mut self, last: Candidate, head: Candidate) {
        let (why, change) = if !self.allows(head) {
            (&*format!("its range is {}", self.range_text()), "widen spec.source.catalog.version")
        } else if head.bundle.is_deprecated {
            ("that is deprecated", "ask for that version by its number")
        } else {
            ("a catalog of a higher priority has no newer one", "select the catalog that has it")
        };
        let message =
            format!("{} does not go on to {}, since {why}", named(last), version_of(head));
        let fix = format!("nothing, if that is meant; else {change}");
        self.forecast.report(State::Pinned, codes::VERSION_PINNED, message, fix);
    }

    fn lacks_edge(&mut self, last: Candidate<'s>, goal: Candidate<'s>) {
        let [from, to] = [self.forecast.running.unwrap_or(last), goal].map(version_of);
        let no_edge = format!("no edge leads from {} to {to}", named(last));
        let wider = format!(">={from} <={to}");
        let steps = self.follow(&self.sources(Constraint::parse(&wider).as_ref())).steps;
        if steps.last().is_some_and(|end| end.is(&goal))
            && let Some(&left_out) = steps.iter().find(|&&step| !self.allows(step))
        {
            let message = format!("{no_edge}, and its range leaves out {}", version_of(left_out));
            let fix = format!(
                "set spec.source.catalog.version to '{wider}', so that OLM goes through the \
                 versions between"
            );
            return self.forecast.strand(doctor::NO_UPGRADE_PATH, message, &fix);
        }
        if let Some(package) = self.survey.catalogs.package_of(goal) {
            for channel in self.channels(package) {
                let graph = Graph::new(package, channel, Olm::V1, &[last.bundle]);
                if let Some(graph) = graph.filter(|own| own.head().name() == goal.bundle.name) {
                    return self.forecast.lacks_edge(&graph);
                }
            }
        }
        let fix = "have the catalog add one; or, if the operator can take that step, set \
            upgradeConstraintPolicy to SelfCertified";
        self.forecast.strand(codes::STRANDED, no_edge, fix);
    }
}

fn is_lower(first: Candidate, second: Candidate) -> bool {
    let versions = first.bundle.version.as_ref().zip(second.bundle.version.as_ref());
    versions.is_some_and(|(first, second)| version::by_release(first, second).is_lt())
}
