//! A dump that has lost a part is never an all-clear, and other files raise no alarm.

use serde_json::{Value, json};

use super::load::load;
use super::state::{Install, ago, exited, with};
use super::{assert_contains, codes, list};
use crate::support::cluster::kubectl;
use crate::support::{Outcome, Run, Sandbox};

const OLM_KINDS: &str = "subscriptions.operators.coreos.com,clusterserviceversions";
const SUBSCRIPTION: &str = "apiVersion: operators.coreos.com/v1alpha1\nkind: Subscription\n";

/// A folder with one whole file, which gives no finding.
fn folder() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("dump/whole.json", list(&[Install::new("etcd").complete_job()]));
    sandbox
}

fn names_file(outcome: &Outcome, file: &str) -> bool {
    let is_named = outcome.json()["unseen"].to_string().contains(file);
    is_named && outcome.code == Some(1) && codes(outcome).contains(&"not-seen".to_owned())
}

/// Fails unless the text is refused alone, and is damage in a folder.
#[track_caller]
fn assert_noticed(sandbox: &Sandbox, text: &str) {
    sandbox.write("dump/cut.yaml", text);
    let alone = sandbox.run("cpb doctor --from dump/cut.yaml");
    assert_eq!(alone.code, Some(2), "{text}");
    assert!(names_file(&sandbox.run("cpb doctor -o json --from dump"), "cut.yaml"), "{text}");
}

/// Creates an install, and returns what prints a part of it.
fn printer() -> impl Fn(&str) -> String {
    let mut install = Install::new("etcd");
    install.home = install.namespace.clone();
    let subscription = with(install.subscription("", "", ""), "status.lastUpdated", ago(9));
    let olm = vec![subscription, install.csv("Succeeded", "", "two\nlines")];
    load(&install, &[install.backed_off("util", exited(1, "no\nway")), olm].concat());
    move |what| {
        let mut command = kubectl(&format!("get {what} -n {}", install.namespace));
        command.env("KUBECTL_KYAML", "true").run().succeeds().stdout
    }
}

#[test]
fn a_list_of_kubectls_that_is_cut_anywhere_is_noticed_whatever_follows() {
    let (sandbox, print, mut random) = (folder(), printer(), fastrand::Rng::with_seed(20));
    let formats = ["yaml", "json", "kyaml"];
    let mut next = Vec::from(formats.map(|format| print(&format!("configmaps -o {format}"))));
    next.extend([print("subscriptions.operators.coreos.com etcd -o yaml"), String::new()]);
    for format in formats {
        let whole = print(&format!("{OLM_KINDS},jobs,pods -o {format}"));
        sandbox.write("dump/cut.yaml", [&*whole, &next[0]].concat());
        assert!(!sandbox.run("cpb doctor --from dump").stdout.contains("cut.yaml"));
        // Nothing is lost after a list's kind, and nothing is there before its first word.
        let end = whole.find("\nkind: List").map_or(whole.len() - 1, |place| place + 11);
        let start = if format == "kyaml" { "---\n{".len() } else { 1 };
        let mut cuts = Vec::from_iter((start..start + 24).chain(end - 12..end));
        for _ in 0..40 {
            let cut = random.usize(start..end - 12);
            cuts.extend([cut, cut + whole[cut..].find('\n').unwrap() + 1]);
        }
        for cut in cuts.into_iter().filter(|&cut| cut < end) {
            assert_noticed(&sandbox, &[&whole[..cut], random.choice(&next).unwrap()].concat());
        }
    }
}

#[test]
fn an_object_of_kubectls_that_is_cut_is_noticed() {
    let (sandbox, print, mut random) = (folder(), printer(), fastrand::Rng::with_seed(21));
    let next = [print("configmaps -o yaml"), print("configmaps -o json"), String::new()];
    let pod = print("pods -o name").lines().next().unwrap().to_owned();
    // No cut between two lines can be noticed after the last field that has to be there.
    for (object, last_field) in
        [(&*pod, "\n  phase:"), ("subscriptions.operators.coreos.com/etcd", "\n  lastUpdated:")]
    {
        let whole = print(&format!("{object} -o yaml --show-managed-fields"));
        sandbox.write("whole", &whole);
        assert_ne!(sandbox.run("cpb doctor --from whole").code, Some(2));
        for _ in 0..40 {
            let cut = random.usize(1..whole.find(last_field).unwrap());
            for cut in [cut, cut + whole[cut..].find('\n').unwrap() + 1] {
                assert_noticed(&sandbox, &[&whole[..cut], random.choice(&next).unwrap()].concat());
            }
        }
    }
}

