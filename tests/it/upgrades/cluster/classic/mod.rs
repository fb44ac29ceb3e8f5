//! Subscriptions. A case has the catalog `hub`, and follows the channel `stable`.

mod admin;
mod crds;
mod dependencies;
mod paths;
mod plans;
mod random;
mod steps;

use serde_json::{Value, json};

use super::recording::{self, embedding, object_property, with_manifests};
use super::{Case, Upgrader};
use crate::check::live::trial::Installer;
use crate::doctor::olm::api::{Api, items, text};
use crate::doctor::olm::classic::Classic;
use crate::doctor::olm::install::Install;
use crate::doctor::olm::package::Package;
use crate::support::{EACH_SECOND, eventually};

/// A package of every catalog. A plan for it proves that OLM has resolved the namespace.
const WITNESS: &str = "witness";

#[test]
#[ignore = "needs OLM's programs: run it with ci/olm"]
fn predictions_come_true_on_classic_olm() {
    super::run::<Classic>();
}

#[test]
fn recordings_of_classic_olm_give_the_predictions_that_came_true() {
    recording::replay_all::<Classic>();
}

impl Upgrader for Classic {
    const NAME: &str = "classic";
    const CASES: &[&[Case<Self>]] =
        &[plans::CASES, dependencies::CASES, paths::CASES, crds::CASES, steps::CASES];
    const RESOURCES: &[&str] = &[
        "subscriptions",
        "installplans",
        "clusterserviceversions",
        "catalogsources",
        "operatorgroups",
        "operatorconditions",
        "configmaps",
        "deployments",
    ];
    const OWN_NAMESPACE: &str = "olm";

    fn prepare(api: &Api) {
        <Self as Installer>::prepare(api);
    }

    fn clean_up(install: &Install<Self>) {
        <Self as Installer>::remove(install);
    }

    fn serve(install: &Install<Self>, catalog: &str, entries: &[Value]) {
        let (witness, csv) =
            (Package::new(WITNESS).channel("stable", &[1]), witness(install).csv(1));
        let mut bundle = witness.bundle_entry(1, "", &csv);
        bundle["properties"][1] = object_property(&csv);
        let mut all = witness.entries();
        all.push(bundle);
        // A lone CSV then needs no unpack Job, which saves OLM many requests.
        all.extend(entries.iter().map(|entry| embedding(&with_manifests(install, entry))));
        install.serve_entries(catalog, &all);
    }

    fn await_rest(install: &Install<Self>) {
        let witness = witness(install);
        witness.create_subscription(WITNESS, json!({"installPlanApproval": "Manual"}));
        let plan = eventually(EACH_SECOND, || {
            let subscription = witness.get("subscriptions", WITNESS);
            match text(&subscription, "/status/installPlanRef/name") {
                "" => Err(subscription.to_string()),
                plan => Ok(plan.to_owned()),
            }
        });
        let planned = &witness.get("installplans", &plan)["spec"]["clusterServiceVersionNames"];
        assert_eq!(*planned, json!([witness.csv_name(1)]));
        witness.delete("subscriptions", WITNESS);
        witness.delete("installplans", &plan);
    }

    fn picked(install: &Install<Self>) -> Option<Vec<String>> {
        let mut plans = install.list("installplans");
        plans.sort_by_key(|plan| plan["spec"]["generation"].as_u64());
        let prefix = format!("{}.v", install.name);
        let names = plans.iter().flat_map(|plan| items(plan, "/spec/clusterServiceVersionNames"));
        let versions = names.filter_map(|name| text(name, "").strip_prefix(&prefix));
        let mut picked = Vec::from_iter(versions.map(str::to_owned));
        picked.dedup();
        Some(picked)
    }

    fn complaints(install: &Install<Self>) -> String {
        let mut statuses = vec![install.get("subscriptions", &install.name)["status"].take()];
        for resource in ["installplans", "clusterserviceversions"] {
            statuses.extend(install.list(resource).iter_mut().map(|own| own["status"].take()));
        }
        json!(statuses).to_string()
    }
}

fn witness<'a>(install: &Install<'a, Classic>) -> Install<'a, Classic> {
    Install { name: WITNESS.to_owned(), namespace: install.namespace.clone(), ..*install }
}
