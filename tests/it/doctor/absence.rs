//! Where a dump proves that there is nothing more, as `--save` records it.
//!
//! A list from one namespace covers that namespace, and one from several covers each namespace in
//! which the dump has an object. A must-gather's folder covers its namespace, or the cluster. An
//! empty list that is typed, or named by its file, covers the namespace in its path, or else all.
//! A single object, one page of a list and a damaged file cover nothing.

use serde_json::{Value, json};

use super::{codes, list};
use crate::support::Sandbox;

const PLANS: &str = "operators.coreos.com/installplans";

fn object(kind: &str, namespace: &str) -> Value {
    json!({"kind": kind, "metadata": {"name": "one", "namespace": namespace}})
}

fn plan(namespace: &str) -> Value {
    object("InstallPlan", namespace)
}

fn typed(kind: &str, items: &[Value]) -> String {
    format!(r#"{{"kind": "{kind}List", "apiVersion": "v1", "items": {}}}"#, json!(items))
}

fn coverage(sandbox: &Sandbox, flags: &str) -> Value {
    let mut saved = sandbox.run(&format!("cpb doctor --save - {flags}")).json();
    saved["items"].as_array_mut().unwrap().pop().unwrap()["content"].take()
}

/// Where `kind` is listed in a folder that has these files, and Secrets in `a`, `b` and `c`.
#[track_caller]
fn assert_listed(kind: &str, files: &[(&str, String)], expected: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write("dump/other.json", list(&["a", "b", "c"].map(|name| object("Secret", name))));
    for (file, content) in files {
        sandbox.write(&format!("dump/{file}"), content);
    }
    let listed = coverage(&sandbox, "--from dump")["listed"][kind].take();
    assert_eq!(listed.as_array().map_or(&[][..], Vec::as_slice), expected, "{files:?}");
}

#[test]
fn a_list_covers_its_one_namespace_or_else_all_that_the_dump_has() {
    let everywhere = ["", "a", "b", "c"];
    let page = json!({"kind": "List", "items": [plan("a")], "metadata": {"continue": "more"}});
    for (content, expected) in [
        (list(&[plan("a")]), &["a"][..]),
        (list(&[plan("a")]) + &list(&[plan("b")]), &["a", "b"]),
        (list(&[plan("a"), object("Secret", "b")]), &everywhere),
        (list(&[plan("a"), object("Node", "")]), &["a"]),
        (format!("{}{}", plan("a"), plan("b")), &everywhere),
        (plan("a").to_string(), &[]),
        (page.to_string(), &[]),
        (list(&[plan("a"), plan("b")]).replace("\n}", ""), &[]),
        (typed("InstallPlan", &[json!({"metadata": plan("b")["metadata"]})]), &["b"]),
    ] {
        assert_listed("InstallPlan", &[("file.json", content)], expected);
    }
    assert_listed("Node", &[("file.json", list(&[plan("a"), object("Node", "")]))], &[""]);
    // An item of a list whose kind comes last goes by its shape, which may mislead.
    let secrets = "items:\n- metadata: {name: one, namespace: a}\nkind: SecretList\n";
    assert_listed("ConfigMap", &[("file.yaml", secrets.into())], &[]);
}

#[test]
fn an_empty_list_was_seen() {
    let (everywhere, empty) = (["", "a", "b", "c"], typed("InstallPlan", &[]));
    for (file, content, expected) in [
        ("file.json", empty.clone(), &everywhere[..]),
        ("b/file.json", empty.clone(), &["b"]),
        (&format!("namespaces/d/{PLANS}.yaml"), empty.clone(), &["d"]),
        ("installplans.yaml", list(&[]), &everywhere),
        ("installplans.operators.coreos.com.json", list(&[]), &everywhere),
        ("installplans.example.com.json", list(&[]), &[]),
        ("file.json", list(&[]), &[]),
        // It cannot have been of all namespaces.
        ("file.json", empty.clone() + &list(&[plan("a")]), &["a"]),
    ] {
        assert_listed("InstallPlan", &[(file, content)], expected);
    }
    let (controllers, pods) = (typed("ReplicationController", &[]), typed("Pod", &[]));
    assert_listed("Pod", &[("cluster-info.json", format!("{controllers}{pods}"))], &[]);
    let files = [("d/replication-controllers.json", controllers), ("d/pods.json", pods)];
    assert_listed("Pod", &files, &["d"]);
}

#[test]
fn a_must_gathers_folder_lists_its_kind_unless_a_file_is_damaged() {
    let [one, two] = ["one", "two"].map(|name| format!("namespaces/a/{PLANS}/{name}.yaml"));
    let whole = (&*one, plan("a").to_string());
    assert_listed("InstallPlan", std::slice::from_ref(&whole), &["a"]);
    assert_listed("InstallPlan", &[whole, (&two, String::new())], &[]);
    let node = ("cluster-scoped-resources/core/nodes/one.yaml", object("Node", "").to_string());
    assert_listed("Node", &[node], &[""]);

    let sandbox = Sandbox::new();
    sandbox.write(&one, plan("a").to_string());
    assert_eq!(coverage(&sandbox, &format!("--from {one}"))["listed"], json!({}));
}

#[test]
fn saved_dumps_keep_their_gaps_and_their_namespace_beside_others() {
    let sandbox = Sandbox::new();
    for (name, failures) in [("a", vec!["pods: etcd is unhealthy"]), ("b", vec![])] {
        let content = json!({
            "choice": {"namespace": name},
            "readAt": {"secs_since_epoch": 1, "nanos_since_epoch": 0},
            "listed": {"InstallPlan": [""], "Job": ["olm"]},
            "unseen": [format!("jobs in {name}: forbidden")],
            "failures": failures,
        });
        let mut own = object("Coverage", "");
        (own["apiVersion"], own["content"]) = ("cpb/v1".into(), content);
        sandbox
            .write(&format!("saved/{name}.json"), list(&[plan(name), object("Job", "olm"), own]));
    }
    sandbox.write("other.json", list(&[object("Pod", "c"), object("Pod", "d")]));
    for saved in ["saved", "saved/a.json --from saved/b.json"] {
        let flags = format!("--from {saved} --from other.json");
        let merged = coverage(&sandbox, &flags);
        assert_eq!(merged["listed"], json!({"InstallPlan": ["a", "b"], "Pod": ["", "c", "d"]}));
        let outcome = sandbox.run(&format!("cpb doctor -o json {flags}")).exits(1);
        assert_eq!(codes(&outcome), ["not-seen"]);
        outcome.prints("jobs in a: forbidden").prints("jobs in b: forbidden");
    }
    assert_eq!(coverage(&sandbox, "--from other.json -n c")["listed"]["Pod"], json!(["", "c"]));
}
