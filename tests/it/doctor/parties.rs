//! Who else has a part in a cause, where the live test cannot bring that about.

use serde_json::{Value, json};

use super::stages::{at_home, subscribed, surroundings, unresolved};
use super::state::{Install, ago, exited, waiting, with};
use super::{assert_contains, assert_healthy, codes, diagnosis, examine};

fn cluster_object(api: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api, "kind": kind, "metadata": {"name": name}})
}

fn catalog_operator(install: &Install, namespace: &str, args: &[&str]) -> Value {
    let pod = install.object("v1", "Pod", "catalog-operator-1");
    let pod = with(with(pod, "metadata.namespace", namespace), "status.phase", "Running");
    let pod = with(pod, "metadata.labels.app", "catalog-operator");
    with(pod, "spec.containers", json!([{"args": args}]))
}

#[test]
fn a_tenants_olm_is_not_this_clusters() {
    let install = Install::new("etcd");
    let broken = install.backed_off("util", exited(1, "exec format error"));
    let hosted_label = json!({
        "app": "catalog-operator",
        "hypershift.openshift.io/control-plane-component": "catalog-operator",
    });
    let tenant = |args| catalog_operator(&install, "clusters-a", args);
    for operators in [
        vec![tenant(&["--kubeconfig", "/etc/kubeconfig"])],
        vec![with(tenant(&[]), "metadata.labels", hosted_label)],
        vec![tenant(&[]), catalog_operator(&install, "olm", &[])],
    ] {
        let fix =
            diagnosis(&[broken.clone(), operators].concat(), "wrong-architecture")["fix"].take();
        assert_contains(&fix, "\n#   kubectl -n olm patch deployment catalog-operator");
    }
    let crashing = json!([{"name": "a", "state": waiting("CrashLoopBackOff", "")}]);
    let down = with(tenant(&["--kubeconfig=/a"]), "status.containerStatuses", crashing);
    assert_healthy(&[surroundings(&install), vec![down]].concat());
}

/// A catalog whose pod is in this state, and which OLM has not reached for an hour.
fn unreached_catalog(install: &Install, status: Value) -> Vec<Value> {
    let error = format!("error using catalogsource {}/hub: Unavailable", install.namespace);
    let mut objects = unresolved(install, &error);
    objects[0] = with(objects[0].take(), "status.connectionState.lastObservedState", "CONNECTING");
    let pod = with(install.object("v1", "Pod", "hub-1"), "metadata.creationTimestamp", ago(3600));
    let pod = with(pod, "metadata.labels", json!({"olm.catalogSource": "hub"}));
    [objects, vec![with(pod, "status", status), catalog_operator(install, "olm", &[])]].concat()
}

#[test]
fn a_policy_is_blamed_for_a_catalog_only_if_it_blocks_olm() {
    let install = Install::new("etcd");
    let policy = |namespace: &str, name, spec: Value| {
        let policy = install.object("networking.k8s.io/v1", "NetworkPolicy", name);
        with(with(policy, "metadata.namespace", namespace), "spec", spec)
    };
    let own = |name, spec| policy(&install.namespace, name, spec);
    let from = |namespace: &str| {
        let selector = json!({"matchLabels": {"kubernetes.io/metadata.name": namespace}});
        let rule = json!({"from": [{"namespaceSelector": selector}], "ports": [{"port": "grpc"}]});
        json!({"ingress": [rule]})
    };
    let no_egress = policy("olm", "shut-in", json!({"policyTypes": ["Egress"]}));
    for (policies, ending) in [
        (vec![own("deny", json!({}))], "deny limits what reaches it"),
        (vec![own("other", from("other"))], "other limits what reaches it"),
        (vec![no_egress], "olm/shut-in limits the egress of the catalog operator"),
        (vec![own("deny", json!({})), own("olm", from("olm"))], "though its pod is ready"),
    ] {
        let objects = [unreached_catalog(&install, json!({"phase": "Running"})), policies].concat();
        let message = diagnosis(&objects, "catalog-unreachable")["message"].take();
        assert!(message.as_str().unwrap().ends_with(ending), "{message}");
    }
}

