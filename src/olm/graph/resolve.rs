//! Each OLM's choice of the next version. Both rank a channel's entries, and take the first that
//! has an edge from the running one.

use std::collections::BTreeSet;

use super::Graph;
use crate::olm::target::Olm;
use crate::olm::version::Range;

impl Graph<'_> {
    /// `None` if there is no head.
    pub(super) fn resolve(&mut self) -> Option<()> {
        self.head = self.find_head()?;
        let chain = self.follow_chain();
        let ranking = match self.olm {
            Olm::Classic => self.rank_as_classic(chain),
            Olm::V1 => self.rank_as_v1(),
        };
        self.choose_next(&ranking);
        let mut goals = vec![self.head];
        // v1 goes to a deprecated bundle only from another, so it ends where a new install does.
        if self.olm == Olm::V1 && self.head().bundle.is_deprecated {
            goals.extend(ranking.first());
        }
        self.mark_stranded(goals);
        self.ranking = ranking;
        Some(())
    }

    /// Of an entry, and not of a version that is merely running.
    fn entry_position(&self, name: &str) -> Option<usize> {
        self.position(name).filter(|&position| self.nodes[position].entry.is_some())
    }

    /// Also marks what is skipped. A `skipRange` counts for neither.
    fn find_head(&mut self) -> Option<usize> {
        let mut is_head: Vec<_> = self.nodes.iter().map(|node| node.entry.is_some()).collect();
        for entry in &self.channel.entries {
            if let Some(replaced) = self.entry_position(&entry.replaces) {
                is_head[replaced] = false;
            }
            for name in &entry.skips {
                if let Some(skipped) = self.entry_position(name) {
                    is_head[skipped] = false;
                    self.nodes[skipped].is_skipped = true;
                }
            }
        }
        is_head.iter().rposition(|&is_head| is_head)
    }

    /// As `sortChannel`: from the head along `replaces`, past what is skipped but without it.
    fn follow_chain(&mut self) -> Vec<usize> {
        let (mut chain, mut is_visited) = (Vec::new(), vec![false; self.nodes.len()]);
        let mut current = Some(self.head);
        while let Some(position) = current {
            if is_visited[position] {
                self.has_cycle = true;
                break;
            }
            is_visited[position] = true;
            let node = &mut self.nodes[position];
            if !node.is_skipped {
                node.is_on_chain = true;
                chain.push(position);
            }
            current = node.entry.and_then(|entry| self.entry_position(&entry.replaces));
        }
        chain
    }

    fn rank_as_classic(&self, mut chain: Vec<usize>) -> Vec<usize> {
        chain.retain(|&position| !self.has_cycle && !self.nodes[position].bundle.is_prohibited);
        chain
    }

    /// The highest version first, and what is deprecated after all else.
    fn rank_as_v1(&self) -> Vec<usize> {
        let mut ranking = Vec::new();
        for is_deprecated in [false, true] {
            for (position, node) in self.nodes.iter().enumerate().rev() {
                if node.entry.is_some() && node.bundle.is_deprecated == is_deprecated {
                    ranking.push(position);
                }
            }
        }
        ranking
    }

    /// Each entry in turn takes the versions that no better one has taken, so that a long channel
    /// of wide ranges does not cost the square of its length.
    fn choose_next(&mut self, ranking: &[usize]) {
        let versions: Vec<_> = self.nodes.iter().map(|node| node.version).collect();
        let mut undecided: BTreeSet<_> = (0..versions.len()).collect();
        for &candidate in ranking {
            let Some(entry) = self.nodes[candidate].entry else { continue };
            self.nodes[candidate].is_offered = true;
            let mut sources: Vec<_> =
                entry.named().filter_map(|name| self.position(name)).collect();
            if self.olm == Olm::V1 {
                // To stay is one of v1's choices, which is why it never downgrades.
                sources.push(candidate);
                sources.extend(self.renamed_to(candidate));
            }
            sources.retain(|source| undecided.remove(source));
            for span in
                Range::parse(&entry.skip_range).map_or(Vec::new(), |range| range.spans(&versions))
            {
                let start = sources.len();
                sources.extend(undecided.range(span));
                for source in &sources[start..] {
                    undecided.remove(source);
                }
            }
            for source in sources {
                self.nodes[source].next = (source != candidate).then_some(candidate);
            }
        }
    }

    /// Those that left the channel and have the version of this entry. v1 knows what is running by
    /// its version, so it takes the entry for them.
    fn renamed_to(&self, entry: usize) -> impl Iterator<Item = usize> {
        let version = self.nodes[entry].version;
        (entry + 1..self.nodes.len()).take_while(move |&position| {
            self.nodes[position].entry.is_none() && self.nodes[position].version == version
        })
    }

    fn mark_stranded(&mut self, mut reached: Vec<usize>) {
        let mut predecessors = vec![Vec::new(); self.nodes.len()];
        for (position, node) in self.nodes.iter_mut().enumerate() {
            node.is_stranded = true;
            if let Some(next) = node.next {
                predecessors[next].push(position);
            }
        }
        while let Some(position) = reached.pop() {
            self.nodes[position].is_stranded = false;
            reached.append(&mut predecessors[position]);
        }
    }
}
