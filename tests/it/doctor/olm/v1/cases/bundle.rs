//! The bundle cannot be pulled, or OLM v1 does not take it.

use serde_json::json;

use super::Case;
use crate::doctor::olm::v1::extension::asking_for;
use crate::doctor::state::with;

pub const CASES: &[Case] = &[
    ("dependency", |extension| {
        extension.serve("dependency", &[extension.package().requires(2, "other", ">=1.0.0")]);
        extension.install();
        extension.change_extension(asking_for(json!({"channels": ["stable"]})));
        let finding = extension.is_stuck_on("bundle-unsupported", "declares a dependency");
        extension.choose(&finding, &[r#""version":"1.0.0""#]);
        extension.succeeds(1);
    }),
    ("mode", |extension| {
        extension.publish(1, &[with(extension.csv(1), "spec.installModes.0.type", "OwnNamespace")]);
        extension.create_extension(json!({}));
        let finding = extension.is_stuck_on("bundle-unsupported", "do not turn on the gate");
        assert_eq!(finding["stage"], "bundle");
    }),
    ("unpushed", |extension| {
        let entries = extension.render(&[extension.package()]);
        extension.set_catalog("unpushed", &extension.push_entries("unpushed", &entries));
        extension.create_extension(json!({}));
        let finding = extension.is_stuck_on("image-not-found", &extension.image(1));
        extension.push_bundle(&extension.image(1));
        extension.choose(&finding, &[]);
        extension.succeeds(1);
    }),
    ("malformed", |extension| {
        let [csv, _crd] = extension.with_api(1, json!({}));
        extension.publish(1, &[csv]);
        extension.create_extension(json!({}));
        extension.is_stuck_on("bad-bundle", "not found in bundle");
    }),
];
