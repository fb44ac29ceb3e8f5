use serde_json::{Value as Json, json};

use super::*;

#[derive(Default)]
struct Names(Vec<String>);

impl Sink for Names {
    fn object(&mut self, object: &Json) -> Result<(), Rejection> {
        self.0.push(object["metadata"]["name"].as_str().unwrap().to_owned());
        Ok(())
    }

    fn list(&mut self, _: List) -> Result<(), Rejection> {
        Ok(())
    }

    fn log(&mut self, Section { pod, container, tail, .. }: Section) {
        self.0.push(format!("{pod}/{container}: {}", tail.into_text()));
    }
}

fn names(bytes: impl AsRef<[u8]>) -> Result<Vec<String>, String> {
    let mut names = Names::default();
    read(&mut bytes.as_ref(), &mut names).map_err(|error| error.describe("dump".as_ref()))?;
    Ok(names.0)
}

fn list() -> Json {
    let item = |name| json!({"metadata": {"name": name}, "note": "\"],{\\", "items": [1]});
    json!({"apiVersion": "v1", "items": [item("a"), item("b")], "kind": "List"})
}

const YAML_LIST: &str = "apiVersion: v1\nitems:\n- metadata:\n    name: a\n  note: |\n    \
                         - x\n\n    ---\n# remark\n- metadata: {name: b}\nkind: List\n";

#[test]
fn every_shape_of_list_gives_its_items() {
    let one = |name| format!("apiVersion: v1\nkind: Secret\nmetadata:\n  name: {name}\n");
    for text in [
        list().to_string(),
        format!("Warning: v1 is deprecated\n{:#}\n", list()),
        list()["items"].to_string(),
        format!("{}{}", list()["items"][0], list()["items"][1]),
        json!({"kind": "List", "items": [list()]}).to_string(),
        YAML_LIST.to_owned(),
        format!("```yaml\n{YAML_LIST}```\n"),
        YAML_LIST.replace('\n', "\r\n"),
        "kind: List\nitems: # two\n  -\n    metadata: {name: a}\n  - metadata: {name: b}".into(),
        "- metadata: {name: a}\n- metadata: {name: b}\n".into(),
        format!("---\n{}...\n--- # next\n{}", one("a"), one("b")),
        format!("{}kind: List\napiVersion: v1\nitems:\n- metadata:\n    name: b\n", one("a")),
        one("a").replace("kind", "data:\n  file: |\n    ---\nkind") + &one("b"),
        format!("\u{FEFF}{}\u{FEFF}{}", one("a"), one("b")),
        "---\n{\n items: [{\n metadata: {name: \"a\",},\n }, {metadata: {name: \"b\"}},],\n}"
            .into(),
    ] {
        assert_eq!(names(&text).unwrap(), ["a", "b"], "{text}");
    }
}

#[test]
fn utf16_is_decoded_across_its_chunks() {
    let name = "𝄞".repeat(40_000);
    for start in ["\u{FEFF}", "\u{FEFF} "] {
        let text = format!("{start}{}", json!({"metadata": {"name": name}}));
        for unit in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<_> = text.encode_utf16().flat_map(unit).collect();
            assert!(names(bytes).unwrap() == [name.clone()]);
        }
    }
}

#[test]
fn logs_may_stand_between_lists() {
    let log = "==== START logs for container c of pod n/p ====\n{\nno end\
               ==== END logs for container c of pod n/p ====\n";
    let found = names(format!("{YAML_LIST}{log}{:#}\n", list())).unwrap();
    assert_eq!(found, ["a", "b", "n/p/c: {\nno end", "a", "b"]);
}

#[test]
fn an_error_names_the_line_of_the_whole_dump() {
    let bad_yaml = YAML_LIST.replace("{name: b}", "\n    name: b\n   x: 1");
    assert!(names(bad_yaml).unwrap_err().starts_with("dump, line 12: invalid YAML"));
    let bad_json = "{\"items\": [\n{},\n{\n\"a\": \"b\" \"c\"}]}";
    assert_eq!(names(bad_json).unwrap_err(), "dump, line 4: invalid JSON: expected `,` or `}`");
}

#[test]
fn a_list_that_is_cut_anywhere_is_refused() {
    let json = format!("{:#}", list());
    let yaml_cuts = (YAML_LIST.find("- m").unwrap()..YAML_LIST.find("List").unwrap())
        .map(|length| &YAML_LIST[..length]);
    for cut in (1..json.len()).map(|length| &json[..length]).chain(yaml_cuts) {
        assert!(names(cut).is_err(), "{cut}");
    }
}

#[test]
fn mangled_dumps_end_in_a_result_or_an_error() {
    let mut random = fastrand::Rng::with_seed(6);
    let mut refused = 0;
    for round in 0..4000 {
        let mut bytes = [format!("{:#}", list()), YAML_LIST.into()][round % 2].clone().into_bytes();
        for _ in 0..3 {
            let place = random.usize(..bytes.len());
            bytes[place] = *random.choice(b"{}[],:\"\\-#&*\n \0\xFF").unwrap();
        }
        match names(&bytes) {
            Ok(found) => assert!(found.len() <= 2),
            Err(_) => refused += 1,
        }
    }
    assert!((1000..4000).contains(&refused), "{refused}");
}
