//! What operators require of each other.

use serde_json::json;

use super::admin::stable;
use crate::doctor::olm::classic::Classic;
use crate::upgrades::cluster::Case;

pub const CASES: &[Case<Classic>] = &[
    ("unmirrored", |trial| {
        trial.start_with(&[trial]);
        trial.try_out(&[stable(trial, &[1, 2]).requires(2, "absent", ">=1.0.0")]);
        trial.expects(trial, "stranded", &[], &["unmet-dependency"]);
        trial.comes_true(trial);
    }),
    ("supplied", |trial| {
        let library = &trial.neighbour("library");
        trial.start_with(&[trial]);
        // The priority outweighs both the name and the version.
        trial.offer_in("amber", &[stable(library, &[2])]);
        // OLM reads a priority only when it connects.
        trial.create("CatalogSource", "zinc", json!({"sourceType": "grpc", "priority": 10}));
        trial.offer_in("zinc", &[stable(library, &[1])]);
        trial.try_out(&[stable(trial, &[1, 2]).requires(2, &library.name, ">=1.0.0")]);
        trial.expects(trial, "behind", &[2], &[]);
        trial.says("an install of supplied-library 1.0.0");
        trial.says("from the catalog supplied/zinc");
        library.await_subscribed("zinc");
        library.await_csv(1, "Succeeded");
        trial.comes_true(trial);
    }),
    ("pinned", |trial| {
        let dependent = &trial.neighbour("dependent");
        let pinning = stable(dependent, &[1]).requires(1, &trial.name, "<3.0.0");
        trial.offer_in("hub", &[stable(trial, &[1]), pinning.clone()]);
        trial.follow(&[trial, dependent], 1);
        trial.try_out(&[stable(trial, &[1, 2, 3]), pinning]);
        trial.expects(trial, "stranded", &[2], &["pinned-by-dependent"]);
        trial.expects(dependent, "up to date", &[], &[]);
        trial.comes_true(trial);
    }),
    ("joint", |trial| {
        let dependent = &trial.neighbour("dependent");
        let pinning = |versions| {
            let package = stable(dependent, versions).requires(1, &trial.name, "1.0.0");
            package.requires(2, &trial.name, "2.0.0")
        };
        trial.offer_in("hub", &[stable(trial, &[1]), pinning(&[1])]);
        trial.follow(&[trial, dependent], 1);
        trial.try_out(&[stable(trial, &[1, 2]), pinning(&[1, 2])]);
        for install in [trial, dependent] {
            trial.expects(install, "behind", &[2], &[]);
            trial.comes_true(install);
        }
    }),
];
