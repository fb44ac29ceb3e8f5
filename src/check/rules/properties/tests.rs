use super::{Own, Source, check};
use crate::base::yaml;
use crate::olm::field::Field;
use crate::olm::target::Olm;

const B: &str = "{package: {packageName: b, versionRange: '>=1.0.0'}}";

/// `CODE FIELD` for each finding on a list of this one entry, in version 1.0.0 of the package `a`.
fn found(olm: Olm, source: Source, type_: &str, value: &str) -> Vec<String> {
    let document = yaml::parse(format!("[{{type: {type_}, value: {value}}}]").as_bytes()).unwrap();
    let own = Own { package: "a", version: "1.0.0" };
    let mut lines = Vec::new();
    for finding in check(&Field::root(document.root()), source, own).findings {
        if finding.facts.targets.has_olm(olm) {
            let field = finding.facts.field.unwrap_or_default();
            lines.push(format!("{} {}", finding.code.name, field.trim_start_matches("[0].")));
        }
    }
    lines
}

#[test]
fn a_requirement_must_be_one_that_an_operator_can_meet() {
    for (type_, value, expected) in [
        ("olm.package", "{packageName: b, version: 1.x}", ""),
        ("olm.package", "{packageName: a, version: 1.x}", ""),
        ("olm.package", "{packageName: a, version: 2.x}", "invalid-dependency value.packageName"),
        ("olm.package", "{name: b, version: 1.x}", "invalid-dependency value.packageName"),
        ("olm.package", "{packageName: b, version: v1}", "invalid-version value.version"),
        ("olm.package", "{packageName: b, version: 1}", "opm-refuses value.version"),
        ("olm.package.required", "{packageName: b}", "invalid-dependency value.versionRange"),
        ("olm.gvk", "{group: b.io, version: v1, kind: B}", ""),
        ("olm.gvk", "{group: b.io, version: v1}", "invalid-dependency value.kind"),
        ("olm.gvk", "{group: apps, version: v1, kind: B}", "invalid-dependency value.group"),
        ("olm.gvk.required", "b", "opm-refuses value"),
        ("olm.label.required", "b", "invalid-dependency value"),
        ("olm.label", "{label: b}", "ignored-metadata type"),
        ("olm.pakage", "{}", "misspelt-key type"),
        ("helm", "{}", "ignored-metadata type"),
    ] {
        let found = found(Olm::Classic, Source::Dependencies, type_, value);
        assert_eq!(found.concat(), expected, "{type_} {value}");
    }
}

#[test]
fn a_constraint_is_decoded_strictly() {
    let compound = |kind, parts: &str| format!("{{{kind}: {{constraints: [{parts}]}}}}");
    let two_packages = format!("{B}, {}", B.replace(": b", ": c"));
    for (value, field) in [
        (B, ""),
        (&compound("any", &two_packages), ""),
        (&compound("not", "{gvk: {}}"), ""),
        ("{Cel: {rule: \"properties.exists(p, p.type == '(')\"}}", ""),
        ("{cel: {rule: 'properties.exists(p'}}", "value.cel.rule"),
        ("{cel: {}}", "value.cel.rule"),
        ("{cell: {rule: 'true'}}", "value.cell"),
        ("{failureMessage: a}", "value"),
        (&format!("{{failureMessage: {}}}", "a".repeat(128 << 10)), "value"),
        (&B.replace("Range", ""), "value.package.version"),
        (&compound("all", &two_packages), "value.all.constraints"),
        (&compound("any", ""), "value.any.constraints"),
        (&compound("not", "{package: {}}"), "value.not.constraints[0].package.versionRange"),
        (&format!("{{all: [{B}]}}"), "value.all"),
    ] {
        let found = found(Olm::Classic, Source::Properties, "olm.constraint", value).concat();
        assert_eq!(found.strip_prefix("invalid-dependency ").unwrap_or(&found), field);
    }
    let two_kinds = B.replacen('{', "{cel: {}, ", 1);
    let found = found(Olm::Classic, Source::Properties, "olm.constraint", &two_kinds);
    assert_eq!(found, ["ignored-metadata value.cel"]);
}

#[test]
fn v1_refuses_what_opm_renders_as_a_requirement() {
    let api = "{group: b.io, version: v1, kind: B}";
    for (source, type_, value, expected) in [
        (Source::Dependencies, "olm.gvk", api, "v1-dependency "),
        (Source::Properties, "olm.gvk", api, ""),
        (Source::Properties, "olm.gvk.required", api, "v1-dependency "),
        (Source::Properties, "olm.constraint", "{}", "v1-dependency "),
        (Source::Properties, "olm.label.required", "{label: b}", ""),
        (Source::Properties, "olm.maxOpenShiftVersion", "4.8", ""),
    ] {
        assert_eq!(found(Olm::V1, source, type_, value).concat(), expected, "{type_}");
    }
}

#[test]
fn only_the_annotation_overrides_the_package() {
    let other = "{packageName: b, version: 1.0.0}";
    for (source, value, expected) in [
        (Source::Properties, other, "ignored-metadata value"),
        (Source::Annotation, other, "opm-refuses value.packageName"),
        (Source::Annotation, "{packageName: a, version: 1.x}", "opm-refuses value.version"),
        (Source::Annotation, "{packageName: a, version: 1.0.0}", ""),
    ] {
        assert_eq!(found(Olm::Classic, source, "olm.package", value).concat(), expected);
    }
}
