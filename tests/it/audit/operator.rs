//! Bundles, whose images are in a real registry.

use std::collections::BTreeSet;
use std::fs;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{findings, program, users};
use crate::support::dist::Arch;
use crate::support::handmade::{Handmade, Layer, digest, gzip};
use crate::support::mock::tap;
use crate::support::registry::Registry;
use crate::support::{Outcome, PREFIX, Sandbox, elf_header, example_bundle, saved_forms};

struct Site {
    sandbox: Sandbox,
    registry: Registry,
    /// Where cpb reaches the registry, and what went by there.
    port: u16,
    traffic: Arc<Mutex<Vec<u8>>>,
}

impl Site {
    fn new() -> Self {
        let registry = Registry::start();
        let (port, traffic) = tap(registry.address.to_string());
        Self { sandbox: Sandbox::new(), registry, port, traffic }
    }

    fn name(&self, image: &str) -> String {
        format!("127.0.0.1:{}/{image}", self.port)
    }

    /// An index with these layers for each of `arches`.
    fn push(
        &self,
        image: &str,
        arches: &str,
        process: Value,
        layers: impl Fn(&str) -> Vec<Vec<u8>>,
    ) -> String {
        let layout = Handmade(&self.sandbox);
        let images =
            arches.split(' ').map(|arch| layout.image(arch, process.clone(), &layers(arch)));
        layout.list(&[layout.index(&Vec::from_iter(images))]);
        let target = format!("docker://{}/{image}", self.registry.address);
        self.sandbox.skopeo_copy(&format!(
            "--all --preserve-digests --dest-tls-verify=false oci:layout {target}"
        ));
        self.name(image)
    }

    /// An image with a base that all share, and a tool that nothing starts.
    fn push_tool(&self, image: &str, arches: &str) -> String {
        let tool = |arch: &str| program(Layer::new(), image, elf_header(arch)).tar();
        self.push(image, arches, json!({"Labels": {"name": image}}), |arch| {
            vec![base(), tool(arch)]
        })
    }

    fn add_bundle(&self, directory: &str, csv: &Value) {
        self.sandbox.write(&format!("{directory}/metadata/annotations.yaml"), annotations());
        self.sandbox.write(&format!("{directory}/manifests/csv.json"), format!("{csv:#}"));
    }

    fn audit(&self, arguments: &str) -> Outcome {
        self.traffic.lock().unwrap().clear();
        self.sandbox.run(&format!("cpb audit --plain-http {arguments}"))
    }

    /// The paths that the last audit asked for, none of which may have been asked for twice.
    #[track_caller]
    fn requests(&self) -> BTreeSet<String> {
        let traffic = String::from_utf8_lossy(&self.traffic.lock().unwrap()).into_owned();
        let mut paths = BTreeSet::new();
        for path in traffic.split("GET /v2/").skip(1).filter_map(|rest| rest.split(' ').next()) {
            assert!(paths.insert(path.to_owned()), "{path} was asked for twice");
        }
        paths
    }
}

fn base() -> Vec<u8> {
    gzip(&Layer::new().file("etc/os-release", "ID=test").symlink("bin", "usr/bin").tar())
}

fn annotations() -> Vec<u8> {
    fs::read(example_bundle().join("metadata/annotations.yaml")).unwrap()
}

fn csv(name: &str, claims: &str, container: Value, related: &[&str]) -> Value {
    let label = |arch| (format!("operatorframework.io/arch.{arch}"), json!("supported"));
    let deployment =
        json!({"name": "operator", "spec": {"template": {"spec": {"containers": [container]}}}});
    json!({
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": {
            "name": name,
            "labels": Value::from_iter(claims.split_whitespace().map(label)),
        },
        "spec": {
            "install": {"spec": {"deployments": [deployment]}},
            "relatedImages": Value::from_iter(related.iter().map(|image| json!({"image": image}))),
        },
    })
}

