//! Where a catalog is found, and where it starts.

use std::process::Command;

use serde_json::{Value, json};

use super::{SOUND, STRANDING, check_with};
use crate::support::blobs::Package;
use crate::support::handmade::{Handmade, Layer, gzip};
use crate::support::{Run, Sandbox, binary};

const LABEL: &str = "operators.operatorframework.io.index";

fn lantern(entries: &str) -> String {
    Package::new("lantern", &[("stable", entries)]).json()
}

fn catalogs(report: &Value) -> Vec<&str> {
    let verdicts = report["catalogs"].as_array().unwrap();
    verdicts.iter().map(|verdict| verdict["catalog"].as_str().unwrap()).collect()
}

#[test]
fn a_folder_a_file_a_tar_and_an_image_give_the_same_finding() {
    let (sandbox, text) = (Sandbox::new(), lantern(STRANDING));
    sandbox.write("index/lantern/catalog.json", &text);
    sandbox.write("rendered", &text);
    sandbox.write("index.tgz", gzip(&Layer::new().file("index/lantern/a.json", &text).tar()));
    let (layout, layer) = (Handmade(&sandbox), Layer::new().file("fbc/a.json", &text));
    let labels = json!({"Labels": {format!("{LABEL}.configs.v1"): "/fbc"}});
    layout.list(&[layout.image("amd64", labels, &[layer.file("bin/opm", "\0").tar()])]);
    for (source, file) in [
        ("index", "index/lantern/catalog.json"),
        ("index/lantern/catalog.json", "index/lantern/catalog.json"),
        ("rendered", "rendered"),
        ("index.tgz", "index/lantern/a.json"),
        ("layout", "fbc/a.json"),
    ] {
        let report = check_with(&sandbox, source, &["error stranded"]);
        assert_eq!(catalogs(&report), [source]);
        assert_eq!(report["findings"][0]["file"], file);
        assert_eq!(report["catalogs"][0]["errors"], 1);
    }
}

#[test]
fn a_folder_is_several_catalogs_only_where_its_names_say_so() {
    for (folders, expected) in [
        (["v4.18/lantern", "v4.19/lantern"], &["top/v4.18", "top/v4.19"][..]),
        (["v4.18", "latest"], &["top/latest", "top/v4.18"]),
        (["staging/lantern", "prod/lantern"], &["top/prod", "top/staging"]),
        (["v4.18/catalog/a", "v4.19/catalog/a"], &["top/v4.18/catalog", "top/v4.19/catalog"]),
        (["v4-18", "v4-19"], &["top/v4-18", "top/v4-19"]),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("top/README.md", "Some words");
        for folder in folders {
            sandbox.write(&format!("top/{folder}/catalog.json"), lantern(SOUND));
        }
        assert_eq!(catalogs(&check_with(&sandbox, "top", &[])), expected);
    }
    let sandbox = Sandbox::new();
    for folder in ["lantern", "copy"] {
        sandbox.write(&format!("top/{folder}/catalog.json"), lantern(SOUND));
    }
    sandbox.run("cpb check top").fails(1, &["invalid-catalog"]).prints("name each of them");
    for file in ["files/v4.18.json", "files/v4.19.json", "project/my-catalog/a"] {
        sandbox.write(file, lantern(SOUND));
    }
    sandbox.write("project/my-catalog.Dockerfile", "FROM scratch");
    let report = check_with(&sandbox, "files project", &[]);
    assert_eq!(catalogs(&report), ["files/v4.18.json", "files/v4.19.json", "project/my-catalog"]);
}

#[test]
fn a_release_whose_render_failed_is_not_left_out() {
    let sandbox = Sandbox::new();
    for (release, content) in [("v4.18", &*lantern(SOUND)), ("v4.19", ""), ("v4.20", "Error")] {
        sandbox.write(&format!("catalogs/{release}/a/catalog.yaml"), content);
    }
    check_with(&sandbox, "catalogs", &["error invalid-catalog", "warning empty-catalog"]);
    sandbox.run("cpb upgrades catalogs/v4.18 catalogs/v4.19").fails(4, &["nor any blob"]);
}

#[test]
fn a_catalog_may_come_through_a_pipe() {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", lantern(STRANDING));
    for line in ["cat a.json | $0 check -", "$0 upgrades <(cat a.json) a.json"] {
        let mut shell = Command::new("bash");
        shell.args(["-c", line]).arg(binary()).current_dir(sandbox.path(""));
        shell.env("CPB_TERMINATION_LOG", "log").run().fails(1, &["1 error", "stranded"]);
    }
}

