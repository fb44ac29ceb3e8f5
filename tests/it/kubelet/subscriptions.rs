//! The same from a Subscription, with OLM's real operators.

use serde_json::Value;

use super::images::Bundle;
use super::olm::Olm;
use super::{Way, name_of};
use crate::support::cluster::kubectl_with_input;
use crate::support::unpack_job::{self, Tools};

/// A good and an oversize bundle install, and a broken one says why it does not.
fn assert_handles_each_bundle(olm: &Olm) {
    let installs = [Bundle::Good, Bundle::Oversize].map(|bundle| (bundle, olm.subscribe(bundle)));
    for (bundle, namespace) in &installs {
        olm.home.assert_unpacks(*bundle);
        namespace.wait_for("installplans", |plan| plan["status"]["phase"] == "Complete");
        namespace.wait_for("clusterserviceversions", |csv| {
            name_of(csv) == bundle.csv_name() && csv["status"]["phase"] == "Succeeded"
        });
    }
    let _subscribed = olm.subscribe(Bundle::Broken);
    olm.home.assert_describes_the_broken_bundle();
}

/// Our copy of the Job, which the other tests run, is what OLM writes.
fn assert_is_our_copy(job: &Value, tools: Tools) {
    let namespace = job["metadata"]["namespace"].as_str().unwrap();
    let bundle = job["spec"]["template"]["spec"]["initContainers"][1]["image"].as_str().unwrap();
    let mut copy = unpack_job::job(namespace, name_of(job), tools, bundle);
    copy["metadata"]["name"] = "copy".into();
    let copy = kubectl_with_input("create --dry-run=server -o json -f -", copy.to_string());
    assert_eq!(copy.succeeds().json()["spec"]["template"]["spec"], job["spec"]["template"]["spec"]);
}

#[test]
#[ignore = "needs ci/node and CPB_OLM"]
fn olm_installs_by_the_policy_and_keeps_its_own_job() {
    let mut olm = Olm::start(Way::Policy);
    olm.serve_catalog();
    assert_handles_each_bundle(&olm);
    assert_is_our_copy(&olm.home.wait_for("jobs", |_| true), Tools::STOCK);
}

#[test]
#[ignore = "needs ci/node and CPB_OLM"]
fn olm_installs_by_the_patch_from_a_catalog_that_our_images_serve() {
    let olm = Olm::start(Way::Patch);
    let pod = olm.run_catalog_pod();
    Tools::WITH_PATCH.assert_in(&pod);
    assert_eq!(pod["spec"]["initContainers"][1]["command"][0], "/utilities/copy-content");
    assert_eq!(pod["spec"]["containers"][0]["command"][0], "/bin/opm");
    assert_handles_each_bundle(&olm);
}

#[test]
#[ignore = "needs ci/node and CPB_OLM"]
fn doctor_names_a_foreign_cp_in_a_job_of_olm() {
    let mut olm = Olm::start(Way::ForeignCp);
    olm.serve_catalog();
    let _subscribed = olm.subscribe(Bundle::Good);
    olm.home.assert_doctor_names_the_foreign_cp();
}
