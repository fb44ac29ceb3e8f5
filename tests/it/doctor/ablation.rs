//! Take anything away from a dump: no stuck install becomes `installed`, and no new fix appears.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};

use super::list;
use crate::support::{Sandbox, files_in};

/// Of each dump, beside every kind and every namespace.
const FILES_TAKEN: usize = 4;

/// What a report says, as far as taking something away must not make it worse.
struct Verdict {
    has_passed: bool,
    states: BTreeMap<String, String>,
    /// The commands that change the cluster when the fixes are pasted.
    changes: BTreeSet<String>,
}

fn verdict(files: &BTreeMap<String, String>) -> Verdict {
    let sandbox = Sandbox::new();
    for (name, text) in files {
        sandbox.write(&format!("dump/{name}"), text);
    }
    let outcome = sandbox.run("cpb doctor --from dump -o json");
    let report = if outcome.code == Some(2) { Value::Null } else { outcome.json() };
    let items = |field: &str| report[field].as_array().cloned().unwrap_or_default();
    let mut states = BTreeMap::new();
    for field in ["subscriptions", "extensions", "csvs"] {
        for line in items(field) {
            let name = format!("{field} {} {}", line["namespace"], line["name"]);
            states.insert(name, line["state"].as_str().unwrap().to_owned());
        }
    }
    let mut changes = BTreeSet::new();
    for finding in items("findings") {
        let lines = finding["fix"].as_str().unwrap().lines();
        changes.extend(lines.filter(|line| is_change(line)).map(str::to_owned));
    }
    Verdict { has_passed: outcome.code == Some(0), states, changes }
}

fn is_change(line: &str) -> bool {
    let reads = [" get ", " describe ", " logs ", " config "];
    !line.starts_with('#') && !reads.iter().any(|verb| line.contains(verb))
}

fn field<'o>(object: &'o Value, pointer: &str) -> &'o str {
    object.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

fn one_file(objects: &[Value]) -> BTreeMap<String, String> {
    BTreeMap::from([("all.json".to_owned(), list(objects))])
}

/// As a must-gather has them.
fn file_for_each_list(objects: &[Value]) -> BTreeMap<String, String> {
    let mut lists = BTreeMap::<_, Vec<_>>::new();
    for object in objects {
        let (namespace, kind) = (field(object, "/metadata/namespace"), field(object, "/kind"));
        lists.entry(format!("in-{namespace}/{kind}.json")).or_default().push(object.clone());
    }
    lists.into_iter().map(|(name, objects)| (name, list(&objects))).collect()
}

/// What `--save` writes for a user who may not list a kind.
fn with_kind_refused(objects: &[Value], kind: &str) -> Vec<Value> {
    let mut objects = Vec::from_iter(objects.iter().filter(|own| own["kind"] != kind).cloned());
    for coverage in objects.iter_mut().filter(|object| object["kind"] == "Coverage") {
        for field in ["listed", "absent"] {
            if let Some(kinds) = coverage["content"][field].as_object_mut() {
                kinds.remove(kind);
            }
        }
    }
    objects
}

/// Returns a line for each way in which less gives a worse verdict than the whole.
fn faults_of(saved: &[Value], random: &mut fastrand::Rng) -> Vec<String> {
    let mut faults = Vec::new();
    let mut compare = |taken: String, whole: &Verdict, files: BTreeMap<String, String>| {
        let part = verdict(&files);
        for (install, state) in &part.states {
            let was_stuck = whole.states.get(install).is_some_and(|state| state == "stuck");
            if was_stuck && state == "installed" {
                faults.push(format!("without {taken}, {install} is installed"));
            }
            if part.has_passed && ["stuck", "not-seen"].contains(&state.as_str()) {
                faults.push(format!("without {taken}, {install} is {state} with exit code 0"));
            }
        }
        for change in part.changes.difference(&whole.changes) {
            faults.push(format!("without {taken}, the fix has: {change}"));
        }
    };
    let plain = Vec::from_iter(saved.iter().filter(|own| own["apiVersion"] != "cpb/v1").cloned());
    let values = |pointer| BTreeSet::from_iter(plain.iter().map(|object| field(object, pointer)));

    let whole = verdict(&one_file(&plain));
    for pointer in ["/kind", "/metadata/namespace"] {
        for value in values(pointer) {
            let rest = plain.iter().filter(|object| field(object, pointer) != value).cloned();
            compare(format!("{pointer} {value:?}"), &whole, one_file(&Vec::from_iter(rest)));
        }
    }
    if plain.len() < saved.len() {
        let whole = verdict(&one_file(saved));
        for kind in values("/kind") {
            compare(
                format!("the right to {kind}"),
                &whole,
                one_file(&with_kind_refused(saved, kind)),
            );
        }
    }
    let files = file_for_each_list(&plain);
    let whole = verdict(&files);
    for (name, text) in random.choose_multiple(&files, FILES_TAKEN) {
        let mut fewer = files.clone();
        fewer.insert(
            name.clone(),
            text[..text.floor_char_boundary(random.usize(..text.len() - 2))].into(),
        );
        compare(format!("the end of {name}"), &whole, fewer.clone());
        fewer.remove(name);
        compare(name.clone(), &whole, fewer);
    }
    faults
}

fn assert_never_worse(dumps: impl Iterator<Item = (String, Vec<Value>)>) {
    let (mut random, mut faults, mut count) = (fastrand::Rng::with_seed(20), Vec::new(), 0);
    for (name, objects) in dumps {
        faults.extend(
            faults_of(&objects, &mut random).iter().map(|fault| format!("{name}: {fault}")),
        );
        count += 1;
    }
    assert!(count > 0 && faults.is_empty(), "{}", faults.join("\n"));
}

fn items(dump: &[u8]) -> Vec<Value> {
    let dump: Value = serde_json::from_slice(dump).unwrap();
    dump["items"].as_array().unwrap().clone()
}

#[test]
fn less_of_a_recorded_dump_is_never_better() {
    let dumps = files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorded"));
    assert_never_worse(dumps.into_iter().map(|(name, dump)| (name, items(&dump))));
}

#[test]
#[ignore = "needs a folder of cases in CPB_CASES"]
fn less_of_an_outside_dump_is_never_better() {
    let top = PathBuf::from(env::var_os("CPB_CASES").unwrap());
    let mut dumps = Vec::new();
    for folder in ["doctor", "doctor-v1"].map(|name| top.join(name)) {
        let cases: Value =
            serde_json::from_slice(&fs::read(folder.join("cases.json")).unwrap()).unwrap();
        for (name, case) in cases.as_object().unwrap() {
            let file = folder.join(case["args"][2].as_str().unwrap());
            let saved =
                Sandbox::new().run(&format!("cpb doctor --from {} --save -", file.display()));
            let mut objects = items(saved.stdout.as_bytes());
            objects.retain(|object| object["apiVersion"] != json!("cpb/v1"));
            dumps.push((name.clone(), objects));
        }
    }
    assert_never_worse(dumps.into_iter());
}
