//! Writes a document again in fewer bytes: in flow style, and with an alias for what repeats.
//!
//! Kubernetes has to decode the result to the same value, so it is read back and compared.

mod graph;
mod plan;
mod write;

use graph::Graph;

use super::document::Ambiguity;
use super::{Document, Error, Kind, parse};

/// Why a document is not re-encoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SkipReason(pub &'static str);

impl From<Error> for SkipReason {
    fn from(Error { is_past_limit, .. }: Error) -> Self {
        Self(if is_past_limit { "it is past a limit on YAML" } else { "it is not valid YAML" })
    }
}

/// The compact form of a map, within `max_bytes`: one line of `---`, and one that holds the rest.
pub fn compact(document: &Document, max_bytes: usize) -> Result<String, SkipReason> {
    if document.root().kind() != Kind::Map {
        return Err(SkipReason("a document is not a map"));
    }
    if let Some(ambiguity) = document.ambiguity {
        return Err(SkipReason(match ambiguity {
            Ambiguity::Tag => "it has a tag",
            Ambiguity::MergeKey => "it has a merge key",
            Ambiguity::RepeatedKey => "a map has the same key twice",
            Ambiguity::TextAfterEnd => "it has text after the end of a document",
        }));
    }
    let compact = write::write(&Graph::new(document), max_bytes)
        .ok_or(SkipReason("its re-encoded form is above the limit for a file"))?;
    if !parse(compact.as_bytes()).is_ok_and(|read| read.root() == document.root()) {
        return Err(SkipReason("its re-encoded form did not read back the same"));
    }
    Ok(compact)
}

#[cfg(test)]
mod tests {
    use crate::base::yaml::{SkipReason, parse};

    fn compact(source: &str) -> Result<String, SkipReason> {
        super::compact(&parse(source.as_bytes())?, usize::MAX)
    }

    #[test]
    fn the_output_is_flow_style_with_every_type_kept() {
        let source = "# note\nplain: \"word\"\nlist:\n- 'yes'\n- yes\n- 017\n- '1.0'\n\
                      - a, b\n-\n- ''\ntext: |\n  it's \"x\"\n200: {}\n";
        assert_eq!(
            compact(source).unwrap(),
            "---\n{plain: word,200: {},list: [\"yes\",yes,017,\"1.0\",\"a, b\",~,\"\"],\
             text: \"it's \\\"x\\\"\\n\"}\n"
        );
    }

    #[test]
    fn a_large_repeat_is_written_once() {
        let words = "word".repeat(100);
        let source = format!("a: &own\n  k: {words}\nb: *own\nc:\n  k: '{words}'\n");
        assert_eq!(
            compact(&source).unwrap(),
            format!("---\n{{a: &a {{k: {words}}},b: *a,c: *a}}\n")
        );
    }

    #[test]
    fn aliases_stay_inside_the_budget() {
        let row = format!("- [{}]\n", (0..400).map(|item| format!("{item},")).collect::<String>());
        let compacted = compact(&format!("rows:\n{}", row.repeat(500))).unwrap();
        assert!((400..=490).contains(&compacted.matches('*').count()));
    }

    #[test]
    fn what_is_invalid_or_depends_on_more_than_its_own_text_is_skipped() {
        for source in [
            "a: &x {b: 1}\nc: {<<: *x}\n",
            "a: !!str 1\n",
            "a: 1\na: 2\n",
            "1: a\n'1': b\n",
            "on: a\n'true': b\n",
            "[a]: b\n",
            "a: b\u{85}c\n",
            "a: \"\\/\"\n",
            "a: [b?c]\n",
            "a: {b:[1]}\n",
            "a: {b\n  : c}\n",
            "a: {&x\n  b: c}\n",
            "a:\n-\tb\n",
            "a: &x.y b\n",
            "a: b\n...\n",
            "a: .inf\n",
            "- a\n",
            "# nothing\n",
        ] {
            assert!(compact(source).is_err(), "{source:?}");
        }
    }
}
