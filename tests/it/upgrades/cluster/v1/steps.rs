//! Whether the next version installs.

use serde_json::{Value, json};

use super::{Case, Olm, Trial, V1, webhook};
use crate::doctor::olm::install::DEPLOYMENT;
use crate::doctor::olm::package::Package;
use crate::doctor::state::with;
use crate::support::{EACH_SECOND, eventually};

const PREFLIGHT: &str = "crd-upgrade-refused";

pub const CASES: &[Case<V1>] = &[
    ("dependency", |trial| {
        trial.start_at(1, json!({}));
        let package = trial.stable(&[1, 2]).requires(2, "other", ">=1.0.0");
        trial.tries(package, "would fail", &[2], &["v1-dependency"]);
        trial.fails_with(trial, "has a dependency declared via property");
        trial.says("to hold it back, set spec.source.catalog.version to 1.0.0");
        trial.ask_for(json!({"version": "1.0.0"}));
        trial.succeeds(1);
    }),
    ("mode", |trial| {
        trial.start_at(1, json!({}));
        let csv = with(trial.csv(2), "spec.installModes.0.type", "OwnNamespace");
        fails(trial, &[csv], &["v1-install-mode", "upgrade-drops-install-mode"], "AllNamespaces");
    }),
    ("webhook", |trial| {
        trial.needs_cluster();
        trial.start_at(1, json!({}));
        let csv = with(trial.csv(2), "spec.webhookdefinitions", [webhook("webhook")]);
        fails(trial, &[csv], &["missing-api"], "no matches for kind \"Certificate\"");
    }),
    ("selector", |trial| {
        trial.start_at(1, json!({}));
        fails(
            trial,
            &[relabelled(trial.csv(2))],
            &["upgrade-changes-selector"],
            "field is immutable",
        );
    }),
    ("preflight", |trial| {
        start_with_widget(trial);
        fails(trial, &trial.with_api(2, sized(5)), &[PREFLIGHT], "maximum");
    }),
    ("unchecked", |trial| {
        start_with_widget(trial);
        turn_off_preflight(trial);
        trial.publish(2, &trial.with_api(2, sized(5)));
        trial.tries(trial.stable(&[1, 2]), "behind", &[2], &["upgrade-refuses-resources"]);
        trial.comes_true(trial);
    }),
    ("stored", |trial| {
        start_with_widget(trial);
        fails(trial, &with_other_version(trial), &[PREFLIGHT], "stored version");
    }),
    ("unstored", |trial| {
        start_with_widget(trial);
        turn_off_preflight(trial);
        fails(trial, &with_other_version(trial), &[PREFLIGHT], "status.storedVersions");
    }),
    // The new catalog lacks the bundle that runs, so the cluster's objects stand in for it.
    ("gone", |trial| {
        start_with_widget(trial);
        trial.publish(2, &trial.with_api(2, sized(5)));
        trial.tries(only_second(trial), "would fail", &[2], &[PREFLIGHT, "partly-judged"]);
        trial.fails_with(trial, "maximum");
    }),
    ("loosened", |trial| {
        start_with_widget(trial);
        trial.publish(2, &trial.with_api(2, sized(20)));
        trial.tries(only_second(trial), "behind", &[2], &["partly-judged"]);
        trial.comes_true(trial);
    }),
    ("relabelled", |trial| {
        start_with_widget(trial);
        let [csv, crd] = trial.with_api(2, sized(9));
        trial.publish(2, &[relabelled(csv), crd]);
        let codes = ["upgrade-changes-selector", "partly-judged"];
        trial.tries(only_second(trial), "would fail", &[2], &codes);
        trial.fails_with(trial, "field is immutable");
    }),
    ("wiped", |trial| {
        trial.needs_cluster();
        start_with_widget(trial);
        trial.tries(trial.stable(&[1, 2]), "would fail", &[2], &["upgrade-drops-crd"]);
        trial.says("this cluster has 1 such resource");
        loses_crd(trial);
    }),
    ("kept", |trial| {
        start_with_widget(trial);
        trial.kubectl(&format!("annotate crd {} helm.sh/resource-policy=keep", trial.crd_name()));
        trial.tries(trial.stable(&[1, 2]), "behind", &[2], &["upgrade-drops-crd"]);
        trial.comes_true(trial);
        trial.kubectl(&format!("get {} big", trial.crd_name()));
    }),
    ("unused", |trial| {
        trial.needs_cluster();
        trial.publish(1, &trial.with_api(1, sized(9)));
        trial.start_at(1, json!({}));
        trial.tries(trial.stable(&[1, 2]), "behind", &[2], &["upgrade-drops-crd"]);
        loses_crd(trial);
    }),
    ("occupied", |trial| {
        trial.needs_cluster();
        trial.start_at(1, json!({}));
        trial.api.create("ConfigMap", &trial.namespace, "settings", json!({}));
        let own =
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}});
        fails(trial, &[trial.csv(2), own], &["object-conflict"], "cannot be imported");
    }),
    ("hidden", |trial| {
        trial.start_at(1, json!({}));
        trial.api.create("Secret", &trial.namespace, "token", json!({}));
        let own = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "token"}});
        trial.publish(2, &[trial.csv(2), own]);
        trial.tries(trial.stable(&[1, 2]), "behind", &[2], &[]);
        trial.says("whether some of a bundle's new objects exist already");
        trial.fails_with(trial, "cannot be imported");
    }),
    ("foreign", |trial| {
        trial.start_at(1, json!({}));
        trial.api.create("CustomResourceDefinition", "", &trial.crd_name(), trial.crd(sized(9)));
        fails(trial, &trial.with_api(2, sized(9)), &["object-conflict"], "cannot be imported");
    }),
];

/// Tries these as version 2.
#[track_caller]
fn fails(trial: &Trial<V1>, manifests: &[Value], codes: &[&str], complaint: &str) {
    trial.publish(2, manifests);
    trial.tries(trial.stable(&[1, 2]), "would fail", &[2], codes);
    trial.fails_with(trial, complaint);
}

fn sized(maximum: u8) -> Value {
    json!({"properties": {"size": {"type": "integer", "maximum": maximum}}})
}

fn start_with_widget(trial: &Trial<V1>) {
    trial.publish(1, &trial.with_api(1, sized(9)));
    trial.start_at(1, json!({}));
    trial.create_widget("big", json!({"size": 7}));
}

fn turn_off_preflight(trial: &Trial<V1>) {
    let preflight = json!({"crdUpgradeSafety": {"enforcement": "None"}});
    trial.change_extension(json!({"install": {"preflight": preflight}}));
}

fn only_second(trial: &Trial<V1>) -> Package {
    trial.stable(&[2]).edges(2, json!({"skipRange": "<2.0.0"}))
}

fn relabelled(csv: Value) -> Value {
    let csv = with(csv, &format!("{DEPLOYMENT}.selector.matchLabels.tier"), "new");
    with(csv, &format!("{DEPLOYMENT}.template.metadata.labels.tier"), "new")
}

fn with_other_version(trial: &Trial<V1>) -> [Value; 2] {
    let [csv, crd] = trial.with_api(2, sized(9));
    let csv = with(csv, "spec.customresourcedefinitions.owned.0.version", "v2");
    [csv, with(crd, "spec.versions.0.name", "v2")]
}

fn loses_crd(trial: &Trial<V1>) {
    eventually(EACH_SECOND, || V1::has_installed(trial, 2));
    trial.await_value("customresourcedefinitions", &trial.crd_name(), "/reason", "NotFound");
    trial.note(trial, "rests at 2.0.0, and its CRD is deleted".to_owned());
}
