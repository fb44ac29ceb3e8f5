//! The user of `doctor` may not read all that it asks for.

use serde_json::json;

use super::Case;
use crate::doctor::olm::install::with_image;
use crate::doctor::olm::node::CRASHING;

pub const CASES: &[Case] = &[
    ("hidden-crash", |operator| {
        operator.publish(1, &[with_image(operator.csv(1), CRASHING)]);
        operator.subscribe(json!({}));
        operator.await_csv(1, "Installing");
        // The pods still tell.
        operator.doctor_without(&["deployments"], "--wait 5m").exits(1).prints("[pod-crashing]");
    }),
    ("hidden", |operator| {
        operator.install();
        for hidden in [&["installplans"][..], &["deployments", "pods"]] {
            let outcome = operator.doctor_without(hidden, "--wait 5m").exits(1);
            let outcome = outcome.prints("error[not-seen]").prints(hidden[0]);
            assert!(!outcome.stderr.contains("still waiting"), "{}", outcome.stderr);
        }
    }),
];
