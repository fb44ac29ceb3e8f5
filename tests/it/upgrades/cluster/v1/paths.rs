//! Which versions come, by edges, channels, ranges and policies.

use serde_json::json;

use super::{Case, NO_BUNDLE, V1};

pub const CASES: &[Case<V1>] = &[
    ("behind", |trial| {
        trial.start_at(1, json!({}));
        trial.tries(trial.stable(&[1, 2, 3, 4, 5]).skips(4, 2, 3), "behind", &[2, 4, 5], &[]);
        trial.comes_true(trial);
    }),
    ("pinned", |trial| {
        trial.start_at(1, json!({"version": "<3"}));
        trial.tries(trial.stable(&[1, 2, 3]), "behind", &[2], &["version-pinned"]);
        trial.comes_true(trial);
        trial.predict("");
        trial.expects(trial, "pinned", &[], &["version-pinned"]);
        trial.comes_true(trial);
    }),
    ("leap", |trial| {
        trial.start_at(1, json!({"version": "3.0.0"}));
        trial.tries(trial.stable(&[1, 2, 3]), "stranded", &[], &["no-upgrade-path"]);
        trial.fails_with(trial, NO_BUNDLE);
        trial.says("set spec.source.catalog.version to '>=1.0.0 <=3.0.0'");
        trial.ask_for(json!({"version": ">=1.0.0 <=3.0.0"}));
        trial.succeeds(3);
    }),
    ("nothing", |trial| {
        trial.start_at(1, json!({"version": "^7"}));
        trial.tries(trial.stable(&[1, 2]), "stranded", &[], &["no-such-version"]);
        trial.fails_with(trial, NO_BUNDLE);
    }),
    ("certified", |trial| {
        trial.start_at(1, json!({"upgradeConstraintPolicy": "SelfCertified"}));
        trial.tries(trial.stable(&[1, 2, 3]), "behind", &[3], &[]);
        trial.comes_true(trial);
    }),
    ("down", |trial| {
        trial.start_at(2, json!({"version": "1.x", "upgradeConstraintPolicy": "SelfCertified"}));
        trial.tries(trial.stable(&[1, 2]), "behind", &[1], &["downgrade-edge", "version-pinned"]);
        trial.comes_true(trial);
    }),
    ("uncertified", |trial| {
        trial.start_at(2, json!({"version": "1.x"}));
        trial.tries(trial.stable(&[1, 2]), "stranded", &[], &["no-upgrade-path"]);
        trial.says("no edge leads down to 1.0.0");
        trial.fails_with(trial, NO_BUNDLE);
    }),
    ("channels", |trial| {
        trial.start_at(1, json!({"channels": ["stable", "fast"]}));
        let package = trial.stable(&[1, 2]).channel("fast", &[2, 3]).channel("next", &[3, 4]);
        trial.tries(package, "behind", &[2, 3], &[]);
        trial.comes_true(trial);
    }),
    ("anywhere", |trial| {
        trial.start_at(1, json!({"channels": null}));
        trial.tries(trial.stable(&[1, 2]).channel("next", &[2, 4]), "behind", &[2, 4], &[]);
        trial.comes_true(trial);
    }),
    ("edgeless", |trial| {
        trial.start_at(1, json!({}));
        let package = trial.stable(&[1, 2]).edges(2, json!({"replaces": null}));
        trial.tries(package, "stranded", &[], &["stranded"]);
        trial.comes_true(trial);
    }),
    ("pruned", |trial| {
        trial.start_at(1, json!({}));
        trial.tries(trial.stable(&[3]), "stranded", &[], &["stranded"]);
        trial.says("as after a mirror was pruned");
        trial.fails_with(trial, NO_BUNDLE);
    }),
    ("ahead", |trial| {
        trial.start_at(2, json!({}));
        trial.tries(trial.stable(&[1]), "ahead", &[], &["catalog-behind"]);
        trial.fails_with(trial, NO_BUNDLE);
    }),
    ("nopackage", |trial| {
        trial.start_at(1, json!({}));
        trial.tries(trial.neighbour("other").package(), "stranded", &[], &["package-removed"]);
        trial.fails_with(trial, NO_BUNDLE);
    }),
    ("nochannel", |trial| {
        trial.start_at(1, json!({"channels": ["first"]}));
        trial.tries(trial.stable(&[1, 2]), "stranded", &[], &["channel-removed"]);
        trial.says("change to a channel that upgrades it: stable (up to 2.0.0)");
        trial.fails_with(trial, NO_BUNDLE);
    }),
    ("shunned", |trial| {
        trial.start_at(1, json!({}));
        let package = trial.stable(&[1, 2]).deprecates("olm.bundle", &trial.csv_name(2), "leaks");
        trial.tries(package, "pinned", &[], &["version-pinned"]);
        trial.comes_true(trial);
    }),
    ("barred", |trial| {
        trial.start_at(1, json!({}));
        let package =
            trial.stable(&[1, 2, 3]).deprecates("olm.bundle", &trial.csv_name(2), "leaks");
        trial.tries(package.clone(), "stranded", &[], &["stranded"]);
        trial.comes_true(trial);

        let package = package.deprecates("olm.bundle", &trial.csv_name(1), "is old");
        trial.tries(package, "behind", &[2, 3], &["deprecated"]);
        trial.says("barred 1.0.0 is deprecated: is old");
        trial.comes_true(trial);
    }),
];
