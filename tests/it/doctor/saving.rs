//! `--save`: what a dump holds, and where it goes.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::process::Command;

use serde_json::{Value, json};

use super::load::{doctor, load};
use super::stages::installing;
use super::state::{Install, exited, waiting, with};
use super::{codes, list};
use crate::support::dist::in_repository;
use crate::support::{Outcome, Run, Sandbox, binary, files_in};

/// Without what differs between two runs on the same objects.
fn report(outcome: &Outcome) -> Value {
    fn remove_ages(value: &mut Value) {
        match value {
            Value::Array(items) => {
                for item in items {
                    remove_ages(item);
                }
            }
            Value::Object(fields) => {
                fields.remove("ageSeconds");
                for field in fields.values_mut() {
                    remove_ages(field);
                }
            }
            _ => {}
        }
    }
    let mut report = with(outcome.json(), "source", "");
    remove_ages(&mut report);
    json!([outcome.code, report])
}

/// Saves `dump` with these flags, sees that it gives the same report, and returns what was saved.
#[track_caller]
pub fn saved_alike(sandbox: &Sandbox, flags: &str) -> String {
    let first = sandbox.run(&format!("cpb doctor --from dump --save saved -o json {flags}"));
    let second = sandbox.run("cpb doctor --from saved -o json");
    assert_eq!(report(&second), report(&first), "{flags}");
    sandbox.read("saved")
}

/// For the whole dump, and for each Subscription, its namespace and that of OLM.
pub fn assert_saved_alike_for_each_choice(dump: &[u8]) {
    let sandbox = Sandbox::new();
    sandbox.write("dump", dump);
    saved_alike(&sandbox, "");
    saved_alike(&sandbox, "-n olm");
    let whole = sandbox.run("cpb doctor --from dump -o json").json();
    for install in whole["subscriptions"].as_array().unwrap() {
        let [namespace, name] = ["namespace", "name"].map(|field| install[field].as_str().unwrap());
        saved_alike(&sandbox, &format!("-n {namespace}"));
        saved_alike(&sandbox, &format!("-n {namespace} --subscription {name}"));
    }
}

pub fn crashing(install: &Install, last_message: &str) -> Vec<Value> {
    let container =
        json!({"state": waiting("CrashLoopBackOff", ""), "lastState": exited(1, last_message)});
    installing(install, 90, container, &[])
}

pub fn log(pod: &str, container: &str, text: &str) -> String {
    let title = format!("logs for container {container} of pod {pod} ====");
    format!("==== START {title}\n{text}\n==== END {title}\n")
}

fn with_recorded_dump() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("dump", fs::read(in_repository("tests/recorded/pod-crashing.crash.json")).unwrap());
    sandbox
}

/// `$doctor` reads `dump`.
fn shell(sandbox: &Sandbox, script: &str) -> Outcome {
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).current_dir(sandbox.path("")).env("cpb", binary());
    shell.env("doctor", format!("{} doctor --from dump", binary().display()));
    shell.env("CPB_TERMINATION_LOG", sandbox.path("termination-log")).run()
}

#[test]
fn each_recorded_dump_gives_the_same_report_once_it_is_saved_again() {
    let dumps = files_in(&in_repository("tests/recorded"));
    assert!(!dumps.is_empty());
    for dump in dumps.values() {
        assert_saved_alike_for_each_choice(dump);
    }
}

