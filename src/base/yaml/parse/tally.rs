//! A document's anchors, and how much of each limit it has used.

use std::collections::BTreeMap;

use crate::base::limits;
use crate::base::yaml::Error;
use crate::base::yaml::alias_budget::AliasBudget;
use crate::base::yaml::document::Node;

#[derive(Default)]
pub struct Tally<'s> {
    /// The collections that are open.
    pub depth: usize,
    /// The text of all scalars, with what aliases stand for.
    pub text_bytes: u64,
    pub budget: AliasBudget,
    /// The latest anchor of each name.
    names: BTreeMap<&'s str, u32>,
    /// None while the anchor's value is being read.
    anchors: Vec<Option<Anchored>>,
    values: u64,
    aliased_bytes: u64,
    /// The greatest depth since the innermost open anchor.
    max_depth: usize,
}

/// A value, with the cost of repeating it. The limits keep each number within 32 bits.
#[derive(Clone, Copy)]
struct Anchored {
    node: Node,
    visits: u32,
    text_bytes: u32,
    height: u32,
}

/// The counts from before an anchor's value.
pub struct OpenAnchor {
    index: usize,
    visits: u64,
    text_bytes: u64,
    max_depth: usize,
}

impl<'s> Tally<'s> {
    #[inline(always)]
    pub fn count_value(&mut self, line: u32) -> Result<(), Error> {
        self.budget.visited += 1;
        self.values += 1;
        self.max_depth = self.max_depth.max(self.depth);
        self.check(line)
    }

    /// A merge copies fields, so they take memory as if they were written again.
    pub fn count_merged(&mut self, values: usize, line: u32) -> Result<(), Error> {
        self.values += values as u64;
        self.check(line)
    }

    pub fn open_anchor(&mut self, name: &'s str) -> OpenAnchor {
        let index = self.anchors.len();
        self.names.insert(name, index as u32);
        self.anchors.push(None);
        let max_depth = std::mem::replace(&mut self.max_depth, self.depth);
        OpenAnchor { index, visits: self.budget.visited, text_bytes: self.text_bytes, max_depth }
    }

    pub fn close_anchor(&mut self, before: OpenAnchor, node: Node) {
        self.anchors[before.index] = Some(Anchored {
            node,
            visits: (self.budget.visited - before.visits) as u32,
            text_bytes: (self.text_bytes - before.text_bytes) as u32,
            height: (self.max_depth - self.depth) as u32,
        });
        self.max_depth = self.max_depth.max(before.max_depth);
    }

    pub fn alias(&mut self, name: &str, line: u32) -> Result<Node, Error> {
        let invalid = |message| Error::invalid(line as usize, message);
        let index = self.names.get(name).ok_or_else(|| {
            invalid("an alias names no anchor above it; quote a value that starts with *")
        })?;
        let anchored = self.anchors[*index as usize]
            .ok_or_else(|| invalid("an alias names a value that holds it"))?;
        self.budget.expand(anchored.visits.into());
        self.text_bytes += u64::from(anchored.text_bytes);
        self.aliased_bytes += u64::from(anchored.text_bytes);
        self.max_depth = self.max_depth.max(self.depth + anchored.height as usize);
        self.count_value(line)?;
        Ok(Node { is_copy: true, line, ..anchored.node })
    }

    fn check(&self, line: u32) -> Result<(), Error> {
        let message = if self.max_depth > limits::MAX_YAML_DEPTH {
            return Err(Error::too_deep(line as usize));
        } else if self.values > limits::MAX_YAML_VALUES {
            return Err(Error::too_many_values(line as usize, limits::MAX_YAML_VALUES));
        } else if self.budget.is_exceeded() {
            "aliases expand past the limit of Kubernetes' YAML decoder".to_owned()
        } else if self.aliased_bytes > limits::MAX_YAML_ALIAS_BYTES {
            format!("aliases expand past the limit of {} bytes", limits::MAX_YAML_ALIAS_BYTES)
        } else {
            return Ok(());
        };
        Err(Error::past_limit(line as usize, message))
    }
}
