//! `invalid-catalog` says what `opm validate` says. The verdicts here are recorded from it, and are
//! compared with it again where `CPB_OLM` names its folder.

mod blobs;
mod files;
mod limits;
mod mutated;

use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use crate::support::{Run, Sandbox};

/// Its lines are those that the tests expect.
const CATALOG: &str = "\
---
schema: olm.package
name: lamp
defaultChannel: stable
---
schema: olm.channel
package: lamp
name: stable
entries:
- name: lamp.v1
- name: lamp.v2
  replaces: lamp.v1
---
schema: olm.bundle
package: lamp
name: lamp.v1
image: example.com/lamp:1
properties:
- type: olm.package
  value: {packageName: lamp, version: 1.0.0}
---
schema: olm.bundle
package: lamp
name: lamp.v2
image: example.com/lamp:2
properties:
- type: olm.package
  value: {packageName: lamp, version: 2.0.0}
";

fn with_catalog(text: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("configs/catalog.yaml", text);
    sandbox
}

/// The findings with that code, each as `FILE:LINE MESSAGE => FIX`.
fn findings(sandbox: &Sandbox, source: &str, code: &str) -> Vec<String> {
    let outcome = sandbox.run(&format!("cpb check {source} -o json"));
    let report = outcome.json();
    let all = report["findings"].as_array().unwrap_or_else(|| panic!("{outcome:?}"));
    let describe = |finding: &Value| {
        assert_ne!(outcome.code, Some(0));
        let [file, message, fix] =
            ["file", "message", "fix"].map(|key| finding[key].as_str().unwrap());
        format!("{file}:{} {message} => {fix}", finding["line"].as_u64().unwrap_or_default())
    };
    all.iter().filter(|finding| finding["code"] == code).map(describe).collect()
}

fn flaws(sandbox: &Sandbox) -> Vec<String> {
    findings(sandbox, "configs", "invalid-catalog")
}

/// `None` without the program.
fn is_valid_for_opm(sandbox: &Sandbox) -> Option<bool> {
    let folder = env::var("CPB_OLM").ok().filter(|folder| !folder.is_empty())?;
    let mut opm = Command::new(format!("{folder}/opm"));
    Some(opm.arg("validate").arg(sandbox.path("configs")).run().code == Some(0))
}

/// Each of `expected` is the pieces of one flaw, with ` ... ` between them. None means valid.
#[track_caller]
fn assert_flaws(sandbox: &Sandbox, case: &str, expected: &[&str]) {
    if let Some(is_valid) = is_valid_for_opm(sandbox) {
        assert_eq!(is_valid, expected.is_empty(), "opm on {case}");
    }
    let found = flaws(sandbox);
    let is_found = |wanted: &&str| {
        found.iter().any(|flaw| wanted.split(" ... ").all(|piece| flaw.contains(piece)))
    };
    assert!(found.len() == expected.len() && expected.iter().all(is_found), "{case}: {found:#?}");
}

#[test]
#[ignore = "needs a table in CPB_CATALOG_VERDICTS, and its catalogs in CPB_VERDICT_CATALOGS"]
fn public_catalogs_get_the_verdict_of_opm() {
    let variable = |name| env::var(name).expect(name);
    let table = fs::read_to_string(variable("CPB_CATALOG_VERDICTS")).unwrap();
    let mut rows = table.lines().map(|row| row.split('\t').collect::<Vec<_>>());
    let header = rows.next().unwrap();
    let [name, verdict] =
        ["name", "verdict"].map(|title| header.iter().position(|&own| own == title).unwrap());
    let (sandbox, mut wrong) = (Sandbox::new(), Vec::new());
    for row in rows {
        let folder = format!("{}/{}", variable("CPB_VERDICT_CATALOGS"), row[name]);
        if findings(&sandbox, &folder, "invalid-catalog").is_empty() != (row[verdict] == "valid") {
            wrong.push(row[name]);
        }
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}
