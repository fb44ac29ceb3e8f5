//! An install by a ClusterExtension.

use serde_json::{Value, json};

use super::catalog::{CHANNEL, Catalog};
use super::trial::{Ending, Installer, look_at_pods};
use crate::doctor::olm::api::{items, text};
use crate::doctor::olm::install::Install;
use crate::doctor::olm::suite::Olm;
use crate::doctor::olm::v1::V1;

impl Installer for V1 {
    const NAME: &str = "v1";

    fn begin(install: &Install<Self>, catalog: &Catalog) {
        Self::furnish(install);
        Self::serve(install, &catalog.entries(&install.image(1)));
        let wanted = json!({"packageName": catalog.package(), "channels": [CHANNEL]});
        install.create_extension(json!({"source": {"catalog": wanted}}));
    }

    fn serve(install: &Install<Self>, entries: &[Value]) {
        for bundle in entries.iter().filter(|entry| entry["schema"] == "olm.bundle") {
            install.push_bundle(text(bundle, "/image"));
        }
        let name = &install.name;
        install.set_catalog(name, &install.push_entries(name, entries));
        install.await_catalog(name);
    }

    fn look(install: &Install<Self>, catalog: &Catalog) -> Ending {
        let extension = install.get("clusterextensions", &install.name);
        let conditions = items(&extension, "/status/conditions");
        let condition = |name| conditions.iter().find(|condition| condition["type"] == name);
        // Progressing may go back to Retrying while the operator runs.
        if condition("Installed").is_some_and(|installed| installed["status"] == "True")
            && text(&extension, "/status/install/bundle/name") == catalog.name()
        {
            return look_at_pods(install);
        }
        match condition("Progressing") {
            Some(condition) if condition["reason"] == "Succeeded" => {
                Ending::Unfinished("the ClusterExtension has another bundle".to_owned())
            }
            Some(condition) => {
                Ending::Failed(format!("ClusterExtension: {}", text(condition, "/message")))
            }
            None => Ending::Unfinished("the ClusterExtension has no status".to_owned()),
        }
    }

    fn remove(install: &Install<Self>) {
        install.delete("clusterextensions", &install.name);
        install.await_removal();
        install.delete("clustercatalogs", &install.name);
    }
}
