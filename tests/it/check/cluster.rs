//! `check --cluster`, against the real API server.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::{CSV, EXTRA, SERVICE, assert_mentions, check, check_with, crd, edit};
use crate::support::cluster::{self, ConfigMap, kubectl, kubectl_with_input, unique_name};
use crate::support::mock::{Mock, Reply};
use crate::support::{EACH_SECOND, Process, Run, Sandbox, eventually};

/// The example bundle, and a namespace to try it in.
pub struct Trial {
    pub sandbox: Sandbox,
    pub place: ConfigMap,
}

impl Trial {
    pub fn new() -> Self {
        Self { sandbox: Sandbox::with_bundle(), place: ConfigMap::create() }
    }

    /// Other tests may or may not have given the server OLM's CRDs.
    #[track_caller]
    pub fn gives(&self, expected: &[&str]) -> Value {
        let (kubeconfig, namespace) = (cluster::file("kubeconfig"), &self.place.namespace);
        let flags = format!("--kubeconfig {} -n {namespace}", kubeconfig.display());
        check_with(&self.sandbox, &format!("image --cluster {flags} --ignore no-olm"), expected)
    }
}

#[test]
fn a_valid_bundle_passes_and_nothing_is_created() {
    let trial = Trial::new();
    let webhook = "  webhookdefinitions:
    - {type: MutatingAdmissionWebhook, generateName: m.example.com, \
       deploymentName: snapshot-operator,
       sideEffects: None, admissionReviewVersions: [v1], targetPort: 9443}
  install:";
    edit(&trial.sandbox, CSV, "  install:", webhook);
    edit(
        &trial.sandbox,
        CSV,
        "args: [--metrics-bind-address=:8443]",
        "volumeMounts: [{name: webhook-cert, mountPath: /a}]",
    );
    assert!(trial.gives(&[])["cluster"].as_str().unwrap().contains(&cluster::address()));
    let kinds = "services,serviceaccounts,deployments,clusterroles,clusterrolebindings,crds,\
        mutatingwebhookconfigurations";
    let stored = kubectl(&format!("get {kinds} -n {} -o name", trial.place.namespace))
        .run()
        .succeeds()
        .stdout;
    assert!(!stored.contains("snapshot") && !stored.contains("m.example.com"), "{stored}");

    edit(&trial.sandbox, CSV, "sideEffects: None", "sideEffects: Some");
    assert_eq!(
        trial.gives(&["error invalid-value"])["findings"][0]["field"],
        "spec.webhookdefinitions[0].sideEffects"
    );
}

#[test]
fn the_server_finds_what_the_offline_rules_leave_to_it() {
    let trial = Trial::new();
    let costly = "a: {type: array, items: {type: string}, x-kubernetes-validations: \
                  [{rule: 'self.all(x, self.all(y, x.contains(y)))'}]}";
    trial.sandbox.write(EXTRA, crd("others.example.com", costly));
    let resources = "resources: {requests: {memory: 1Gi}, limits: {memory: 128Mi}}";
    edit(&trial.sandbox, CSV, "containers:", &format!("{resources}\n{:16}containers:", ""));
    check(&trial.sandbox, &[]);
    let findings = &trial.gives(&["error refused-by-cluster"; 2])["findings"];
    assert_mentions(&findings[0], &["CustomResourceDefinition", "cost"]);
    assert_mentions(&findings[1], &["Deployment", "less than or equal to memory limit"]);
    assert_eq!(json!([findings[1]["file"], findings[1]["line"]]), json!([CSV, 75]));
}

#[test]
fn a_problem_that_both_see_is_reported_once() {
    let trial = Trial::new();
    edit(&trial.sandbox, SERVICE, "  ports:", "  others:");
    edit(&trial.sandbox, CSV, "image: registry", "other: registry");
    trial.gives(&["error missing-field", "error will-not-start"]);
}