/// cpb 0.2.0 saved the dump, and printed the report. Neither file is ever regenerated.
#[test]
fn a_dump_of_an_earlier_release_opens_whole() {
    let read = |name| fs::read(in_repository("tests/it/doctor/saved-by-0.2.0").join(name)).unwrap();
    let sandbox = Sandbox::new();
    sandbox.write("dump", read("dump.json"));
    let then: Value = serde_json::from_slice(&read("report.json")).unwrap();
    let now = sandbox.run("cpb doctor --from dump -o json").exits(1).json();
    for field in ["namespace", "unseen", "cpb"] {
        assert_eq!(now[field], then[field], "{field}");
    }
    // Its `version` was the one that is wanted.
    let installs = |report: &Value, version| {
        let fields = ["namespace", "name", "operator", "csv", "state", "stage", "code", version];
        let lines = report["subscriptions"].as_array().unwrap().iter();
        Vec::from_iter(lines.map(|line| fields.map(|field| line[field].clone())))
    };
    assert_eq!(installs(&now, "wanted"), installs(&then, "version"));
    for (kind, count) in then["examined"].as_object().unwrap() {
        assert_eq!(&now["examined"][kind], count, "{kind}");
    }
    let facts = |report: &Value| {
        let findings = report["findings"].as_array().unwrap().iter();
        let fields = ["code", "pods", "nodes", "evidence", "log", "flaws"];
        Vec::from_iter(findings.map(|finding| fields.map(|field| finding[field].clone())))
    };
    assert_eq!(facts(&now), facts(&then));
    saved_alike(&sandbox, "");
}

#[test]
fn nothing_of_an_unrelated_pod_is_saved() {
    let install = Install::new("etcd");
    let mut objects = crashing(&install, "");
    let mut logs = log(&format!("{}/etcd-5d8f-x7k2p", install.home), "manager", "panic: no config");
    for namespace in [&*install.home, &install.namespace, "elsewhere"] {
        let status = json!({"name": "app", "state": exited(1, "payroll message")});
        let pod =
            with(install.object("v1", "Pod", "payroll"), "status.containerStatuses", [status]);
        let mut others = vec![with(pod, "spec.nodeName", "payroll-node")];
        for (kind, reason) in [("Pod", "Failed"), ("Job", "Failed"), ("ReplicaSet", "FailedCreate")]
        {
            let about = json!({"kind": kind, "name": "payroll"});
            others.push(with(install.job_event(reason, "payroll event"), "involvedObject", about));
        }
        let policy = install.object("networking.k8s.io/v1", "NetworkPolicy", "payroll");
        others.push(with(policy, "spec.podSelector.matchLabels.app", "payroll"));
        objects
            .extend(others.into_iter().map(|other| with(other, "metadata.namespace", namespace)));
        logs += &log(&format!("{namespace}/payroll"), "app", "payroll log");
    }
    objects.push(with(install.node("amd64"), "metadata.name", "a-payroll-node"));
    let sandbox = Sandbox::new();
    sandbox.write("dump", list(&objects) + &logs);
    for flags in [String::new(), format!("-n {}", install.home)] {
        let saved = saved_alike(&sandbox, &flags);
        assert!(saved.contains("panic: no config") && !saved.contains("payroll"), "{saved}");
    }
}

