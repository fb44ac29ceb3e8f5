//! Cases and public bundles from outside the project, with what the real programs made of them.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use crate::support::{Run, Sandbox};

#[test]
#[ignore = "needs a folder of cases in CPB_CASES"]
fn outside_cases_get_the_verdict_of_the_real_programs() {
    for kind in ["check", "upgrade"] {
        assert_cases(&PathBuf::from(env::var_os("CPB_CASES").unwrap()).join(kind));
    }
}

fn assert_cases(folder: &Path) {
    let cases: Value =
        serde_json::from_slice(&fs::read(folder.join("cases.json")).unwrap()).unwrap();
    let sandbox = Sandbox::new();
    for (name, case) in cases.as_object().unwrap() {
        let texts = |list: &str| case[list].as_array().unwrap().iter().flat_map(Value::as_str);
        let outcome = sandbox.command("cpb").args(texts("args")).current_dir(folder).run();
        assert_eq!(outcome.code.map(i64::from), case["exit"].as_i64(), "{name}");
        let report = outcome.stdout.to_lowercase();
        assert!(texts("words").all(|word| report.contains(word)), "{name}: {report}");
        assert!(!texts("never").any(|word| report.contains(word)), "{name}: {report}");
    }
}

/// The table has the columns `name` and `verdict`. It fails on each bundle that the table fails and
/// we pass. The reverse is listed: such a table knows nothing of what follows the InstallPlan.
#[test]
#[ignore = "needs a table in CPB_VERDICTS, its bundles in CPB_VERDICT_BUNDLES, \
    and for OLM v1 CPB_VERDICT_OLM=v1"]
fn public_bundles_get_the_verdict_of_the_real_programs() {
    let variable = |name| env::var(name).expect(name);
    let (table, folder) = (variable("CPB_VERDICTS"), variable("CPB_VERDICT_BUNDLES"));
    let olm = env::var("CPB_VERDICT_OLM").unwrap_or("classic".to_owned());
    let table = fs::read_to_string(table).unwrap();
    let mut rows = table.lines().map(|row| row.split('\t').collect::<Vec<_>>());
    let header = rows.next().unwrap();
    let [name, verdict] =
        ["name", "verdict"].map(|title| header.iter().position(|&own| own == title).unwrap());
    let (sandbox, mut missed) = (Sandbox::new(), Vec::new());
    for row in rows {
        let line = format!("cpb check --olm {olm} --kube-version 1.34 -o github");
        let outcome = sandbox.command(&line).arg(format!("{folder}/{}", row[name])).run();
        match (row[verdict] == "fails", outcome.code) {
            (true, Some(1)) | (false, Some(0)) => {}
            (false, Some(1)) => print!("{}: {}", row[name], outcome.stderr),
            _ => missed.push(row[name]),
        }
    }
    assert!(missed.is_empty(), "{missed:?}");
}
