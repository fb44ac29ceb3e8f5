//! The report on two bundles. `live` has the rules' cases.

use serde_json::{Value, json};

use crate::doctor::olm::api::{items, text};
use crate::support::snapshot::assert_report;
use crate::support::{Outcome, Sandbox};

const CSV: &str = "manifests/snapshot-operator.clusterserviceversion.yaml";
const SERVICE: &str = "manifests/snapshot-operator-metrics_v1_service.yaml";
const STRATEGY: &str = "      clusterPermissions:\n";

/// The example in `old`, and its successor in `new`.
struct Pair(Sandbox);

impl Pair {
    fn new() -> Self {
        let pair = Self(Sandbox::new());
        pair.0.add_bundle("old");
        pair.0.add_bundle("new");
        pair.edit("new", CSV, "1.2.0", "1.3.0");
        pair.edit("new", CSV, "1.1.0", "1.2.0");
        pair
    }

    #[track_caller]
    fn edit(&self, side: &str, file: &str, from: &str, to: &str) {
        let path = format!("{side}/{file}");
        let content = self.0.read(&path);
        assert!(content.contains(from), "no {from:?} in {path}");
        self.0.write(&path, content.replace(from, to));
    }

    fn permit_everywhere(&self, side: &str, rules: &str) {
        let entry = format!("        - {{serviceAccountName: more, rules: [{rules}]}}\n");
        self.edit(side, CSV, STRATEGY, &format!("{STRATEGY}{entry}"));
    }

    fn permit_locally(&self, side: &str, rules: &str) {
        let list = format!("      permissions: [{{serviceAccountName: more, rules: [{rules}]}}]\n");
        self.edit(side, CSV, STRATEGY, &format!("{list}{STRATEGY}"));
    }

    /// `rest` is the object but for its kind and name.
    fn add_rbac(&self, side: &str, kind: &str, name: &str, rest: &str) {
        let head = format!("apiVersion: rbac.authorization.k8s.io/v1\nkind: {kind}\n");
        let content = format!("{head}metadata: {{name: {name}}}\n{rest}\n");
        self.0.write(&format!("{side}/manifests/{kind}-{name}.yaml"), content);
    }

    fn bind(&self, side: &str, role: &str, subject: &str) {
        let rest = format!("roleRef: {{kind: ClusterRole, name: {role}}}\nsubjects: [{subject}]");
        self.add_rbac(side, "ClusterRoleBinding", role, &rest);
    }

    fn run(&self, flags: &str) -> Outcome {
        self.0.run(&format!("cpb upgrades {flags} old new"))
    }

    /// Each finding as "SEVERITY CODE BUNDLE", and then the verdict.
    fn outcome(&self, flags: &str) -> Vec<String> {
        let report = self.run(&format!("-o json {flags}")).json();
        let mut lines = described(items(&report, "/findings"), &["/severity", "/code", "/bundle"]);
        lines.push(text(&report, "/verdict").to_owned());
        lines
    }

    /// Each as "RISK SUBJECT DETAIL".
    fn gained_rights(&self, flags: &str) -> Vec<String> {
        let report = self.run(&format!("-o json {flags}")).succeeds().json();
        let mut changes = items(&report, "/changes").to_vec();
        changes.retain(|change| change["topic"] == "right" && change["action"] == "added");
        described(&changes, &["/risk", "/subject", "/detail"])
    }
}

fn described(objects: &[Value], fields: &[&str]) -> Vec<String> {
    let line = |object| Vec::from_iter(fields.iter().map(|field| text(object, field))).join(" ");
    objects.iter().map(|object| line(object).trim().to_owned()).collect()
}

/// `line` is "VERBS GROUP RESOURCES", where `core` stands for the empty group.
fn rule(line: &str) -> String {
    let [verbs, group, resources] = Vec::from_iter(line.split(' ')).try_into().unwrap();
    let list = |names: &str| json!(Vec::from_iter(names.split(',')));
    let groups = list(&group.replace("core", ""));
    json!({"verbs": list(verbs), "apiGroups": groups, "resources": list(resources)}).to_string()
}

