//! What the parser does beyond agreeing with kubectl, which `tests/it/decoding.rs` shows.

use serde_json::json;

use super::*;

fn error_of(text: &str) -> Error {
    parse(text.as_bytes()).unwrap_err()
}

#[test]
fn a_field_has_the_line_of_its_key_and_an_absent_one_that_of_its_parent() {
    let yaml =
        "# note\nspec:\n  text: |\n    a\n  list:\n  - 1\n  -\n    b: 'x\n      y'\n  last: 2\n";
    let json = "\n{\"spec\":\n{\"text\": \"a\",\n\n\
                \"list\":\n[1,\n\n{\"b\":\n1}],\n\"last\": 2}}";
    for document in [parse(yaml.as_bytes()), parse_json(json.as_bytes()).unwrap().0] {
        let document = document.unwrap();
        let spec = document.root().get("spec");
        let paths: [&[&str]; 5] = [&[], &["text"], &["list"], &["last"], &["list", "no", "such"]];
        assert_eq!(
            paths.map(|path| path.iter().fold(spec, |value, key| value.get(key)).line()),
            [2, 3, 5, 10, 5]
        );
        assert_eq!(spec.get("list").items().map(Value::line).collect::<Vec<_>>(), [6, 8]);
    }
}

#[test]
fn json_bytes_are_those_that_go_writes() {
    let document =
        parse(b"a: &a {b: [1.50, ~, yes, {}], \"\\t\": \"<\\L\xC3\xA9\"}\nc: [*a, *a]\n").unwrap();
    let a = r#"{"\t":"\u003c\u2028é","b":[1.5,null,true,{}]}"#;
    assert_eq!(document.root().json_bytes(), format!(r#"{{"a":{a},"c":[{a},{a}]}}"#).len());
}

#[test]
fn an_error_has_its_line_and_names_its_cause() {
    for (text, line, message) in [
        ("a: 1\nb: 1\n c: 2\n", 3, "correct the indentation"),
        ("a:\n  b:\u{A0}c\n  d: e\n", 3, "line 2 has a no-break space"),
        ("a: b\u{2028}c\nd: e\n", 1, "line 1 has the line break U+2028"),
        ("a: 1\n\t\nb: 2\n", 2, "a tab"),
        ("a: 1\nb: \"c\nd: e\n", 2, "never closed"),
        ("a: 1\nb: [c,\n  d\n", 2, "never closed"),
        ("a: 1\nb: [http://x?y=1]\n", 2, "quote text"),
        ("a: 1\nb: \x1B\n", 2, "U+001B"),
        ("a: 1\nb: {{ .Values.b }}\n", 2, "starts with {{"),
        ("a: &a [*a]\n", 1, "holds it"),
    ] {
        let error = error_of(text);
        assert!(error.line == line && error.message.contains(message), "{text:?}: {error}");
        assert!(!error.is_past_limit);
    }
}

#[test]
fn each_limit_gives_an_error_of_its_own_kind() {
    let nest = |inner: &str| format!("{}{inner}{}", "[".repeat(150), "]".repeat(150));
    let level =
        |level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9));
    let fields: String = (0..3000).map(|index| format!("k{index},")).collect();
    for (text, message) in [
        ("[".repeat(200_000), "200 levels"),
        ("- ".repeat(200_000), "200 levels"),
        (format!("a: &a {}\nb: {}\n", nest("1"), nest("*a")), "200 levels"),
        (
            format!("a0: &a0 [x]\n{}", (1..30).map(level).collect::<String>()),
            "Kubernetes' YAML decoder",
        ),
        (format!("- &a {}\n{}", "x".repeat(1 << 20), "- *a\n".repeat(65)), "67108864 bytes"),
        (format!("{}{{{fields}}}{}", "{<<: ".repeat(190), "}".repeat(190)), "1000000 values"),
    ] {
        let error = error_of(&text);
        assert!(error.is_past_limit && error.message.ends_with(message), "{error}");
    }
    assert!(read_bounded_value("[&a [1, 2, 3], *a, *a]", 10).unwrap_err().is_past_limit);
}

#[test]
fn our_own_files_may_use_what_only_yaml_1_2_allows() {
    for (text, expected) in [
        ("# note\n---\n---\na: 1\n---\n[", json!({"a": 1})),
        ("%YAML 1.2\n---\na: b\n\t\n\t# note\nc:\n-\td\n", json!({"a": "b", "c": ["d"]})),
        ("a: [http://x?y=1, ::1, {b:[1]}]", json!({"a": ["http://x?y=1", "::1", {"b": [1]}]})),
        ("a: &v1.2 [{b: 1}]\n<<: *v1.2\n", json!({"a": [{"b": 1}], "b": 1})),
        ("a: b\u{2028}c\nd: |\n  \te\n", json!({"a": "b\u{2028}c", "d": "\te\n"})),
        ("{\n\t\"a\"\n:\t[\"\\/\\ud834\\udd1e\",1.5]\n}", json!({"a": ["/𝄞", 1.5]})),
    ] {
        assert_eq!(read_value(text.as_bytes()), Ok(expected), "{text:?}");
    }
    assert_eq!(read("a:\n\tb: c\n").unwrap_err().line, 2);
}
