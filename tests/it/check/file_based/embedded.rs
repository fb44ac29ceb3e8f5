//! Bundles whose manifests are in the catalog.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::{assert_mentions, check_with};
use crate::support::blobs::Package;
use crate::support::{Sandbox, example_bundle, files_in};

/// The example bundle as 1.1.0, and as 1.2.0 with one text replaced.
fn catalog(file: &str, from: &str, to: &str) -> Sandbox {
    let mut package = Package::new("snapshot-operator", &[("stable", "1.1.0; 1.2.0 r:1.1.0")]);
    for content in files_in(&example_bundle().join("manifests")).into_values() {
        let text = String::from_utf8(content).unwrap();
        let texts = [("1.1.0", text.replace("1.2.0", "1.1.0")), ("1.2.0", text.replace(from, to))];
        for (version, text) in texts {
            let value = json!({"data": BASE64_STANDARD.encode(text)});
            package = package.with(version, "olm.bundle.object", value);
        }
    }
    let sandbox = Sandbox::new();
    sandbox.write(file, package.json());
    sandbox
}

#[test]
fn an_object_gets_the_bundles_rules_and_the_line_of_its_property() {
    let sandbox = catalog("a.json", "8443", "8443");
    let report = check_with(&sandbox, "a.json", &[]);
    assert_eq!(report["catalogs"][0]["embedded_bundles"], 2);
    assert!(!sandbox.run("cpb check a.json").stdout.contains("only in images"));

    let sandbox = catalog("a.json", " port: 8443", " port: '8443'");
    let report = check_with(&sandbox, "a.json", &["error wrong-type"]);
    let finding = &report["findings"][0];
    assert_eq!(finding["bundle"], "a.json#snapshot-operator/snapshot-operator.v1.2.0");
    assert_eq!(json!([finding["file"], report["catalogs"][0]["errors"]]), json!(["a.json", 1]));
    let (text, line) = (sandbox.read("a.json"), finding["line"].as_u64().unwrap() as usize);
    let data = text.lines().skip(line - 1).find_map(|line| line.split_once("\"data\": \""));
    let object = BASE64_STANDARD.decode(data.unwrap().1.trim_end_matches('"')).unwrap();
    assert!(String::from_utf8(object).unwrap().contains("'8443'"));
    sandbox.run("cpb check a.json").exits(1).prints("in:  snapshot-operator.v1.2.0\n");
}

#[test]
fn an_upgrade_between_embedded_bundles_is_judged() {
    let sandbox = catalog("a.json", "app.kubernetes.io/name", "app");
    let report = check_with(&sandbox, "a.json", &["error upgrade-changes-selector"]);
    assert_mentions(&report["findings"][0], &["from snapshot-operator.v1.1.0"]);
    assert_eq!(report["findings"][0]["file"], "a.json");
}

#[test]
fn a_catalog_is_judged_for_the_release_that_its_folder_names() {
    let sandbox = catalog("v4.14/a.json", "1.25.0", "1.30.0");
    check_with(&sandbox, "v4.14", &["error kube-too-old"]);
    check_with(&sandbox, "v4.14 --openshift-version 4.18", &[]);
}