#[test]
fn any_changed_file_of_a_catalog_selects_it() {
    let sandbox = Sandbox::new();
    for file in ["catalog/a/catalog.json", "my-index/a/blobs.json", "other/catalog.json"] {
        sandbox.write(file, lantern(STRANDING));
    }
    for (changed, root) in [
        ("catalog/a/catalog.json", "catalog"),
        ("catalog/gone/README.md", "catalog"),
        ("my-index/a/blobs.json", "my-index"),
        ("other/catalog.json", "other/catalog.json"),
    ] {
        let report = check_with(&sandbox, &format!("--changed {changed}"), &["error stranded"]);
        assert_eq!(catalogs(&report), [root]);
    }
    sandbox.command_in("catalog", "cpb check --changed a/catalog.json").run().exits(1);
}

#[test]
fn a_finding_that_catalogs_share_is_printed_once() {
    let sandbox = Sandbox::new();
    for (release, entries) in [("v4.17", SOUND), ("v4.18", STRANDING), ("v4.19", STRANDING)] {
        sandbox.write(&format!("catalogs/{release}/lantern/catalog.json"), lantern(entries));
    }
    let report = check_with(&sandbox, "catalogs", &["error stranded"; 2]);
    assert_eq!(report["catalogs"][1]["openshift_version"], "4.18");
    let shown = sandbox.run("cpb check catalogs").exits(1);
    assert_eq!(shown.stdout.matches("error[stranded]").count(), 1);
    shown
        .prints("in:  catalogs/v4.18, catalogs/v4.19\n")
        .prints("passes  catalogs/v4.17 (1 package, 1 channel, 3 bundles)\n")
        .prints("Not judged: the manifests of 9 bundles, which are only in images.");
}

#[test]
fn a_project_has_its_catalog_checked_beside_its_bundle_but_not_its_templates() {
    let sandbox = Sandbox::new();
    sandbox.add_bundle("project/bundle");
    sandbox.write("project/catalog/lantern/catalog.json", lantern(STRANDING));
    sandbox.write("project/catalog-templates/basic.yaml", "schema: olm.bundle\nimage: a");
    sandbox.write("project/testdata/broken.yaml", "schema: olm.package");
    let report = check_with(&sandbox, "project", &["error stranded"]);
    assert_eq!(catalogs(&report), ["project/catalog"]);
    assert_eq!(report["bundles"][0]["bundle"], "project/bundle");
    let others = "project/testdata/broken.yaml project/catalog-templates/basic.yaml";
    check_with(&sandbox, &format!("--changed {others}"), &[]);
    sandbox.write("project/olm/configs/a.json", lantern(SOUND));
    let report = check_with(&sandbox, "project", &["error stranded"]);
    assert_eq!(catalogs(&report), ["project/catalog", "project/olm/configs"]);
}

#[test]
fn what_opm_has_yet_to_render_gets_one_sentence() {
    let sandbox = Sandbox::new();
    sandbox.write("database/index.db", "SQLite format 3\0");
    sandbox
        .write("templates/a.yaml", "entries:\n- schema: olm.package\nschema: olm.template.basic");
    sandbox.write("semver.yaml", "Schema: olm.semver\n");
    let (layout, label) = (Handmade(&sandbox), format!("{LABEL}.database.v1"));
    let layers = [Layer::new().file("database/index.db", "").tar()];
    layout.list(&[layout.image(
        "amd64",
        json!({"Labels": {label: "/database/index.db"}}),
        &layers,
    )]);
    for source in ["database", "database/index.db", "layout"] {
        sandbox.run(&format!("cpb check {source}")).fails(4, &["SQLite index", "`opm render`"]);
    }
    for source in ["templates", "templates/a.yaml", "semver.yaml"] {
        sandbox.run(&format!("cpb check {source}")).fails(4, &["template", "render-template"]);
    }
}

#[test]
fn one_package_can_be_selected_but_every_flaw_counts() {
    let sandbox = Sandbox::new();
    sandbox.write("index/lantern.json", lantern(STRANDING));
    sandbox.write("index/harbour.json", Package::new("harbour", &[("stable", SOUND)]).json());
    check_with(&sandbox, "index --package harbour", &[]);
    check_with(&sandbox, "index --package harbour,lantern", &["error stranded"]);
    sandbox.run("cpb check index --package harbor").fails(2, &["did you mean harbour?"]);
    sandbox.write("index/lantern.json", lantern("1.0.0; 1.1.0"));
    check_with(&sandbox, "index --package harbour", &["error invalid-catalog"]);
}
