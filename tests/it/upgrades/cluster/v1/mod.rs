//! ClusterExtensions. A case has a catalog of its own name, and follows the channel `stable`.

mod catalogs;
mod paths;
mod random;
mod steps;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::read::GzDecoder;
use serde_json::{Value, json};

use super::trial::Trial;
use super::{Case, Upgrader, recording};
use crate::doctor::olm::api::{items, text};
use crate::doctor::olm::package::Package;
use crate::doctor::olm::suite::Olm;
use crate::doctor::olm::v1::V1;
use crate::doctor::olm::v1::extension::{Extension, asking_for};
use crate::support::cluster::unique_name;
use crate::support::{EACH_SECOND, eventually};

const NO_BUNDLE: &str = "no bundles found for package";

#[test]
#[ignore = "needs OLM v1's programs: run it with ci/olm --v1"]
fn predictions_come_true_on_olm_v1() {
    super::run::<V1>();
}

#[test]
fn recordings_of_olm_v1_give_the_predictions_that_came_true() {
    recording::replay_all::<V1>();
}

impl Upgrader for V1 {
    const NAME: &str = "v1";
    const CASES: &[&[Case<Self>]] = &[paths::CASES, catalogs::CASES, steps::CASES];
    const RESOURCES: &[&str] = &["clusterextensions", "clustercatalogs", "deployments"];
    const OWN_NAMESPACE: &str = "olmv1-system";

    fn serve(extension: &Extension, catalog: &str, entries: &[Value]) {
        extension.push_bundles_of(entries);
        extension.set_catalog(catalog, &extension.push_entries(catalog, entries));
        extension.await_catalog(catalog);
    }

    /// Only a change of its `spec` gets an answer, so its selector gets a term that all meet.
    fn await_rest(extension: &Extension) {
        let object = extension.get("clusterextensions", &extension.name);
        let mut terms = items(&object, "/spec/source/catalog/selector/matchExpressions").to_vec();
        terms.push(json!({"key": unique_name("absent"), "operator": "DoesNotExist"}));
        extension.change_extension(asking_for(json!({"selector": {"matchExpressions": terms}})));
        eventually(EACH_SECOND, || extension.progress());
    }

    /// Those of its Helm releases, and then the one that has failed before it became one.
    fn picked(extension: &Extension) -> Option<Vec<String>> {
        let mut secrets = extension.in_namespace(Self::OWN_NAMESPACE).list("secrets");
        secrets.retain(|secret| secret["metadata"]["labels"]["name"] == extension.name);
        secrets.sort_by_key(|secret| text(secret, "/metadata/labels/version").parse::<u32>().ok());
        let mut versions = Vec::from_iter(secrets.iter().map(version_in_release));
        let complaints = Self::complaints(extension);
        let named = complaints.split_once(&format!("bundle \"{}.v", extension.name));
        versions.extend(named.and_then(|(_, rest)| Some(rest.split_once('"')?.0.to_owned())));
        versions.dedup();
        Some(versions)
    }

    fn complaints(extension: &Extension) -> String {
        let progress = extension.progress().unwrap_or_default();
        text(&progress, "/message").to_owned()
    }
}

fn version_in_release(secret: &Value) -> String {
    let packed = BASE64_STANDARD.decode(text(secret, "/data/chunk")).unwrap();
    let release: Value = serde_json::from_reader(GzDecoder::new(&*packed)).unwrap();
    release["labels"]["olm.operatorframework.io/bundle-version"].as_str().unwrap().to_owned()
}

pub fn webhook(deployment: &str) -> Value {
    json!({
        "type": "ValidatingAdmissionWebhook",
        "generateName": "guard.example.com",
        "deploymentName": deployment,
        "containerPort": 443,
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    })
}

impl Trial<'_, V1> {
    /// Its package, with the channel `stable` alone.
    fn stable(&self, versions: &[u8]) -> Package {
        self.package().channel("first", &[]).channel("stable", versions)
    }

    /// Installs a version from a catalog that has no other. `wanted` goes over its
    /// `spec.source.catalog`.
    fn start_at(&self, version: u8, wanted: Value) {
        self.offer_in(&self.name, &[self.stable(&[version])]);
        self.create_extension(asking_for(json!({"channels": ["stable"]})));
        eventually(EACH_SECOND, || V1::has_installed(self, version));
        self.ask_for(wanted);
    }

    fn ask_for(&self, wanted: Value) {
        self.change_extension(asking_for(wanted));
        eventually(EACH_SECOND, || self.progress());
    }

    /// Asks what its own catalog would do with this package, and then gives it that.
    #[track_caller]
    fn tries(&self, package: Package, state: &str, path: &[u8], codes: &[&str]) {
        self.propose(&self.name, &[package]);
        self.predict("");
        self.expects(self, state, path, codes);
        self.switch(&self.name);
        V1::await_rest(self);
    }
}
