//! The forms in which a cluster's state is saved.

use std::fs::File;

use serde_json::{Value, json};

use super::load::load;
use super::state::{Install, exited};
use super::{assert_contains, list, sole_finding};
use crate::support::cluster::kubectl;
use crate::support::{Run, Sandbox, saved_forms};

const CAUSE: &str = "exec /bin/cp: exec format error";

fn finding(sandbox: &Sandbox, from: &str) -> Value {
    sole_finding(sandbox.run(&format!("cpb doctor -o json --from {from}")), "wrong-architecture")
}

#[test]
fn all_that_kubectl_prints_gives_the_same_finding_however_it_is_saved() {
    let (sandbox, install) = (Sandbox::new(), Install::new("etcd"));
    load(&install, &install.backed_off("util", exited(1, CAUSE)));
    let print = |line: &str| {
        let mut command = kubectl(&format!("{line} -n {}", install.namespace));
        command.env("KUBECTL_KYAML", "true").run().succeeds().stdout
    };
    let mut dumps = Vec::new();
    for format in ["json", "yaml", "kyaml"] {
        dumps.extend(saved_forms(&print(&format!("get jobs,pods -o {format}"))));
    }
    for format in ["json", "yaml"] {
        let joined =
            ["jobs", "pods"].map(|kind| print(&format!("get {kind} -o {format}"))).concat();
        dumps.push(("joined", joined.into()));
    }
    for (form, bytes) in dumps {
        let file = File::open(sandbox.write("dump", bytes)).unwrap();
        let piped = sandbox.command("cpb doctor -o json --from -").stdin(file).run();
        let found = sole_finding(piped, "wrong-architecture");
        assert_eq!(found["pods"].as_array().unwrap().len(), 4, "{form}");
        assert_eq!(found["jobs"][0]["reason"], "BackoffLimitExceeded", "{form}");
    }
}

#[test]
fn cluster_info_dump_has_no_jobs_but_has_logs() {
    let (sandbox, install) = (Sandbox::new(), Install::new("etcd"));
    load(
        &install,
        &[install.backed_off("util", exited(1, "")), vec![install.node("s390x")]].concat(),
    );
    let dump = |flags: &str| {
        let mut command =
            kubectl(&format!("cluster-info dump --namespaces {} {flags}", install.namespace));
        command.current_dir(sandbox.path("")).run().succeeds().stdout
    };
    // No kubelet is there to give the log.
    let start = format!(
        "==== START logs for container util of pod {}/{} ====\n",
        install.namespace,
        install.pod_name(0)
    );
    let with_log = |text: String| text.replace(&start, &format!("{start}{CAUSE}\n"));
    for format in ["json", "yaml"] {
        sandbox.write("stream", with_log(dump(&format!("-o {format}"))));
        dump(&format!("-o {format} --output-directory {format}"));
        let logs = format!("{format}/{}/{}/logs.txt", install.namespace, install.pod_name(0));
        sandbox.write(&logs, with_log(sandbox.read(&logs)));
        for source in ["stream", format] {
            let found = finding(&sandbox, source);
            assert_contains(&found["message"], "s390x");
            assert_eq!(found["jobs"][0]["name"], install.name());
            assert_eq!(found["jobs"][0]["seen"], false);
        }
    }
}

#[test]
fn must_gather_is_read_with_its_logs_and_without_unrelated_files() {
    let (sandbox, install) = (Sandbox::new(), Install::new("etcd"));
    let write = |path: &str, content: String| {
        sandbox.write(&format!("gather/quay-io-image-sha256-1/{path}"), content)
    };
    let (namespace, pod) = (format!("namespaces/{}", install.namespace), install.pod_name(0));
    let object = install.pod(0, "util", exited(1, ""));
    write(&format!("{namespace}/core/pods.yaml"), list(std::slice::from_ref(&object)));
    write(&format!("{namespace}/pods/{pod}/{pod}.yaml"), object.to_string());
    write(
        &format!("{namespace}/batch/jobs.yaml"),
        list(&[install.failed_job("BackoffLimitExceeded", 9)]),
    );
    write(&format!("{namespace}/core/secrets.yaml"), "a: b\n c: d\n".into());
    write(&format!("{namespace}/core/._pods.yaml"), "\0\x05\x16\x07".into());
    write("cluster-scoped-resources/core/nodes/n.yaml", install.node("ppc64le").to_string());
    write("monitoring/prometheus/rules.json", "[".repeat(1000));
    let log = |container: &str, name: &str, line: &str| {
        let path = format!("{namespace}/pods/{pod}/{container}/{container}/logs/{name}.log");
        write(&path, format!("{}2024-05-06T07:08:09.123456789Z {line}\n", "noise\n".repeat(50_000)))
    };
    log("util", "current", CAUSE);
    log("util", "previous", "pthread_create failed: Operation not permitted");
    log("extract", "current", "pthread_create failed: Operation not permitted");

    let found = finding(&sandbox, "gather");
    assert_eq!(found["evidence"]["text"], CAUSE);
    assert_eq!(
        (&found["nodes"][0]["architecture"], found["pods"].as_array().unwrap().len()),
        (&json!("ppc64le"), 1)
    );
    let shown = sandbox.run("cpb doctor --from gather").prints("Version: none in the dump");
    assert_eq!(shown.stdout.matches("Not seen").count(), 1);
}

#[test]
fn any_kind_may_be_missing_or_in_a_dump_of_its_own() {
    let (sandbox, install) = (Sandbox::new(), Install::new("etcd"));
    let objects = [
        install.backed_off("util", exited(1, CAUSE)),
        install.given_up(),
        vec![install.node("arm64")],
    ]
    .concat();
    for kind in ["Job", "Pod", "Node", "ConfigMap", "Subscription"] {
        let (these, others): (Vec<_>, Vec<_>) =
            objects.iter().cloned().partition(|object| object["kind"] == kind);
        sandbox.write("these", list(&these));
        sandbox.write("others", list(&others));
        let code = if kind == "Pod" { "unknown-cause" } else { "wrong-architecture" };
        sole_finding(sandbox.run("cpb doctor -o json --from others"), code);
        assert_contains(&finding(&sandbox, "others --from these")["message"], "arm64");
    }
    sandbox.write("empty", list(&[]));
    sandbox.run("cpb doctor --from empty").succeeds().prints("Not seen: Job, Pod, ");
}

#[test]
fn what_is_no_dump_is_refused_with_the_reason() {
    let sandbox = Sandbox::new();
    let whole = list(&[Install::new("etcd").complete_job()]);
    for (content, message) in [
        (&b""[..], "holds no Kubernetes object"),
        (b"NAME   READY   STATUS\nabc    0/1     Init:Error\n", "kubectl get"),
        (&whole.as_bytes()[..300], "ends in the middle"),
        (b"\x1f\x8b\x08\0\0\0", "is cut short"),
        (b"PK\x03\x04", "with zip, and only gzip and zstd are read. Fix: unpack it"),
        (b"{\"items\": [\n{\"a\": \"b\" \"c\"}]}", "dump, line 2: invalid JSON"),
    ] {
        sandbox.write("dump", content);
        sandbox.run("cpb doctor --from dump").fails(2, &[message]);
    }
    sandbox.run("cpb doctor --from gone").fails(2, &["gone: cannot be read: No such file"]);
    sandbox.run("cpb doctor --from .").fails(2, &["holds no Kubernetes object"]);
    sandbox.run("cpb doctor --from dump --context c").fails(2, &["cannot be used with"]);
}
