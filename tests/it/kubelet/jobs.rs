//! The Job as OLM writes it, without OLM.

use super::images::Bundle;
use super::{Namespace, Way};
use crate::support::cluster::kubectl_with_input;
use crate::support::unpack_job::{self, hashed_name};

pub fn start(way: Way, bundles: &[Bundle]) -> Namespace {
    let namespace = Namespace::create(way);
    for bundle in bundles {
        let objects =
            unpack_job::objects(&namespace.name, &hashed_name(), way.in_job(), &bundle.image());
        kubectl_with_input("create -f -", objects).succeeds();
    }
    namespace
}

#[test]
#[ignore = "needs ci/node"]
fn pod_security_is_enforced() {
    let namespace = Namespace::create(Way::Policy);
    namespace.wait_for("serviceaccounts", |_| true);
    namespace.kubectl("run root --image=any").exits(1).logs("violates PodSecurity \"restricted");
}

fn assert_unpacks_both(way: Way) {
    let namespace = start(way, &[Bundle::Good, Bundle::Oversize]);
    namespace.assert_unpacks(Bundle::Good);
    namespace.assert_unpacks(Bundle::Oversize);
}

#[test]
#[ignore = "needs ci/node"]
fn the_policy_unpacks_a_good_and_an_oversize_bundle() {
    assert_unpacks_both(Way::Policy);
}

#[test]
#[ignore = "needs ci/node"]
fn the_patch_unpacks_a_good_and_an_oversize_bundle() {
    assert_unpacks_both(Way::Patch);
}

#[test]
#[ignore = "needs ci/node"]
fn kubectl_describes_a_broken_bundle_either_way() {
    for way in [Way::Policy, Way::Patch] {
        start(way, &[Bundle::Broken]).assert_describes_the_broken_bundle();
    }
}

#[test]
#[ignore = "needs ci/node"]
fn doctor_names_a_foreign_cp() {
    start(Way::ForeignCp, &[Bundle::Good]).assert_doctor_names_the_foreign_cp();
}
