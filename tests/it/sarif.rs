//! `-o sarif`, against the schema of SARIF 2.1.0.

use std::process::Command;

use serde_json::Value;

use crate::support::dist::tool_file;
use crate::support::{Run, Sandbox, elf_header};

#[track_caller]
fn valid_run(sandbox: &Sandbox, line: &str, code: i32) -> Value {
    let outcome = sandbox.run(&format!("{line} -o sarif")).exits(code);
    let mut validator = Command::new("check-jsonschema");
    // One of the schema's own patterns is no valid ECMAScript.
    validator
        .args(["--regex-variant", "python", "--schemafile"])
        .arg(tool_file("sarif-schema.json"));
    validator.arg(sandbox.write("log.json", &outcome.stdout)).run().succeeds();
    let run = outcome.json()["runs"][0].take();
    for result in run["results"].as_array().unwrap() {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
    }
    run
}

fn place(result: &Value) -> (&str, u64) {
    let place = &result["locations"][0]["physicalLocation"];
    (
        place["artifactLocation"]["uri"].as_str().unwrap(),
        place["region"]["startLine"].as_u64().unwrap(),
    )
}

#[test]
fn check_places_each_finding_in_the_repository() {
    let sandbox = Sandbox::with_bundle();
    valid_run(&sandbox, "cpb check image", 0);
    sandbox.write("image/manifests/a b#{0}.yaml", "kind: Service\n a: b\n");
    let results = &valid_run(&sandbox, "cpb check image", 1)["results"];
    assert_eq!([&results[0]["ruleId"], &results[0]["level"]], ["invalid-yaml", "error"]);
    assert_eq!(place(&results[0]), ("image/manifests/a%20b%23%7B0%7D.yaml", 2));
    assert!(results[0]["message"]["text"].as_str().unwrap().contains("a b#{{0}}.yaml"));
}

#[test]
fn audit_names_the_binary_and_its_platform() {
    let sandbox = Sandbox::new();
    sandbox.write("root/bin/tool", elf_header("s390x"));
    sandbox.chmod("root/bin/tool", 0o755);
    let results = &valid_run(&sandbox, "cpb audit root --platform linux/arm64", 1)["results"];
    assert_eq!(place(&results[0]), ("bin/tool", 1));
    assert_eq!(results[0]["properties"]["platform"], "linux/arm64");
}
