//! The bundle does not unpack, or gives no plan.

use serde_json::json;

use super::Case;

pub const CASES: &[Case] = &[
    ("unpack", |operator| {
        // The Job would take over a minute to use up its tries.
        let deadline = json!({"operatorframework.io/bundle-unpack-timeout": "25s"});
        operator.change_group(json!({"metadata": {"annotations": deadline}}));
        let stray = format!("{}/manifests/folder/a.yaml", operator.publish(1, &[operator.csv(1)]));
        operator.images.write(&stray, "a: 1");
        operator.subscribe(json!({}));
        let finding = operator.is_stuck_on("bad-bundle", "delete --ignore-not-found job");
        std::fs::remove_dir_all(operator.images.path(&stray).parent().unwrap()).unwrap();
        operator.change_group(json!({"metadata": {"annotations": null}}));
        operator.is_fixed_by(&finding, 1);
    }),
    ("no-plan", |operator| {
        operator.publish(1, &[operator.crd(json!({}))]);
        operator.subscribe(json!({}));
        assert_eq!(operator.is_stuck_on("bad-bundle", "no-csv")["stage"], "bundle");
    }),
    ("abandoned", |operator| {
        let broken = operator.neighbour("broken");
        operator.serve("hub", &[operator.package(), broken.package()]);
        operator.install();
        let deadline = json!({"operatorframework.io/bundle-unpack-timeout": "25s"});
        operator.change_group(json!({"metadata": {"annotations": deadline}}));
        operator.images.write(&format!("{}/manifests/folder/a.yaml", broken.image(1)), "a: 1");
        broken.subscribe(json!({}));
        operator.doctor("--wait 5m").exits(1).prints("[bad-bundle]");
        broken.delete("subscriptions", &broken.name);
        let report = operator.reports("bad-bundle", "no Subscription waits for it");
        assert_eq!(report["subscriptions"][0]["state"], "installed");
        operator.doctor("--wait 5m").succeeds();
        broken.apply_fix(&report["findings"][0]);
        operator.succeeds(1);
    }),
];
