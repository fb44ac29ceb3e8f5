//! The roles in `deploy/` are enough for `doctor` and `upgrades`, and grant no Secret.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::written::Operator;
use crate::doctor::load::load;
use crate::doctor::olm::api::{items, text};
use crate::doctor::state::{Install, exited, with};
use crate::support::cluster::{self, kubeconfig, kubectl, kubectl_with_input, unique_name};
use crate::support::dist::in_repository;
use crate::support::{EACH_SECOND, Process, Run, Sandbox, eventually, mock};

/// As the API server would store it.
fn role(file: &str) -> Value {
    let mut create = kubectl("create --dry-run=client -o json -f");
    create.arg(in_repository("deploy").join(file)).run().succeeds().json()
}

/// Under a name of its own, since the tests share a cluster.
fn grant(user: &str, role: Value) {
    let name = unique_name("reader");
    cluster::create(&[with(role, "metadata.name", &*name)]);
    let bind = format!("create clusterrolebinding {name} --clusterrole {name} --user {user}");
    kubectl(&bind).run().succeeds();
}

fn await_right(user: &str, resource: &str) {
    eventually(EACH_SECOND, || {
        let answer = kubectl(&format!("auth can-i list {resource} -A --as {user}")).run();
        if answer.code == Some(0) { Ok(()) } else { Err(answer.stdout) }
    });
}

/// Returns the report, and all that cpb and the API server said to each other.
fn run_as(user: Option<&str>, sandbox: &Sandbox, line: &str) -> (Value, String) {
    let mut proxy = kubectl("proxy --port 0");
    proxy.args(user.map(|user| format!("--as={user}"))).stdout(Stdio::piped());
    let (mut proxy, mut banner) = (Process::start(&mut proxy), String::new());
    BufReader::new(proxy.0.stdout.as_mut().unwrap()).read_line(&mut banner).unwrap();
    let (port, traffic) = mock::tap(banner.trim().rsplit(' ').next().unwrap().to_owned());
    let server = json!({"server": format!("http://127.0.0.1:{port}")});
    sandbox.write("config", kubeconfig(server, json!({})));
    let mut report = sandbox.run(&format!("{line} --kubeconfig config -o json")).json();
    remove_incidentals(&mut report);
    (report, String::from_utf8_lossy(&traffic.lock().unwrap()).into_owned())
}

/// These differ between any two runs on a cluster that tests share.
fn remove_incidentals(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, _| !["source", "ageSeconds", "examined"].contains(&name.as_str()));
            fields.values_mut().for_each(remove_incidentals);
        }
        Value::Array(list) => list.iter_mut().for_each(remove_incidentals),
        _ => {}
    }
}

#[track_caller]
fn assert_no_refusal(traffic: &str) {
    let refusals =
        Vec::from_iter(traffic.lines().filter(|line| line.contains("is forbidden: User")));
    assert!(!traffic.contains("HTTP/1.1 403"), "{refusals:#?}");
}

/// Returns the report. Other tests may change the cluster between the two runs.
#[track_caller]
fn assert_sees_all(user: &str, sandbox: &Sandbox, line: &str) -> Value {
    eventually(EACH_SECOND, || {
        let (report, traffic) = run_as(Some(user), sandbox, line);
        assert_no_refusal(&traffic);
        let (expected, _) = run_as(None, sandbox, line);
        if report == expected { Ok(report) } else { Err(format!("{report:#}\n{expected:#}")) }
    })
}

fn crd(group: &str, size: Value) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"size": size}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("lamps.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": "Lamp", "plural": "lamps"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

#[test]
fn the_roles_only_read_and_name_no_secret() {
    for file in ["reader.yaml", "resource-reader.yaml"] {
        for rule in items(&role(file), "/rules") {
            let has = |list, name: &str| items(rule, list).contains(&json!(name));
            assert!(items(rule, "/verbs").iter().all(|verb| verb == "get" || verb == "list"));
            assert!(!has("/apiGroups", "*") && !has("/resources", "secrets"), "{rule}");
            assert!(!has("/apiGroups", "") || !has("/resources", "*"), "{rule}");
        }
    }
}

#[test]
fn the_reader_sees_what_an_admin_does() {
    let (user, sandbox, install) = (&unique_name("user"), Sandbox::new(), Install::new("etcd"));
    let operator = Operator::new("lantern", &install.namespace, 2);
    let failed = install.backed_off("pull", exited(9, ""));
    let others = [install.given_up(), vec![install.node("amd64")], operator.on_classic().into()];
    load(&install, &[failed, others.concat()].concat());
    sandbox.write("catalog/all.json", operator.catalog());
    grant(user, role("reader.yaml"));
    await_right(user, "jobs");

    let report = assert_sees_all(user, &sandbox, &format!("cpb doctor -n {}", install.home));
    assert!(!items(&report, "/findings").is_empty());
    let line = format!("cpb upgrades {}/lantern --catalog catalog --olm v1", install.namespace);
    assert_eq!(assert_sees_all(user, &sandbox, &line)["installs"][0]["next"], "2.0.0");
    // With all that other tests have left there.
    assert_no_refusal(&run_as(Some(user), &sandbox, "cpb doctor").1);
}

#[test]
fn resources_are_judged_only_with_the_optional_role() {
    let (user, sandbox, install) = (&unique_name("user"), Sandbox::new(), Install::new("lantern"));
    let group = &format!("{}.example.com", unique_name("lamps"));
    let mut operator = Operator::new("lantern", &install.home, 2);
    for (bundle, maximum) in operator.bundles.iter_mut().zip([9, 5]) {
        let owned = json!([{"name": format!("lamps.{group}"), "version": "v1", "kind": "Lamp"}]);
        bundle.set_in_csv("spec.customresourcedefinitions.owned", owned);
        bundle.manifests.push(crd(group, json!({"type": "integer", "maximum": maximum})));
    }
    load(&install, &[&operator.on_classic()[..], &operator.bundles[0].manifests[1..]].concat());
    let metadata = json!({"name": "big", "namespace": install.home});
    let lamp = json!({"apiVersion": format!("{group}/v1"), "kind": "Lamp", "metadata": metadata});
    eventually(EACH_SECOND, || {
        let answer = kubectl_with_input("create -f -", with(lamp.clone(), "size", 7).to_string());
        if answer.code == Some(0) { Ok(()) } else { Err(answer.stderr) }
    });
    sandbox.write("catalog/all.json", operator.catalog());
    let line = &format!("cpb upgrades -n {} --catalog catalog", install.home);

    grant(user, role("reader.yaml"));
    await_right(user, "jobs");
    let (report, traffic) = run_as(Some(user), &sandbox, line);
    assert!(items(&report, "/not_judged").contains(&json!("existing custom resources")));
    assert_eq!(report["installs"][0]["codes"], json!(["upgrade-tightens-schema"]), "{report:#}");
    assert_eq!(traffic.matches("HTTP/1.1 403").count(), 1);

    grant(user, with(role("resource-reader.yaml"), "rules.0.apiGroups.0", &**group));
    await_right(user, &format!("lamps.{group}"));
    let report = assert_sees_all(user, &sandbox, line);
    assert_eq!(text(&report, "/installs/0/state"), "would fail", "{report:#}");
    assert_eq!(report["installs"][0]["codes"], json!(["upgrade-refuses-resources"]));
    kubectl(&format!("auth can-i list secrets -A --as {user}")).run().exits(1);
}
