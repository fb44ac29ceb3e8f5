use std::fs;

use super::*;
use crate::base::limits::{MAX_CATALOG_FLAWS, MAX_CATALOG_KEPT_BYTES};
use crate::base::tree::Host;
use crate::olm::catalog::{Api, FlawKind, Requirement};

const CATALOG: &str = "\
{schema: olm.package, name: a, defaultChannel: stable}
---
{schema: olm.channel, package: a, name: stable, entries: [{name: a.v1}]}
---
{schema: olm.channel, package: a, name: fast, entries: [{name: a.v1, replaces: a.v1}]}
---
{schema: olm.deprecations, package: a,
 entries: [{reference: {schema: olm.bundle, name: a.v1}, message: old}]}
---
schema: olm.bundle
package: a
name: a.v1
image: example.com/a
properties:
- {type: olm.package, value: {packageName: a, version: 1.0.0}}
- {type: olm.gvk, value: {group: g, version: v1, kind: K}}
- {type: olm.label, value: {label: red}}
- {type: olm.deprecated, value: {}}
- {type: olm.bundle.object, value: {data: e30=}}
- type: olm.csv.metadata
  value: {installModes: [{type: OwnNamespace, supported: true}, {type: AllNamespaces}]}
- {type: olm.package.required, value: {packageName: b, versionRange: '>1.0.0'}}
- {type: olm.label.required, value: {label: blue}}
- type: olm.constraint
  value: {any: {constraints: [{gvk: {group: g, version: v1, kind: K}}, {cel: {rule: 'true'}}]}}
- {type: olm.constraint, value: {package: {name: b}}}
";

fn read_text(text: &str, on_embedded: &mut dyn FnMut(Embedded)) -> Catalog {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    read(&Host, file.path(), on_embedded).unwrap()
}

#[test]
fn every_field_of_the_model_is_filled() {
    let mut objects = Vec::new();
    let catalog = read_text(CATALOG, &mut |embedded| objects = embedded.objects);
    assert_eq!(objects, [(b"{}".to_vec(), 19)]);
    let package = catalog.package("a").unwrap();
    let channels = package.channels.iter().map(|channel| (channel.name.as_str(), channel.is_valid));
    assert_eq!(Vec::from_iter(channels), [("fast", false), ("stable", true)]);
    assert!(catalog.flaws.len() == 1 && !catalog.is_incomplete);

    let bundle = package.bundle("a.v1").unwrap();
    let api = Api { group: "g".into(), version: "v1".into(), kind: "K".into() };
    assert!(bundle.has_objects && bundle.is_deprecated && bundle.is_prohibited);
    assert_eq!((&bundle.apis[0], &bundle.labels[0][..]), (&api, "red"));
    assert_eq!(bundle.install_modes, Some(vec!["OwnNamespace".to_owned()]));
    let requirements = bundle.requirements.iter();
    assert_eq!(
        Vec::from_iter(requirements.map(|(needed, origin)| (needed.clone(), origin.line))),
        [
            (Requirement::Package { name: "b".into(), range: ">1.0.0".into() }, Some(22)),
            (Requirement::Label("blue".into()), Some(23)),
            (Requirement::Any(vec![Requirement::Api(api), Requirement::Unknown]), Some(24)),
            (Requirement::Unknown, Some(26)),
        ]
    );
}

#[test]
fn a_blob_may_lie_anywhere_across_the_edge_of_the_window() {
    let blobs = ["{\"schema\": \"a\\u00e9\", \"b\": [true, 10]}\n", "schema: a\r\n--- # b\r\n"];
    for blob in blobs {
        let first = blob.replace("\"b\"", "\"bPAD\"").replace("a\r", "aPAD\r");
        for shift in 0..2 * blob.len() {
            let padded = first.replace("PAD", &"x".repeat((512 << 10) - blob.len() - shift));
            let text = format!("{padded}{}{{\"name\": \"\"}}", blob.repeat(3));
            let flaws = read_text(&text, &mut |_| {}).flaws;
            let lines: Vec<_> = flaws.iter().map(|flaw| flaw.origin.line).collect();
            assert_eq!(lines, [Some(text.lines().count())], "{blob} {shift}");
        }
    }
}

#[test]
fn flaws_past_the_limit_are_counted() {
    let flaws = read_text(&"{\"schema\": \"a\", \"name\": 1}\n".repeat(1007), &mut |_| {}).flaws;
    assert_eq!(flaws.len(), MAX_CATALOG_FLAWS + 1);
    assert!(flaws[MAX_CATALOG_FLAWS].message.contains("has 7 more flaws"));
}

#[test]
fn reading_stops_when_too_much_is_kept() {
    let drafts = Drafts { kept_bytes: MAX_CATALOG_KEPT_BYTES, ..Drafts::default() };
    let on_embedded = &mut |_: Embedded| {};
    let mut reading = Reading { drafts, flaws: Flaws::default(), on_embedded, is_stopped: false };
    let path = Rc::from(Path::new("catalog.yaml"));
    file::read(&mut reading, &path, &mut CATALOG.as_bytes(), &mut Memory::default());
    assert!(reading.is_stopped && reading.flaws.is_incomplete);
    let kinds: Vec<_> = reading.flaws.into_list().iter().map(|flaw| flaw.kind).collect();
    assert_eq!(kinds, [FlawKind::PastLimit]);
}
