//! A plan has all upgrades of a namespace, so one of them reaches the others.

use serde_json::json;

use super::admin::{publish_dropping, stable, with_rights};
use crate::doctor::olm::classic::Classic;
use crate::doctor::olm::install::Install;
use crate::upgrades::cluster::Case;

pub const CASES: &[Case<Classic>] = &[
    ("failed", |trial| {
        let neighbour = &trial.neighbour("neighbour");
        publish_dropping(trial);
        publish_sound(neighbour);
        trial.start_with(&[trial, neighbour]);
        trial.offer_in("hub", &[stable(trial, &[1, 2]), stable(neighbour, &[1])]);
        trial.await_plan("Failed");
        trial.await_csv(2, "Pending");
        trial.try_out(&[stable(trial, &[1, 2]), stable(neighbour, &[1, 2])]);
        trial.expects(trial, "stuck", &[2], &["upgrade-stuck", "upgrade-drops-version"]);
        trial.expects(neighbour, "stranded", &[], &["resolution-failed"]);
        trial.fails_with(neighbour, "is not referenced by a subscription");
    }),
    ("partial", |trial| {
        let portless = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}});
        trial.publish(2, &[trial.csv(2), portless]);
        trial.start_with(&[trial]);
        trial.offer_in("hub", &[stable(trial, &[1, 2])]);
        trial.await_plan("Failed");
        trial.succeeds(2);
        trial.predict("");
        trial.expects(trial, "up to date", &[], &["plan-failed"]);
        trial.note(trial, "runs 2.0.0 with no Service".to_owned());
    }),
    ("held", |trial| {
        let neighbour = &trial.neighbour("neighbour");
        trial.start_with(&[trial, neighbour]);
        let condition = |status| {
            json!([{
                "type": "Upgradeable",
                "status": status,
                "reason": "Migrating",
                "message": "A migration runs.",
                "lastTransitionTime": "2020-01-01T00:00:00Z",
            }])
        };
        let (conditions, name) = ("operatorconditions", &trial.csv_name(1));
        trial.patch(conditions, name, json!({"spec": {"conditions": condition("False")}}));
        trial.await_value(conditions, name, "/status/conditions/0/status", "False");
        trial.try_out(&[stable(trial, &[1, 2]), stable(neighbour, &[1])]);
        trial.expects(trial, "would fail", &[2], &["upgrade-held"]);
        trial.fails_with(trial, "not upgradeable: A migration runs.");
        // A busy OLM notes that in the Subscription only after a while.
        trial.await_value("subscriptions", &trial.name, "/status/installedCSV", &trial.csv_name(2));

        trial.try_out(&[stable(trial, &[1, 2]), stable(neighbour, &[1, 2])]);
        trial.expects(neighbour, "stranded", &[], &["resolution-failed"]);
        trial.fails_with(neighbour, "is not referenced by a subscription");
        trial.patch(conditions, name, json!({"spec": {"overrides": condition("True")}}));
        neighbour.succeeds(2);
    }),
    ("approval", |trial| {
        let (idle, library) = (&trial.neighbour("idle"), &trial.neighbour("library"));
        trial.publish(1, &[with_rights(trial.csv(1), &["pods"])]);
        trial.publish(2, &[with_rights(trial.csv(2), &["pods", "secrets"]), trial.crd(json!({}))]);
        publish_sound(library);
        trial.start_with(&[trial, idle]);
        let own = stable(trial, &[1, 2]).requires(2, &library.name, ">=1.0.0");
        let plan = trial.plan_from(&[own, stable(idle, &[1]), stable(library, &[1])]);
        trial.predict("");
        trial.expects(trial, "awaits approval", &[2], &[]);
        trial.expects(idle, "up to date", &[], &[]);
        assert_eq!(trial.line_of(trial)["plan"], plan);
        trial.says("secrets");
        trial.says("an install of approval-library 1.0.0");
        trial.approve(&plan);
        library.await_csv(1, "Succeeded");
        trial.comes_true(trial);
    }),
    ("superseded", |trial| {
        let idle = &trial.neighbour("idle");
        trial.start_with(&[trial, idle]);
        trial.plan_from(&[stable(trial, &[1, 2]), stable(idle, &[1])]);
        trial.try_out(&[stable(trial, &[1, 2, 3]).skips(3, 1, 2), stable(idle, &[1])]);
        trial.expects(trial, "behind", &[3], &[]);
        trial.await_value("subscriptions", &trial.name, "/status/currentCSV", &trial.csv_name(3));
        trial.approve(&trial.await_plan("RequiresApproval"));
        trial.succeeds(3);
        trial.note(trial, "gets a new plan, for 3.0.0".to_owned());
    }),
    ("mixed", |trial| {
        let sound = &trial.neighbour("sound");
        publish_dropping(trial);
        publish_sound(sound);
        trial.start_with(&[trial, sound]);
        trial.plan_from(&[stable(trial, &[1, 2]), stable(sound, &[1])]);
        // The new plan has the bundle of the one that waits, too.
        trial.try_out(&[stable(trial, &[1, 2]), stable(sound, &[1, 2])]);
        trial.expects(sound, "would fail", &[2], &["plan-would-fail"]);

        let plan = sound.await_plan("RequiresApproval");
        trial.predict("");
        trial.expects(trial, "would fail", &[2], &["upgrade-drops-version"]);
        trial.expects(sound, "would fail", &[2], &["plan-would-fail"]);
        trial.approve(&plan);
        sound.await_plan("Failed");
        trial.fails_with(sound, "risk of data loss");
    }),
];

fn publish_sound(install: &Install<Classic>) {
    for version in [1, 2] {
        install.publish(version, &[with_rights(install.csv(version), &["pods"])]);
    }
}
