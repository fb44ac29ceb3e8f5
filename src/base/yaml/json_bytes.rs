//! How long a value is in the JSON that Kubernetes writes.

use std::collections::BTreeMap;

use super::{Kind, Value};

impl Value<'_> {
    /// What aliases stand for is counted in full each time, but measured only once.
    pub fn json_bytes(self) -> usize {
        Measured::default().value(self)
    }
}

/// The lengths of copied nodes, by the place of their content.
#[derive(Default)]
struct Measured(BTreeMap<(u8, u32, u32), usize>);

impl Measured {
    fn value(&mut self, value: Value) -> usize {
        if !value.node.is_copy {
            return self.content(value);
        }
        let place = (value.kind() as u8, value.node.start, value.node.end);
        self.0.get(&place).copied().unwrap_or_else(|| {
            let bytes = self.content(value);
            self.0.insert(place, bytes);
            bytes
        })
    }

    fn content(&mut self, value: Value) -> usize {
        // Each child is followed by a comma, a colon or the closing bracket.
        let bracketed = |children: usize| 1 + children.max(1);
        match value.kind() {
            Kind::String => string_bytes(value.as_str().unwrap_or_default()),
            Kind::List => bracketed(value.items().map(|item| self.value(item) + 1).sum()),
            Kind::Map => bracketed(
                value.entries().map(|(key, field)| string_bytes(key) + self.value(field) + 2).sum(),
            ),
            _ => serde_json::to_string(&value).map_or(0, |json| json.len()),
        }
    }
}

/// Go also escapes `<`, `>`, `&` and Unicode's two line separators.
fn string_bytes(text: &str) -> usize {
    const WIDTHS: [u8; 256] = {
        let (mut widths, mut byte) = ([1; 256], 0);
        while byte < 128 {
            widths[byte] = match byte as u8 {
                b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0C => 2,
                b'<' | b'>' | b'&' | ..0x20 => 6,
                _ => 1,
            };
            byte += 1;
        }
        widths
    };
    let separators =
        if text.is_ascii() { 0 } else { text.matches(['\u{2028}', '\u{2029}']).count() };
    let widths = text.bytes().map(|byte| usize::from(WIDTHS[usize::from(byte)]));
    2 + widths.sum::<usize>() + 3 * separators
}