#[test]
fn admission_rejections_are_reported() {
    let trial = Trial::new();
    let namespace = &trial.place.namespace;
    kubectl(&format!("create quota none --hard services=0 -n {namespace}")).run().succeeds();
    let status = json!({"status": {"hard": {"services": "0"}, "used": {"services": "0"}}});
    let mut patch =
        kubectl(&format!("patch quota none -n {namespace} --subresource status --type merge -p"));
    patch.arg(status.to_string()).run().succeeds();
    // The admission plugin learns of the quota through a watch.
    let is_enforced = || {
        let mut create = kubectl(&format!("create --dry-run=server -n {namespace} -f"));
        create.arg(trial.sandbox.path(SERVICE)).run().stderr.contains("exceeded quota")
    };
    assert!((0..200).any(|_| is_enforced()));
    assert_mentions(
        &trial.gives(&["error refused-by-cluster"])["findings"][0],
        &["exceeded quota"],
    );
}

#[test]
fn what_the_cluster_lacks_is_named() {
    let trial = Trial::new();
    let (sandbox, monitor) =
        (&trial.sandbox, "apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\n");
    sandbox.write(EXTRA, format!("{monitor}metadata: {{name: a}}\n"));
    let native = "minKubeVersion: 1.99.0\n  nativeAPIs: [{version: v1, kind: Pod}, {group: batch, \
        version: v1beta1, kind: CronJob}]";
    edit(sandbox, CSV, "minKubeVersion: 1.25.0", native);
    edit(
        sandbox,
        CSV,
        "    owned:",
        "    required: [{name: as.absent.example, version: v1, kind: A}]\n    owned:",
    );
    let labels = [
        "error missing-api",
        "error kube-too-old",
        "error missing-api",
        "warning required-api-absent",
    ];
    let findings = &trial.gives(&labels)["findings"];
    for (index, message) in
        ["CronJob", "1.99.0", "ServiceMonitor", "absent.example/v1 A"].into_iter().enumerate()
    {
        assert_mentions(&findings[index], &[message]);
    }
}

#[test]
fn what_is_installed_already_is_tried_as_an_upgrade() {
    let trial = Trial::new();
    let (sandbox, namespace) = (&trial.sandbox, &trial.place.namespace);
    let installed = crd(&format!("others.{}.example", unique_name("group")), "");
    kubectl_with_input("create -f -", &installed).succeeds();
    kubectl(&format!("create deployment snapshot-operator --image a -n {namespace}"))
        .run()
        .succeeds();
    sandbox.write(EXTRA, &installed);
    assert_mentions(
        &trial.gives(&["error refused-by-cluster"])["findings"][0],
        &["selector", "immutable"],
    );
    edit(sandbox, CSV, "app.kubernetes.io/name", "app");
    trial.gives(&[]);
    edit(sandbox, EXTRA, "name: v1", "name: v2");
    assert_mentions(&trial.gives(&["error drops-stored-version"])["findings"][0], &["as v1"]);
}

#[test]
fn a_binding_that_exists_cannot_get_another_role() {
    let trial = Trial::new();
    let create =
        format!("create rolebinding a --user a -n {} --clusterrole", trial.place.namespace);
    kubectl(&format!("{create} view")).run().succeeds();
    for (role, expected) in [("view", &[][..]), ("edit", &["error refused-by-cluster"])] {
        let manifest = kubectl(&format!("{create} {role} --dry-run=client -o yaml")).run().stdout;
        trial.sandbox.write(EXTRA, manifest);
        trial.gives(expected);
    }
}

#[test]
fn a_request_that_gets_no_answer_about_the_bundle_is_no_verdict() {
    let Trial { sandbox, place } = Trial::new();
    let server = json!({
        "server": cluster::text("server"),
        "certificate-authority": cluster::file("ca.crt"),
    });
    sandbox
        .write("weak", cluster::kubeconfig(server, json!({"token": place.grant_as_olm().trim()})));
    sandbox
        .run("cpb check image --cluster --kubeconfig weak")
        .fails(6, &["cannot create", "administrator"]);
    let admin = format!("--kubeconfig {}", cluster::file("kubeconfig").display());
    sandbox
        .run(&format!("cpb check image --cluster {admin} -n absent"))
        .fails(6, &["absent", "with -n"]);
}

