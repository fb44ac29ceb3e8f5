//! No catalog has a bundle for what the extension asks for, or several have.

use serde_json::json;

use super::Case;
use crate::doctor::olm::v1::extension::{NAME_LABEL, asking_for, selecting};

pub const CASES: &[Case] = &[
    ("package", |extension| {
        extension.create_extension(asking_for(json!({"packageName": "pakage", "channels": null})));
        let finding = extension.is_stuck_on("no-such-package", "did you mean the package package");
        extension.choose(&finding, &["delete clusterextension"]);
        extension.await_removal();
        extension.install();
    }),
    ("channel", |extension| {
        extension.create_extension(asking_for(json!({"channels": ["beta"]})));
        let finding = extension.is_stuck_on("no-such-channel", "no channel beta");
        extension.choose(&finding, &[r#""channels":null"#]);
        extension.succeeds(2);
    }),
    ("version", |extension| {
        extension.create_extension(asking_for(json!({"version": "7.x"})));
        let finding = extension.is_stuck_on("no-such-version", "no version 7.x");
        extension.choose(&finding, &[r#""version":null"#]);
        extension.succeeds(1);
    }),
    ("selector", |extension| {
        let mistyped = json!({"selector": {"matchLabels": {NAME_LABEL: "selectr"}}});
        extension.create_extension(asking_for(mistyped));
        let finding = extension.is_stuck_on("catalog-missing", "=selectr matches no");
        extension.choose(&finding, &[r#"name":"selector""#]);
        extension.succeeds(1);
    }),
    ("ambiguous", |extension| {
        extension.serve("ambiguous-too", &[extension.package()]);
        extension.create_extension(selecting(&["ambiguous", "ambiguous-too"]));
        let finding = extension.is_stuck_on("catalog-ambiguous", "ambiguous, ambiguous-too");
        extension.may_change("clustercatalogs", "", "ambiguous");
        extension.choose(&finding, &[r#""priority":1"#]);
        extension.succeeds(1);
    }),
    ("edge", |extension| {
        extension.serve("edge", &[extension.package().channel("stable", &[1, 2, 3])]);
        extension.install();
        extension.change_extension(asking_for(json!({"channels": null, "version": "3.0.0"})));
        let finding = extension.is_stuck_on("no-upgrade-path", "from 1.0.0 straight to 3.0.0");
        extension.choose(&finding, &["<=3.0.0"]);
        extension.succeeds(3);
    }),
    ("downgrade", |extension| {
        extension.create_extension(asking_for(json!({"channels": ["stable"]})));
        extension.succeeds(2);
        extension.change_extension(asking_for(json!({"version": "1.0.0"})));
        let finding = extension.is_stuck_on("no-upgrade-path", "that is a downgrade");
        extension.choose(&finding, &["SelfCertified"]);
        extension.succeeds(1);
    }),
];
