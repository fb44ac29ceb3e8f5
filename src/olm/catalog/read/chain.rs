//! What `opm` asks of a channel's edges: one head, and from there a chain of `replaces` with no
//! cycle, which reaches each entry that is not skipped. A `skipRange` does not count.

use std::collections::BTreeMap;

use super::flaws::Reporter;
use crate::base::text::listed;
use crate::olm::catalog::Entry;
use crate::olm::shown::brief;
use crate::olm::version::Version;

const MAX_LISTED: usize = 5;

type VersionOf<'v> = &'v dyn Fn(&str) -> Option<&'v Version>;

/// Entries go by their places in the channel.
struct Graph<'g> {
    entries: &'g [Entry],
    places: BTreeMap<&'g str, usize>,
    is_skipped: Vec<bool>,
    version_of: VersionOf<'g>,
}

/// Returns whether `opm` takes the entries, of which there is at least one.
pub fn check<'c>(entries: &'c [Entry], version_of: VersionOf<'c>, report: &mut Reporter) -> bool {
    let mut places = BTreeMap::new();
    for (place, entry) in entries.iter().enumerate() {
        places.insert(entry.name.as_str(), place);
    }
    let (mut is_skipped, mut is_head) = (vec![false; entries.len()], vec![true; entries.len()]);
    for entry in entries {
        for place in entry.named().filter_map(|name| places.get(name)) {
            is_head[*place] = false;
        }
        for place in entry.skips.iter().filter_map(|name| places.get(name.as_str())) {
            is_skipped[*place] = true;
        }
    }
    let graph = Graph { entries, places, is_skipped, version_of };
    let heads: Vec<_> = (0..entries.len()).filter(|&place| is_head[place]).collect();
    let (entry, message, fix) = match heads[..] {
        [] => graph.no_head(),
        [head] => match graph.broken_chain(head) {
            Some(flaw) => flaw,
            None => return true,
        },
        _ => graph.several_heads(&heads),
    };
    report.invalid(&entries[entry].origin, &message, &fix);
    false
}

/// The entry to point at, a message and a fix.
type Problem = (usize, String, String);

impl Graph<'_> {
    fn name(&self, place: usize) -> String {
        brief(&self.entries[place].name)
    }

    fn names(&self, places: &[usize]) -> String {
        listed(places.iter().map(|&place| self.name(place)), MAX_LISTED)
    }

    fn version(&self, place: usize) -> Option<&Version> {
        (self.version_of)(&self.entries[place].name)
    }

    fn replaced(&self, place: usize) -> Option<usize> {
        self.places.get(self.entries[place].replaces.as_str()).copied()
    }

    /// The entries from `head` on, up to one that is skipped or comes again, and which those are.
    fn chain(&self, head: usize) -> (Vec<usize>, Vec<bool>) {
        let (mut chain, mut is_reached) = (Vec::new(), vec![false; self.entries.len()]);
        let mut next = Some(head);
        while let Some(place) = next.filter(|&place| !is_reached[place] && !self.is_skipped[place])
        {
            chain.push(place);
            is_reached[place] = true;
            next = self.replaced(place);
        }
        (chain, is_reached)
    }

    fn no_head(&self) -> Problem {
        let message = "the channel has no head, since each entry is replaced or skipped";
        let everything: Vec<_> = (0..self.entries.len()).collect();
        self.cycle(&everything, message)
    }

    /// The edge to blame is one that does not lead up from a lower version.
    fn cycle(&self, among: &[usize], message: &str) -> Problem {
        for &place in among {
            for &named in self.entries[place].named().filter_map(|name| self.places.get(name)) {
                let is_backward =
                    self.version(place).is_some_and(|own| self.version(named) > Some(own));
                if named == place || is_backward {
                    let (own, other) = (self.name(place), self.name(named));
                    let other = if named == place { "itself" } else { &other };
                    let fix =
                        format!("let `replaces` and `skips` of {own} name only older bundles");
                    return (place, format!("{message}: {own} names {other}"), fix);
                }
            }
        }
        let fix = "let each entry replace and skip only older bundles";
        (among[0], message.to_owned(), fix.to_owned())
    }

    fn broken_chain(&self, head: usize) -> Option<Problem> {
        let (chain, is_reached) = self.chain(head);
        let last = *chain.last()?;
        if self.replaced(last).is_some_and(|place| is_reached[place]) {
            return Some(self.cycle(&chain, "the chain of `replaces` has a cycle"));
        }
        let is_stranded = |&place: &usize| !is_reached[place] && !self.is_skipped[place];
        let stranded: Vec<_> = (0..self.entries.len()).filter(is_stranded).collect();
        let newest = *stranded.iter().max_by_key(|&&place| self.version(place))?;
        let (names, end) = (self.names(&stranded), self.name(last));
        let mut message = format!(
            "no entry skips {names}, and the chain of `replaces` from the head ends at {end}"
        );
        if let Some(skipped) = self.replaced(last) {
            message += &format!(": it replaces {}, which is skipped", self.name(skipped));
        }
        let fix = match self.successor(&chain, newest) {
            Some(successor) => format!("add {names} to the `skips` of {}", self.name(successor)),
            None => "let a newer entry skip each, or put it into the chain".to_owned(),
        };
        Some((newest, message, fix))
    }

    fn several_heads(&self, heads: &[usize]) -> Problem {
        let newest = heads.iter().copied().max_by_key(|&place| self.version(place)).unwrap_or(0);
        let older = heads.iter().copied().find(|&place| place != newest).unwrap_or(0);
        let (count, names) = (heads.len(), self.names(heads));
        let message =
            format!("the channel has {count} heads, which nothing replaces or skips: {names}");
        let (chain, is_reached) = self.chain(newest);
        let needs_its_edge = self.replaced(older).is_some_and(|place| !is_reached[place]);
        let name = self.name(older);
        let (place, fix) = match self.successor(&chain, older).filter(|_| count == 2) {
            Some(next) if self.entries[next].replaces.is_empty() => {
                (next, format!("set `replaces: {name}` in the entry {}", self.name(next)))
            }
            Some(next) if self.replaced(next).is_none() => {
                let (own, absent) = (self.name(next), brief(&self.entries[next].replaces));
                let keep = format!("move {absent} to its `skips` if that was ever published");
                (next, format!("set `replaces: {name}` in the entry {own}, and {keep}"))
            }
            Some(next) if !needs_its_edge => {
                (next, format!("add {name} to the `skips` of {}", self.name(next)))
            }
            _ => {
                (older, "name each but the newest in `replaces` or `skips` of a newer entry".into())
            }
        };
        (place, message, fix)
    }

    /// The last entry of the chain that is known to be newer than the one at `place`.
    fn successor(&self, chain: &[usize], place: usize) -> Option<usize> {
        let version = self.version(place)?;
        chain.iter().copied().take_while(|&link| self.version(link) > Some(version)).last()
    }
}
