//! A catalog is broken, turned off or gone.

use serde_json::json;

use super::Case;
use crate::doctor::olm::v1::extension::selecting;

pub const CASES: &[Case] = &[
    ("broken", |extension| {
        let beside = extension.neighbour("beside");
        beside.create_extension(selecting(&["broken-beside", "broken-other"]));
        beside.succeeds(1);
        extension.set_catalog("broken-other", &extension.image(9));
        extension.create_extension(selecting(&["broken", "broken-other"]));
        let finding = extension.is_stuck_on("image-not-found", r#"["broken","broken-beside"]"#);
        extension.may_change("clustercatalogs", "", "broken-other");
        extension.choose(&finding, &["Unavailable"]);
        extension.succeeds(1);
        beside.succeeds(1);
    }),
    ("unlabelled", |extension| {
        extension.offer();
        extension.set_catalog("unlabelled-bundle", &extension.image(1));
        extension.create_extension(selecting(&["unlabelled", "unlabelled-bundle"]));
        let finding = extension.is_stuck_on("catalog-not-serving", "is no file-based catalog");
        extension.may_change("clustercatalogs", "", "unlabelled-bundle");
        extension.choose(&finding, &["Unavailable"]);
        extension.succeeds(1);
    }),
    ("off", |extension| {
        extension.offer();
        let unavailable = json!({"spec": {"availabilityMode": "Unavailable"}});
        extension.patch("clustercatalogs", "off", unavailable);
        extension.create_extension(json!({}));
        let finding = extension.is_stuck_on("catalog-not-serving", "is turned off");
        extension.may_change("clustercatalogs", "", "off");
        extension.choose(&finding, &[r#""Available""#]);
        extension.succeeds(1);
    }),
    ("gone", |extension| {
        extension.install();
        extension.delete("clustercatalogs", "gone");
        let report = extension.reports("catalog-missing", "gets no update");
        assert_eq!(report["extensions"][0]["state"], "installed");
    }),
];
