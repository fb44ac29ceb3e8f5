//! The admission policies of `deploy/`, on real API servers. A policy holds for a whole cluster,
//! so these tests start their own.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::cluster::{self, unique_name, with_input};
use crate::support::dist::in_repository;
use crate::support::unpack_job::{self, Tools, UNPACK_LABEL, hashed_name, policy_for};
use crate::support::{EACH_SECOND, Run, Sandbox, eventually};

struct Cluster {
    /// Stops the servers when its input is closed, as it is when the tests end in any way.
    _script: Child,
    kubeconfig: PathBuf,
}

impl Cluster {
    fn start() -> Self {
        let mut script = Command::new(in_repository("ci/cluster"));
        script.args(["--policies", "sh", "-c", "echo $CPB_TEST_CLUSTER/kubeconfig; exec cat"]);
        let mut script = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let first_line = BufReader::new(script.stdout.take().unwrap()).lines().next();
        let kubeconfig = first_line.expect("an API server").unwrap().into();
        Self { _script: script, kubeconfig }
    }

    /// Starts one, and applies the policy with the line that the README prints.
    fn adopt() -> Self {
        let cluster = Self::start();
        let readme = read("README.md");
        let line = readme.lines().find(|line| line.contains("deploy/policy.yaml |")).unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-c", &line.replace("deploy/policy.yaml", cluster.policy())]);
        shell.env("KUBECONFIG", &cluster.kubeconfig).env("KUBECACHEDIR", cluster.cache());
        shell.env("REGISTRY", "registry.example/olm").current_dir(in_repository(""));
        shell.run().succeeds();
        cluster.wait_until_pods_get(Tools::WITH_POLICY);
        cluster
    }

    fn cache(&self) -> PathBuf {
        self.kubeconfig.with_file_name("cache")
    }

    fn kubectl(&self, line: &str) -> Command {
        let mut kubectl = cluster::kubectl(line);
        kubectl.env("KUBECONFIG", &self.kubeconfig).env("KUBECACHEDIR", self.cache());
        kubectl.current_dir(in_repository(""));
        kubectl
    }

    fn policy(&self) -> &'static str {
        policy_for(|line| self.kubectl(line))
    }

    /// What the API server would store.
    fn admit(&self, object: &Value) -> Value {
        let create = self.kubectl("create --dry-run=server -o json -f -");
        with_input(create, object.to_string()).succeeds().json()
    }

    /// The API server reads its policies again every second.
    fn wait_until_pods_get(&self, tools: Tools) {
        eventually(EACH_SECOND, || {
            let pod = self.admit(&unpack_pod());
            let image = &pod["spec"]["containers"][0]["image"];
            if image == tools.opm { Ok(()) } else { Err(pod.to_string()) }
        });
    }

    #[track_caller]
    fn assert_left_alone(&self, what: &str, pod: &Value) {
        let images = |pod: &Value| {
            let lists = ["initContainers", "containers"].map(|list| pod["spec"][list].as_array());
            Vec::from_iter(lists.into_iter().flatten().flatten().map(|one| one["image"].clone()))
        };
        let admitted = self.admit(pod);
        assert_eq!(images(&admitted), images(pod), "{what}");
        assert_eq!(admitted["metadata"]["annotations"], pod["metadata"]["annotations"], "{what}");
    }
}

static ADOPTED: LazyLock<Cluster> = LazyLock::new(Cluster::adopt);

static JOB: LazyLock<Value> = LazyLock::new(|| {
    unpack_job::job("default", &hashed_name(), Tools::STOCK, "registry.example/bundle:1")
});

fn read(path: &str) -> String {
    fs::read_to_string(in_repository(path)).unwrap()
}

/// A pod as the Job controller makes it.
fn unpack_pod() -> Value {
    let (name, template) = (&JOB["metadata"]["name"], &JOB["spec"]["template"]);
    json!({"apiVersion": "v1", "kind": "Pod", "spec": template["spec"], "metadata": {
        "name": "unpack",
        "labels": template["metadata"]["labels"],
        "ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": "1"}],
    }})
}

/// That pod with other values at some JSON pointers.
fn changed(changes: &[(&str, Value)]) -> Value {
    let mut pod = unpack_pod();
    for (pointer, value) in changes {
        *pod.pointer_mut(pointer).unwrap() = value.clone();
    }
    pod
}

const NO_LABELS: (&str, Value) = ("/metadata/labels", Value::Null);
const OWNER_NAME: &str = "/metadata/ownerReferences/0/name";

#[test]
fn the_three_files_name_this_version_once() {
    for file in ["policy", "policy-v1beta1", "kyverno"] {
        let text = read(&format!("deploy/{file}.yaml"));
        assert_eq!(text.matches("registry.example").count(), 1, "{file}");
        assert!(text.contains(Tools::WITH_POLICY.util), "{file}");
    }
}

#[test]
fn the_two_policies_differ_in_their_api_version_alone() {
    let objects = |path| read(path).split_once("\napiVersion").unwrap().1.to_owned();
    let as_beta = objects("deploy/policy.yaml").replace("k8s.io/v1\n", "k8s.io/v1beta1\n");
    assert_eq!(as_beta, objects("deploy/policy-v1beta1.yaml"));
}

