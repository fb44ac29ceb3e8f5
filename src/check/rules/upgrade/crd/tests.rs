//! The verdicts on OLM v1 are those of its own preflight.

use std::path::PathBuf;
use std::rc::Rc;

use crate::base::{limits, yaml};
use crate::check::findings::Finding;
use crate::check::rules::tests::{CRD, STOCK, V1, edited, openshift};
use crate::check::rules::upgrade::Upgrade;
use crate::olm::catalog::Api;
use crate::olm::crd::Crd;
use crate::olm::field::Field;
use crate::olm::outline::Outline;
use crate::olm::stored_versions::StoredVersions;
use crate::olm::target::{Olm, Target};

const REFUSED: &str = "error crd-upgrade-refused";
const TIGHTENS: &str = "warning upgrade-tightens-schema";
const PRUNES: &str = "note upgrade-drops-field";

fn bundle(name: &str, crds: &[&str]) -> Outline {
    let decode = |crd: &&str| {
        let document = yaml::parse(crd.as_bytes()).unwrap();
        (PathBuf::new(), Rc::new(Crd::decode(&Field::root(document.root()))))
    };
    let crds = crds.iter().map(decode).collect();
    Outline { name: name.to_owned(), is_complete: true, crds, ..Outline::default() }
}

/// `first` is the package's first bundle, where that is known.
fn judge(target: Target, first: Option<&Outline>, old: &Outline, new: &Outline) -> Vec<Finding> {
    let mut stored = StoredVersions::new(old);
    if let Some(first) = first {
        stored.inherit(&StoredVersions::new(first), old);
    }
    let (olm, releases) = (target.olm, target.releases(target.olm, None));
    let knows_history = first.is_some();
    let mut findings = Vec::new();
    super::check(
        &Upgrade { old, new, stored: &stored, knows_history, olm, releases },
        &mut findings,
    );
    findings
}

fn codes(findings: &[Finding]) -> String {
    let code = |finding: &Finding| format!("{} {}", finding.severity.name(), finding.code.name);
    Vec::from_iter(findings.iter().map(code)).join(", ")
}

fn upgrade(target: Target, old: &str, new: &str) -> Vec<Finding> {
    judge(target, None, &bundle("a.v1", &[old]), &bundle("a.v2", &[new]))
}

/// Served versions, each with the keywords of its `spec`. The first is stored.
fn crd(versions: &[(&str, &str)]) -> String {
    let versions = versions.iter().enumerate().map(|(index, (name, spec))| {
        let schema =
            format!("{{openAPIV3Schema: {{type: object, properties: {{spec: {{{spec}}}}}}}}}");
        format!("{{name: {name}, served: true, storage: {}, schema: {schema}}}", index == 0)
    });
    edited(CRD, &format!("spec/versions = [{}]", Vec::from_iter(versions).join(", ")))
}

