//! Seeded YAML on the edge of what parsers take: about half of it is invalid.

use fastrand::Rng;

pub const HEAD: &str = "apiVersion: v/1\nkind: K\nmetadata: {name: m}\n";

/// Each is valid for Kubernetes, to be damaged a little.
const SAMPLES: &[&str] = &[
    "a: b\nc:\n  d: e f\n  g:\n  - h\n  -\n  - - i\n    - j: 1\n      k: 2\n",
    "a: one\n  two\n\n  three # note\n# note\nb: c\n",
    "a: 'it''s\n  two  \n\n  three'\nb: \"x\\\n  \\ y\\t\\x41\\u00e9\\N\"\n",
    "a: |\n  one\n   two\n\nb: >-\n\n  one\n  two\n\n   three\n  four\nc: |+2\n   x\n\n",
    "a:\n- >+\n  x\n  y\n\n- |1-\n  z\n- ? |\n   k\n  : v\n",
    "a: [b, 'c', {d: e, f}, [g: h], \"i\":j, -k, l:m]\nb: {\n  c: [d,\n e], ? f : g, h: ,\n}\n",
    "a: &x {b: 1, c: &w [2]}\nd: *x\ne: {<<: *x, b: 3}\nf:\n  b: 4\n  <<: [*x, {c: 5, z: *w}]\n",
    "&k a: &v 1\nb: {*k : *v}\nc: &e\nd: &l\n- *e\nf: *l\n",
    "a: !!str 1\nb: !!int '2'\nc: !!float 3\nd: !!binary aGk=\n\
     e: !x y\nf: !!null\ng: ! 4\nh: !!map {}\n",
    "a: [0x1F, 017, 0b11, 1_0, 1e3, .5, -1.50, 08, 1:30, 2001-12-14, \
     ~, yes, 9223372036854775808]\n",
    "1: a\n2.5: b\n1e7: c\nyes: d\n0x10: e\n'': f\nk: .inf\nk: 2\n",
    "a: !!timestamp 2000-02-29T1:02:03.4-05:00\nb: !<tag:yaml.org,2002:bool> on\nc: !!i%6Et 1\n",
    "? a\n: b\n? c\n? d\n: - e\n  - f\n",
];

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n", "\n", "\n ", "\n  ", "\n  ", "\n    ", " ", " ", " ", "\t", "\n\t", "\r\n", "\r",
    "a", "b", "c", "é", "a: ", "b: ", "c:", ": ", ":", "- ", "-", "? ", "?",
    ",", ", ", "[", "]", "{", "}",
    "#", " #", "'", "\"", "''", "'q'", "\"q\"", "\\", "\\/", "\\n", "\\ud834\\udd1e",
    "|", ">", "|\n", ">\n", "+",
    "&x ", "*x", "&", "*", "!", "! ", "!!str ", "!!int ", "!!float ", "!!merge ", "<<: ",
    "%", "@", "`",
    "---", "\n---\n", "...", "\n...\n", "%YAML 1.1\n", "%TAG ! !x\n",
    "0", "1", "9", ".", "_", "e", "0x", "0b", "~", ".nan", "\u{85}", "\u{2028}", "\u{A0}", "\u{7F}",
];

/// What follows [`HEAD`] in a manifest.
pub fn body(rng: &mut Rng) -> String {
    if rng.bool() {
        let sample = pick(rng, SAMPLES);
        return damaged(rng, sample);
    }
    let (open, close) =
        pick(rng, &[("a: ", ""), ("a:\n  ", "\n"), ("a: [", "]\n"), ("a: {", "}"), ("", "")]);
    let pieces: String = (0..rng.usize(1..8)).map(|_| pick(rng, PIECES)).collect();
    [open, &pieces, close].concat()
}

fn damaged(rng: &mut Rng, sample: &str) -> String {
    let mut text = sample.to_owned();
    for _ in 0..rng.usize(1..3) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(start + pick(rng, &[0, 0, 1, 2]));
        text.replace_range(start..end, if rng.usize(..5) == 0 { "" } else { pick(rng, PIECES) });
    }
    text
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
