//! Seeded changes to a small catalog. `mutated.txt` has the verdict of `opm` on each, `+` for
//! valid; with `CPB_OLM` and `CPB_RECORD=1` the test writes it anew.

use std::{env, fs};

use fastrand::Rng;
use serde_json::{Value, json};

use super::{flaws, is_valid_for_opm};
use crate::support::Sandbox;

const RECORD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/catalogs/validity/mutated.txt");
const CASES: u64 = 900;

/// Fields, each with the pieces that its texts are made of.
const TEXTS: [(usize, &str, &str); 4] = [
    (3, "/image", "a a b.c A / / / : :1 . _ __ - localhost @sha256: [::1] HEX"),
    (1, "/entries/2/skipRange", "> < = ! || SPACE SPACE 1.0.0 1.0.0 1.0.0 1.x 1.2.x v - x 1"),
    (3, "/properties/0/value/version", "1.0.0 1.0.0 1.0.0 2.0.0 - - + . 0 01 a é"),
    (0, "/icon/base64data", "QUJD QUJD QQ== QR== QQ = NEWLINE SPACE - /"),
];
const PATTERN_PIECES: &str = "* * ** ** / / / ! a b b.txt .txt ? [a-b] [^a] [ \\ NEWLINE NEWLINE";
const STRAYS: [&str; 5] = ["b.txt", "a/b.txt", "a/a/b", "a/b/a/b.txt", "a/.a/b"];
const INSERTS: &str =
    "---NEWLINE ---NEWLINE #NEWLINE NEWLINE ...NEWLINE SPACE \t , } null {} \u{FEFF}";

pub fn blobs() -> Vec<Value> {
    let bundle = |number: u8, name: &str, release: &str, property: Value| {
        let version = format!("{number}.0.0");
        let package = json!({"packageName": "lamp", "version": version, "release": release});
        json!({
            "schema": "olm.bundle", "package": "lamp", "name": name,
            "image": format!("example.com/lamp:{number}"),
            "relatedImages": [{"name": "a", "image": "a"}],
            "properties": [{"type": "olm.package", "value": package}, property],
        })
    };
    let metadata = json!({
        "annotations": {"a": "b"},
        "installModes": [{"type": "AllNamespaces", "supported": true}],
        "apiServiceDefinitions": {"owned": [{"containerPort": 1, "resources": [{"kind": "A"}]}]},
        "provider": {"name": "a"},
    });
    let object = json!({"type": "olm.bundle.object", "value": {"data": "e30="}});
    vec![
        json!({"schema": "olm.package", "name": "lamp", "defaultChannel": "stable",
            "icon": {"base64data": "QUJD", "mediatype": "a"}, "properties": [{"type": "a"}]}),
        json!({"schema": "olm.channel", "package": "lamp", "name": "stable", "entries": [
            {"name": "lamp.v1", "replaces": "gone"},
            {"name": "lamp.v2", "replaces": "lamp.v1", "skips": ["gone"]},
            {"name": "lamp-v3.0.0-1", "replaces": "lamp.v2", "skipRange": "<3.0.0"},
        ]}),
        json!({"schema": "olm.channel", "package": "lamp", "name": "fast", "entries": [
            {"name": "lamp.v1"}, {"name": "lamp.v2", "skips": ["lamp.v1"]},
        ]}),
        bundle(1, "lamp.v1", "", json!({"type": "olm.csv.metadata", "value": metadata})),
        bundle(2, "lamp.v2", "", object),
        bundle(3, "lamp-v3.0.0-1", "1", json!({"type": "olm.gvk", "value": {"kind": "A"}})),
        json!({"schema": "olm.deprecations", "package": "lamp", "entries": [
            {"reference": {"schema": "olm.bundle", "name": "lamp.v1"}, "message": "a"},
            {"reference": {"schema": "olm.package"}, "message": "a"},
        ]}),
        json!({"schema": "other", "package": "lamp", "name": "a"}),
    ]
}

