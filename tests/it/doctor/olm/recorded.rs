//! What `--save` wrote of each live case, as `CODE.CASE.json`. `CPB_RECORD=1` regenerates them.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use crate::doctor::codes;
use crate::doctor::saving::assert_saved_alike_for_each_choice;
use crate::support::Sandbox;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorded")
}

/// Without what belongs to the other cases.
pub fn keep(code: &str, case: &str, dump: &str) {
    let is_own = |line: &&str| {
        let object: Value = serde_json::from_str(line.trim_end_matches(',')).unwrap_or_default();
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or_default();
        ["", "olm", case].contains(&namespace)
            || object["involvedObject"]["name"] == case
            || (namespace == "healthy" && object["kind"] == "CatalogSource")
    };
    if env::var_os("CPB_RECORD").is_some() {
        let own: String =
            dump.split_inclusive('\n').filter(|line| is_own(&line.trim_end())).collect();
        fs::write(folder().join(format!("{code}.{case}.json")), own).unwrap();
    }
}

#[test]
fn each_dump_gives_the_one_finding_that_the_cluster_gave() {
    let (sandbox, dumps) = (Sandbox::new(), crate::support::files_in(&folder()));
    assert!(dumps.len() > super::cases::ALL.len());
    for (name, dump) in dumps {
        let code = name.split('.').next().unwrap();
        sandbox.write("dump", dump);
        let outcome = sandbox.run("cpb doctor --from dump --strict -o json").exits(1);
        assert_eq!(codes(&outcome), [code], "{name}: {}", outcome.stdout);
        assert_eq!(outcome.json()["subscriptions"][0]["code"], code, "{name}");
        sandbox.run("cpb doctor --from dump").prints(&format!("({code})\n"));
    }
}

/// `cases.json` tells of each dump whether it is stuck, what has to be said, and what never.
#[test]
#[ignore = "needs a folder of dumps in CPB_STUCK"]
fn outside_dumps_get_their_known_verdicts() {
    let folder = PathBuf::from(env::var_os("CPB_STUCK").unwrap());
    let cases: Value =
        serde_json::from_slice(&fs::read(folder.join("cases.json")).unwrap()).unwrap();
    for (name, case) in cases.as_object().unwrap() {
        let line = format!("cpb doctor --strict -o json --from {}/{name}.yaml", folder.display());
        let outcome = Sandbox::new().run(&line).exits((case["stuck"] == true).into());
        assert_eq!(codes(&outcome).len(), usize::from(case["stuck"] == true), "{name}");
        assert_saved_alike_for_each_choice(&fs::read(folder.join(format!("{name}.yaml"))).unwrap());
        let findings = outcome.json()["findings"].to_string().to_lowercase();
        for (list, is_wanted) in [("words", true), ("never", false)] {
            for expected in case[list].as_array().unwrap() {
                assert_eq!(
                    findings.contains(expected.as_str().unwrap()),
                    is_wanted,
                    "{name}: {expected}"
                );
            }
        }
    }
}