#[test]
fn the_report_has_the_findings_the_changes_and_a_verdict() {
    let pair = Pair::new();
    pair.permit_everywhere("old", &rule("get batch jobs"));
    let rules = ["get,list core secrets", "create core pods/exec", "* apps deployments"];
    pair.permit_everywhere("new", &rules.map(rule).join(", "));
    pair.permit_locally("new", &rule("get core configmaps,events,pods,services,endpoints,nodes"));
    pair.edit("new", CSV, "OwnNamespace, supported: true", "OwnNamespace, supported: false");
    let webhook = "  webhookdefinitions:
    - {type: ValidatingAdmissionWebhook, generateName: claims.example.com, sideEffects: None,
       deploymentName: snapshot-operator, admissionReviewVersions: [v1], rules: [{apiGroups: [''],
       apiVersions: [v1], resources: [persistentvolumeclaims], operations: [DELETE]}]}\n";
    pair.edit("new", CSV, "  install:\n", &format!("{webhook}  install:\n"));
    let crd = "manifests/storage.example.com_snapshotschedules.yaml";
    let field = "                schedule:\n";
    pair.edit("new", crd, field, &format!("                jitter: {{type: boolean}}\n{field}"));
    let needs =
        "dependencies: [{type: olm.package, value: {packageName: csi, version: '>=2.0.0'}}]";
    pair.0.write("new/metadata/dependencies.yaml", needs);
    assert_report("upgrades-bundles", |flags| pair.run(flags));
    pair.run("-v").prints("get on services").prints("Rights dropped:\n    get on jobs.batch");
    pair.run("-o github").prints("::error file=new/manifests/");
    pair.run("-o sarif").prints("\"ruleId\": \"upgrade-drops-install-mode\"");
}

#[test]
fn only_the_new_bundles_errors_count() {
    let pair = Pair::new();
    pair.edit("old", SERVICE, "port: 8443", "port: 0");
    pair.0.write("new/manifests/notes.txt", "only a warning");
    pair.run("").succeeds().prints("should work").prints("Not judged: existing custom resources");
    pair.edit("new", CSV, "replicas: 1", "replicas: one");
    assert_eq!(pair.outcome(""), ["error wrong-type new", "fails"]);
}

#[test]
fn a_bundle_that_cannot_be_read_never_passes() {
    for side in ["old", "new"] {
        let pair = Pair::new();
        pair.0.write(&format!("{side}/{SERVICE}"), "a: [");
        let expected = ["invalid-yaml", "unreadable"].map(|code| format!("error {code} {side}"));
        assert_eq!(pair.outcome(""), [&expected[0], &expected[1], "unknown"]);
        pair.run("--ignore invalid-yaml").exits(1).prints("could not be judged");
    }
}

#[test]
fn it_says_what_keeps_two_bundles_from_being_an_upgrade() {
    let no_upgrade = ["warning not-an-upgrade new", "not-an-upgrade"];
    for (file, from, to, words) in [
        ("metadata/annotations.yaml", "snapshot-operator", "other", "different packages"),
        (CSV, "  version: 1.3.0", "  version: 1.2.0", "the same version"),
        (CSV, "  version: 1.3.0", "  version: 1.2.0-1", "a downgrade"),
    ] {
        let pair = Pair::new();
        pair.edit("new", file, from, to);
        assert_eq!(pair.outcome(""), no_upgrade);
        pair.run("").succeeds().prints(words);
    }
    let pair = Pair::new();
    pair.0.run("cpb upgrades old old").succeeds().prints("nothing to upgrade");
    pair.edit("new", CSV, "  replaces: snapshot-operator.v1.2.0\n", "");
    assert_eq!(pair.outcome(""), ["note upgrade-undeclared new", "works"]);
    pair.edit("new", CSV, "    categories:", "    olm.skipRange: <1.3.0\n    categories:");
    assert_eq!(pair.outcome(""), ["works"]);
}