/// Each finding as `code platform`.
fn by_platform(outcome: &Outcome) -> Vec<String> {
    let line = |finding: &Value| {
        format!("{} {}", finding["code"].as_str().unwrap(), finding["platform"].as_str().unwrap())
    };
    outcome.json()["findings"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn images_are_checked_against_the_claims_and_each_blob_is_fetched_once() {
    let site = Site::new();
    let manager = site.push_tool("manager", "amd64 arm64 s390x ppc64le");
    let agent = site.push_tool("agent", "amd64 arm64 ppc64le");
    let amd64_alone =
        |_: &str| vec![base(), program(Layer::new(), "bin/db", elf_header("amd64")).tar()];
    let database = site.push("database", "amd64 arm64 s390x ppc64le", Value::Null, amd64_alone);
    let env = json!([{"name": "RELATED_IMAGE_DATABASE", "value": database}]);
    let container = json!({
        "name": "manager",
        "image": manager,
        "command": ["/volume/run"],
        "env": env,
        "volumeMounts": [{"mountPath": "/volume"}],
    });
    site.add_bundle("bundle", &csv("a.v1", "amd64 arm64 s390x", container, &[&agent, &manager]));

    let outcome = site.audit("bundle -o json --ignore supplied-path");
    let expected = [
        "foreign-binary linux/arm64",
        "foreign-binary linux/s390x",
        "missing-platform linux/s390x",
        "unclaimed-platform linux/ppc64le",
    ];
    assert_eq!(by_platform(&outcome), expected);
    assert_eq!(
        findings(&outcome)[1..3],
        ["foreign-binary /usr/bin/db", "missing-platform bundle/manifests/csv.json"]
    );
    assert_eq!(outcome.json()["findings"][0]["image"], database);
    let blobs: Vec<_> = site
        .requests()
        .iter()
        .filter_map(|request| Some(request.split_once("/blobs/")?.1.to_owned()))
        .collect();
    assert_eq!(blobs.iter().filter(|&blob| *blob == digest(&base())).count(), 1);
    assert_eq!(blobs.len(), BTreeSet::from_iter(&blobs).len());

    site.audit("bundle").fails(1, &["3 errors"]).prints(&format!(
        "a.v1 (bundle) claims amd64, arm64, s390x; complete for amd64, ppc64le
  amd64    arm64    s390x    ppc64le  image
  ok       ok       ok       listed   {manager}
  ok       fails    fails    listed   {database}
  ok       ok       missing  listed   {agent}
"
    ));
    site.audit("bundle --platform amd64").succeeds();
    site.audit("bundle --entrypoint /a").fails(2, &["leave out --entrypoint"]);
}

#[test]
fn a_container_starts_as_its_pod_says() {
    let (site, arch) = (Site::new(), Arch::host().name);
    let process = json!({"Entrypoint": ["/sh", "-c"], "Cmd": ["/gone"], "User": "app"});
    let image = site.push("manager", arch, process, |_| vec![users::layer()]);
    let drop_all = json!({"runAsUser": 0, "capabilities": {"drop": ["ALL"]}});
    for (mut container, expected) in [
        (json!({}), "missing-entrypoint"),
        (json!({"args": ["/staff/true"]}), ""),
        (json!({"command": ["/staff/true"]}), ""),
        (json!({"command": ["/sh"], "args": ["-c", "/absent"]}), "missing-entrypoint"),
        (json!({"command": ["$(A)/true"], "env": [{"name": "A", "value": "/staff"}]}), ""),
        (json!({"command": ["$(A)/true"], "env": [{"name": "A", "valueFrom": {}}]}), ""),
        (json!({"command": ["$(A)/true"]}), "missing-entrypoint"),
        (json!({"command": ["true"], "env": [{"name": "PATH", "value": "/staff"}]}), ""),
        (json!({"command": ["./true"], "workingDir": "/staff"}), ""),
        (json!({"volumeMounts": [{"mountPath": "/gone"}]}), "supplied-path"),
        (
            json!({"args": ["/staff/true"], "securityContext": {"runAsUser": 7}}),
            "entrypoint-not-executable",
        ),
        (
            json!({"args": ["/staff/true"], "securityContext": {"runAsNonRoot": true}}),
            "root-refused",
        ),
        (json!({"args": ["/capable/true"], "securityContext": drop_all}), "missing-capability"),
        (
            json!({
                "args": ["/capable/true"],
                "securityContext": {"capabilities": {"add": ["NET_ADMIN"]}},
            }),
            "",
        ),
    ] {
        (container["name"], container["image"]) = (json!("manager"), json!(image));
        site.add_bundle("bundle", &csv("a.v1", arch, container.clone(), &[&image]));
        let report = site.audit("bundle -o json").json();
        let codes = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| finding["code"].as_str().unwrap());
        assert_eq!(String::from_iter(codes), expected, "{container}");
    }
}

#[test]
fn keys_match_in_any_case_as_for_go_s_decoder() {
    let site = Site::new();
    let mut csv = csv("a.v1", "amd64", json!({"image": site.push_tool("manager", "amd64")}), &[]);
    let pod = &mut csv["spec"]["install"]["spec"]["deployments"][0]["spec"]["template"]["spec"];
    pod["InitContainers"] = json!([{"Image": site.push_tool("setup", "arm64")}]);
    site.add_bundle("bundle", &csv);
    let outcome = site.audit("bundle --manifests-only -o json");
    assert_eq!(by_platform(&outcome), ["missing-platform linux/amd64"]);
    assert_eq!(outcome.json()["findings"][0]["image"], site.name("setup"));
}

#[test]
fn root_is_refused_unless_openshift_assigns_a_user() {
    let (site, arch) = (Site::new(), Arch::host().name);
    let process = json!({"Entrypoint": ["/staff/true"]});
    let image = site.push("manager", arch, process, |_| vec![users::layer()]);
    for (is_for_openshift, user, code) in [(false, None, 1), (true, None, 0), (true, Some(0), 1)] {
        let security = json!({"runAsNonRoot": true, "runAsUser": user});
        let container = json!({"name": "manager", "image": image, "securityContext": security});
        site.add_bundle("bundle", &csv("a.v1", arch, container, &[]));
        if is_for_openshift {
            let line = b"  com.redhat.openshift.versions: v4.16\n";
            site.sandbox
                .write("bundle/metadata/annotations.yaml", [&annotations()[..], line].concat());
        }
        assert_eq!(findings(&site.audit("bundle -o json").exits(code)), ["root-refused"]);
    }
}

#[test]
fn what_cannot_be_read_is_reported_and_stops_nothing() {
    let site = Site::new();
    let arm = site.push("arm", "arm64", json!({"Cmd": ["/a"]}), |_| vec![base()]);
    site.sandbox.mkdir("local");
    site.add_bundle(
        "bundle",
        &csv("a.v1", "", json!({"image": site.name("gone")}), &["./local", &arm]),
    );
    site.sandbox.write("broken/metadata/annotations.yaml", annotations());
    let outcome = site.audit("./typo broken bundle -o json").exits(1);
    let expected = [&["not-examined "; 4][..], &["missing-platform linux/amd64"]].concat();
    assert_eq!(by_platform(&outcome), expected);
    outcome.prints("./local is not an image reference").prints("has no arch label and so claims");
    site.audit("bundle").prints("complete for none").prints("  unread   unread   127.0.0.1");
    site.audit("broken").exits(4);
}

#[test]
fn fields_match_in_any_letter_case_as_in_go() {
    let site = Site::new();
    let (both, arm) = (site.push_tool("both", "amd64 arm64"), site.push_tool("arm", "arm64"));
    let init = json!({"Name": "init", "IMAGE": both, "Command": ["/absent"]});
    let pod = json!({"InitContainers": [init]});
    let deployment = json!({"Name": "operator", "Spec": {"Template": {"Spec": pod}}});
    let mut manifest = csv("a.v1", "amd64", Value::Null, &[]);
    manifest["spec"] = json!({
        "Install": {"Spec": {"Deployments": [deployment]}},
        "relatedimages": [{"Image": arm}],
    });
    site.add_bundle("bundle", &manifest);
    let outcome = site.audit("bundle -o json").exits(1);
    outcome.prints("operator/init").prints("/absent").prints("claims linux/amd64");
}

#[test]
fn a_bundle_is_read_in_any_form() {
    let site = Site::new();
    let image = site.push_tool("manager", "amd64");
    site.sandbox.add_bundle("bundle");
    let file = "bundle/manifests/snapshot-operator.clusterserviceversion.yaml";
    let text = site.sandbox.read(file).replace("registry.example/snapshot-operator:v1.2.0", &image);
    let is_read = |source| {
        let outcome = site.audit(&format!("{source} --manifests-only --platform s390x -o json"));
        by_platform(&outcome) == ["missing-platform linux/s390x"]
            && outcome.json()["findings"][0]["image"] == image
    };
    for (form, bytes) in saved_forms(&text) {
        site.sandbox.write(file, bytes);
        assert!(is_read("bundle"), "{form}");
    }
    site.sandbox.tool("tar -cf bundle.tar -C bundle .");
    Handmade(&site.sandbox).stack(&[fs::read(site.sandbox.path("bundle.tar")).unwrap()]);
    assert!(is_read("bundle.tar") && is_read("oci:layout"));
}

#[test]
fn a_broken_catalog_has_its_images_listed_and_its_gaps_named() {
    let site = Site::new();
    let image = site.push_tool("a", "amd64");
    let text = format!("schema: olm.bundle\nimage: {image}\n---\nschema: olm.bundle\n image: b\n");
    site.sandbox.write("configs/catalog.yaml", text);
    site.sandbox.write("configs/README.md", "Not a blob.");
    let report = site.audit("configs -o json").exits(1).json().to_string();
    assert!(report.contains("catalog.yaml:5: the YAML is not valid") && report.contains(&image));
    assert!(!report.contains("README"));
}

#[test]
fn fifty_bundles_go_through_with_no_layer_and_no_request_repeated() {
    let site = Site::new();
    let tools = [
        site.push_tool("a", "amd64 s390x"),
        site.push_tool("b", "amd64 s390x"),
        site.push_tool("c", "amd64"),
    ];
    let bundle = |index: usize| {
        csv(&format!("op{index}.v1"), "amd64", json!({"image": tools[index % 3]}), &[&tools[0]])
    };
    for index in 0..47 {
        site.add_bundle(&format!("catalog/op{index}/1.0.0"), &bundle(index));
    }
    let metadata = Layer::new().file("metadata/annotations.yaml", annotations()).tar();
    let images = (47..50).map(|index| {
        let layers = vec![
            Layer::new().file("manifests/csv.json", bundle(index).to_string()).tar(),
            metadata.clone(),
        ];
        let labels = json!({"Labels": {format!("{PREFIX}package.v1"): "op"}});
        site.push(&format!("bundles:{index}"), "amd64", labels, |_| layers.clone())
    });
    let [named, in_json, in_yaml] = Vec::from_iter(images).try_into().unwrap();
    let blob = |schema, image| json!({"schema": schema, "image": image});
    let stream = format!("{:#}\n{:#}\n", blob("other", "a"), blob("olm.bundle", &in_json));
    site.sandbox.write("configs/a/catalog.json", stream);
    let stream = format!("---\nschema: olm.package\n---\nimage: {in_yaml}\nschema: olm.bundle\n");
    site.sandbox.write("configs/b/catalog.yaml", stream);
    let sources = format!("{named} configs");

    let report = site
        .audit(&format!("catalog {sources} --manifests-only --platform s390x -o json"))
        .exits(1)
        .json();
    let operators = report["operators"].as_array().unwrap();
    assert_eq!(operators.len(), 50);
    for operator in operators {
        let is_complete = operator["images"][0]["image"] != tools[2];
        assert_eq!(operator["complete"] == json!(["linux/s390x"]), is_complete, "{operator}");
    }
    let requests = site.requests();
    assert!(requests.contains("a/manifests/latest"));
    assert!(!requests.iter().any(|path| path.ends_with(&digest(&base()))));
}