fn text_of(pieces: &str, max: usize, rng: &mut Rng) -> String {
    let pieces: Vec<_> = pieces.split(' ').collect();
    let text: String = (0..rng.usize(1..=max)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
    text.replace("SPACE", " ").replace("NEWLINE", "\n").replace("HEX", &"0a".repeat(32))
}

fn add_pointers(value: &Value, pointer: &str, all: &mut Vec<String>) {
    let fields = value.as_object().into_iter().flatten().map(|(key, field)| (key.clone(), field));
    let items = value.as_array().into_iter().flatten().enumerate();
    for (step, child) in fields.chain(items.map(|(index, item)| (index.to_string(), item))) {
        all.push(format!("{pointer}/{step}"));
        add_pointers(child, &format!("{pointer}/{step}"), all);
    }
}

/// Removes, repeats, respells or replaces one value.
fn change_value(catalog: &mut Value, rng: &mut Rng) {
    let mut pointers = Vec::new();
    add_pointers(catalog, "", &mut pointers);
    let pointer = rng.choice(&pointers).unwrap();
    let (parent, step) = pointer.rsplit_once('/').unwrap();
    let same_key = pointers.iter().filter(|other| other.ends_with(&format!("/{step}")));
    let twin = catalog.pointer(rng.choice(Vec::from_iter(same_key)).unwrap()).unwrap().clone();
    let odd = json!([null, null, "", "lamp.v2", 1, 1.5, 3e9, true, [], [null], [1], {}]);
    let odd = rng.choice(odd.as_array().unwrap()).unwrap().clone();
    match (rng.u8(..7), catalog.pointer_mut(parent).unwrap()) {
        (0, Value::Array(items)) => drop(items.remove(step.parse().unwrap())),
        (1 | 2, Value::Array(items)) => items.push(twin),
        (0, Value::Object(fields)) => drop(fields.remove(step)),
        (1, Value::Object(fields)) => {
            let value = if rng.bool() { fields.remove(step).unwrap() } else { twin };
            fields.insert(step.to_uppercase(), value);
        }
        (choice, _) => *catalog.pointer_mut(pointer).unwrap() = if choice < 4 { twin } else { odd },
    }
}

/// Writes it, and returns what it wrote.
fn write_case(sandbox: &Sandbox, seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let (mut catalog, mut notes) = (Value::from(blobs()), String::new());
    match seed % 6 {
        0..3 => (0..rng.u8(1..3)).for_each(|_| change_value(&mut catalog, rng)),
        3 => {
            let (blob, pointer, pieces) = TEXTS[rng.usize(..TEXTS.len())];
            *catalog[blob].pointer_mut(pointer).unwrap() = text_of(pieces, 4, rng).into();
        }
        4 => {
            let stray = STRAYS[rng.usize(..STRAYS.len())];
            sandbox.write(&format!("configs/{stray}"), "stray");
            for folder in ["", "a/", "a/.a/"].into_iter().take(rng.usize(1..4)) {
                let patterns = text_of(PATTERN_PIECES, 5, rng);
                notes += &format!("{stray} and {patterns:?} in {folder:?}\n");
                // A pattern may ignore the catalog itself.
                sandbox.write(&format!("configs/{folder}.indexignore"), patterns + "\n!*.yaml");
            }
        }
        _ => {}
    }
    let separator = if rng.bool() { "" } else { "---\n" };
    let blobs = catalog.as_array().unwrap().iter();
    let mut lines: Vec<_> = blobs.map(|blob| format!("{blob}\n{separator}")).collect();
    if seed % 6 == 5 {
        rng.shuffle(&mut lines);
        lines.insert(rng.choice([0, 1, 2, 3, lines.len()]).unwrap(), text_of(INSERTS, 2, rng));
    }
    sandbox.write("configs/catalog.yaml", lines.concat());
    notes + &lines.concat()
}

#[test]
fn each_gets_the_verdict_of_opm() {
    let recorded = fs::read_to_string(RECORD).unwrap().replace('\n', "");
    let is_recording = env::var_os("CPB_RECORD").is_some();
    let (mut verdicts, mut wrong) = (String::new(), Vec::new());
    for seed in 0..CASES {
        let sandbox = Sandbox::new();
        // So that it is taken for a catalog, whatever becomes of the other file.
        sandbox.write("configs/desk.yaml", super::CATALOG.replace("lamp", "desk"));
        let case = write_case(&sandbox, seed);
        let was_valid = recorded.as_bytes().get(seed as usize) == Some(&b'+');
        let is_valid = is_valid_for_opm(&sandbox).unwrap_or(was_valid);
        assert!(is_valid == was_valid || is_recording, "opm has changed its mind on {case}");
        let found = flaws(&sandbox);
        if found.is_empty() != is_valid {
            wrong.push(format!("seed {seed}: {case}{found:#?}"));
        }
        verdicts.push(if is_valid { '+' } else { '-' });
        verdicts.extend((seed % 100 == 99).then_some('\n'));
    }
    if is_recording {
        fs::write(RECORD, verdicts).unwrap();
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
