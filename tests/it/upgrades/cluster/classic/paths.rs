//! Where one operator's channel takes it.

use serde_json::json;

use super::admin::stable;
use crate::doctor::olm::classic::Classic;
use crate::upgrades::cluster::{Case, Upgrader};

pub const CASES: &[Case<Classic>] = &[
    ("behind", |trial| {
        trial.start_with(&[trial]);
        trial.predict("");
        trial.expects(trial, "up to date", &[], &[]);
        trial.comes_true(trial);
        trial.try_out(&[stable(trial, &[1, 2, 3, 4]).skips(4, 2, 3)]);
        trial.expects(trial, "behind", &[2, 4], &[]);
        trial.comes_true(trial);
    }),
    ("pruned", |trial| {
        trial.start_with(&[trial]);
        trial.try_out(&[stable(trial, &[3, 4])]);
        trial.expects(trial, "stranded", &[], &["stranded"]);
        trial.says("as after a mirror was pruned");
        trial.comes_true(trial);
        trial.says("pruned.v1.0.0 in the skips of pruned.v4.0.0");
        trial.try_out(&[stable(trial, &[3, 4]).skips(4, 3, 1)]);
        trial.expects(trial, "behind", &[4], &["partly-judged"]);
        trial.comes_true(trial);
    }),
    ("edgeless", |trial| {
        trial.start_with(&[trial]);
        // OLM never installs the skipped version 2, which has the only edge from version 1.
        let skipping = json!({"skips": [trial.csv_name(2)]});
        let package = stable(trial, &[1, 2, 3]).edges(3, skipping);
        let package = package.edges(2, json!({"replaces": null, "skips": [trial.csv_name(1)]}));
        trial.try_out(&[package.channel("bridge", &[1, 4])]);
        trial.expects(trial, "stranded", &[], &["stranded"]);
        trial.says("change to a channel that upgrades it: bridge (up to 4.0.0)");
        trial.comes_true(trial);
    }),
    ("unpackaged", |trial| {
        let neighbour = &trial.neighbour("neighbour");
        trial.start_with(&[trial, neighbour]);
        trial.try_out(&[stable(neighbour, &[1, 2])]);
        trial.expects(trial, "stranded", &[], &["package-removed"]);
        trial.expects(neighbour, "stranded", &[], &["resolution-failed"]);
        trial.fails_with(neighbour, "no operators found in package unpackaged in");
    }),
    ("unchannelled", |trial| {
        trial.offer_in("hub", &[trial.package()]);
        trial.create_subscription(&trial.name, json!({"channel": "first"}));
        trial.succeeds(1);
        trial.try_out(&[stable(trial, &[1, 2])]);
        trial.expects(trial, "stranded", &[], &["channel-removed"]);
        trial.says("change to a channel that upgrades it: stable (up to 2.0.0)");
        trial.fails_with(trial, "no operators found in channel first");
    }),
    ("anywhere", |trial| {
        trial.start_with(&[trial]);
        trial.change_subscription(json!({"channel": null}));
        trial.try_out(&[stable(trial, &[1, 2]).channel("alpha", &[1, 4]).channel("beta", &[2, 3])]);
        trial.expects(trial, "behind", &[2, 3], &[]);
        trial.comes_true(trial);
    }),
    ("starting", |trial| {
        trial.offer_in("hub", &[stable(trial, &[1])]);
        trial.create_subscription(
            &trial.name,
            json!({"channel": "stable", "startingCSV": trial.csv_name(5)}),
        );
        trial.predict("");
        trial.expects(trial, "would fail", &[], &["no-such-version"]);
        trial.fails_with(trial, "no operators found with name starting.v5.0.0");
        trial.try_out(&[stable(trial, &[4, 5, 6])]);
        trial.expects(trial, "in progress", &[5, 6], &[]);
        trial.comes_true(trial);
    }),
    ("ahead", |trial| {
        trial.offer_in("hub", &[stable(trial, &[3])]);
        trial.follow(&[trial], 3);
        trial.try_out(&[stable(trial, &[1, 2])]);
        trial.expects(trial, "ahead", &[], &["catalog-behind"]);
        trial.comes_true(trial);
        trial.try_out(&[stable(trial, &[1, 2]).edges(2, json!({"skipRange": ">=1.0.0 !2.0.0"}))]);
        trial.expects(trial, "behind", &[2], &["downgrade-edge", "partly-judged"]);
        trial.comes_true(trial);
    }),
    ("deprecated", |trial| {
        trial.start_with(&[trial]);
        let package = stable(trial, &[1])
            .deprecates("olm.package", "", "Use another package.")
            .deprecates("olm.channel", "stable", "Use another channel.")
            .deprecates("olm.bundle", &trial.csv_name(1), "Use another version.");
        trial.try_out(&[package]);
        trial.expects(trial, "up to date", &[], &["deprecated"]);
        for notice in ["Use another package.", "Use another channel.", "Use another version."] {
            trial.says(notice);
            trial.fails_with(trial, notice);
        }
    }),
    ("lone", |trial| {
        trial.start_with(&[trial]);
        trial.delete("subscriptions", &trial.name);
        trial.try_out(&[stable(trial, &[1, 2])]);
        trial.expects(trial, "no subscription", &[], &["no-subscription"]);
        assert_eq!(trial.line_of(trial)["head"], "2.0.0");
        Classic::await_rest(trial);
        trial.await_csv(1, "Succeeded");
        trial.note(trial, "rests at 1.0.0".to_owned());
    }),
];
