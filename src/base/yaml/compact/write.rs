//! Writes a graph in flow style.

use std::cmp::Reverse;
use std::fmt::{self, Write};

use super::graph::Graph;
use super::plan::{Step, walk};
use crate::base::yaml::emit::write_flow_string;

const NAME_LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

/// One line of `---`, and one that holds the rest. None if that is longer than `max_bytes`.
pub fn write(graph: &Graph, max_bytes: usize) -> Option<String> {
    let ranks = anchor_ranks(graph);
    let mut out = Bounded { text: String::new(), max_bytes };
    let mut result = out.write_str("---\n");
    walk(graph, &mut |step| result = result.and_then(|()| write_step(&mut out, step, &ranks)));
    result.and_then(|()| out.write_char('\n')).ok()?;
    Some(out.text)
}

fn write_step(out: &mut Bounded, step: Step, ranks: &[Option<u32>]) -> fmt::Result {
    match step {
        Step::Original(id) => {
            ranks[id as usize].map_or(Ok(()), |rank| write!(out, "&{} ", Name(rank)))
        }
        Step::Alias(id) => write!(out, "*{}", Name(ranks[id as usize].ok_or(fmt::Error)?)),
        Step::Text(text) => write_flow_string(out, text),
        Step::Verbatim(text) => out.write_str(text),
    }
}

/// Escapes and unshared repeats can make the output several times as long as the source.
struct Bounded {
    text: String,
    max_bytes: usize,
}

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let length = self.text.len() + text.len();
        if length > self.max_bytes {
            return Err(fmt::Error);
        }
        if length > self.text.capacity() {
            self.text.reserve_exact((2 * length).min(self.max_bytes) - self.text.len());
        }
        self.text.write_str(text)
    }
}

/// For each value that an alias names, its rank by how often, so that the most used get the
/// shortest names.
fn anchor_ranks(graph: &Graph) -> Vec<Option<u32>> {
    let (mut originals, mut uses) = (Vec::new(), vec![0_u32; graph.len()]);
    walk(graph, &mut |step| match step {
        Step::Original(id) => originals.push(id as usize),
        Step::Alias(id) => uses[id as usize] += 1,
        _ => {}
    });
    originals.retain(|&id| uses[id] > 0);
    originals.sort_by_key(|&id| Reverse(uses[id]));
    let mut ranks = vec![None; graph.len()];
    for (id, rank) in originals.into_iter().zip(0..) {
        ranks[id] = Some(rank);
    }
    ranks
}

/// Counts a, b, ... 9, aa, ab.
struct Name(u32);

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let base = NAME_LETTERS.len() as u32;
        if let Some(higher) = (self.0 / base).checked_sub(1) {
            Self(higher).fmt(out)?;
        }
        out.write_char(NAME_LETTERS[(self.0 % base) as usize].into())
    }
}
