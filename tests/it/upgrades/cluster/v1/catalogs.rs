//! Which catalog has the say.

use serde_json::{Value, json};

use super::{Case, NO_BUNDLE, Trial, Upgrader, V1};
use crate::doctor::olm::suite::Olm;
use crate::doctor::olm::v1::extension::{asking_for, push_catalog_as, selecting};

pub const CASES: &[Case<V1>] = &[
    // cpb is given no catalog, and reads the cluster's.
    ("moved", |trial| {
        trial.needs_cluster();
        let image = format!("{}/moved-catalog:latest", trial.olm.registry());
        let [old, new] =
            [&[1][..], &[1, 2]].map(|versions| trial.render(&[trial.stable(versions)]));
        trial.push_bundles_of(&new);
        push_catalog_as(&image, &old);
        trial.set_catalog("moved", &image);
        trial.await_catalog("moved");
        trial.create_extension(asking_for(json!({"channels": ["stable"]})));
        trial.succeeds(1);

        push_catalog_as(&image, &new);
        trial.predict("");
        trial.expects(trial, "up to date", &[], &[]);
        trial.says("moved-catalog@sha256:");
        trial.comes_true(trial);
    }),
    ("priority", |trial| {
        add_rival(trial, json!({"priority": 5}), true);
        trial.propose("priority", &[trial.stable(&[1, 3])]);
        try_rival(trial, &[1, 2], "behind", &[2], &["version-pinned"]);
        trial.says("a catalog of a higher priority has no newer one");
        trial.switch("priority");
        trial.comes_true(trial);
    }),
    ("ambiguous", |trial| {
        add_rival(trial, json!({}), true);
        try_rival(trial, &[1, 2], "stranded", &[], &["catalog-ambiguous"]);
        trial.fails_with(trial, "in multiple catalogs with the same priority");
    }),
    ("unselected", |trial| {
        add_rival(trial, json!({"priority": 5}), false);
        try_rival(trial, &[1, 2], "up to date", &[], &[]);
        trial.comes_true(trial);
    }),
    ("unavailable", |trial| {
        add_rival(trial, json!({"priority": 5}), true);
        turn_off(trial, "unavailable-rival");
        trial.propose("unavailable-rival", &[trial.stable(&[1, 3])]);
        let image = trial.push_catalog("unavailable-rival", &[trial.stable(&[1, 3])]);
        trial.set_catalog("unavailable-rival", &image);
        trial.tries(trial.stable(&[1, 2]), "behind", &[2], &[]);
        trial.comes_true(trial);

        turn_off(trial, "unavailable");
        trial.predict("");
        trial.expects(trial, "stranded", &[], &["catalog-missing"]);
        V1::await_rest(trial);
        trial.fails_with(trial, NO_BUNDLE);
    }),
];

/// Installs version 1, and adds the catalog `NAME-rival`, which does not have the package yet.
fn add_rival(trial: &Trial<V1>, spec: Value, is_selected: bool) {
    let rival = &format!("{}-rival", trial.name);
    trial.start_at(1, json!({}));
    trial.offer_in(rival, &[trial.neighbour("other").package().channel("stable", &[1])]);
    trial.patch("clustercatalogs", rival, json!({"spec": spec}));
    if is_selected {
        trial.change_extension(selecting(&[&trial.name, rival]));
    }
}

#[track_caller]
fn try_rival(trial: &Trial<V1>, versions: &[u8], state: &str, path: &[u8], codes: &[&str]) {
    let rival = &format!("{}-rival", trial.name);
    trial.propose(rival, &[trial.stable(versions)]);
    trial.predict("");
    trial.expects(trial, state, path, codes);
    trial.switch(rival);
    V1::await_rest(trial);
}

fn turn_off(trial: &Trial<V1>, catalog: &str) {
    trial.patch("clustercatalogs", catalog, json!({"spec": {"availabilityMode": "Unavailable"}}));
}
