//! `-o mermaid`.

use std::ops::Range;

use crate::support::Sandbox;
use crate::support::blobs::Package;
use crate::support::snapshot::assert_snapshot;

fn write(sandbox: &Sandbox, catalog: &str, package: &str, channels: &[(&str, &str)]) {
    sandbox.write(&format!("{catalog}/{package}.json"), Package::new(package, channels).json());
}

/// The versions `1.MINOR.0`, each of which replaces the one before.
fn chain(minors: Range<usize>) -> String {
    let mut entries = format!("1.{}.0", minors.start);
    for minor in minors.skip(1) {
        entries += &format!("; 1.{minor}.0 r:1.{}.0", minor - 1);
    }
    entries
}

fn write_packages(sandbox: &Sandbox, catalog: &str, count: usize) {
    for number in 0..count {
        write(sandbox, catalog, &format!("package-{number}"), &[("stable", &chain(0..3))]);
    }
}

fn arrows(diagram: &str) -> usize {
    diagram.lines().filter(|line| line.contains(">|")).count()
}

#[test]
fn two_catalogs_show_the_head_and_who_is_stranded() {
    let sandbox = Sandbox::new();
    write(&sandbox, "old", "lantern", &[("stable", &chain(0..18)), ("fast", &chain(16..19))]);
    let stable = chain(4..19).replacen(';', " range:1.3.0;", 1) + "; 1.19.0 r:1.17.0 s:1.18.0";
    write(&sandbox, "new", "lantern", &[("stable", &stable)]);
    let outcome = sandbox.run("cpb upgrades -o mermaid old new").exits(1);
    assert_snapshot("upgrades.mermaid", &outcome.logs("error[stranded]").stdout);
}

#[test]
fn an_edge_that_only_one_olm_takes_is_ignored_by_the_other() {
    let sandbox = Sandbox::new();
    write(&sandbox, "catalog", "lantern", &[("stable", "1.0.0; 1.1.0 s:1.0.0; 1.2.0 s:1.1.0")]);
    let classic = sandbox.run("cpb check -o mermaid catalog").exits(1);
    classic.prints("n1 -.->|skips, ignored| n2").prints("1.0.0<br>stranded").logs("stranded");
    let v1 = sandbox.run("cpb check -o mermaid --olm v1 catalog").succeeds();
    assert!(!v1.prints("n1 ==>|skips| n2").stdout.contains("<br>stranded"));
    sandbox.run("cpb check -o mermaid --ignore stranded catalog").succeeds();
}

#[test]
fn a_range_that_covers_hundreds_of_versions_is_a_few_arrows() {
    let (sandbox, entries) = (Sandbox::new(), chain(0..600) + " range:<1.599.0");
    write(&sandbox, "catalog", "lantern", &[("stable", &entries)]);
    let outcome = sandbox.run("cpb check -o mermaid catalog").succeeds();
    let diagram = outcome.prints("1.0.0 to 1.596.0<br>597 versions").stdout;
    assert!(arrows(&diagram) < 10, "{diagram}");
}

#[test]
fn a_channel_with_no_runs_is_folded_by_its_marks() {
    let sandbox = Sandbox::new();
    write(&sandbox, "old", "lantern", &[("stable", &chain(0..600))]);
    let every_other = String::from_iter((0..600).step_by(2).map(|minor| format!(" s:1.{minor}.0")));
    write(&sandbox, "new", "lantern", &[("stable", &format!("2.0.0{every_other}"))]);
    let outcome = sandbox.run("cpb upgrades -o mermaid old new").exits(1);
    assert_eq!(arrows(&outcome.prints("300 versions<br>stranded").stdout), 1);
}

#[test]
fn of_many_packages_those_that_changed_or_were_named_are_drawn() {
    let sandbox = Sandbox::new();
    write_packages(&sandbox, "old", 300);
    write_packages(&sandbox, "new", 300);
    for command in ["check new", "upgrades old new"] {
        let line = format!("cpb {command} -o mermaid");
        assert_eq!(sandbox.run(&line).fails(2, &["none of the 300", "--package"]).stdout, "");
        let named = sandbox.run(&format!("{line} --package package-7")).succeeds();
        assert_eq!(arrows(&named.prints("package-7<br>").stdout), 2);
    }
    write(&sandbox, "new", "package-9", &[("stable", &chain(0..4))]);
    let changed = sandbox.run("cpb upgrades -o mermaid old new").succeeds();
    assert_eq!(arrows(&changed.prints("package-9<br>").stdout), 3);

    write_packages(&sandbox, "small", 1);
    let outcome = sandbox.run("cpb upgrades -o mermaid small new");
    assert_eq!(outcome.fails(2, &["larger than GitHub draws", "--package"]).stdout, "");
}

#[test]
fn names_stay_text() {
    let sandbox = Sandbox::new();
    let name = "\"]\nclick n0 x\n``` %%{init}%% <b> direction RL";
    write(&sandbox, "catalog", "lantern", &[(name, &chain(0..2))]);
    let diagram = sandbox.run("cpb check -o mermaid catalog").succeeds().stdout;
    for syntax in ["\nclick", "`", "%", "<b>", "direction RL"] {
        assert!(!diagram.contains(syntax), "{syntax} in {diagram}");
    }
    assert_eq!(diagram.matches('"').count(), 8, "{diagram}");
}

#[test]
fn an_invalid_channel_is_drawn_and_not_judged() {
    let sandbox = Sandbox::new();
    write(&sandbox, "catalog", "lantern", &[("heads", "1.0.0; 1.1.0"), ("loop", "1.0.0 r:1.0.0")]);
    let outcome = sandbox.run("cpb check -o mermaid catalog").exits(1).prints("edges not judged");
    outcome.prints("1.0.0<br>head").prints("1.1.0<br>head").prints("no head");
}

#[test]
fn bundles_are_drawn_as_a_folder_and_as_a_pair() {
    let sandbox = Sandbox::new();
    sandbox.add_bundle("operator/old");
    sandbox.add_bundle("operator/new");
    let file = "operator/new/manifests/snapshot-operator.clusterserviceversion.yaml";
    let csv = sandbox.read(file).replace("1.2.0", "9.0.0");
    sandbox.write(file, csv.replace("v1.1.0", "v1.2.0"));
    let run = |command| sandbox.run(&format!("cpb {command} -o mermaid")).succeeds();
    run("check operator").prints("n1 ==>|replaces| n2").prints("9.0.0<br>head");
    run("upgrades operator/old operator/new").prints("n1 ==>|replaces| n2");
    run("upgrades operator/new operator/old").prints("no edge declared");
}

#[test]
fn other_commands_do_not_draw() {
    for command in ["doctor", "audit image"] {
        Sandbox::new().run(&format!("cpb {command} -o mermaid")).exits(2).logs("mermaid");
    }
}