/// What each OLM makes of a change from the first keywords to the second, beside the shared ones.
#[rustfmt::skip]
const CHANGES: &[(&str, &str, &str, &str, &str)] = &[
    ("type: string", "description: a", "description: b, unknown: c, nullable: false", "", ""),
    ("type: string", "title: a", "title: b", "", REFUSED),
    ("type: string", "", "default: ''", "", REFUSED),
    ("type: string", "", "enum: [a]", TIGHTENS, REFUSED),
    ("type: string", "enum: [a]", "enum: [b, a]", "", ""),
    ("type: string", "enum: [a, b]", "enum: [a]", TIGHTENS, REFUSED),
    ("type: string", "enum: [a]", "", "", REFUSED),
    ("type: string", "maxLength: 2", "maxLength: 1", TIGHTENS, REFUSED),
    ("type: string", "maxLength: 2, minLength: 1", "maxLength: 3", "", ""),
    ("type: string", "", "minLength: 0", "", REFUSED),
    ("type: string, enum: [ab]", "", "minLength: 1, maxLength: 2", "", REFUSED),
    ("type: string", "", "pattern: a", TIGHTENS, REFUSED),
    ("type: string", "pattern: a", "", "", REFUSED),
    ("type: string", "", "format: date-time", TIGHTENS, REFUSED),
    ("type: string", "", "format: password", "", REFUSED),
    ("type: string", "nullable: true", "", TIGHTENS, REFUSED),
    ("type: string", "", "nullable: true", "", REFUSED),
    ("type: string", "", "x-kubernetes-validations: [{rule: a}]", "", REFUSED),
    ("", "x-kubernetes-validations: [{rule: a, message: ''}]",
        "x-kubernetes-validations: [{rule: a, unknown: b}]", "", ""),
    ("type: integer", "minimum: 1", "minimum: 0, exclusiveMinimum: true", "", REFUSED),
    ("type: number, maximum: 1", "", "exclusiveMaximum: true", TIGHTENS, REFUSED),
    ("type: integer", "multipleOf: 4", "multipleOf: 2", "", REFUSED),
    ("type: integer", "format: int32", "format: int64", "", REFUSED),
    ("", "type: integer", "type: number", "", REFUSED),
    ("", "type: number", "type: integer", TIGHTENS, REFUSED),
    ("", "type: string",
        "x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]", "", REFUSED),
    ("type: array", "items: {type: string}", "items: {type: boolean}", TIGHTENS, REFUSED),
    ("type: object", "", "properties: {a: {type: object, required: [b]}}", "", ""),
    ("type: object", "properties: {a: {type: string}}", "", PRUNES, REFUSED),
    ("type: object, properties: {a: {type: string}}", "required: [a]", "", "", ""),
    ("type: object, properties: {a: {default: b}}", "", "required: [a]", "", REFUSED),
    ("type: object", "", "required: [a], properties: {a: {default: b}}", TIGHTENS, REFUSED),
    ("type: object, x-kubernetes-preserve-unknown-fields: true", "",
        "properties: {a: {type: string}}", TIGHTENS, ""),
    ("type: object", "x-kubernetes-preserve-unknown-fields: true", "", PRUNES, REFUSED),
    ("type: object", "additionalProperties: {type: string}",
        "additionalProperties: {type: string, description: a}", "", REFUSED),
    ("type: object", "properties: {a: {type: string}}", "additionalProperties: {type: integer}",
        TIGHTENS, REFUSED),
    ("type: object", "anyOf: [{required: [a]}]", "anyOf: [{required: [a]}, {required: [b]}]",
        "", REFUSED),
    ("type: object, properties: {a: {}}", "oneOf: [{required: [a]}]",
        "oneOf: [{required: [a]}, {required: [b]}]", "", REFUSED),
    ("type: object", "", "not: {required: [a]}", TIGHTENS, REFUSED),
    ("type: object, oneOf: [{required: [a]}]", "", "description: a", "", ""),
    ("type: object, oneOf: [{properties: {a: {minimum: 1}}}]", "", "description: a", "", REFUSED),
];

#[test]
fn each_olm_judges_each_keyword() {
    for (shared, old, new, classic, v1) in CHANGES {
        let [before, after] = [old, new]
            .map(|own| crd(&[("v1", format!("{shared}, {own}").trim_matches([',', ' ']))]));
        let found = [STOCK, V1].map(|target| codes(&upgrade(target, &before, &after)));
        assert_eq!(found, [*classic, *v1], "{shared}: from {old} to {new}");
    }
}

#[test]
fn served_versions_may_differ_only_as_they_did() {
    let (loose, strict) = ("type: string", "type: string, maxLength: 1");
    let bounded = "type: string, maxLength: 2";
    let required = "type: object, required: [a, b, c]";
    let many = "type: object, required: [a, b, c, d, e, f, g, h, i]";
    for (old, new, expected) in [
        (&[("v1beta1", loose)][..], [("v1beta1", loose), ("v1", strict)], REFUSED),
        (&[("v1", loose)], [("v1", loose), ("v2beta1", strict)], ""),
        (&[("v2", loose)], [("v2", loose), ("v10", strict)], REFUSED),
        (&[("v1", loose), ("v2", strict)], [("v1", loose), ("v2", strict)], ""),
        (&[("v1", loose), ("v2", strict)], [("v1", loose), ("v2", bounded)], REFUSED),
        (&[("v1", loose), ("v2", loose)], [("v1", loose), ("v2", strict)], REFUSED),
    ] {
        assert_eq!(codes(&upgrade(V1, &crd(old), &crd(&new))), expected, "{new:?}");
    }
    for (higher, expected) in [(required, "warning crd-upgrade-refused"), (many, REFUSED)] {
        let unchanged = crd(&[("v1", "type: object"), ("v2", higher)]);
        assert_eq!(codes(&upgrade(V1, &unchanged, &unchanged)), expected);
    }
}

#[test]
fn each_olm_trusts_a_conversion_webhook_in_its_own_way() {
    let (loose, strict) = ("type: string", "type: string, maxLength: 1");
    let old = bundle("a.v1", &[&crd(&[("v1", loose)])]);
    for (target, versions, by_csv) in [
        (V1, [("v1", loose), ("v2", strict)], ""),
        (STOCK, [("v1", strict), ("v2", strict)], TIGHTENS),
    ] {
        let mut new = bundle("a.v2", &[&crd(&versions)]);
        new.converted_crds.push("cats.a.io".to_owned());
        assert_eq!(codes(&judge(target, None, &old, &new)), by_csv);
        let own = edited(&crd(&versions), "spec/conversion/strategy = Webhook");
        assert_eq!(codes(&judge(target, None, &old, &bundle("a.v2", &[&own]))), "");
    }
}

