//! Seeded YAML that is hard to re-encode, and bundles that gain from it.

use fastrand::Rng;

use super::{Sandbox, noise};

/// Scalars as they stand in a file, on one line.
const SCALARS: &[&str] = &[
    "word",
    "two words",
    "y",
    "N",
    "yes",
    "Off",
    "on",
    "True",
    "yEs",
    "~",
    "null",
    "Null",
    "'null'",
    "\"yes\"",
    "'n'",
    "0",
    "-1",
    "+7",
    "017",
    "08",
    "0o17",
    "0x1F",
    "0b101",
    "1_000",
    "1.50",
    "1e3",
    ".5",
    "-.5e-3",
    "1.2.3",
    "'017'",
    "\"1e3\"",
    "'1_0'",
    "'.5'",
    "9223372036854775808",
    "1:30",
    "190:20:30.15",
    "'1:30'",
    "2001-12-14",
    "2001-12-14t21:59:43.10-05:00",
    "2001-12-14 21:59:43",
    "\"2001-12-14\"",
    "''",
    "\"\"",
    "' '",
    "' edge '",
    "a,b",
    "a?b",
    "a[0]",
    "a{b}",
    "a#b",
    "'a #b'",
    "a:b",
    "'a: b'",
    "'a:'",
    "http://host/p?q",
    "--flag",
    "'-'",
    "'- a'",
    "-a",
    "'---'",
    "'...'",
    "=",
    "'='",
    "'<<'",
    "'*a'",
    "'&a'",
    "'!a'",
    "'|'",
    "'>'",
    "'%a'",
    "'@a'",
    "'`a'",
    "'?'",
    ":a",
    "'it''s'",
    "it's",
    "say \"x\"",
    "back\\slash",
    "é ☃ 𝄞",
    "\u{A0}x",
    "a\tb",
    "\"a\\tb\\n\"",
    "\"\\x41\\u00e9\\U0001D11E\"",
    "\"\\N\\L\\P\\_\\uFEFF\"",
    "\"\\0\\a\\e\\r\\x7f\\x9b\"",
    "\"\\\\/\"",
    "[]",
    "{}",
    "[a, 'b', 1, yes]",
    "{a: 1, \"b\":[x]}",
];

/// What Kubernetes reads, but the encoder may leave alone.
const RARE: &[&str] = &[
    "!!str 1",
    "!!int '1'",
    "!!binary aGk=",
    "! a",
    "'a\u{85}b'",
    "\"a\u{2028}b\"",
    "{<<: {m: 1}, m: 2}",
    "{k: 1, k: 2}",
    "{1.5: a}",
    "{a, b}",
    "[a: 1]",
    "x # tab\there",
];

const KEYS: &[&str] = &[
    "a",
    "b",
    "name",
    "type",
    "two words",
    "'quoted: key'",
    "200",
    "017",
    "yes",
    "'no'",
    "\"\"",
    "'<<'",
    "a,b",
    "é",
    "1a",
    "\"line\\nbreak\"",
    "2001-12-14",
];

const LINES: &[&str] = &[
    "text",
    "two words ",
    "",
    "  deeper",
    "# no comment",
    "a\tb",
    "\"q\" 'q' \\",
    "- x: y",
    "--- ",
    "  ",
];

