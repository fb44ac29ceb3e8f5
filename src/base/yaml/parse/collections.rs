//! Lists and maps as Kubernetes makes them: keys become strings, `<<` merges, the last key wins.

use super::Parser;
use crate::base::yaml::document::{Ambiguity, Kind, Node};
use crate::base::yaml::scalar::type_of_plain;
use crate::base::yaml::{Dialect, Error};

impl Parser<'_> {
    /// Makes a collection of the children that `fill` reads.
    pub(super) fn collection(
        &mut self,
        kind: Kind,
        fill: fn(&mut Self) -> Result<(), Error>,
    ) -> Result<Node, Error> {
        let first = self.children.len();
        self.tally.depth += 1;
        fill(self)?;
        self.tally.depth -= 1;
        Ok(self.document.close(kind, &mut self.children, first, self.scanner.text.as_bytes()))
    }

    pub(super) fn add_field(&mut self, key: Node, value: Node) -> Result<(), Error> {
        let key = match key.kind {
            Kind::String if self.is_merge_key(key) => return self.merge(key, value),
            Kind::String => key,
            Kind::List | Kind::Map if self.dialect == Dialect::Tolerant => return Ok(()),
            Kind::List | Kind::Map => {
                let message = "a key is a list or a map; quote a value that starts with {{";
                return Err(Error::invalid(key.line as usize, message));
            }
            _ => self.key_as_string(key),
        };
        self.children.extend([key, Node { line: key.line, ..value }]);
        Ok(())
    }

    fn is_merge_key(&self, key: Node) -> bool {
        key.is_plain && !key.is_copy && &self.scanner.text.as_bytes()[key.range()] == b"<<"
    }

    fn key_as_string(&mut self, key: Node) -> Node {
        match type_of_plain(&self.scanner.text[key.range()]).as_key() {
            Some(name) => self.with_text(Node { kind: Kind::String, ..key }, &name),
            None => {
                self.may_lack_json_form = true;
                key
            }
        }
    }

    fn merge(&mut self, key: Node, value: Node) -> Result<(), Error> {
        self.document.ambiguity.get_or_insert(Ambiguity::MergeKey);
        let is_tolerant = self.dialect == Dialect::Tolerant;
        let is_list = value.kind == Kind::List && (!value.is_copy || is_tolerant);
        // go-yaml visits neither a `<<` nor the list after it.
        self.tally.budget.visited -= if is_list { 2 } else { 1 };
        let sources = if is_list { &self.document.nodes[value.range()] } else { &[value] };
        // Of several maps, the first wins.
        for source in sources.iter().rev() {
            if source.kind == Kind::Map {
                let fields = &self.document.nodes[source.range()];
                self.tally.count_merged(fields.len(), key.line)?;
                self.children.extend(fields.iter().map(|&node| Node { is_copy: true, ..node }));
            } else if !is_tolerant {
                let message = "<< takes a map, an alias of a map, or a list of these written out";
                return Err(Error::invalid(key.line as usize, message));
            }
        }
        Ok(())
    }

    /// Refuses what JSON cannot hold. It does no harm in a field that a later one has replaced.
    pub(super) fn ensure_json_form(&self, node: Node, is_key: bool) -> Result<(), Error> {
        let refuse = |message| Err(Error::invalid(node.line as usize, message));
        match node.kind {
            Kind::String => Ok(()),
            _ if is_key => refuse("a key is empty, null or too large a number: quote it"),
            Kind::Float if !type_of_plain(&self.scanner.text[node.range()]).is_finite() => {
                refuse("JSON has no such number; quote it")
            }
            Kind::List | Kind::Map => {
                for (index, &child) in self.document.nodes[node.range()].iter().enumerate() {
                    self.ensure_json_form(child, node.kind == Kind::Map && index % 2 == 0)?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