#[test]
fn v1beta1_has_one_schema_and_prunes_nothing() {
    let beta = |spec: &str| {
        let edits = format!(
            "apiVersion = apiextensions.k8s.io/v1beta1; spec/versions = []; spec/version = v1; \
             spec/validation/openAPIV3Schema/properties/spec = {{{spec}}}"
        );
        edited(CRD, &edits)
    };
    let (free, typed) =
        (beta("type: object"), beta("type: object, properties: {a: {type: string}}"));
    let field = "spec.validation.openAPIV3Schema.properties[spec].properties[a]";
    assert_eq!(upgrade(STOCK, &free, &typed)[0].facts.field.as_deref(), Some(field));
    assert_eq!(codes(&upgrade(STOCK, &typed, &free)), "");
    assert_eq!(codes(&upgrade(STOCK, &typed, &crd(&[("v1", "type: object")]))), PRUNES);
}

#[test]
fn a_dropped_version_is_judged_by_what_was_ever_stored() {
    let [first, old, new] = [&[("v1", "")][..], &[("v2", ""), ("v1", "")], &[("v2", "")]].map(crd);
    let [first, old, new] =
        [("a.v0", first), ("a.v1", old), ("a.v2", new)].map(|(name, crd)| bundle(name, &[&crd]));
    for (target, certain) in [(STOCK, "error upgrade-drops-version"), (V1, REFUSED)] {
        assert_eq!(codes(&judge(target, None, &first, &new)), certain);
        let through_first = judge(target, Some(&first), &old, &new);
        assert_eq!(codes(&through_first), certain);
        assert!(through_first[0].message.contains("once ran a.v0"));
        assert_eq!(codes(&judge(target, Some(&old), &old, &new)), "");
        assert_eq!(codes(&judge(target, None, &old, &new)), "warning upgrade-drops-version");
    }
}

#[test]
fn scope_and_kind_are_immutable() {
    let immutable = "error upgrade-changes-immutable";
    for (edit, on_v1) in
        [("spec/scope = Namespaced", REFUSED), ("spec/names/kind = Dog", immutable)]
    {
        let found = [STOCK, V1].map(|target| codes(&upgrade(target, CRD, &edited(CRD, edit))));
        assert_eq!(found, [immutable, on_v1]);
    }
}

#[test]
fn a_dropped_crd_is_an_error_where_it_is_deleted() {
    let (error, warning) = ("error upgrade-drops-crd", "warning upgrade-drops-crd");
    let kept = edited(CRD, "metadata/annotations = {helm.sh/resource-policy: keep}");
    let catalogued = |kind: &str| {
        let api = Api { group: "a.io".into(), version: "v1".into(), kind: kind.into() };
        Outline { apis: Some(vec![api]), ..Outline::default() }
    };
    for (old, new, expected) in [
        (bundle("a.v1", &[CRD]), bundle("a.v2", &[]), [warning, error]),
        (bundle("a.v1", &[&kept]), bundle("a.v2", &[]), [warning, warning]),
        (bundle("a.v1", &[CRD]), Outline::default(), ["", ""]),
        (bundle("a.v1", &[CRD]), catalogued("Cat"), ["", ""]),
        (catalogued("Cat"), bundle("a.v2", &[CRD]), ["", ""]),
        (catalogued("Cat"), catalogued("Dog"), [warning, error]),
    ] {
        assert_eq!([STOCK, V1].map(|target| codes(&judge(target, None, &old, &new))), expected);
    }
}

#[test]
fn what_was_not_compared_is_said() {
    let on = |minor| Target { olm: Olm::V1, ..openshift(minor) };
    assert_eq!(codes(&upgrade(on(18), CRD, CRD)), "warning crd-not-compared");
    assert_eq!(codes(&upgrade(on(19), CRD, CRD)), "");

    let names = Vec::from_iter((0..=limits::MAX_CRD_VERSIONS).map(|number| format!("v{number}")));
    let too_many = crd(&Vec::from_iter(names.iter().map(|name| (&**name, ""))));
    assert_eq!(codes(&upgrade(STOCK, CRD, &too_many)), "error past-limit");

    // Each property has to be compared with the long schema of the map's values.
    let properties = Vec::from_iter((0..1000).map(|number| format!("a{number}: {{}}")));
    let old = format!("additionalProperties: {{title: {}}}", "a".repeat(100_000));
    let new = format!("properties: {{{}}}", properties.join(", "));
    let found = upgrade(STOCK, &crd(&[("v1", &old)]), &crd(&[("v1", &new)]));
    assert_eq!(codes(&found), "error past-limit");
}
