//! Installs that are broken on a live OLM, which `ci/olm` starts, and recorded dumps of them.

mod api;
mod cases;
mod node;
mod operator;
mod recorded;

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, thread};

use serde_json::{Value, json};

use super::load::doctor;
use crate::support::{Process, Sandbox, eventually};
use api::Api;
use node::Node;
use operator::Operator;

const CATALOG_ADDRESS: &str = "127.0.0.1:50051";
const OLM_DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/olm/deployments";

fn program(name: &str) -> PathBuf {
    PathBuf::from(env::var_os("CPB_OLM").unwrap()).join(name)
}

/// One cluster serves all cases, since it is slow to start. `CPB_CASE` names one to run alone.
#[test]
#[ignore = "needs OLM's programs: run it with ci/olm"]
fn live_installs_are_diagnosed_and_fixed() {
    assert!(
        env::var_os("CPB_OLM_STAGE").is_some(),
        "run this with ci/olm, in a network of its own"
    );
    let (api, images) = (&Api::start(), &Sandbox::new());
    let operator = |name| Operator { name, api, images };
    let names = cases::ALL.iter().map(|case| case.0).chain(["healthy", "outage"]);
    let entries = names.flat_map(|name| operator(name).catalog_entries());
    images.write("catalog/all.json", entries.map(|entry| format!("{entry}\n")).collect::<String>());
    let mut serve = Command::new(program("opm"));
    serve.args(["serve", "catalog", "--pprof-addr=", "--termination-log=opm.exit"]);
    let _catalog = Process::start(serve.current_dir(images.path("")).stderr(Stdio::null()));
    deploy_catalog_operator(api);

    let is_over = AtomicBool::new(false);
    let failed = thread::scope(|scope| {
        scope.spawn(|| {
            let mut node = Node { api, images, catalog_operator: None };
            while !is_over.load(Ordering::Relaxed) {
                node.tend_pods();
                thread::sleep(Duration::from_millis(700));
            }
        });
        let run = |cases: &[cases::Case]| -> Vec<_> {
            let start = |&(name, case): &cases::Case| {
                let prepared = move || {
                    operator(name).prepare();
                    case(&operator(name));
                };
                (
                    name,
                    thread::Builder::new().name(name.into()).spawn_scoped(scope, prepared).unwrap(),
                )
            };
            let is_chosen = |(name, _): &&cases::Case| {
                env::var("CPB_CASE").ok().is_none_or(|only| only == *name)
            };
            let running: Vec<_> = cases.iter().filter(is_chosen).map(start).collect();
            let mut failed = Vec::new();
            for (name, case) in running {
                if case.join().is_err() {
                    failed.push(name);
                }
            }
            failed
        };
        // The first needs an OLM that is not busy, and the last stops it.
        let failed =
            [run(&[("healthy", healthy)]), run(cases::ALL), run(&[("outage", outage)])].concat();
        is_over.store(true, Ordering::Relaxed);
        failed
    });
    assert!(failed.is_empty(), "these cases failed: {failed:?}");
}

fn deploy_catalog_operator(api: &Api) {
    let labels = json!({"app": "catalog-operator"});
    let args = [
        "--namespace=olm",
        "--set-workload-user-id=true",
        "--util-image=registry.example/cpb:1",
        "--install-plan-retry-timeout=5s",
    ];
    let pod = json!({"containers": [{"name": "catalog-operator", "image": "olm", "args": args}]});
    let spec = json!({
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    });
    api.change(
        "POST",
        OLM_DEPLOYMENTS,
        json!({"metadata": {"name": "catalog-operator", "labels": labels}, "spec": spec}),
    );
}

/// No finding at any moment of an install and of an upgrade.
fn healthy(operator: &Operator) {
    let watch_until = |version: &str| {
        let mut was_under_way = false;
        eventually(Duration::from_millis(300), || {
            let report = doctor("-n healthy -o json --strict");
            assert_eq!(report.json()["findings"], json!([]));
            let line = report.succeeds().json()["subscriptions"][0].take();
            was_under_way |= line["state"] == "in progress";
            let is_installed = line["state"] == "installed" && line["version"] == version;
            if is_installed { Ok(()) } else { Err(line.to_string()) }
        });
        assert!(was_under_way);
    };
    operator.subscribe(json!({}));
    watch_until("1.0.0");
    operator.upgrade_to(&[operator.csv(2)]);
    watch_until("2.0.0");
    doctor("-n healthy --wait 5m").succeeds().prints("cpb is in use, by the flags");
}

fn outage(operator: &Operator) {
    let scale = json!({"spec": {"replicas": 0}});
    operator.api.change("PATCH", &format!("{OLM_DEPLOYMENTS}/catalog-operator"), scale);
    eventually(Duration::from_secs(1), || {
        let pods = operator.api.get("/api/v1/namespaces/olm/pods")["items"].take();
        if pods == Value::Array(Vec::new()) { Ok(()) } else { Err(pods.to_string()) }
    });
    operator.subscribe(json!({}));
    operator.is_fixed_by(&operator.is_stuck_on("olm-not-running", "scaled to 0"), 1);
}
