//! Random graphs, ranges, channels, policies and catalogs, resolved by cpb and by OLM v1.
//! `CPB_SEED` gives others, and `CPB_RECORD=1` regenerates what OLM said.
//!
//! An extension installs the running version, and then asks for one thing after another. No other
//! bundle can be pulled, so OLM stops at its first step, and names the image.

mod generate;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;
use std::{env, fs};

use serde_json::{Value, json};

use crate::doctor::olm::api::{items, merged, text};
use crate::doctor::olm::install::Install;
use crate::doctor::olm::suite::{Olm, side_by_side, with_olm};
use crate::doctor::olm::v1::V1;
use crate::doctor::olm::v1::extension::{Extension, asking_for, selecting};
use crate::doctor::state::with;
use crate::support::{Sandbox, eventually};
use crate::upgrades::cluster::{recording, written};
use generate::{CATALOGS, Package};

const RECORDED_SEED: u64 = 1;
const RECORDING: &str = "random-v1.txt";
/// OLM v1 works on one extension at a time, and retries each that has failed.
const MAX_AT_ONCE: usize = 3;
const PAUSE: Duration = Duration::from_millis(100);

/// An answer is one of these, or "VERSION of CATALOG".
const STAYS: &str = "stays";
const NO_BUNDLE: &str = "no bundle";
const AMBIGUOUS: &str = "ambiguous";

#[test]
fn extensions_resolve_as_olm_v1_was_recorded_to() {
    let recorded = fs::read_to_string(recording::folder().join(RECORDING)).unwrap();
    assert_same(&generate::packages(RECORDED_SEED), &recorded);
}

#[test]
#[ignore = "needs OLM v1's programs: run it with ci/olm --v1"]
fn extensions_resolve_as_on_olm_v1() {
    let seed = env::var("CPB_SEED").map_or(RECORDED_SEED, |seed| seed.parse().unwrap());
    let (packages, answers) = (generate::packages(seed), Mutex::new(BTreeMap::new()));
    with_olm(|olm: &V1, api, images| {
        let install = |name: &str, work: &dyn Fn(&Extension)| {
            let (name, namespace) = (name.to_owned(), "random".to_owned());
            work(&Install { name, namespace, api, images, olm, notes: &Default::default() });
        };
        install("random", &|install| serve(install, &packages));
        let ask_about = |package: &Package| {
            install(&package.name, &|extension| {
                let own = ask(extension, package);
                answers.lock().unwrap().insert(package.name.clone(), own);
            });
        };
        let failed = side_by_side(&packages, MAX_AT_ONCE, |package| &package.name, ask_about);
        assert!(failed.is_empty(), "these got no answer: {failed:?}");
    });
    let answers = answers.into_inner().unwrap();
    let said = lines(&packages, |package, number| answers[&package.name][number].clone());
    if env::var_os("CPB_RECORD").is_some() && seed == RECORDED_SEED {
        fs::write(recording::folder().join(RECORDING), &said).unwrap();
    }
    assert_same(&packages, &said);
}

fn lines(packages: &[Package], answer: impl Fn(&Package, usize) -> String) -> String {
    let mut lines = String::new();
    for package @ Package { name, running, questions, .. } in packages {
        for (number, question) in questions.iter().enumerate() {
            lines += &format!("{name} {running}: {question} -> {}\n", answer(package, number));
        }
    }
    lines
}

/// OLM v1 takes a bundle's name and version from the catalog, so one image serves for all that
/// run. It has no objects, which installs would fight over.
fn serve(install: &Extension, packages: &[Package]) {
    install.create_namespace();
    let empty = json!({"spec": {"install": {"spec": {"deployments": []}}}});
    let image = install.publish(1, &[merged(install.csv(1), empty)]);
    install.push_bundle(&image);
    let mut catalogs = BTreeMap::<_, Vec<_>>::new();
    for Package { name, running, blobs, .. } in packages {
        let first = generate::bundle(name, running);
        for ((catalog, priority), blobs) in CATALOGS.into_iter().zip(blobs) {
            for mut blob in blobs.iter().cloned() {
                if blob["schema"] == "olm.bundle" {
                    let absent = format!("{}/absent-{catalog}:1", install.olm.registry());
                    blob["image"] = json!(if blob == first { &image } else { &absent });
                }
                catalogs.entry((catalog, priority)).or_default().push(blob);
            }
        }
        catalogs.entry(("first", 0)).or_default().push(with(first, "image", &*image));
    }
    for ((name, priority), blobs) in catalogs {
        install.set_catalog(name, &install.push_entries(name, &blobs));
        install.patch("clustercatalogs", name, json!({"spec": {"priority": priority}}));
        install.await_catalog(name);
    }
}

