//! The rules of a catalog's graph and of its dependencies.

use serde_json::{Value, json};

use super::{SOUND, STRANDING, assert_mentions, check_with};
use crate::support::Sandbox;
use crate::support::blobs::Package;

fn catalog(packages: &[&Package]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", packages.iter().map(|package| package.json()).collect::<String>());
    sandbox
}

#[test]
fn a_stranded_version_is_named_with_its_line_and_the_edge_that_mends_it() {
    let sandbox = catalog(&[&Package::new("a", &[("stable", STRANDING)])]);
    let finding = &check_with(&sandbox, "a.json", &["error stranded"])["findings"][0];
    let edge = json!({"entry": "a.v1.2.0", "skips": ["a.v1.0.0"], "skip_range": null});
    assert_eq!(
        json!([finding["package"], finding["channel"], finding["versions"], finding["edge"]]),
        json!(["a", "stable", ["1.0.0"], edge])
    );
    let line = finding["line"].as_u64().unwrap() as usize;
    let entry = sandbox.read("a.json").lines().skip(line - 1).take(2).collect::<String>();
    assert!(entry.contains(r#""name": "a.v1.2.0""#), "{entry}");
    check_with(&sandbox, "a.json --olm v1", &[]);
}

#[test]
fn edges_that_cannot_be_meant_are_warnings() {
    for (channels, label) in [
        (&[("stable", "1.0.0; 1.0.0-1 r:1.0.0")][..], "warning downgrade-edge"),
        (&[("stable", "1.0.0; 2.0.0 r:1.0.0 range:>1.0.0 <2.0.0")], "warning empty-skip-range"),
        (&[("stable", SOUND), ("old", "1.0.0; 1.0.1 r:1.0.0")], "warning dead-end"),
    ] {
        check_with(&catalog(&[&Package::new("a", channels)]), "a.json", &[label]);
    }
}

#[test]
fn a_dependency_is_met_only_by_what_the_resolver_offers() {
    let api = |kind: &str| json!({"group": "b.io", "version": "v1", "kind": kind});
    let package = |name: &str, range: &str| json!({"packageName": name, "versionRange": range});
    let all = |parts: Value| json!({"all": {"constraints": parts}});
    let provider = Package::new("b", &[("stable", "1.0.0; 1.1.0; 1.2.0 r:1.0.0 s:1.1.0")])
        .with("1.0.0", "olm.gvk", api("Old"))
        .with("1.1.0", "olm.gvk", api("Skipped"));
    let (old, not_old) =
        (json!({"gvk": api("Old")}), json!({"not": {"constraints": [{"gvk": api("Old")}]}}));
    for (kind, value, lack) in [
        ("olm.package.required", package("b", ">=1.2.0"), None),
        ("olm.package.required", package("b", "1.1.0"), Some("offers only 1.2.0, 1.0.0")),
        ("olm.package.required", package("c", ">=1.0.0"), Some("the package c")),
        ("olm.gvk.required", api("Old"), None),
        ("olm.gvk.required", api("Own"), None),
        ("olm.gvk.required", api("Skipped"), Some("the API b.io/v1 Skipped")),
        ("olm.gvk.required", api("Earlier"), Some("Earlier")),
        ("olm.constraint", all(json!([{"package": package("b", ">1.0.0")}, not_old])), None),
        ("olm.constraint", all(json!([{"package": package("b", ">1.0.0")}, old])), Some("all of")),
        ("olm.constraint", json!({"cel": {"rule": "false"}}), None),
    ] {
        let user = Package::new("a", &[("stable", SOUND)])
            .with("1.0.0", "olm.gvk", api("Earlier"))
            .with("1.2.0", "olm.gvk", api("Own"))
            .with("1.2.0", kind, value.clone());
        let sandbox = catalog(&[&user, &provider]);
        let arguments = "a.json --ignore upgrade-drops-crd";
        let labels = Vec::from_iter(lack.map(|_| "warning unmet-dependency"));
        let report = check_with(&sandbox, arguments, &labels);
        if let Some(lack) = lack {
            assert_mentions(&report["findings"][0], &["a 1.2.0 requires", lack]);
        }
        let is_unjudged = sandbox.run("cpb check a.json").stdout.contains("some dependencies");
        assert_eq!(is_unjudged, value["cel"].is_object());
        check_with(&sandbox, &format!("{arguments} --olm v1"), &["error v1-dependency"]);
    }
}

#[test]
fn a_broken_upgrade_is_an_error_only_where_it_leads_into_a_head() {
    let modes = |names: &[&str]| {
        let modes = names.iter().map(|name| json!({"type": name, "supported": true}));
        json!({"installModes": modes.collect::<Value>()})
    };
    for (first_without, severity) in [("1.1.0", "warning"), ("1.2.0", "error")] {
        let mut package = Package::new("a", &[("stable", SOUND)]);
        for version in ["1.0.0", "1.1.0", "1.2.0"] {
            let names = ["OwnNamespace", "AllNamespaces"];
            let names = if version < first_without { &names[..] } else { &names[..1] };
            package = package.with(version, "olm.csv.metadata", modes(names));
        }
        let (sandbox, label) =
            (catalog(&[&package]), format!("{severity} upgrade-drops-install-mode"));
        check_with(&sandbox, "a.json", &[&label]);
        sandbox
            .run("cpb check a.json --olm v1")
            .exits(1)
            .prints("error[v1-install-mode]: a.v1.2.0");
    }
}

#[test]
fn a_long_channel_of_wide_ranges_is_judged_whole() {
    let entry = |minor| format!("1.{minor}.0 r:1.{}.0 range:>=1.0.0 <1.{minor}.0", minor - 1);
    let entries = (1..=3000).map(entry).collect::<Vec<_>>().join("; ");
    let report =
        check_with(&catalog(&[&Package::new("a", &[("stable", &entries)])]), "a.json", &[]);
    assert_eq!(report["catalogs"][0]["bundles"], 3000);
}
