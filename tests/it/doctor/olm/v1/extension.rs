//! What a case does with a ClusterExtension and its catalogs. A namespace starts with the service
//! account `installer`, which may do everything.

use serde_json::{Value, json};

use super::{V1, has_succeeded};
use crate::doctor::olm::api::{items, merged, text};
use crate::doctor::olm::install::Install;
use crate::doctor::olm::package::Package;
use crate::support::handmade::{Handmade, Layer, digest};
use crate::support::{EACH_SECOND, Files, Sandbox, cluster, eventually, files_in};

/// catalogd's webhook gives each catalog this label. The webhook is not registered here.
pub const NAME_LABEL: &str = "olm.operatorframework.io/metadata.name";
const CONFIGS_LABEL: &str = "operators.operatorframework.io.index.configs.v1";

pub type Extension<'a> = Install<'a, V1>;

impl Extension<'_> {
    /// A service account that has this ClusterRole.
    pub fn create_installer(&self, name: &str, role: &str) {
        self.api.create("ServiceAccount", &self.namespace, name, json!({}));
        let binding = json!({
            "roleRef": {"kind": "ClusterRole", "name": role},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": self.namespace}],
        });
        self.api.create("ClusterRoleBinding", "", &format!("{}-{name}", self.namespace), binding);
    }

    /// Sends a published bundle to the registry.
    pub fn push_bundle(&self, image: &str) {
        push(image, &files_in(&self.images.path(image)), json!({}));
    }

    /// Pushes a catalog of these packages, and their bundles as they are now. Returns its image.
    pub fn push_catalog(&self, name: &str, packages: &[Package]) -> String {
        let entries = self.render(packages);
        self.push_bundles_of(&entries);
        self.push_entries(name, &entries)
    }

    pub fn push_bundles_of(&self, entries: &[Value]) {
        for bundle in entries.iter().filter(|entry| entry["schema"] == "olm.bundle") {
            self.push_bundle(text(bundle, "/image"));
        }
    }

    /// Pushes only the catalog.
    pub fn push_entries(&self, name: &str, entries: &[Value]) -> String {
        let hash = digest(json!(entries).to_string().as_bytes());
        let tag = &hash.trim_start_matches("sha256:")[..12];
        let image = format!("{}/{name}-catalog:{tag}", self.olm.registry.address);
        push_catalog_as(&image, entries);
        image
    }

    /// Points a ClusterCatalog, new or not, at an image. It does not wait.
    pub fn set_catalog(&self, name: &str, image: &str) {
        self.notes.borrow_mut().names.insert(name.to_owned());
        let catalog = json!({
            "metadata": {"labels": {NAME_LABEL: name}},
            "spec": {"source": {"type": "Image", "image": {"ref": image}}},
        });
        if self.has_catalog(name) {
            self.patch("clustercatalogs", name, catalog);
        } else {
            self.api.create("ClusterCatalog", "", name, catalog);
        }
    }

    fn has_catalog(&self, name: &str) -> bool {
        self.get("clustercatalogs", name)["kind"] == "ClusterCatalog"
    }

    /// Makes these packages the content of a ClusterCatalog, and waits until it is served.
    pub fn serve(&self, name: &str, packages: &[Package]) {
        self.set_catalog(name, &self.push_catalog(name, packages));
        self.await_catalog(name);
    }

    pub fn await_catalog(&self, name: &str) {
        eventually(EACH_SECOND, || {
            let catalog = self.get("clustercatalogs", name);
            if has_succeeded(&catalog) { Ok(()) } else { Err(catalog.to_string()) }
        });
    }

    /// Serves its package in a catalog of its own name, unless there is one.
    pub fn offer(&self) {
        if !self.has_catalog(&self.name) {
            self.serve(&self.name, &[self.package()]);
        }
    }

    /// Offers the package. `settings` go over the `spec` of an extension that asks for the channel
    /// `first`, and selects only the catalog of its own name.
    pub fn create_extension(&self, settings: Value) {
        self.offer();
        let catalog = json!({
            "packageName": self.name,
            "channels": ["first"],
            "selector": {"matchLabels": {NAME_LABEL: self.name}},
        });
        let spec = json!({
            "namespace": self.namespace,
            "serviceAccount": {"name": "installer"},
            "source": {"sourceType": "Catalog", "catalog": catalog},
        });
        self.create("ClusterExtension", &self.name, merged(spec, settings));
    }

    pub fn change_extension(&self, settings: Value) {
        self.patch("clusterextensions", &self.name, json!({"spec": settings}));
    }

    /// Uncomments the choices that contain these phrases, in this order, and pastes them with the
    /// lines that were not commented out.
    #[track_caller]
    pub fn choose(&self, finding: &Value, phrases: &[&str]) {
        let fix = text(finding, "/fix");
        let mut script = Vec::new();
        for phrase in phrases {
            let choices = fix.lines().filter_map(|line| line.strip_prefix("#   "));
            let chosen = Vec::from_iter(choices.filter(|choice| choice.contains(phrase)));
            assert!(!chosen.is_empty(), "no {phrase:?} in {fix}");
            script.extend(chosen);
        }
        script.extend(fix.lines().filter(|line| !line.starts_with('#')));
        self.paste(&script.join("\n"));
    }

    /// Its condition `Progressing`, once that is of its present `spec`.
    pub fn progress(&self) -> Result<Value, String> {
        let object = self.get("clusterextensions", &self.name);
        let progress = items(&object, "/status/conditions").iter().find(|condition| {
            condition["type"] == "Progressing"
                && condition["observedGeneration"] == object["metadata"]["generation"]
        });
        progress.cloned().ok_or_else(|| object.to_string())
    }

    #[track_caller]
    pub fn await_removal(&self) {
        self.await_value("clusterextensions", &self.name, "/reason", "NotFound");
    }

    /// Pushes these as version 2, and moves to the channel that has it.
    pub fn upgrade_to(&self, manifests: &[Value]) {
        self.push_bundle(&self.publish(2, manifests));
        self.change_extension(asking_for(json!({"channels": ["stable"]})));
    }
}

/// Settings for `spec.source.catalog`: `packageName`, `version`, `channels`, `selector` and so on.
pub fn asking_for(catalog: Value) -> Value {
    json!({"source": {"catalog": catalog}})
}

/// Settings that select the catalogs of these names.
pub fn selecting(catalogs: &[&str]) -> Value {
    let named = json!({"key": NAME_LABEL, "operator": "In", "values": catalogs});
    asking_for(json!({"selector": {"matchLabels": null, "matchExpressions": [named]}}))
}

pub fn push_catalog_as(image: &str, entries: &[Value]) {
    let content: String = entries.iter().map(|entry| format!("{entry}\n")).collect();
    let files = Files::from([("configs/all.json".to_owned(), content.into_bytes())]);
    push(image, &files, json!({CONFIGS_LABEL: "/configs"}));
}

fn push(image: &str, files: &Files, labels: Value) {
    let sandbox = Sandbox::new();
    let layer = files.iter().fold(Layer::new(), |layer, (name, content)| layer.file(name, content));
    let layout = Handmade(&sandbox);
    layout.list(&[layout.image("amd64", json!({"Labels": labels}), &[layer.tar()])]);
    let authorities = cluster::file("authorities");
    let authorities = authorities.display();
    sandbox.skopeo_copy(&format!("--dest-cert-dir {authorities} oci:layout docker://{image}"));
}
