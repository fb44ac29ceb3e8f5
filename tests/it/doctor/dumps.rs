//! The forms in which a cluster's state is saved.

use std::fs::File;

use serde_json::{Value, json};

use super::load::load;
use super::state::{Install, exited};
use super::{assert_contains, list, sole_finding};
use crate::support::cluster::kubectl;
use crate::support::handmade::{Layer, gzip};
use crate::support::{Outcome, Run, Sandbox, files_in, saved_forms};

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
        sandbox.tool(&format!("tar -czf packed {format}")).succeeds();
        for source in ["stream", format, "packed"] {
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

    // In any order: a log may come before its pod, and metrics before what shows them to be aside.
    let report = |outcome: Outcome| {
        let mut report = outcome.exits(1).json();
        let evidence = report["findings"][0]["evidence"].take();
        json!([evidence, report["unseen"], report["examined"]])
    };
    let expected = report(sandbox.run("cpb doctor -o json --from gather"));
    let mut files = Vec::from_iter(files_in(&sandbox.path("gather")));
    for seed in 0..8 {
        fastrand::Rng::with_seed(seed).shuffle(&mut files);
        let tar = files.iter().fold(Layer::new(), |tar, (name, bytes)| tar.file(name, bytes)).tar();
        let archive = sandbox.write("archive", if seed % 2 == 0 { gzip(&tar) } else { tar });
        assert_eq!(report(sandbox.run("cpb doctor -o json --from archive")), expected);
        let mut piped = sandbox.command("cpb doctor -o json --from -");
        assert_eq!(report(piped.stdin(File::open(archive).unwrap()).run()), expected);
    }
}

#[test]
fn a_compressed_file_is_read_and_an_inner_archive_is_named() {
    let (sandbox, install) = (Sandbox::new(), Install::new("etcd"));
    let packed = gzip(list(&install.backed_off("util", exited(1, CAUSE))).as_bytes());
    sandbox.write("folder/dump.json.gz", &packed);
    sandbox.write("folder/more.tgz", gzip(&Layer::new().file("a.yaml", "").tar()));
    sandbox.tool("tar -cf archive folder").succeeds();
    finding(&sandbox, "folder/dump.json.gz");
    for source in ["folder", "archive"] {
        finding(&sandbox, source);
        sandbox.run(&format!("cpb doctor --from {source}")).prints("more.tgz: is an archive");
    }
    sandbox.write("cut", &packed[..packed.len() - 1]);
    sandbox.run("cpb doctor --from cut").fails(2, &["is cut short"]);
}

#[test]
fn an_archive_that_is_cut_anywhere_is_no_all_clear() {
    let sandbox = Sandbox::new();
    let jobs = list(&[Install::new("etcd").complete_job()]);
    let tar = Layer::new().file("a.json", &jobs).file("b.log", "b").file("c.json", &jobs).tar();
    let mut random = fastrand::Rng::with_seed(5);
    // One block of zeros shows a tar's end, and its second is not needed.
    for (whole, spare) in [(gzip(&tar), 0), (tar, 512)] {
        sandbox.write("archive", &whole);
        sandbox.run("cpb doctor --from archive").succeeds();
        let end = whole.len() - spare;
        let anywhere = (0..30).map(|_| random.usize(..end));
        for cut in (0..end).step_by(512).chain(anywhere).chain([end - 1]) {
            sandbox.write("archive", &whole[..cut]);
            let outcome = sandbox.run("cpb doctor --from archive");
            let is_damage = outcome.code == Some(1) && outcome.stdout.contains("[not-seen]");
            assert!(is_damage || outcome.code == Some(2), "{cut} of {end}: {outcome:?}");
        }
    }
}

#[test]
fn an_archives_names_and_links_lead_nowhere_outside_it() {
    let (sandbox, install) = (Sandbox::new(), Install::new("etcd"));
    let outside = sandbox.write("outside.json", list(&install.given_up()));
    let tar = || Layer::new().file("../../a/jobs.json", list(&[install.complete_job()]));
    let linked = tar().symlink("b/c.json", "../a/jobs.json").hard_link("d.json", "a/jobs.json");
    sandbox.write("archive", linked.file("__MACOSX/a/._jobs.json", "").tar());
    sandbox.run("cpb doctor --from archive").succeeds().prints("Examined 1 unpack Job");
    for target in [outside.to_str().unwrap(), "../outside.json", "outside.json", "link.json"] {
        sandbox.write("archive", tar().symlink("link.json", target).tar());
        let outcome = sandbox.run("cpb doctor --from archive").exits(1);
        outcome.prints("archive/link.json: is a link to no file").prints("0 Subscriptions");
    }
    assert_eq!(sandbox.list(""), ["archive", "outside.json"]);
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