#[test]
fn the_item_in_which_a_list_was_cut_is_not_read() {
    let item = |name| {
        let fields = format!("{SUBSCRIPTION}metadata:\n  name: {name}\nspec:\n  name: etc");
        format!("- {}", fields.replace('\n', "\n  "))
    };
    let items = format!("items:\n{}d\n{}", item("whole"), item("partial"));
    let sandbox = folder();
    for text in [format!("apiVersion: v1\n{items}d\n"), format!("kind: List\n{items}")] {
        assert_noticed(&sandbox, &text);
        let report = sandbox.run("cpb doctor -o json --from dump").json();
        let names = report["subscriptions"].as_array().unwrap().iter().map(|one| &one["name"]);
        assert_eq!(Vec::from_iter(names), ["whole"]);
    }
}

#[test]
fn a_damaged_file_counts_unless_it_plainly_has_no_bearing() {
    let route = "apiVersion: route.openshift.io/v1\nkind: Route\nmetadata:\n  name: a";
    let routes = format!("apiVersion: v1\nitems:\n- {}", route.replace('\n', "\n  "));
    let log = "==== START logs for container c of pod n/p ====\nno end\n";
    for (file, content, counts) in [
        ("operatorgroups.yaml", "", true),
        ("operatorgroups.yaml", "No resources found\n", true),
        ("anything.json", "", true),
        ("anything.yaml", "---\n", true),
        ("anything.yaml", "Error from server (Forbidden): no\n", true),
        ("anything.json", r#"{"kind": "Status", "apiVersion": "v1", "code": 403}"#, true),
        ("anything.yaml", SUBSCRIPTION, true),
        ("anything.yaml", &routes, true),
        ("anything.yaml", &format!("{route}\n b: c\n---\n{SUBSCRIPTION}"), true),
        ("anything.yaml.gz", "\x1f", true),
        ("pods.yaml", log, true),
        ("namespaces/a/operators.coreos.com/subscriptions/b.yaml", "", true),
        ("namespaces/a/pods/b/b.yaml", "", true),
        ("namespaces/a/messaging.knative.dev/subscriptions/b.yaml", "", false),
        ("namespaces/a/image.openshift.io/imagestreams.yaml", "", false),
        ("cluster-scoped-resources/config.openshift.io/proxies/cluster.yaml", "a", false),
        ("secrets.yaml", "", false),
        ("route-list.yaml", &routes, false),
        ("anything.yaml", route, false),
        ("metrics.json", r#"{"status": "success", "data": ["#, false),
        ("values.yaml", "a: b\n c: d\n", false),
        ("Chart.yaml", "apiVersion: v2\nname: chart\n", false),
        ("kustomization.yaml", "kind: Kustomization\nresources: [a]", false),
    ] {
        let sandbox = folder();
        sandbox.write(&format!("dump/{file}"), content);
        let outcome = sandbox.run("cpb doctor -o json --from dump");
        assert_eq!(names_file(&outcome, file), counts, "{file}: {content}");
        assert_eq!(outcome.stdout.contains(file), counts, "{file}: {content}");
    }
}

#[test]
fn a_dump_with_nothing_of_olm_is_no_all_clear() {
    let sandbox = Sandbox::new();
    sandbox.write("dump/nodes.json", list(&[Install::new("etcd").node("amd64")]));
    sandbox.write("dump/pods.json", json!({"kind": "PodList", "items": []}).to_string());
    assert!(names_file(&sandbox.run("cpb doctor -o json --from dump"), "dump: holds nothing of"));
    sandbox.write("dump/subscriptions.json", list(&[]));
    assert!(!sandbox.run("cpb doctor --from dump").stdout.contains("holds nothing of"));
}

#[test]
fn an_insights_archive_gives_its_subscriptions_and_no_verdict() {
    let (sandbox, install) = (Sandbox::new(), Install::new("etcd"));
    let subscription = with(install.subscription("", "", ""), "status", Value::Null);
    for (file, content) in [
        ("config/subscriptions/operators/etcd.json", subscription.to_string()),
        ("config/id", "0".into()),
        ("config/clusteroperator/marketplace.json", "{}".into()),
        ("cluster-scoped-resources/core/nodes/a.json", install.node("amd64").to_string()),
        ("namespaces/a/b.json", "{}".into()),
    ] {
        sandbox.write(&format!("insights/{file}"), content);
    }
    sandbox.tool("tar -czf insights.tar.gz -C insights .").succeeds();
    for source in ["insights", "insights/config", "insights.tar.gz"] {
        let outcome = sandbox.run(&format!("cpb doctor -o json --from {source} --save saved"));
        assert!(names_file(&outcome, &format!("{source}: is an Insights archive")));
        assert_contains(&outcome.json()["subscriptions"][0]["name"], "etcd");
        assert!(sandbox.read("saved").contains(r#""listed":{}"#));
    }
}
