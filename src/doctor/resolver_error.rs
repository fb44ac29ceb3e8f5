//! Reads the resolver's message: a list of the constraints that cannot hold together.

use crate::cluster::objects::Id;

/// Of a chain of dependencies. No real one is as long.
const MAX_LINKS: usize = 20;

#[derive(Debug, PartialEq, Eq)]
pub enum ResolverError<'m> {
    /// These could not be read.
    Catalogs(Vec<Id>),
    /// A Subscription, and what it asks for in vain.
    NotFound(&'m str, Missing<'m>),
    /// A bundle, and what it needs.
    Dependency(&'m str, &'m str),
    Conflict(Conflict<'m>),
    Other,
}

/// Bundles that cannot be installed together.
#[derive(Debug, PartialEq, Eq)]
pub struct Conflict<'m> {
    pub shared: Shared<'m>,
    pub bundles: Vec<&'m str>,
    /// The CSVs that no Subscription refers to.
    pub unreferenced: Vec<&'m str>,
    /// Set where a dependency on the shared package has a part in it.
    pub need: Option<Need<'m>>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Need<'m> {
    pub bundle: &'m str,
    pub range: &'m str,
    /// The channel and the name of each version in the conflict that is not installed.
    pub offers: Vec<(&'m str, &'m str)>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Missing<'m> {
    Catalog(Id),
    Package(&'m str),
    Channel(&'m str),
    Version(&'m str),
    /// The catalog has the channel, and nothing in it follows from what is installed.
    Candidate,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Shared<'m> {
    Package(&'m str),
    Api(&'m str),
}

impl<'m> ResolverError<'m> {
    pub fn parse(message: &'m str) -> Self {
        let catalogs = unread_catalogs(message);
        if !catalogs.is_empty() {
            return Self::Catalogs(catalogs);
        }
        let parsers = [not_found, conflict, dependency];
        parsers.iter().find_map(|parser| parser(message)).unwrap_or(Self::Other)
    }
}

/// The Subscriptions that have a part in it.
pub fn subscriptions_in(message: &str) -> impl Iterator<Item = &str> {
    words_after(message, "subscription ")
}

/// The CSV that a Subscription would get if nothing were in its way.
pub fn best_candidate<'m>(message: &'m str, subscription: &str) -> Option<&'m str> {
    candidates(message, subscription).first()?.rsplit('/').next()
}

/// The best version after `installed` that a Subscription may go to.
pub fn successor<'m>(message: &'m str, subscription: &str, installed: &str) -> Option<&'m str> {
    let last = candidates(message, subscription).pop()?;
    let is_current = last.starts_with("@existing/") && last.rsplit('/').next() == Some(installed);
    best_candidate(message, subscription).filter(|&best| is_current && best != installed)
}

/// Best first, each as `CATALOG/NAMESPACE/CHANNEL/NAME`, and then what is installed.
fn candidates<'m>(message: &'m str, subscription: &str) -> Vec<&'m str> {
    let phrase = format!("subscription {subscription} requires ");
    let (_, rest) = message.split_once(&phrase).unwrap_or_default();
    let words = rest.trim_start_matches("at least one of ").split([' ', ',']);
    let listed = words.filter(|word| !matches!(*word, "" | "or"));
    listed.take_while(|word| word.contains('/')).collect()
}

/// The word after each place where `phrase` stands.
fn words_after<'m>(message: &'m str, phrase: &'m str) -> impl Iterator<Item = &'m str> {
    message.split(phrase).skip(1).filter_map(|rest| rest.split([' ', ',', ':', ')', ']']).next())
}

fn unread_catalogs(message: &str) -> Vec<Id> {
    let pairs = |phrase| words_after(message, phrase).filter_map(|word| word.split_once('/'));
    let today = pairs("error using catalogsource ");
    let older = pairs("resolver cache from source ").map(|(name, namespace)| (namespace, name));
    let names = words_after(message, "error using catalog ");
    let oldest = words_after(message, "(in namespace ").zip(names);
    let ids = today.chain(older).chain(oldest).map(|(namespace, name)| Id::new(namespace, name));
    // The CSVs of a namespace are a source too.
    ids.filter(|id| !id.name.starts_with('@')).collect()
}

fn not_found(message: &str) -> Option<ResolverError<'_>> {
    let (_, rest) = message.split_once("no operators found ")?;
    let clause = rest.split(',').next()?;
    let after = |phrase| words_after(clause, phrase).next();
    // What somebody has typed may have a space in it.
    let typed = |start, end| clause.strip_prefix(start)?.split(end).next();
    let missing = match clause.split(' ').take(2).collect::<Vec<_>>()[..] {
        ["from", "catalog"] => {
            Missing::Catalog(Id::new(after("in namespace ")?, after("from catalog ")?))
        }
        ["in", "package"] => Missing::Package(typed("in package ", " in the catalog ")?),
        ["in", "channel"] => Missing::Channel(typed("in channel ", " of package ")?),
        ["with", "name"] => Missing::Version(typed("with name ", " in channel ")?),
        _ => Missing::Candidate,
    };
    let (_, subscription) = clause.rsplit_once("subscription ")?;
    Some(ResolverError::NotFound(subscription.trim(), missing))
}

