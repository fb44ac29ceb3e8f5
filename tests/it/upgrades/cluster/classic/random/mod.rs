//! Random namespaces, resolved by cpb and by classic OLM. Without that, the test replays its plans.
//! `CPB_SEED` gives other namespaces, and `CPB_RECORD=1` regenerates the recording.
//!
//! OLM resolves a whole namespace at once, so one plan, which nobody approves, answers for several
//! groups. cpb gets the objects as they are before OLM has seen them.

mod group;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::doctor::olm::api::{items, text};
use crate::doctor::olm::classic::Classic;
use crate::doctor::olm::install::Install;
use crate::doctor::olm::package::csv_name;
use crate::doctor::olm::suite::with_olm;
use crate::support::handmade::digest;
use crate::support::{EACH_SECOND, Run, Sandbox, eventually};
use crate::upgrades::cluster::recording::{self, Recording};
use group::{CATALOGS, Group};

const RECORDED_SEED: u64 = 1;
const NAMESPACES: usize = 16;
/// OLM's solver may try each combination of their choices: with 80, it takes many minutes.
const GROUPS_IN_EACH: usize = 4;
/// It has the catalogs.
const GLOBAL: &str = "olm";

/// Each bundle of any namespace, as `NAME from CATALOG`.
type Plan = BTreeSet<String>;

#[test]
fn random_namespaces_get_the_plans_recorded_of_classic_olm() {
    let (groups, recorded) = (generate(RECORDED_SEED), fs::read_to_string(file()).unwrap());
    let mut lines = recorded.lines().map(str::to_owned);
    assert_eq!(lines.next(), Some(fingerprint(&groups)), "the generator has changed: record again");
    assert_predicted(&groups, &lines.collect());
}

#[test]
#[ignore = "needs OLM's programs: run it with ci/olm"]
fn random_namespaces_get_the_plans_of_classic_olm() {
    let seed = env::var("CPB_SEED").map_or(RECORDED_SEED, |seed| seed.parse().unwrap());
    let (groups, mut plan) = (generate(seed), Plan::new());
    with_olm(|olm: &Classic, api, images| {
        let (name, notes) = (GLOBAL.to_owned(), &Default::default());
        plan = ask(&Install { namespace: name.clone(), name, api, images, olm, notes }, &groups);
    });
    if env::var_os("CPB_RECORD").is_some() {
        assert_eq!(seed, RECORDED_SEED, "record without CPB_SEED");
        let lines = String::from_iter(plan.iter().map(|bundle| format!("{bundle}\n")));
        fs::write(file(), format!("{}\n{lines}", fingerprint(&groups))).unwrap();
    }
    assert_predicted(&groups, &plan);
}

fn file() -> PathBuf {
    recording::folder().join("classic-random.txt")
}

fn generate(seed: u64) -> Vec<Group> {
    let (mut rng, mut groups) = (Rng::with_seed(seed), Vec::new());
    for number in 0..NAMESPACES {
        let namespace = &format!("n{number:02}");
        groups.extend((0..GROUPS_IN_EACH).map(|own| Group::generate(namespace, own, &mut rng)));
        groups.push(Group::control(namespace));
    }
    groups
}

fn by_namespace(groups: &[Group]) -> impl Iterator<Item = (&str, &[Group])> {
    groups.chunks(GROUPS_IN_EACH + 1).map(|own| (own[0].namespace.as_str(), own))
}

fn fingerprint(groups: &[Group]) -> String {
    let catalogs = CATALOGS.map(|(name, _)| entries(groups, name));
    digest(json!([catalogs, installed(groups)]).to_string().as_bytes())
}

fn entries(groups: &[Group], catalog: &str) -> Vec<Value> {
    groups.iter().flat_map(|group| group.entries(catalog)).collect()
}

fn object(kind: &str, namespace: &str, name: &str, spec: Value, status: Value) -> Value {
    let version = if kind == "OperatorGroup" { "v1" } else { "v1alpha1" };
    json!({
        "apiVersion": format!("operators.coreos.com/{version}"),
        "kind": kind,
        "metadata": {"name": name, "namespace": namespace},
        "spec": spec,
        "status": status,
    })
}

/// What OLM would have left after installing the versions that run.
fn installed(groups: &[Group]) -> Vec<Value> {
    let mut objects = Vec::new();
    for group @ Group { namespace, .. } in groups {
        for member in &group.members {
            let Some(version) = member.installed else { continue };
            let (name, spec) =
                (csv_name(&member.name, version), member.csv(version)["spec"].take());
            let mut csv = object(
                "ClusterServiceVersion",
                namespace,
                &name,
                spec,
                json!({"phase": "Succeeded"}),
            );
            let properties = json!({"properties": group.properties(member, version)}).to_string();
            csv["metadata"]["annotations"] = json!({"operatorframework.io/properties": properties});
            objects.push(csv);
            let Some((catalog, channel)) = member.subscription else { continue };
            let spec = json!({
                "name": member.name,
                "channel": channel,
                "source": catalog,
                "sourceNamespace": GLOBAL,
                "installPlanApproval": "Manual",
            });
            let status = json!({
                "installedCSV": name,
                "currentCSV": name,
                "state": "AtLatestKnown",
                "lastUpdated": "2020-01-01T00:00:00Z",
            });
            objects.push(object("Subscription", namespace, &member.name, spec, status));
        }
    }
    objects
}