#[test]
fn olm_v1_needs_only_all_namespaces() {
    let pair = Pair::new();
    pair.edit("new", CSV, "SingleNamespace, supported: true", "SingleNamespace, supported: false");
    assert_eq!(pair.outcome(""), ["error upgrade-drops-install-mode new", "fails"]);
    assert_eq!(pair.outcome("--olm v1"), ["works"]);
    pair.edit("new", CSV, "AllNamespaces, supported: true", "AllNamespaces, supported: false");
    pair.run("--olm v1").exits(1).prints("AllNamespaces, so it fails for every user");
}

#[test]
fn a_right_is_gained_only_if_no_old_rule_covers_it() {
    let named = "{verbs: [get], apiGroups: [''], resources: [secrets], resourceNames: [a]}";
    let url = |url: &str| format!("{{verbs: [get], nonResourceURLs: ['{url}']}}");
    for (old, new, expected) in [
        (rule("* * *"), rule("get core secrets"), None),
        (rule("get * */scale"), rule("get apps deployments/scale"), None),
        (rule("get core secrets"), named.to_owned(), None),
        (url("/logs/*"), url("/logs/a/b"), None),
        (url("/log*"), url("/logs"), None),
        (rule("* * *"), url("/logs"), Some("get on the URL /logs")),
        (named.to_owned(), rule("get core secrets"), Some("secrets get on secrets")),
        (rule("get core pods/*"), rule("get core pods/log"), Some("get on pods/log")),
        (rule("get core pods"), rule("get,list core pods"), Some("list on pods")),
        (rule("get core pods"), rule("*,list core pods"), Some("wildcard * on pods")),
        (rule("get core pods"), rule("get * *"), Some("everything get on *.*")),
        (rule("get core pods"), rule("get core */exec"), Some("escalation get on */exec")),
    ] {
        let pair = Pair::new();
        pair.permit_everywhere("old", &old);
        pair.permit_everywhere("new", &new);
        let expected = Vec::from_iter(expected.map(|right| format!("{right} cluster-wide")));
        assert_eq!(pair.gained_rights(""), expected, "from {old} to {new}");
    }
}

#[test]
fn a_right_that_leaves_its_namespace_is_gained() {
    let (pair, read) = (Pair::new(), rule("get core pods"));
    pair.permit_locally("old", &read);
    pair.permit_everywhere("new", &read);
    assert_eq!(pair.gained_rights(""), ["get on pods cluster-wide, was per namespace"]);
    assert!(pair.gained_rights("--olm v1").is_empty());
}

#[test]
fn a_role_among_the_manifests_counts_for_those_that_it_is_bound_to() {
    let pair = Pair::new();
    let rules = format!("rules: [{}]", rule("list core secrets"));
    pair.add_rbac("new", "ClusterRole", "reader", &rules);
    assert!(pair.gained_rights("").is_empty());
    pair.permit_everywhere("old", &rule("list core secrets"));
    pair.bind("new", "reader", "{kind: Group, name: 'system:authenticated'}");
    pair.bind(
        "new",
        "cluster-admin",
        "{kind: ServiceAccount, name: snapshot-operator, namespace: a}",
    );
    let expected = [
        "everything the ClusterRole cluster-admin cluster-wide",
        "secrets list on secrets cluster-wide, for the Group system:authenticated",
    ];
    assert_eq!(pair.gained_rights(""), expected);
}

#[test]
fn rules_that_multiply_past_the_limit_are_refused() {
    let pair = Pair::new();
    let names = Vec::from_iter((0..2000).map(|number| format!("a{number}"))).join(",");
    pair.permit_everywhere("new", &rule(&format!("{names} {names} {names}")));
    assert_eq!(pair.outcome(""), ["error past-limit new", "unknown"]);
}
