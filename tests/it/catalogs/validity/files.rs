//! Which files `opm` reads, and how it cuts them into blobs.

use super::mutated::blobs;
use super::{CATALOG, assert_flaws, findings, with_catalog};
use crate::support::handmade::{Layer, gzip};
use crate::support::{Sandbox, saved_forms};

fn json_blobs() -> Vec<String> {
    blobs().iter().map(|blob| blob.to_string()).collect()
}

#[test]
fn every_yaml_document_is_a_blob() {
    let cases: &[(String, &[&str])] = &[
        (format!("{CATALOG}--- # the end\n"), &[]),
        (format!("# a\n{}", &CATALOG[4..]), &[]),
        (format!("{CATALOG}...\n---\n---\nschema: other\n"), &[]),
        (format!("# a\n{CATALOG}"), &[":1 ... only comments"]),
        (format!("{CATALOG}---\n\n"), &[":30 ... only comments"]),
        (format!("{CATALOG}---\nnull\n"), &[":30 ... this document is empty"]),
        (format!("{CATALOG}---\n- schema: other\n"), &[":30 ... is a list"]),
        (CATALOG.replace("stable\n---", "stable\n--- !!map"), &[":5 ... only a comment after"]),
    ];
    for (text, expected) in cases {
        assert_flaws(&with_catalog(text), text, expected);
    }
}

#[test]
fn json_falls_back_to_yaml_only_at_first() {
    let json = json_blobs();
    let with_comma = |index: usize| {
        let mut blobs = json.clone();
        blobs[index] = blobs[index].replacen("\"schema\"", ",\"schema\"", 1);
        blobs.join("\n")
    };
    let trailing_comma = json.join("\n").replacen("}\n", ",}\n", 1);
    let cases: &[(String, &[&str])] = &[
        (json.concat(), &[]),
        (json.join("\r\n\t"), &[]),
        (json.join("\n---\n"), &[]),
        (format!("{{\"schema\": \"\\/\\ud800\"}}\n{CATALOG}"), &[]),
        (format!("{{schema: other}}\n{CATALOG}"), &[]),
        (format!("{}\n---\n", json.join("\n")), &[":9 ... the JSON is not valid"]),
        (with_comma(0), &[":1 ... expected a key"]),
        (with_comma(3), &[":4 ... expected a key"]),
        (trailing_comma, &[":1 ... the JSON is not valid"]),
        (json.join("\n").trim_end_matches('}').to_owned(), &[":8 ... ends inside a blob"]),
        (format!("# a\n{}", json.join("\n")), &[":3 ... ignores the rest"]),
        (format!("[{}]", json.join(",")), &["is a list"]),
        (format!("{}{{\"schema\": \"a\", \"b\": 1e999}}", json.concat()), &["too large"]),
    ];
    for (text, expected) in cases {
        assert_flaws(&with_catalog(text), text, expected);
    }
}

#[test]
fn an_encoding_that_opm_refuses_is_named_and_the_rest_judged() {
    let in_json = json_blobs().join("\n") + "\n";
    for (text, is_json) in [(CATALOG, false), (&in_json, true)] {
        for (form, bytes) in saved_forms(text) {
            let expected: &[&str] = match form {
                "UTF-16LE" | "UTF-16BE" => &["saved as UTF-16 ... save it as UTF-8"],
                "BOM" if is_json => &["a byte-order mark"],
                "comment" if is_json => &["only comments", "ignores the rest"],
                "comment" => &["only comments"],
                _ => &[],
            };
            assert_flaws(&with_catalog(bytes), form, expected);
        }
    }
    for (form, bytes) in saved_forms(&in_json.replace("lamp:2", "Lamp:2")) {
        if form.starts_with("UTF") || form == "BOM" {
            assert_flaws(&with_catalog(bytes), form, &["save it as UTF-8", "an image's name"]);
        }
    }
}

#[test]
fn every_file_is_read_unless_it_is_ignored() {
    let sandbox = with_catalog(CATALOG);
    sandbox.write("configs/empty", "");
    assert_flaws(&sandbox, "an empty file", &[]);
    for stray in [".git/HEAD", ".git/config", ".git/refs/a", "docs/a.txt", "docs/b.txt", "OWNERS"] {
        sandbox.write(&format!("configs/{stray}"), "ref: a\n---\n\tb\n");
    }
    let expected = ["OWNERS ... `.indexignore`", "a.txt", "b.txt", ".git:0 ... list `.git`"];
    assert_flaws(&sandbox, "strays", &expected);
    sandbox.write("configs/.indexignore", "# a\r\n.git/\r\n/OWNERS \n*.txt");
    assert_flaws(&sandbox, "ignored", &[]);
    sandbox.write("configs/docs/.indexignore", "!b.*");
    assert_flaws(&sandbox, "an exception", &["docs/b.txt"]);
}

#[test]
fn only_a_link_to_a_file_is_followed() {
    let (package, rest) = CATALOG.split_at(CATALOG.find("---\nschema: olm.channel").unwrap());
    let sandbox = with_catalog(package);
    sandbox.link("configs/rest", sandbox.write("elsewhere/rest.yaml", rest));
    assert_flaws(&sandbox, "a file", &[]);
    for target in ["../elsewhere", "nowhere", "rest"] {
        sandbox.remove("configs/rest");
        sandbox.link("configs/rest", target);
        assert_flaws(&sandbox, target, &["configs/rest:0 ... is a link"]);
    }
}

#[test]
fn a_tar_is_read_past_what_is_kept_of_it() {
    let sandbox = Sandbox::new();
    let layer = Layer::new()
        .file("configs/.indexignore", "filler")
        .file("configs/filler", vec![b' '; (32 << 20) - 300])
        .file("configs/catalog.yaml", CATALOG.replace("lamp:2", "Lamp:2"))
        .file("configs/b.json", "{\"schema\": \"other\", \"name\": 1}")
        .hard_link("configs/a.json", "configs/b.json");
    sandbox.write("catalog.tgz", gzip(&layer.tar()));
    let mut found = findings(&sandbox, "catalog.tgz", "invalid-catalog");
    found.sort();
    assert_eq!(found.len(), 3, "{found:#?}");
    for (flaw, place) in found.iter().zip(["a.json:1", "b.json:1", "catalog.yaml:25"]) {
        assert!(flaw.contains(place), "{found:#?}");
    }
}