fn ask(olm: &Install<Classic>, groups: &[Group]) -> Plan {
    // It would install each ClusterServiceVersion, and has no part in resolving.
    olm.scale("olm-operator", 0);
    for (name, priority) in CATALOGS {
        olm.create("CatalogSource", name, json!({"sourceType": "grpc", "priority": priority}));
        olm.serve_entries(name, &entries(groups, name));
    }
    for (namespace, groups) in by_namespace(groups) {
        let install = olm.in_namespace(namespace);
        olm.api.create("Namespace", "", namespace, json!({}));
        for object in installed(groups) {
            let (kind, name) = (text(&object, "/kind"), text(&object, "/metadata/name"));
            olm.api.create(kind, namespace, name, object.clone());
            if kind == "Subscription" {
                let status = json!({"status": object["status"]});
                install.patch("subscriptions", &format!("{name}/status"), status);
            }
        }
        // OLM resolves nothing in a namespace without one.
        install.create("OperatorGroup", "group", json!({}));
    }
    let (mut plan, mut open) = (Plan::new(), Vec::from_iter(by_namespace(groups)));
    eventually(EACH_SECOND, || {
        open.retain(|(namespace, _)| !take_plan(&olm.in_namespace(namespace), &mut plan));
        if open.is_empty() { Ok(()) } else { Err(format!("{} has no plan", open[0].0)) }
    });
    plan
}

/// Returns whether the namespace has one. OLM then gets no more work there.
fn take_plan(install: &Install<Classic>, bundles: &mut Plan) -> bool {
    let plans = install.list("installplans");
    let first = plans.iter().find(|plan| plan["spec"]["generation"] == 1);
    let steps = first.map_or(&[][..], |plan| items(plan, "/status/plan"));
    for step in steps {
        let [name, catalog] = ["/resolving", "/resource/sourceName"].map(|own| text(step, own));
        bundles.insert(format!("{name} from {catalog}"));
    }
    if !steps.is_empty() {
        install.delete("subscriptions", "");
    }
    !steps.is_empty()
}

fn predict(groups: &[Group]) -> Value {
    let (mut question, mut objects) = (Recording::default(), installed(groups));
    for (namespace, _) in by_namespace(groups) {
        let status = json!({"namespaces": [""]});
        objects.push(object("OperatorGroup", namespace, "group", json!({}), status));
    }
    for (name, priority) in CATALOGS {
        objects.push(object(
            "CatalogSource",
            GLOBAL,
            name,
            json!({"priority": priority}),
            json!({}),
        ));
        question.catalogs.insert(name.to_owned(), entries(groups, name));
    }
    let sandbox = Sandbox::new();
    sandbox
        .write("dump", json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string());
    question.command(&sandbox, "--from dump -o json").run().json()
}

/// The next version of an install, and the dependencies that come with it.
fn bundles_of(line: &Value) -> Plan {
    let bundle = |package: &str, version: &str, catalog: &str| {
        format!("{package}.v{version} from {}", catalog.rsplit('/').next().unwrap())
    };
    let mut bundles = Plan::new();
    if let Some(next) = line["next"].as_str() {
        bundles.insert(bundle(text(line, "/operator"), next, text(line, "/catalog")));
    }
    for change in items(line, "/changes") {
        if let Some(added) = text(change, "/subject").strip_prefix("an install of ") {
            let (package, version) = added.split_once(' ').unwrap();
            bundles.insert(bundle(package, version, text(change, "/detail")));
        }
    }
    bundles
}

/// OLM takes the Subscriptions in a random order. Where that matters, cpb has to say so.
fn assert_predicted(groups: &[Group], plan: &Plan) {
    let report = predict(groups);
    let is_race = |finding: &&Value| text(finding, "/message").contains("may as well");
    let races = items(&report, "/findings").iter().filter(is_race);
    let racing = Vec::from_iter(races.flat_map(|finding| items(finding, "/installs")));
    let (mut differences, mut doubted, mut excused) = (Vec::new(), 0, 0);
    for group in groups {
        let mut theirs = plan.clone();
        theirs.retain(|bundle| bundle.starts_with(&group.name));
        let (mut ours, mut in_doubt) = (Plan::new(), Vec::new());
        for line in items(&report, "/installs") {
            let name = text(line, "/operator");
            if name.starts_with(&group.name) {
                ours.extend(bundles_of(line));
                if racing.contains(&&json!(format!("{}/{name}", group.namespace))) {
                    in_doubt.push(name);
                }
            }
        }
        let is_excused = |bundle: &String| {
            let member = group.members.iter().find(|own| bundle.starts_with(&own.name)).unwrap();
            let is_dependency = member.installed.is_none();
            in_doubt.iter().any(|name| is_dependency || *name == member.name)
        };
        if !ours.symmetric_difference(&theirs).all(is_excused) {
            differences.push(format!("OLM: {theirs:?}\ncpb: {ours:?}, in doubt: {in_doubt:?}"));
        }
        doubted += usize::from(!in_doubt.is_empty());
        excused += usize::from(ours != theirs);
    }
    eprintln!("{} bundles; {doubted} groups are in doubt, and {excused} differ", plan.len());
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(doubted <= groups.len() * 2 / 3, "so many doubts would excuse any fault");
    assert!(excused <= groups.len() / 5, "a prediction that is in doubt should still be likely");
}
