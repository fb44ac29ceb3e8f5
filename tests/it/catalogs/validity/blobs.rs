//! What blobs say: one cause is one flaw, at its line and with its own remedy.

use super::{CATALOG, assert_flaws, with_catalog};

/// Replaces the first of a text in the catalog, and gives the flaws that follow.
type Case<'c> = (&'c str, &'c str, &'c [&'c str]);

#[track_caller]
fn assert_cases(base: &str, cases: &[Case]) {
    for (old, new, expected) in cases {
        assert!(base.contains(old), "{old}");
        assert_flaws(
            &with_catalog(base.replacen(old, new, 1)),
            &format!("{old} => {new}"),
            expected,
        );
    }
}

#[test]
fn a_package_has_one_blob_and_a_default_channel() {
    let cases: &[Case] = &[
        ("name: lamp\n", "Name: lamp\nunknown: [1]\nicon: {base64data: \"QU\\nJ=\"}\n", &[]),
        ("name: lamp\n", "", &[":2 ... name is missing"]),
        ("name: lamp\n", "name: lamp\nName: lamp\n", &["twice, in different letter case"]),
        ("name: lamp\n", "name: lamp\npackage:\n", &[":4 ... package must be a string"]),
        ("name: lamp\n", "name: lamb\n", &[":8 ... no olm.package ... if lamb is meant"]),
        ("name: lamp\n", "name: lamp\nicon: {base64data: QQ}\n", &[":4 ... must be base64"]),
        ("defaultChannel: stable\n", "", &["defaultChannel is missing"]),
        ("Channel: stable", "Channel: fast", &[":4 ... no such channel ... has: stable"]),
        ("schema: olm.package\n", "", &[":2 ... schema is missing"]),
        ("schema: olm.package", "schema: olm.pakage", &[":2 ... write olm.package"]),
        ("schema: olm.package", "schema: other", &["which has no olm.package"]),
        ("stable\n---\n", "stable\n", &[":5 ... two blobs for one"]),
        ("---\n", &format!("{CATALOG}---\n"), &[":31 ... on line 3, and repeats 3 other blobs"]),
    ];
    assert_cases(CATALOG, cases);
    assert_flaws(&with_catalog(CATALOG.replace("lamp", "a.b")), "a.b", &[":3 ... package's name"]);
}

#[test]
fn a_channel_lists_each_bundle_once() {
    let (first, edge) = ("- name: lamp.v1\n", "  replaces: lamp.v1\n");
    let cases: &[Case] = &[
        (edge, "  skips: [lamp.v1, gone]\n  skipRange: '>= 1.x'\n", &[]),
        (first, "- {name: lamp.v1, replaces: gone}\n", &[]),
        (first, "", &[":15 ... lamp.v1 is in no channel"]),
        (first, "- name: lamp.v01\n", &[":10 ... lamp.v01 has no olm.bundle ... name them alike"]),
        (edge, &format!("{edge}- {{name: c, replaces: lamp.v2}}\n"), &[":13 ... c has no olm.b"]),
        (first, &first.repeat(2), &[":11 ... as in the entry on line 10"]),
        (first, "- lamp.v1\n", &[":10 ... entries[0] must be a map"]),
        (first, "-\n", &[":10 ... entries[0].name is missing"]),
        (edge, "  skips: lamp.v1\n", &[":12 ... skips must be a list"]),
        (edge, "  skips: [lamp.v1, '']\n", &[":12 ... skips[1] is missing"]),
        (edge, &format!("{edge}  skipRange: '>=v1.0.0,<v2.0.0'\n"), &["write '>=1.0.0 <2.0.0'"]),
        ("entries:", "entires:", &["entries is missing"]),
        ("package: lamp\nname: stable", "name: stable", &["package is missing"]),
        ("package: lamp\nname: stable", "package: lamp", &["name is missing"]),
    ];
    assert_cases(CATALOG, cases);
    let numbered = with_catalog(CATALOG.replace("stable", "4.10"));
    assert_flaws(&numbered, "4.10", &[":4 ... in quotes", ":8 ... the number 4.10"]);
}

#[test]
fn a_channel_has_one_head_and_a_whole_chain() {
    let third = CATALOG.rsplit("---\n").next().unwrap().replace('2', "3");
    let base = format!("{CATALOG}---\n{third}").replace("  replaces: lamp.v1\n", "REST");
    let (second, newest) = ("  replaces: lamp.v1\n", "- name: lamp.v3\n");
    let cases: &[Case] = &[
        ("REST", &format!("{second}{newest}  replaces: lamp.v2\n"), &[]),
        ("REST", &format!("{second}{newest}"), &[":13 ... 2 heads ... set `replaces: lamp.v2`"]),
        ("REST", &format!("{second}{newest}{second}"), &["add lamp.v2 to the `skips` of lamp.v3"]),
        ("REST", &format!("{second}{newest}  replaces: typo\n"), &["move typo to its `skips`"]),
        ("REST", newest, &["3 heads"]),
        (
            "REST",
            &format!("{second}{newest}  replaces: lamp.v2\n  skips: [lamp.v2]\n"),
            &[":10 ... lamp.v2, which is skipped ... add lamp.v1 to the `skips` of lamp.v3"],
        ),
        (
            "REST",
            &format!("{second}  skips: [lamp.v3]\n{newest}  replaces: lamp.v2\n"),
            &[":11 ... no head ... lamp.v2 names lamp.v3"],
        ),
        (
            "REST",
            &format!("  replaces: lamp.v2\n  skips: [lamp.v1]\n{newest}  replaces: lamp.v2\n"),
            &[":11 ... a cycle: lamp.v2 names itself"],
        ),
    ];
    assert_cases(&base, cases);
}

#[test]
fn a_bundle_has_an_image_and_one_version() {
    let (image, version) = ("image: example.com/lamp:1\n", "version: 1.0.0");
    let cases: &[Case] = &[
        (image, "", &["image is missing"]),
        (image, "image: https://example.com/lamp\n", &[":17 ... leave out the https://"]),
        (
            image,
            "image: a\nrelatedImages: [{name: a}, {image: a/B}]\n",
            &["relatedImages[1].image"],
        ),
        (version, "version: 2.0.0+1", &[]),
        (version, "version: 2.0.0", &[":24 ... both have the version 2.0.0"]),
        (version, "version: v1.0", &[":20 ... not a semantic version => write 1.0.0"]),
        (version, "version: 1.0", &[":20 ... must be a string"]),
        (version, "version: 1.0.0-18446744073709551616", &["not a semantic version"]),
        (version, "version: 1.0.0, release: '1'", &[":16 ... name it lamp-v1.0.0-1"]),
        (version, "version: 1.0.0+a, release: '1'", &["keep one of the two"]),
        (version, "version: 1.0.0, release: '01'", &["not a release"]),
        ("packageName: lamp", "packageName: desk", &[":20 ... the bundle's package is \"lamp\""]),
        ("package: lamp\nname: lamp.v1", "package: desk\nname: lamp.v1", &["packageName is"]),
        ("name: lamp.v2\nimage", "name: lamp.v1\nimage", &[":24 ... on line 16"]),
        ("type: olm.package", "type: other", &[":18 ... has none of the type olm.package"]),
        ("name: lamp.v1\nimage", "name: lamp.v1\n image", &[":17 ... the YAML is not valid"]),
    ];
    assert_cases(CATALOG, cases);
}

#[test]
fn known_properties_fit_their_go_types() {
    let base = format!("{CATALOG}- NEW\n");
    let metadata = |value| format!("{{type: olm.csv.metadata, value: {value}}}");
    let cases: &[Case] = &[
        ("NEW", "{type: olm.constraint, value: 1}", &[]),
        ("NEW", "{value: null}", &[]),
        ("NEW", "{type: a}", &[":29 ... properties[1] has no value"]),
        ("NEW", "{type: olm.package, value: {}}", &["a second property"]),
        ("NEW", "{type: olm.gvk, value: {Kind: 1}}", &["value.Kind must be a string"]),
        ("NEW", "{type: olm.package.required, value: {versionRange: nonsense}}", &[]),
        ("NEW", "{type: olm.channel, value: {priority: 1.5}}", &["must be a whole number"]),
        ("NEW", &metadata("{annotations: {certified: false}}"), &["annotations[certified] must"]),
        ("NEW", &metadata("{crdDescriptions: {owned: [{specDescriptors: [{value: 1}]}]}}"), &[]),
        ("NEW", &metadata("{provider: a, keywords: [1]}"), &["provider must", "keywords[0] must"]),
        ("NEW", "{type: olm.bundle.object, value: {data: e25vdA==}}", &[]),
        ("NEW", "{type: olm.bundle.object, value: {data: e25vdA}}", &["must be base64"]),
        ("NEW", "{type: olm.bundle.object, value: {data: YTogWw==}}", &["neither JSON nor YAML"]),
    ];
    assert_cases(&base, cases);
}

#[test]
fn deprecations_name_what_exists() {
    let blob = "---\nschema: olm.deprecations\npackage: lamp\nentries:\n";
    let entry = "- {reference: {schema: olm.bundle, name: lamp.v1}, message: old}\n";
    let reference = "olm.bundle, name: lamp.v1";
    let cases: &[Case] = &[
        (reference, "olm.package", &[]),
        (reference, "olm.channel, name: stable", &[]),
        (reference, "olm.channel, name: fast", &[":33 ... \"fast\" is deprecated, but does not"]),
        (reference, "olm.bundle, name: lamp.v0", &["does not exist"]),
        (reference, "olm.package, name: lamp", &["is set for the package itself"]),
        (reference, "other", &["cannot be deprecated"]),
        (", message: old", "", &["message is missing"]),
        (entry, &entry.repeat(2), &[":34 ... repeats line 33"]),
        (blob, &blob.repeat(2), &["another olm.deprecations, on line 31"]),
        (blob, &blob.replace("lamp", "desk"), &["\"desk\", which has no olm.package"]),
    ];
    assert_cases(&format!("{CATALOG}{blob}{entry}"), cases);
}

#[test]
fn a_broken_blob_hides_no_flaw_of_another_package() {
    let sandbox = with_catalog(CATALOG.replace("lamp:1", "lamp:1: b"));
    let other = CATALOG.replace("lamp", "desk").replace("- name: desk.v1\n", "");
    sandbox.write("configs/desk.yaml", other.replace("desk:2", "Desk:2"));
    sandbox.write("configs/README.md", "# Lamps\n\n```\nschema: olm.package\nname: desk\n```\n");
    let expected =
        ["catalog.yaml:17", "desk.yaml:15", "desk.yaml:24", "README.md ... .indexignore"];
    assert_flaws(&sandbox, "four causes", &expected);
}
