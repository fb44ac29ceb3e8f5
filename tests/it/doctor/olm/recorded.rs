//! What `--save` wrote of each live case, as `CODE.CASE.json`. `CPB_RECORD=1` regenerates them.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use super::classic::{self, Classic};
use super::diagnosis::lines;
use super::suite::{Olm, case_names};
use super::v1::V1;
use crate::doctor::codes;
use crate::doctor::saving::assert_saved_alike_for_each_choice;
use crate::support::{Sandbox, files_in};

fn folder(release: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorded").join(release)
}

pub fn keep(release: &str, code: &str, case: &str, dump: &str) {
    if env::var_os("CPB_RECORD").is_some() {
        fs::create_dir_all(folder(release)).unwrap();
        fs::write(folder(release).join(format!("{code}.{case}.json")), dump).unwrap();
    }
}

/// Each dump has to give the one finding that the cluster gave.
fn replay<O: Olm>(release: &str) {
    let (sandbox, mut dumps) = (Sandbox::new(), files_in(&folder(release)));
    dumps.retain(|name, _| !name.contains('/'));
    assert!(!dumps.is_empty());
    for (name, dump) in dumps {
        let (code, case) = name.trim_end_matches(".json").split_once('.').unwrap();
        assert!(case_names::<O>().contains(&case), "{name} is of no case");
        sandbox.write("dump", dump);
        let outcome = sandbox.run(&format!("cpb doctor --from dump --deny {code} -o json"));
        assert_eq!(codes(&outcome), [code], "{name}: {}", outcome.stdout);
        let report = outcome.exits(1).json();
        let text = sandbox.run("cpb doctor --from dump").prints(&format!("[{code}]"));
        // A namespace that is being deleted may have no install left.
        let stops_install = text.code != Some(0) && lines(&report).next().is_some();
        if stops_install || lines(&report).any(|line| line["state"] != "installed") {
            assert!(lines(&report).any(|line| line["code"] == code), "{name}");
            text.prints(&format!("({code})\n"));
        }
    }
}

#[test]
fn dumps_of_olm_give_what_the_cluster_gave() {
    replay::<Classic>("");
}

#[test]
fn dumps_of_an_old_olm_give_what_the_cluster_gave() {
    replay::<Classic>(classic::OLD_RELEASE);
}

#[test]
fn dumps_of_olm_v1_give_what_the_cluster_gave() {
    replay::<V1>(V1::release());
}

/// `cases.json` gives the arguments, the exit code, what has to be said, and what never.
#[test]
#[ignore = "needs a folder of cases in CPB_CASES"]
fn outside_cases_get_their_known_verdicts() {
    let top = PathBuf::from(env::var_os("CPB_CASES").unwrap());
    for folder in ["doctor", "doctor-v1"].map(|name| top.join(name)) {
        let cases: Value =
            serde_json::from_slice(&fs::read(folder.join("cases.json")).unwrap()).unwrap();
        for (name, case) in cases.as_object().unwrap() {
            let dump = folder.join(case["args"][2].as_str().unwrap());
            let outcome = Sandbox::new().run(&format!("cpb doctor --from {}", dump.display()));
            assert_eq!(outcome.code.map(i64::from), case["exit"].as_i64(), "{name}");
            assert_words(name, case, &outcome.stdout);
            assert_saved_alike_for_each_choice(&fs::read(dump).unwrap());
        }
    }
}

fn assert_words(name: &str, case: &Value, report: &str) {
    for (list, is_wanted) in [("words", true), ("never", false)] {
        for word in case[list].as_array().unwrap() {
            let has_it = report.to_lowercase().contains(word.as_str().unwrap());
            assert_eq!(has_it, is_wanted, "{name}: {word}");
        }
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
        assert_words(name, case, &outcome.json()["findings"].to_string());
    }
}