#[test]
fn a_catalog_whose_cache_is_stale_can_be_served_without_it() {
    let install = Install::new("etcd");
    let error = "level=fatal msg=\"integrity check failed: cache requires rebuild\"";
    let looping = waiting("CrashLoopBackOff", "");
    let container = json!({"name": "a", "state": looping, "lastState": exited(1, error)});
    let objects = unreached_catalog(&install, json!({"containerStatuses": [container]}));
    let finding = diagnosis(&objects, "catalog-pod-failed");
    assert_contains(&finding["message"], "the cache in its image does not match its files");
    assert_contains(&finding["fix"], r#""extractContent":{"cacheDir":null"#);
}

#[test]
fn what_the_package_server_lists_and_the_resolver_lacks_is_a_stale_cache() {
    let install = Install::new("etcd");
    let error = "no operators found in package etcd in the catalog referenced by subscription etcd";
    let manifest = |catalog: &str| {
        let manifest =
            install.object("packages.operators.coreos.com/v1", "PackageManifest", "etcd");
        let status = json!({
            "catalogSource": catalog,
            "catalogSourceNamespace": install.namespace,
            "defaultChannel": "stable",
            "channels": [{"name": "stable"}],
        });
        with(manifest, "status", status)
    };
    let with_offers = |offers: &[Value]| [&unresolved(&install, error), offers].concat();
    diagnosis(&with_offers(&[manifest("hub"), manifest("other")]), "catalog-stale");
    let elsewhere = diagnosis(&with_offers(&[manifest("other")]), "no-such-package");
    assert_contains(&elsewhere["message"], &format!("it is in {}/other", install.namespace));
}

#[test]
fn an_operator_holds_openshift_back_from_the_release_that_it_names() {
    let install = Install::new("etcd");
    let verdict = |max: Value, cluster: Value| {
        let properties = json!({"properties": [{"type": "olm.maxOpenShiftVersion", "value": max}]});
        let annotations = json!({"operatorframework.io/properties": properties.to_string()});
        let csv = with(install.csv("Succeeded", "", ""), "metadata.annotations", annotations);
        let installed = subscribed(&install, 600, json!({"currentCSV": install.csv_name()}));
        codes(&examine(&[installed, vec![csv, cluster]].concat(), "-o json").succeeds())
    };
    let version = |version: &str| {
        let cluster = cluster_object("config.openshift.io/v1", "ClusterVersion", "version");
        with(cluster, "status.desired.version", version)
    };
    let olm = "operator-lifecycle-manager";
    let says = with(
        cluster_object("config.openshift.io/v1", "ClusterOperator", olm),
        "status.conditions",
        json!([{
            "type": "Upgradeable",
            "status": "False",
            "message": format!("blocking: {}/{}", install.home, install.csv_name()),
        }]),
    );
    for (max, cluster, blocks) in [
        (json!("4.18"), version("4.18.3"), true),
        (json!(4.9), version("4.18.3"), true),
        (json!("5.0"), version("4.23.0"), true),
        (json!("no version"), version("4.18.3"), true),
        (json!("4.18"), says, true),
        (json!("4.19"), version("4.18.3"), false),
        (json!("4.18"), install.node("amd64"), false),
    ] {
        let expected = if blocks { &["blocks-cluster-upgrade"][..] } else { &[] };
        assert_eq!(verdict(max.clone(), cluster), expected, "{max}");
    }
}

#[test]
fn a_terminating_namespace_is_reported_only_for_an_operators_sake() {
    let install = Install::new("etcd");
    let terminating = |resource: &str, finalizer: &str| {
        let condition =
            |kind, message: String| json!({"type": kind, "status": "True", "message": message});
        let conditions = [
            condition(
                "NamespaceContentRemaining",
                format!("Some remain: {resource} has 1 instances"),
            ),
            condition(
                "NamespaceFinalizersRemaining",
                format!("Some remain: {finalizer} in 1 instances"),
            ),
        ];
        let namespace = cluster_object("v1", "Namespace", "going");
        let namespace = with(namespace, "metadata.deletionTimestamp", ago(600));
        [surroundings(&install), vec![with(namespace, "status.conditions", conditions)]].concat()
    };
    assert_healthy(&terminating("persistentvolumeclaims.", "kubernetes.io/pvc-protection"));
    assert_healthy(&terminating("ingresses.networking.k8s.io", "lb.example.com/release"));

    let held = terminating("lamps.light.example.com", "light.example.com/off");
    let crd = cluster_object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "lamps.light.example.com",
    );
    assert_healthy(&[held.clone(), vec![crd]].concat());
    let owned = json!([{"name": "lamps.light.example.com", "version": "v1", "kind": "Lamp"}]);
    let owner = with(install.csv("Pending", "", ""), "spec.customresourcedefinitions.owned", owned);
    let owner = with(owner, "metadata.creationTimestamp", ago(0));
    let pod = at_home(&install, install.object("v1", "Pod", "other"));
    let finding = diagnosis(&[held, vec![owner, pod]].concat(), "deletion-blocked");
    assert_contains(&finding["message"], &format!("operator {}/etcd.v1.0.0", install.home));
}

#[test]
fn a_missing_group_is_created_only_where_its_lack_and_the_modes_are_known() {
    let install = Install::new("etcd");
    let mut objects = subscribed(&install, 600, json!({"lastUpdated": ago(600)}));
    let group = objects.remove(1);
    let elsewhere = with(group, "metadata.namespace", "elsewhere");
    let manifest = |mode: &str| {
        let manifest =
            install.object("packages.operators.coreos.com/v1", "PackageManifest", "etcd");
        let head = json!({"installModes": [{"type": mode, "supported": true}]});
        let status = json!({
            "catalogSource": "hub",
            "catalogSourceNamespace": install.namespace,
            "defaultChannel": "stable",
            "channels": [{"name": "old"}, {"name": "stable", "currentCSVDesc": head}],
        });
        with(manifest, "status", status)
    };
    let created = |more: &[Value]| {
        let finding = diagnosis(&[&objects, more].concat(), "no-operator-group");
        let mut lines = finding["fix"].as_str().unwrap().lines();
        lines.find(|line| line.starts_with("printf")).map(|line| line.contains("targetNamespaces"))
    };
    assert_eq!(created(&[elsewhere.clone(), manifest("OwnNamespace")]), Some(true));
    assert_eq!(created(&[elsewhere.clone(), manifest("AllNamespaces")]), Some(false));
    assert_eq!(created(&[elsewhere]), None);
    assert_eq!(created(&[manifest("OwnNamespace")]), None);
}
