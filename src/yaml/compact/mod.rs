//! Writes a document again in fewer bytes: in flow style, and with an alias for what repeats.
//!
//! Kubernetes has to decode the result to the same value. So the source is held to the part of
//! YAML on which our parser and Kubernetes' agree, and the result is read back and compared.

mod agreed;
mod graph;
mod read;
mod spelling;
mod write;

use graph::Graph;

/// Why a document keeps its bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Doubt(pub &'static str);

/// The compact form of a text with exactly one document, which is a mapping: one line of `---`,
/// and one line that holds the rest.
pub fn compact(document: &str) -> Result<String, Doubt> {
    let mut graph = Graph::default();
    let root = read::read(document, &mut graph)?;
    let compact = write::write(&graph, root);
    // In one graph, equal values are one node.
    if read::read(&compact, &mut graph) != Ok(root) {
        return Err(Doubt("its re-encoded form did not read back the same"));
    }
    Ok(compact)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_output_is_flow_style_with_every_type_kept() {
        let source = "# note\nplain: \"word\"\nlist:\n- 'yes'\n- yes\n- 017\n- '1.0'\n- a, b\n-\n- ''\n\
                      text: |\n  it's \"x\"\n200: {}\n";
        assert_eq!(
            compact(source).unwrap(),
            "---\n{plain: word,200: {},list: [\"yes\",yes,017,\"1.0\",\"a, b\",~,\"\"],text: \"it's \\\"x\\\"\\n\"}\n"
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
    fn aliases_stay_inside_the_ration() {
        let row = format!("- [{}]\n", (0..400).map(|n| format!("{n},")).collect::<String>());
        let compacted = compact(&format!("rows:\n{}", row.repeat(500))).unwrap();
        assert!((400..=490).contains(&compacted.matches('*').count()));
    }

    #[test]
    fn whatever_decoders_may_read_differently_is_doubted() {
        for source in [
            "a: &x {b: 1}\nc: {<<: *x}\n",
            "a: !!str 1\n",
            "a: 1\na: 2\n",
            "1: a\n'1': b\n",
            "on: a\n'true': b\n",
            "1.5: a\n",
            "[a]: b\n",
            "a: b\u{85}c\n",
            "a: b\rc: d\n",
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
