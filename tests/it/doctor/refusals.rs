//! The real API server's rejections, and fixes that it accepts.

use serde_json::{Value, json};

use super::load::{apply_choice, apply_fix, doctor, get, load};
use super::state::{Install, exited, with};
use super::{assert_contains, diagnosis, sole_finding};
use crate::support::cluster::{self, ConfigMap, kubectl, kubectl_with_input};
use crate::support::jail::Jail;
use crate::support::{Outcome, Run, Sandbox};

fn create_pod(install: &Install) -> Outcome {
    kubectl_with_input("create --validate=false -f -", install.new_pod(0).to_string())
}

/// Records the server's refusal of the pod as the Job controller would.
fn refused(install: &Install, code: &str) -> Value {
    let refusal = create_pod(install).exits(1).stderr;
    let message = format!("Error creating: {}", refusal.split_once("\"STDIN\": ").unwrap().1);
    cluster::create(&[install.job_event("FailedCreate", &message)]);
    live_finding(install, code)
}

fn live_finding(install: &Install, code: &str) -> Value {
    sole_finding(doctor(&format!("-n {} -o json", install.home)), code)
}

fn waiting_install(install: &Install) -> Vec<Value> {
    vec![
        install.running_job(30),
        install.subscription("BundleUnpacking", "UnpackingInProgress", ""),
    ]
}

#[test]
fn a_quota_is_named() {
    for (resource, advice) in [("pods", "Raise the quota"), ("limits.cpu", "LimitRange")] {
        let install = Install::new("etcd");
        let none = json!({resource: "0"});
        let quota = with(install.object("v1", "ResourceQuota", "tight"), "spec.hard", none.clone());
        let quota = with(quota, "status", json!({"hard": none, "used": none}));
        load(&install, &[vec![quota], waiting_install(&install)].concat());
        let finding = refused(&install, "pod-quota");
        assert_contains(&finding["message"], &format!("{}/tight", install.namespace));
        assert_contains(&finding["fix"], advice);
    }
}

#[test]
fn after_the_fix_for_pod_security_the_pod_is_admitted() {
    let install = Install::new("etcd");
    load(&install, &waiting_install(&install));
    let enforce = format!(
        "label namespace {} pod-security.kubernetes.io/enforce=restricted",
        install.namespace
    );
    kubectl(&enforce).run().succeeds();
    apply_choice(&refused(&install, "pod-security"), "label");
    create_pod(&install).succeeds();
}

#[test]
fn any_other_refusal_is_quoted() {
    let install = Install::new("etcd");
    let denial =
        "Error creating: admission webhook \"validate.example\" denied the request: no label";
    let finding = diagnosis(
        &[install.running_job(30), install.job_event("FailedCreate", denial)],
        "pod-refused",
    );
    assert_contains(&finding["evidence"]["text"], denial);
}

#[test]
fn missing_permissions_are_told_from_the_servers_answer() {
    let (sandbox, target) = (Sandbox::with_bundle(), ConfigMap::create());
    let settings = json!({
        "server": cluster::text("server"),
        "certificate-authority": cluster::file("ca.crt"),
    });
    sandbox.write("config", cluster::kubeconfig(settings, json!({"token": target.grant_as_olm()})));
    let failed =
        sandbox.run(&format!("cpb extract -m image -k config -n {} -c other", target.namespace));
    let objects = Install::new("etcd").backed_off("extract", exited(6, &failed.exits(6).stderr));
    assert_contains(&diagnosis(&objects, "api-forbidden")["fix"], "auth can-i update configmap/");
}

#[test]
fn the_fix_for_a_missing_token_keeps_the_account_that_it_patches() {
    let sandbox = Sandbox::with_bundle();
    let pod = Jail::new(&sandbox).binary_at("/cpb").with(&format!(
        "--ro-bind {} /bundle --setenv KUBERNETES_SERVICE_HOST 127.0.0.1 --setenv \
         KUBERNETES_SERVICE_PORT 1",
        sandbox.path("image").display()
    ));
    let message = pod.run("/cpb extract -m /bundle -c a").exits(6).stderr;

    let install = Install::new("etcd");
    let (namespace, name) = (&install.namespace, install.name());
    let account =
        with(install.object("v1", "ServiceAccount", &name), "automountServiceAccountToken", false);
    let pod =
        with(install.pod(0, "extract", exited(6, &message)), "spec.serviceAccountName", &*name);
    load(&install, &[vec![account, pod, install.configmap()], waiting_install(&install)].concat());
    let finding = live_finding(&install, "token-missing");
    apply_choice(&finding, "patch serviceaccount");
    apply_fix(&finding);
    let left = get(&format!("serviceaccounts,configmaps,jobs -n {namespace}"))["items"].take();
    assert_eq!(left[0]["automountServiceAccountToken"], true);
    // The Job is still running, and its next pod gets the token.
    assert_eq!([&left[1]["kind"], &left[2]["kind"]], ["ConfigMap", "Job"]);
}

#[test]
fn an_unreachable_server_comes_with_the_policies_that_select_the_pod() {
    let install = Install::new("etcd");
    let policy = |name, selector: Value| {
        let spec = json!({"podSelector": selector, "policyTypes": ["Ingress", "Egress"]});
        with(install.object("networking.k8s.io/v1", "NetworkPolicy", name), "spec", spec)
    };
    let expression = |operator, values: &[&str]| {
        json!({
            "matchExpressions": [{"key": "job-name", "operator": operator, "values": values}],
        })
    };
    let policies = vec![
        policy("default-deny", json!({})),
        policy("jobs", expression("Exists", &[])),
        policy("no-jobs", expression("DoesNotExist", &[])),
        policy("not-backups", expression("NotIn", &["backup"])),
        policy("backups", expression("In", &["backup"])),
        policy("catalogs", json!({"matchLabels": {"olm.catalogSource": "hub"}})),
    ];
    let state = exited(
        1,
        "Error: error loading manifests from directory: dial tcp 10.43.0.1:443: i/o timeout",
    );
    load(&install, &[policies, install.backed_off("extract", state), install.given_up()].concat());
    let finding = live_finding(&install, "api-unreachable");
    assert_eq!(finding["networkPolicies"], json!(["default-deny", "jobs", "not-backups"]));

    assert_contains(&finding["message"], "limits its egress");

    apply_choice(&finding, "NetworkPolicy");
    let selecting = json!(["bundle-unpack-egress", "default-deny", "jobs", "not-backups"]);
    let admitted = live_finding(&install, "api-unreachable");
    assert_eq!(admitted["networkPolicies"], selecting);
    assert_eq!(admitted["message"], "the pod cannot reach the API server");
}

#[test]
fn a_failed_csv_is_not_blamed_on_unpacking() {
    let install = Install::new(&cluster::unique_name("own"));
    let reason =
        "AllNamespaces InstallModeType not supported, cannot configure to watch all namespaces";
    let csv = install.csv("Failed", "UnsupportedOperatorGroup", reason);
    load(
        &install,
        &[install.complete_job(), csv, install.subscription("CatalogSourcesUnhealthy", "", "")],
    );
    let finding = live_finding(&install, "csv-failed");
    assert_contains(&finding["message"], "failed with UnsupportedOperatorGroup");
    assert_contains(&finding["evidence"]["text"], reason);
    assert_eq!(finding["subscriptions"], json!([format!("{}/{}", install.home, install.package)]));
}
