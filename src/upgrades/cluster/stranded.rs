//! Why a version never reaches its head, and what its admin can do.

use super::catalogs::Catalogs;
use super::forecast::{Forecast, State, named, version_of};
use crate::base::limits;
use crate::base::text::listed;
use crate::olm::catalog::Package;
use crate::olm::graph::Graph;
use crate::olm::resolver::{Candidate, Obstacle};
use crate::olm::shown::brief;
use crate::report::codes::{Code, check, doctor, upgrades as codes};

const CHANNELS_SHOWN: usize = 5;

impl<'s> Forecast<'s> {
    /// A first install fails where an upgrade merely never comes.
    pub fn strand(&mut self, code: Code, message: String, fix: &str) {
        let state = if self.last().is_some() { State::Stranded } else { State::WouldFail };
        self.report(state, code, message, fix);
    }

    pub fn lacks_package(&mut self, catalog: &str) {
        let message = format!("{catalog} has no package {}", brief(self.install.package));
        let fix = "add the package to that catalog or its mirror, or use a catalog that has it";
        self.strand(codes::PACKAGE_REMOVED, message, fix);
    }

    pub fn lacks_channel(&mut self, package: &'s Package, channel: &str) {
        let (name, channel) = (brief(&package.name), brief(channel));
        let others = listed(package.channels.iter().map(|own| brief(&own.name)), CHANNELS_SHOWN);
        let message = format!("the catalog has no channel {channel} of {name}, only {others}");
        let fix = self.or_change_channel(package, "add the channel to the catalog or its mirror");
        self.strand(codes::CHANNEL_REMOVED, message, &fix);
    }

    /// No edge leads on from its last version. `graph` is that of its channel, with that version.
    pub fn lacks_edge(&mut self, graph: &Graph<'s>) {
        let Some(last) = self.last() else {
            let message =
                format!("OLM may install nothing of the channel {}", brief(&graph.channel.name));
            return self.strand(doctor::NO_SUCH_VERSION, message, "subscribe to another channel");
        };
        let (own, channel) = (named(last), brief(&graph.channel.name));
        let (node, head) = (graph.node(&last.bundle.name), graph.head());
        let is_listed = node.is_some_and(|node| node.entry.is_some());
        if !is_listed && last.bundle.version.as_ref().is_some_and(|own| own >= head.version) {
            let message =
                format!("it runs {own}, and the channel {channel} ends at {}", head.version);
            return self.report(State::Ahead, codes::CATALOG_BEHIND, message, "update the catalog");
        }
        let add_edge = format!(
            "have the catalog add an edge, as with {} in the skips of {}",
            brief(&last.bundle.name),
            brief(head.name())
        );
        let (why, fix) = if is_listed {
            ("has no edge that OLM follows from it".to_owned(), add_edge)
        } else {
            let mut later =
                graph.nodes.iter().filter(|own| Some(own.version) > last.bundle.version.as_ref());
            let oldest = later.find(|own| own.entry.is_some()).unwrap_or(head).version;
            let why = format!(
                "has neither that version nor an edge from it, as after a mirror was pruned; its \
                 next one is {oldest}"
            );
            (why, format!("mirror the versions between them again; or {add_edge}"))
        };
        let message = format!("{own} never reaches {}: the channel {channel} {why}", head.version);
        let fix = self.or_change_channel(graph.package, &fix);
        self.strand(codes::STRANDED, message, &fix);
    }

    /// Adds the channels that take its last version to a head that is not lower.
    fn or_change_channel(&self, package: &'s Package, fix: &str) -> String {
        let mut ways = Vec::new();
        for channel in package.channels.iter().take(limits::MAX_CHANNELS_TRIED) {
            if let Some(Candidate { bundle, .. }) = self.last()
                && let Some(graph) = Graph::new(package, channel, self.install.olm(), &[bundle])
                && graph
                    .node(&bundle.name)
                    .is_some_and(|own| !own.is_stranded && own.version <= graph.head().version)
            {
                ways.push(format!("{} (up to {})", brief(&channel.name), graph.head().version));
            }
        }
        match listed(ways, CHANNELS_SHOWN).as_str() {
            "" => fix.to_owned(),
            ways => format!("change to a channel that upgrades it: {ways}; or {fix}"),
        }
    }

    /// The resolver does not take the edge to `next`.
    pub fn is_held(&mut self, catalogs: &Catalogs, next: Candidate, obstacle: Obstacle) {
        let Some((mut code, why, mut fix)) = explain(obstacle) else {
            return self.cannot_resolve(catalogs, obstacle);
        };
        if let Obstacle::Unmet { by, holder: Some(holder), .. } = obstacle
            && holder.package == next.package
            && by.package != next.package
        {
            code = codes::PINNED_BY_DEPENDENT;
            fix = format!(
                "upgrade {}, perhaps through another channel, to a version that allows it; or \
                 remove it",
                brief(by.package)
            );
        }
        let stays = self.last().map(named).unwrap_or_default();
        let message = format!("{stays} is never upgraded to {}: {why}", version_of(next));
        self.strand(code, message, &fix);
    }

    /// For an obstacle that is cpb's, and not OLM's.
    pub fn cannot_resolve(&mut self, catalogs: &Catalogs, obstacle: Obstacle) {
        match obstacle {
            Obstacle::Unread(number) => self.misses_catalog(catalogs, number),
            _ => {
                let message =
                    "its namespace has too many operators, versions or conflicts to resolve";
                self.report(State::NotSeen, check::PAST_LIMIT, message, "try it on a test cluster");
            }
        }
    }
}

/// The code, the cause and the fix. `None` for an obstacle that is cpb's.
pub fn explain(obstacle: Obstacle) -> Option<(Code, String, String)> {
    Some(match obstacle {
        Obstacle::Unmet { by, requirement, holder } => {
            let needs = format!("{} requires {requirement}", named(by));
            let (why, fix) = match holder {
                Some(holder) => (
                    format!("{needs}, which {} does not meet", named(holder)),
                    format!(
                        "give {} a way to a version that does, as by another channel",
                        brief(holder.package)
                    ),
                ),
                None => (
                    format!("{needs}, which no catalog of the namespace offers"),
                    "add that to the catalog or its mirror".to_owned(),
                ),
            };
            (check::UNMET_DEPENDENCY, why, fix)
        }
        Obstacle::Conflict { candidate, holder, api } => {
            let both = format!("{} and {}", named(candidate), named(holder));
            let why = match api {
                Some(api) => format!("{both} both provide {api}"),
                None => format!("{both} are of one package"),
            };
            let fix =
                "a namespace can have only one of them; `cpb doctor` tells how to keep the data";
            (doctor::PROVIDER_CONFLICT, why, fix.to_owned())
        }
        Obstacle::Unread(_) | Obstacle::PastLimit => return None,
    })
}