#[test]
fn what_changes_while_it_is_tried_is_read_again() {
    let trial = Trial::new();
    let (sandbox, namespace) = (&trial.sandbox, trial.place.namespace.clone());
    edit(sandbox, CSV, "app.kubernetes.io/name", "app");
    let kubectl_there = move |line: &str| {
        kubectl(&format!("{line} -n {namespace}")).run().succeeds();
    };
    kubectl_there("create deployment snapshot-operator --image a");

    // kubectl signs in and passes each request on, after a change that is always just in time.
    let changes = Mutex::new(vec![
        "delete deployment snapshot-operator",
        "annotate deployment snapshot-operator a=1",
        "annotate deployment snapshot-operator b=1",
        "annotate deployment snapshot-operator c=1",
        "annotate deployment snapshot-operator d=1",
    ]);
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut proxy = kubectl(&format!("proxy --port {port}"));
    let _proxy = Process::start(proxy.stdout(Stdio::null()));
    eventually(EACH_SECOND, || {
        TcpStream::connect(("127.0.0.1", port)).map_err(|error| error.to_string())
    });
    let mock = Mock::answering(TcpListener::bind("127.0.0.1:0").unwrap(), move |_, request| {
        if request.head.starts_with("PUT /apis/apps/") {
            kubectl_there(changes.lock().unwrap().pop().unwrap());
        }
        let mut server = TcpStream::connect(("127.0.0.1", port)).unwrap();
        let head = request.head.replacen("\r\n", "\r\nConnection: close\r\n", 1);
        server.write_all(&[head.as_bytes(), &request.body].concat()).unwrap();
        let mut answer = Vec::new();
        server.read_to_end(&mut answer).unwrap();
        Reply::Raw(answer)
    });
    sandbox.write("config", cluster::kubeconfig(json!({"server": mock.url()}), json!({})));
    let flags = format!("--kubeconfig config -n {} --ignore no-olm", trial.place.namespace);
    check_with(sandbox, &format!("image --cluster {flags}"), &[]);
    let requests = mock.requests();
    let updates = requests.iter().filter(|request| request.head.starts_with("PUT /apis/apps/"));
    assert_eq!(updates.count(), 5);
}

#[test]
fn a_server_without_olm_is_no_full_answer() {
    let sandbox = Sandbox::with_bundle();
    let mock = Mock::start(vec![
        Reply::ok(&json!({"gitVersion": "v1.30.2-eks-1"})),
        Reply::status(404, "not found"),
    ]);
    sandbox.write("config", cluster::kubeconfig(json!({"server": mock.url()}), json!({})));
    let report = check_with(&sandbox, "image --cluster --kubeconfig config", &["warning no-olm"]);
    assert_eq!(report["kube_version"], "1.30");
    assert!(report["findings"][0]["message"].as_str().unwrap().contains("has no OLM"));
}

#[test]
fn a_server_with_only_olm_v1_is_checked_for_that() {
    let sandbox = Sandbox::with_bundle();
    let mock = Mock::answering(TcpListener::bind("127.0.0.1:0").unwrap(), |_, request| {
        let extensions = json!({"name": "clusterextensions", "kind": "ClusterExtension"});
        if request.head.contains("/version ") {
            Reply::ok(&json!({"gitVersion": "v1.34.0"}))
        } else if request.head.contains("/apis/olm%2Eoperatorframework%2Eio/v1 ") {
            Reply::ok(&json!({"resources": [extensions]}))
        } else {
            Reply::status(404, "not found")
        }
    });
    sandbox.write("config", cluster::kubeconfig(json!({"server": mock.url()}), json!({})));
    assert_eq!(check_with(&sandbox, "image --cluster --kubeconfig config", &[])["olm"], "v1");
    let classic = "image --cluster --kubeconfig config --olm classic";
    let report = check_with(&sandbox, classic, &["warning no-olm"]);
    assert!(report["findings"][0]["message"].as_str().unwrap().contains("has only OLM v1"));
}