#[test]
fn other_namespaces_are_left_out_of_a_live_dump() {
    let ours = Install::new("etcd");
    let theirs =
        Install { home: ours.home.replace("operators", "payroll"), ..ours.beside("payroll") };
    let objects = [
        vec![json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": theirs.home}})],
        ours.backed_off("util", exited(1, "exec format error")),
        theirs.backed_off("util", exited(1, "payroll message")),
        ours.given_up(),
        theirs.given_up(),
    ];
    load(&ours, &objects.concat());
    let sandbox = Sandbox::new();
    let live =
        doctor(&format!("-n {} -o json --save {}", ours.home, sandbox.path("saved").display()));
    assert_eq!(codes(&live), ["wrong-architecture"]);
    assert_eq!(report(&sandbox.run("cpb doctor --from saved -o json")), report(&live));
    let saved = sandbox.read("saved");
    assert!(!saved.contains("payroll") && !saved.contains(&theirs.name()[..58]), "{saved}");
    sandbox
        .run(&format!("cpb doctor --from saved -n {}", theirs.home))
        .exits(1)
        .prints("the dump does not cover namespace");
}

/// Our Job's image names no package. That another Job failed too leaves open whose it is.
#[test]
fn only_what_the_verdict_needs_is_saved_from_another_namespace() {
    let ours = Install::new("etcd");
    let theirs = Install { home: "theirs".to_owned(), ..ours.beside("payroll") };
    let objects = [
        ours.beside("nameless").backed_off("util", exited(1, "exec format error")),
        theirs.backed_off("util", exited(1, "their message")),
        vec![theirs.pod_event(None, "Failed", "their event")],
        ours.given_up(),
        theirs.given_up(),
    ];
    let sandbox = Sandbox::new();
    let their_log =
        log(&format!("{}/{}", theirs.namespace, theirs.pod_name(0)), "util", "their log");
    sandbox.write("dump", list(&objects.concat()) + &their_log);
    let saved = saved_alike(&sandbox, &format!("-n {}", ours.home));
    assert!(saved.contains(&theirs.name()) && !saved.contains("their "), "{saved}");
}

#[test]
fn a_stream_is_appended_to_under_each_of_its_names() {
    let sandbox = with_recorded_dump();
    let dump = saved_alike(&sandbox, "");
    sandbox.link("links/out", "/dev/stdout");
    sandbox.link("links/seven", "/dev/fd/7");
    sandbox.link("links/again", "seven");
    for target in [
        "/dev/stdout >>ci.log",
        "/dev/stderr 2>>ci.log",
        "/dev/fd/1 >>ci.log",
        "/dev/fd/7 7>>ci.log",
        "/proc/self/fd/7 7>>ci.log",
        "links/out >>ci.log",
        "links/again 7>>ci.log",
        "ci.log >>ci.log",
        "- >>ci.log",
    ] {
        sandbox.write("ci.log", "earlier\n");
        shell(&sandbox, &format!("$doctor --save {target}")).exits(1);
        assert!(sandbox.read("ci.log").starts_with(&format!("earlier\n{dump}")), "{target}");
    }
    shell(&sandbox, "{ echo earlier; $doctor --save /dev/stdout; } >ci.log").exits(1);
    assert!(sandbox.read("ci.log").starts_with(&format!("earlier\n{dump}error[pod-crashing]")));

    sandbox.write("ci.log", "earlier\n");
    shell(&sandbox, "$doctor --save /dev/fd/7 7<ci.log").fails(2, &["open only for reading"]);
    shell(&sandbox, "$doctor --save /dev/fd/7 7>&-").fails(2, &["/dev/fd/7"]);
    assert_eq!(sandbox.read("ci.log"), "earlier\n");
}

#[test]
fn a_dash_is_standard_output_and_the_report_goes_to_standard_error() {
    let sandbox = with_recorded_dump();
    let piped = shell(&sandbox, "$doctor --save - | $cpb doctor --from - -o json");
    assert_eq!(codes(&piped.exits(1).logs("error[pod-crashing]")), ["pod-crashing"]);
    assert!(!sandbox.path("-").exists());
}

#[test]
fn a_file_that_is_replaced_keeps_its_mode_and_its_owner() {
    let sandbox = with_recorded_dump();
    let file = sandbox.write("private", "earlier");
    sandbox.chmod("private", 0o600);
    sandbox.link("link", "private");
    // Only root can give a file away.
    if fs::metadata(&file).unwrap().uid() == 0 {
        chown(&file, Some(1001), Some(1002)).unwrap();
    }
    let owner = || fs::metadata(&file).map(|metadata| (metadata.uid(), metadata.gid())).unwrap();
    let before = owner();
    for name in ["private", "link"] {
        sandbox.write("private", "earlier");
        sandbox.run(&format!("cpb doctor --from dump --save {name}")).exits(1);
        assert_eq!((sandbox.mode("private"), owner()), (0o600, before));
        assert!(sandbox.read("private").starts_with('{'));
    }
}