fn ask(extension: &Extension, Package { name, running, questions, .. }: &Package) -> Vec<String> {
    let spec = json!({
        "namespace": extension.namespace,
        "serviceAccount": {"name": "installer"},
        "source": {"sourceType": "Catalog", "catalog": {"packageName": name}},
    });
    extension.create("ClusterExtension", name, merged(spec, selecting(&["first"])));
    let version = "/status/install/bundle/version";
    eventually(PAUSE, || extension.has("clusterextensions", name, version, running));
    let mut answers = Vec::new();
    for question in questions {
        extension.change_extension(asking_for(question.wanted(name)));
        answers.push(eventually(PAUSE, || answer_in(&extension.progress()?)));
    }
    extension.delete("clusterextensions", name);
    answers
}

fn answer_in(progress: &Value) -> Result<String, String> {
    let message = text(progress, "/message");
    let between = |start, end| Some(message.split_once(start)?.1.split_once(end)?.0);
    if progress["reason"] == "Succeeded" {
        Ok(STAYS.to_owned())
    } else if message.contains("no bundles found for package") {
        Ok(NO_BUNDLE.to_owned())
    } else if message.contains("in multiple catalogs") {
        Ok(AMBIGUOUS.to_owned())
    } else {
        let step = between("with version \"", '"').zip(between("/absent-", ':'));
        step.map(|(version, catalog)| format!("{version} of {catalog}")).ok_or(message.to_owned())
    }
}

/// Each question is an extension of its own, and all are in one dump.
fn predict(packages: &[Package]) -> Value {
    let (sandbox, mut objects) = (Sandbox::new(), Vec::new());
    let mut line = "cpb upgrades --from dump -o json".to_owned();
    for (place, (name, priority)) in CATALOGS.into_iter().enumerate() {
        let blobs = packages.iter().flat_map(|package| &package.blobs[place]);
        let blobs = String::from_iter(blobs.map(|blob| format!("{blob}\n")));
        sandbox.write(&format!("{name}/all.json"), blobs);
        line += &format!(" --catalog {name}={name}");
        objects.push(written::cluster_catalog(name, priority));
    }
    for Package { name, running, questions, .. } in packages {
        for (number, question) in questions.iter().enumerate() {
            let wanted = question.wanted(name);
            objects.push(written::extension(&format!("{name}-{number}"), &wanted, running));
        }
    }
    sandbox
        .write("dump", json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string());
    sandbox.run(&line).json()
}

fn assert_same(packages: &[Package], said: &str) {
    let report = predict(packages);
    let ours = lines(packages, |package, number| {
        let name = format!("{}-{number}", package.name);
        let line = items(&report, "/installs").iter().find(|line| line["name"] == name).unwrap();
        match line["next"].as_str() {
            Some(next) => format!("{next} of {}", text(line, "/catalog")),
            None if items(line, "/codes").contains(&json!("catalog-ambiguous")) => AMBIGUOUS.into(),
            None if ["up to date", "pinned"].contains(&text(line, "/state")) => STAYS.into(),
            None if line["state"] == "ahead" || line["codes"][0] == "no-such-version" => {
                NO_BUNDLE.into()
            }
            // OLM fails only if the version that runs is not on offer.
            None => format!("{STAYS} or {NO_BUNDLE}"),
        }
    });
    let mut differences = Vec::new();
    for (ours, theirs) in ours.lines().zip(said.lines()) {
        let [(asked, ours), (question, theirs)] =
            [ours, theirs].map(|line| line.split_once(" -> ").unwrap());
        assert_eq!(asked, question, "the generator has changed: record again");
        if !ours.split(" or ").any(|answer| answer == theirs) {
            differences.push(format!("{question}\n  OLM: {theirs}; cpb: {ours}"));
        }
    }
    assert_eq!(ours.lines().count(), said.lines().count());
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
