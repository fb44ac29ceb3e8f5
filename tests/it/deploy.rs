//! The patches for OLM's catalog operator, run as the docs print them.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::cluster::{self, create, kubectl, kubectl_with_input, unique_name};
use crate::support::dist::in_repository;
use crate::support::{Outcome, Run, Sandbox, files_in};

const REGISTRY: &str = "registry.example/olm";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The shapes that OLM's manifests have had: Go's single dashes, then pflag's double ones.
const OLM_ARGUMENTS: [&str; 2] = [
    "-namespace olm -configmapServerImage=olm/server -util-image olm/olm",
    "--namespace olm --opmImage=olm/opm --util-image olm/olm --set-workload-user-id=true",
];

fn patched(arguments: &str) -> String {
    format!(
        "{arguments} --util-image={REGISTRY}/cpb:{VERSION} --opmImage={REGISTRY}/cpb-opm:{VERSION}"
    )
}

fn namespace(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}

fn deployment(namespace: &str, name: &str, arguments: &str) -> Value {
    let container =
        json!({"name": name, "image": "olm/olm", "args": Vec::from_iter(arguments.split(' '))});
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"namespace": namespace, "name": name},
        "spec": {
            "selector": {"matchLabels": {"app": name}},
            "template": {
                "metadata": {"labels": {"app": name}},
                "spec": {"containers": [container]},
            },
        },
    })
}

fn arguments_of(namespace: &str, name: &str) -> String {
    let path = "jsonpath={.spec.template.spec.containers[0].args[*]}";
    kubectl(&format!("get deployment -n {namespace} {name} -o {path}")).run().succeeds().stdout
}

fn patch_lines(page: &str) -> Vec<String> {
    let text = fs::read_to_string(in_repository(page)).unwrap();
    text.lines().filter(|line| line.starts_with("kubectl -n olm patch")).map(Into::into).collect()
}

fn type_in(line: &str) -> Outcome {
    let mut shell = Command::new("sh");
    shell
        .env("KUBECONFIG", cluster::file("kubeconfig"))
        .env("KUBECACHEDIR", cluster::file("cache"));
    shell.env("REGISTRY", REGISTRY).args(["-c", line]).run()
}

#[test]
fn one_line_patches_and_one_undoes() {
    let [patch, undo] = patch_lines("deploy/README.md").try_into().unwrap();
    let _turn = cluster::turn_to_run_olm();
    // Applied, because no controller would finish deleting it after an earlier run.
    kubectl_with_input("apply -f -", namespace("olm").to_string()).succeeds();
    for original in OLM_ARGUMENTS {
        create(&[deployment("olm", "catalog-operator", original)]);

        type_in(&patch).succeeds();
        assert_eq!(arguments_of("olm", "catalog-operator"), patched(original));

        type_in(&undo).succeeds();
        type_in(&undo).exits(1);
        assert_eq!(arguments_of("olm", "catalog-operator"), original);

        kubectl("delete deployment -n olm catalog-operator").run().succeeds();
    }
}

#[test]
fn the_component_patches_the_catalog_operator_alone() {
    let page = fs::read_to_string(in_repository("docs/deploy.md")).unwrap();
    let kustomization = page.split("```").find_map(|block| block.strip_prefix("yaml\n")).unwrap();
    let _turn = cluster::turn_to_run_olm();
    for original in OLM_ARGUMENTS {
        let (sandbox, olm) = (Sandbox::new(), unique_name("olm"));
        for (name, content) in files_in(&in_repository("deploy")) {
            sandbox.write(&format!("cpb/{name}"), content);
        }
        let [catalog, other] =
            ["catalog-operator", "olm-operator"].map(|name| deployment(&olm, name, original));
        sandbox.write("olm.yaml", format!("{}\n---\n{catalog}\n---\n{other}\n", namespace(&olm)));
        sandbox.write("kustomization.yaml", kustomization);
        let in_sandbox = |line| kubectl(line).current_dir(sandbox.path("")).run().succeeds();

        assert!(!in_sandbox("kustomize .").stdout.contains("ConfigMap"));
        in_sandbox("apply -k .");
        assert_eq!(arguments_of(&olm, "catalog-operator"), patched(original));
        assert_eq!(arguments_of(&olm, "olm-operator"), original);

        in_sandbox("apply -f olm.yaml");
        assert_eq!(arguments_of(&olm, "catalog-operator"), original);
    }
}