pub struct Generator {
    rng: Rng,
    anchors: usize,
    /// Earlier values, to be repeated.
    pool: Vec<String>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), anchors: 0, pool: Vec::new() }
    }

    /// A manifest file with one or more objects, each with a long repeat that gains from an alias.
    pub fn manifest(&mut self) -> String {
        if self.one_in(10) {
            return self.json();
        }
        let documents: Vec<_> =
            (0..if self.one_in(5) { 3 } else { 1 }).map(|_| self.document()).collect();
        let mut text = documents.join(self.pick(&["---\n", "--- # next\n", "---\n# empty\n---\n"]));
        text.insert_str(0, self.pick(&["", "", "---\n", "# note\n", "\u{FEFF}"]));
        if self.one_in(4) {
            text.pop();
        }
        if self.one_in(6) { text.replace('\n', "\r\n") } else { text }
    }

    fn document(&mut self) -> String {
        self.anchors = 0;
        let comments = noise(self.rng.u64(..), 600);
        format!(
            "apiVersion: example.com/v1\nkind: Sample\n# {comments}\nmetadata: {{name: sample}}\n\
             spec:{}",
            self.mapping(2)
        )
    }

    fn json(&mut self) -> String {
        let value = self.pick(&[
            "1",
            "-0",
            "1.0",
            "1e2",
            "\"\\/\"",
            "\"\\ud834\\udd1e\"",
            "\"yes\"",
            "\"\\u2028\"",
            "null",
        ]);
        let gap = self.pick(&["\n\t", "\n    ", "\r\n  "]).repeat(40);
        let long = noise(1, 20_000);
        let filler = noise(2, 20_000);
        format!(
            "{{{gap}\"apiVersion\":\"example.com/v1\",{gap}\"kind\":\"Sample\",\
             \"metadata\":{{\"name\":\"n\"}},\
             \"spec\":[{value},{gap}\"{long}\",\"{filler}\",\"{long}\"]}}\n"
        )
    }

    /// What follows a `key:` or a `-`, to the end of its last line.
    fn value(&mut self, indent: usize) -> String {
        let pad = " ".repeat(indent);
        match self.rng.usize(..if indent > 6 { 14 } else { 20 }) {
            0 => "\n".to_owned(),
            1 if self.anchors > 0 => format!(" *id{}\n", self.rng.usize(..self.anchors)),
            2 | 3 => self.block_scalar(&pad),
            4 => {
                let quote = self.pick(&["", "'", "\""]);
                format!(
                    " {quote}first{}\n{pad}second\n\n{pad}third{quote}\n",
                    self.pick(&["", " ", "\\"])
                )
            }
            5 if self.one_in(15) => format!(" {}\n", self.pick(RARE)),
            6 if !self.pool.is_empty() => self.pool[self.rng.usize(..self.pool.len())].clone(),
            7 => {
                let list: Vec<_> = (0..20)
                    .map(|_| self.pick(&["yes", "'yes'", "1", "'1'", "words here"]))
                    .collect();
                self.pool.push(format!(" [{}]\n", list.join(", ")));
                " pooled\n".to_owned()
            }
            14..=16 => self.mapping(indent),
            17 | 18 => (0..self.rng.usize(1..4))
                .fold("\n".to_owned(), |text, _| text + &pad + "-" + &self.value(indent + 2)),
            19 => {
                // An anchor is known only once its value is complete, so its number comes after.
                let value = self.mapping(indent);
                self.anchors += 1;
                format!(" &id{}{value}", self.anchors - 1)
            }
            _ => format!(" {}{}\n", self.pick(SCALARS), self.pick(&["", "", " # comment"])),
        }
    }

    fn mapping(&mut self, indent: usize) -> String {
        let pad = " ".repeat(indent);
        let mut keys = KEYS.to_vec();
        self.rng.shuffle(&mut keys);
        let mut text = "\n".to_owned();
        if self.one_in(30) {
            let key = "k".repeat(self.pick(&[200, 200, 990, 1030]));
            text += &format!("{pad}? {key}\n{pad}:{}", self.value(indent + 2));
        }
        for key in &keys[..self.rng.usize(1..6)] {
            text += &format!("{pad}{key}:{}", self.value(indent + 2));
        }
        text
    }

    fn block_scalar(&mut self, pad: &str) -> String {
        let header =
            [self.pick(&["|", ">"]), self.pick(&["", "-", "+"]), self.pick(&["", "2"])].concat();
        let lines = (0..self.rng.usize(..5))
            .map(|_| format!("{pad}{}\n", self.pick(LINES)))
            .collect::<String>();
        format!(" {header}\n{}{pad}start\n{lines}", self.pick(&["", "", "\n"]))
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, times: usize) -> bool {
        self.rng.usize(..times) == 0
    }
}

/// A CRD that repeats one schema of `fields` fields, further apart than gzip can see.
pub fn repetitive_crd(plural: &str, fields: u64, copies: usize) -> String {
    let field = |index| {
        format!(
            "              f{index}:\n                description: {}\n                type: \
             string\n",
            noise(index, 100)
        )
    };
    let schema: String = (0..fields).map(field).collect();
    let copies: String = (0..copies)
        .map(|copy| {
            format!(
                "          pod{copy}:\n            type: object\n            properties:\n{schema}"
            )
        })
        .collect();
    format!(
        "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {plural}.fit.example.com
spec:
  group: fit.example.com
  scope: Namespaced
  names: {{plural: {plural}, kind: K{plural}}}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
{copies}"
    )
}

/// The example bundle in `image/`, with CRDs that take about 1.3 MB in gzip.
pub fn oversize_bundle() -> Sandbox {
    let sandbox = Sandbox::with_bundle();
    for (plural, copies) in [("larges", 16), ("mediums", 8), ("smalls", 3)] {
        sandbox
            .write(&format!("image/manifests/{plural}.yaml"), repetitive_crd(plural, 400, copies));
    }
    sandbox
}