fn dependency(message: &str) -> Option<ResolverError<'_>> {
    // In a chain, the last link is the one that has no candidate.
    let clauses = message.split("bundle ");
    let links: Vec<_> =
        clauses.filter_map(|link| link.split_once(" requires an operator ")).collect();
    let is_last = |(_, need): &&(&str, &str)| {
        let package = words_after(need, "with package: ").next();
        package.is_none_or(|name| {
            !links.iter().any(|(bundle, _)| bundle.starts_with(&format!("{name}.")))
        })
    };
    let (bundle, need) = links.iter().take(MAX_LINKS).find(is_last).or(links.first())?;
    let ends = [", subscription ", ", clusterserviceversion ", ", @existing"];
    let end = ends.iter().filter_map(|end| need.find(end)).min().unwrap_or(need.len());
    Some(ResolverError::Dependency(bundle, need[..end].trim_end_matches([',', ' '])))
}

fn conflict(message: &str) -> Option<ResolverError<'_>> {
    let (before, shared) = match message.split_once(" originate from package ") {
        Some((before, after)) => (before, Shared::Package(after.split(',').next()?)),
        None => {
            let (before, after) = message.split_once(" provide ")?;
            (before, Shared::Api(after.split(',').next()?))
        }
    };
    // `A, B and C`, each as CATALOG/NAMESPACE/CHANNEL/NAME, up to the end of the clause before.
    let (mut bundles, mut offers) = (Vec::new(), Vec::new());
    for item in before.rsplit([',', ':']).map(str::trim) {
        let words: Vec<_> = item.split(" and ").collect();
        if words.iter().any(|word| word.contains(' ') || !word.contains('/')) {
            break;
        }
        bundles.extend(words.iter().filter_map(|word| word.rsplit('/').next()));
        for word in words {
            if let [_, _, channel, name] = word.split('/').collect::<Vec<_>>()[..]
                && !channel.is_empty()
            {
                offers.push((channel, name));
            }
        }
    }
    bundles.sort_unstable();
    bundles.dedup();
    let clauses = message.split("clusterserviceversion ").skip(1);
    let clauses = clauses.filter_map(|clause| clause.split_once(" exists and is not referenced"));
    let unreferenced = clauses.map(|(name, _)| name).collect();
    let need = match shared {
        Shared::Package(package) => need(message, package, offers),
        Shared::Api(_) => None,
    };
    Some(ResolverError::Conflict(Conflict { shared, bundles, unreferenced, need }))
}

fn need<'m>(message: &'m str, package: &str, offers: Vec<(&'m str, &'m str)>) -> Option<Need<'m>> {
    let phrase =
        format!(" requires an operator with package: {package} and with version in range: ");
    let (before, after) = message.split_once(&phrase)?;
    Some(Need { bundle: before.rsplit(' ').next()?, range: after.split(',').next()?, offers })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_release_names_a_dead_catalog_in_its_own_way() {
        for message in [
            "error using catalogsource olm/dead: failed to list bundles",
            "[failed to populate resolver cache from source dead/olm: failed to list bundles]",
            "error using catalog dead (in namespace olm): failed to list bundles",
        ] {
            assert_eq!(
                ResolverError::parse(message),
                ResolverError::Catalogs(vec![Id::new("olm", "dead")])
            );
        }
        assert_eq!(
            ResolverError::parse("failed to populate resolver cache from source @existing/a: csv"),
            ResolverError::Other
        );
    }

    #[test]
    fn a_successor_counts_only_while_the_message_is_about_the_installed_version() {
        let message = "subscription a requires at least one of h/o/s/a.v4, h/o/s/a.v3 or \
            @existing/n//a.v2, subscription b requires @existing/n//b.v1, subscription c exists";
        assert_eq!(successor(message, "a", "a.v2"), Some("a.v4"));
        assert_eq!(successor(message, "a", "a.v4"), None);
        assert_eq!(successor(message, "b", "b.v1"), None);
    }

    #[test]
    fn the_last_link_of_a_chain_is_the_missing_one() {
        let message = "constraints not satisfiable: bundle a.v1 requires an operator with package: \
            b and with version in range: >1, bundle b.v2 requires an operator providing an API \
            with group: g, version: v1, kind: K, subscription a exists";
        let need = "providing an API with group: g, version: v1, kind: K";
        assert_eq!(ResolverError::parse(message), ResolverError::Dependency("b.v2", need));
    }

    #[test]
    fn a_conflict_is_told_from_the_clauses_around_it() {
        let message = "constraints not satisfiable: subscription a requires h/o/s/a.v1, \
            h/o/s/a.v1, h/o/t/a.v2 and @existing/n//b.v1 provide K (g/v1), clusterserviceversion \
            b.v1 exists and is not referenced by a subscription";
        let (shared, bundles) = (Shared::Api("K (g/v1)"), vec!["a.v1", "a.v2", "b.v1"]);
        assert_eq!(
            ResolverError::parse(message),
            ResolverError::Conflict(Conflict {
                shared,
                bundles,
                unreferenced: vec!["b.v1"],
                need: None
            })
        );
    }
}