/// So what the tests here show of the one holds for the expressions of the other.
#[test]
fn kyvernos_policy_has_the_rules_of_the_admission_policy() {
    let rules = |path| {
        let text = read(path);
        text[text.find("  variables:").unwrap()..].split("---").next().unwrap().to_owned()
    };
    assert_eq!(rules("deploy/kyverno.yaml"), rules("deploy/policy.yaml"));
}

/// No Kyverno runs here. Its kind is served without a schema, and the API server runs its rules.
#[test]
fn doctor_knows_kyvernos_policy_and_its_rules_adopt_a_pod() {
    let cluster = Cluster::start();
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let schema = json!({"openAPIV3Schema": anything});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "mutatingpolicies.policies.kyverno.io"},
        "spec": {
            "group": "policies.kyverno.io",
            "scope": "Cluster",
            "names": {"kind": "MutatingPolicy", "plural": "mutatingpolicies"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    for line in ["create -f -", "wait --for condition=Established -f -"] {
        with_input(cluster.kubectl(line), definition.to_string()).succeeds();
    }
    let mut stored = eventually(EACH_SECOND, || {
        let created = cluster.kubectl("create -o json -f deploy/kyverno.yaml").run();
        if created.code == Some(0) { Ok(created.json()) } else { Err(created.stderr) }
    });
    let sandbox = Sandbox::new();
    let shown = sandbox.command("cpb doctor").env("KUBECONFIG", &cluster.kubeconfig).run();
    shown.prints(&format!("by the Kyverno policy cpb-unpack ({})", Tools::WITH_POLICY.util));

    let spec = stored["spec"].as_object_mut().unwrap();
    assert_eq!(spec.remove("autogen").unwrap()["podControllers"]["controllers"], json!([]));
    spec.remove("evaluation");
    let native = read(cluster.policy());
    let (_, binding) = native.split_once("---\n").unwrap();
    let api = binding.lines().next().unwrap().trim_start_matches("apiVersion: ");
    let policy = json!({
        "apiVersion": api,
        "kind": "MutatingAdmissionPolicy",
        "metadata": {"name": "cpb-unpack"},
        "spec": spec,
    });
    for text in [&policy.to_string(), binding] {
        with_input(cluster.kubectl("create -f -"), text).succeeds();
    }
    cluster.wait_until_pods_get(Tools::WITH_POLICY);
    Tools::WITH_POLICY.assert_in(&cluster.admit(&changed(&[NO_LABELS])));
    cluster
        .assert_left_alone("someone's Job", &changed(&[NO_LABELS, (OWNER_NAME, json!("nightly"))]));
}

#[test]
fn two_images_and_one_annotation_are_all_that_changes() {
    let opted_out = unique_name("opted-out");
    ADOPTED.kubectl(&format!("create namespace {opted_out}")).run().succeeds();
    ADOPTED.kubectl(&format!("label namespace {opted_out} cpb.unpack=disabled")).run().succeeds();
    let mut pod = unpack_pod();
    pod["metadata"]["annotations"] = json!({"kept": "yes"});
    let adopted = ADOPTED.admit(&pod);
    pod["metadata"]["namespace"] = json!(opted_out);
    // The API server learns of the label a moment later.
    let mut stock = eventually(EACH_SECOND, || {
        let stock = ADOPTED.admit(&pod);
        let is_stock = stock["metadata"]["annotations"] == pod["metadata"]["annotations"];
        if is_stock { Ok(stock) } else { Err(stock.to_string()) }
    });

    Tools::STOCK.assert_in(&stock);
    stock["spec"]["initContainers"][0]["image"] = json!(Tools::WITH_POLICY.util);
    stock["spec"]["containers"][0]["image"] = json!(Tools::WITH_POLICY.opm);
    assert_eq!(adopted["spec"], stock["spec"]);
    assert_eq!(adopted["metadata"]["labels"], stock["metadata"]["labels"]);
    assert_eq!(
        adopted["metadata"]["annotations"],
        json!({"kept": "yes", "cpb.adoptedBy": "policy"})
    );
}

#[test]
fn pods_of_older_releases_match_without_a_label() {
    let retried = format!("{}x7kqz", &hashed_name()[..58]);
    let before_gzip = json!(["opm", "alpha", "bundle", "extract", "-m", "/bundle/", "-c", "name"]);
    for pod in [
        changed(&[NO_LABELS]),
        changed(&[
            ("/metadata/labels", json!({"job-name": retried})),
            (OWNER_NAME, json!(retried)),
        ]),
        changed(&[NO_LABELS, ("/spec/containers/0/command", before_gzip)]),
    ] {
        Tools::WITH_POLICY.assert_in(&ADOPTED.admit(&pod));
    }
}

#[test]
fn containers_that_others_have_injected_keep_their_images_and_places() {
    let mut pod = unpack_pod();
    for list in ["initContainers", "containers"] {
        let injected = json!({"name": list.to_lowercase(), "image": "mesh"});
        pod["spec"][list].as_array_mut().unwrap().insert(0, injected);
    }
    let admitted = ADOPTED.admit(&pod);
    let images = |list| {
        let containers = admitted["spec"][list].as_array().unwrap();
        Vec::from_iter(containers.iter().map(|container| container["image"].as_str().unwrap()))
    };
    let cpb = Tools::WITH_POLICY.util;
    assert_eq!(images("initContainers"), ["mesh", cpb, "registry.example/bundle:1"]);
    assert_eq!(images("containers"), ["mesh", cpb]);
}

#[test]
fn no_other_pod_is_changed() {
    let owner = |field, value| [NO_LABELS, (field, json!(value))];
    let plain = json!({"containers": [{"name": "extract", "image": "app"}]});
    let catalog = json!({
        "initContainers": [{
            "name": "extract-utilities",
            "image": Tools::STOCK.util,
            "command": ["cp"],
        }],
        "containers": [{
            "name": "registry-server",
            "image": Tools::STOCK.opm,
            "command": ["/bin/opm"],
        }],
    });
    let cases: [(_, &[_]); 10] = [
        ("a plain pod", &[("/metadata", json!({"name": "app"})), ("/spec", plain.clone())]),
        ("a plain pod with the label", &[("/spec", plain)]),
        (
            "a catalog pod",
            &[("/metadata/labels", json!({"olm.managed": "true"})), ("/spec", catalog)],
        ),
        ("a copy with no owner", &[NO_LABELS, ("/metadata/ownerReferences", Value::Null)]),
        ("a copy in someone's Job", &owner(OWNER_NAME, "nightly")),
        ("a copy in another kind", &owner("/metadata/ownerReferences/0/kind", "CronJob")),
        ("another util", &[("/spec/initContainers/0/command", json!(["sh"]))]),
        ("another pull", &[("/spec/initContainers/1/command/0", json!("/util/other"))]),
        ("another opm command", &[("/spec/containers/0/command/3", json!("extract-all"))]),
        ("no command", &[("/spec/containers/0/command", Value::Null)]),
    ];
    for (what, changes) in cases {
        ADOPTED.assert_left_alone(what, &changed(changes));
    }
}

#[test]
fn doctor_shows_that_the_policy_is_in_use() {
    let sandbox = Sandbox::new();
    let shown = sandbox.command("cpb doctor").env("KUBECONFIG", &ADOPTED.kubeconfig).run();
    shown.prints("cpb is in use, by the admission policy").prints(Tools::WITH_POLICY.util);
}

#[test]
fn check_judges_for_cpb_only_where_the_policy_is_sure_to_apply() {
    let (cluster, sandbox) = (Cluster::adopt(), Sandbox::with_bundle());
    sandbox.mkdir("image/manifests/crds");
    let check = || {
        sandbox.command("cpb check image --cluster").env("KUBECONFIG", &cluster.kubeconfig).run()
    };
    let patch =
        |kind, spec| format!("patch {kind} cpb-unpack --type merge -p {}", json!({"spec": spec}));
    let canary = json!({"namespaceSelector": {"matchLabels": {"canary": "yes"}}});
    let everywhere = json!({"namespaceSelector": {"matchLabels": null}});
    let (policy, binding) = ("mutatingadmissionpolicy", "mutatingadmissionpolicybinding");
    for (narrow, undo) in [
        (
            "label namespace default cpb.unpack=disabled".into(),
            "label namespace default cpb.unpack-".into(),
        ),
        (
            patch(binding, json!({"matchResources": canary})),
            patch(binding, json!({"matchResources": null})),
        ),
        (
            patch(policy, json!({"matchConstraints": canary})),
            patch(policy, json!({"matchConstraints": everywhere})),
        ),
    ] {
        cluster.kubectl(&narrow).run().succeeds();
        check().fails(1, &["empty-subdirectory"]).prints("for stock OLM's unpack Job");
        cluster.kubectl(&undo).run().succeeds();
        check().succeeds().prints("warning[empty-subdirectory]").prints("for cpb's unpack Job");
    }
}

#[test]
fn the_job_itself_is_not_changed() {
    let template = ADOPTED.admit(&JOB)["spec"]["template"].take();
    assert!(template["metadata"]["labels"][UNPACK_LABEL].is_string());
    Tools::STOCK.assert_in(&template);
}

#[test]
fn a_policy_that_fails_or_is_deleted_leaves_pods_as_they_were() {
    let cluster = Cluster::adopt();
    let (file, image) = (cluster.policy(), format!("'{}'", Tools::WITH_POLICY.util));
    let failing = read(file).replace(&image, "object.metadata.labels['missing']");
    with_input(cluster.kubectl("apply -f -"), failing).succeeds();
    cluster.wait_until_pods_get(Tools::STOCK);
    cluster.assert_left_alone("after a failure", &unpack_pod());

    cluster.kubectl(&format!("apply -f {file}")).run().succeeds();
    cluster.wait_until_pods_get(Tools::WITH_POLICY);
    cluster.kubectl(&format!("delete -f {file}")).run().succeeds();
    cluster.wait_until_pods_get(Tools::STOCK);
    cluster.assert_left_alone("after deletion", &unpack_pod());
}
