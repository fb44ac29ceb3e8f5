//! What several cases publish, and what their admin does.

use serde_json::{Value, json};

use crate::doctor::olm::classic::Classic;
use crate::doctor::olm::install::{DEPLOYMENT, Install};
use crate::doctor::olm::package::Package;
use crate::doctor::state::with;
use crate::upgrades::cluster::trial::Trial;

/// A package with the one channel `stable`, in which each version replaces the one before it.
pub fn stable(install: &Install<Classic>, versions: &[u8]) -> Package {
    install.package().channel("first", &[]).channel("stable", versions)
}

/// An operator with no rights would start in spite of a plan that fails. Real ones have some.
pub fn with_rights(csv: Value, resources: &[&str]) -> Value {
    let account = csv["spec"]["displayName"].clone();
    let rule = json!({"apiGroups": [""], "resources": resources, "verbs": ["get"]});
    let permissions = json!([{"serviceAccountName": account, "rules": [rule]}]);
    let csv = with(csv, "spec.install.spec.clusterPermissions", permissions);
    with(csv, &format!("{DEPLOYMENT}.template.spec.serviceAccountName"), account)
}

/// Publishes a version that has rights, and owns this CRD in the last of its versions.
pub fn publish_with_crd(install: &Install<Classic>, version: u8, crd: Value) {
    let newest = crd["spec"]["versions"].as_array().unwrap().last().unwrap();
    let owned = with(install.crd_description(), "version", newest["name"].clone());
    let csv = with(install.csv(version), "spec.customresourcedefinitions.owned", [owned]);
    install.publish(version, &[with_rights(csv, &["pods"]), crd]);
}

/// The CRD with these versions, of which the first is stored.
pub fn crd_with(install: &Install<Classic>, names: &[&str]) -> Value {
    let crd = install.crd(json!({}));
    let version = |name: &&str| {
        let version = with(crd["spec"]["versions"][0].clone(), "name", *name);
        with(version, "storage", *name == names[0])
    };
    with(crd.clone(), "spec.versions", Vec::from_iter(names.iter().map(version)))
}

/// Publishes versions 1 and 2, of which the second drops the CRD's stored version.
pub fn publish_dropping(install: &Install<Classic>) {
    publish_with_crd(install, 1, crd_with(install, &["v1", "v2"]));
    publish_with_crd(install, 2, crd_with(install, &["v2"]));
}

impl Trial<'_, Classic> {
    /// Installs version 1 of each, from a catalog that has no more.
    pub fn start_with(&self, installs: &[&Install<Classic>]) {
        self.offer_in("hub", &Vec::from_iter(installs.iter().map(|own| stable(own, &[1]))));
        self.follow(installs, 1);
    }

    /// Subscribes to each, and waits for this version.
    pub fn follow(&self, installs: &[&Install<Classic>], version: u8) {
        for install in installs {
            install.create_subscription(&install.name, json!({"channel": "stable"}));
        }
        for install in installs {
            install.succeeds(version);
        }
    }

    /// Asks about `hub` with these packages, and then switches to it.
    #[track_caller]
    pub fn try_out(&self, packages: &[Package]) {
        self.propose("hub", packages);
        self.predict("");
        self.switch("hub");
    }

    /// Has OLM make a plan from these packages, which waits. Returns its name.
    pub fn plan_from(&self, packages: &[Package]) -> String {
        self.change_subscription(json!({"installPlanApproval": "Manual"}));
        self.offer_in("hub", packages);
        self.await_plan("RequiresApproval")
    }

    pub fn approve(&self, plan: &str) {
        self.patch("installplans", plan, json!({"spec": {"approved": true}}));
    }
}
