//! The commands that the walk-throughs and the README show, with what they say is printed.

use std::process::Command;
use std::{env, fs};

use serde_json::json;
use tar::EntryType;

use crate::support::dist::{Arch, in_repository};
use crate::support::handmade::{Handmade, Layer};
use crate::support::registry::Registry;
use crate::support::{Run, Sandbox, binary};

/// Runs each `$ ` line of a page's console blocks. The lines below it have to be printed, in order.
fn follow(page: &str, sandbox: &Sandbox) {
    sandbox.link("examples", in_repository("examples"));
    sandbox.link("bin/cpb", binary());
    let path = format!("{}:{}", sandbox.path("bin").display(), env::var("PATH").unwrap());
    let text = fs::read_to_string(in_repository(page)).unwrap();
    let blocks = text.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
    let steps: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(!steps.is_empty());
    for step in steps {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let mut shell = Command::new("bash");
        shell.args(["-o", "pipefail", "-c", &format!("exec 2>&1; {command}")]).env_clear();
        shell.env("PATH", &path).env("CONTAINERS_REGISTRIES_CONF", sandbox.path("registries.conf"));
        let outcome = shell.current_dir(sandbox.path("")).run();
        let mut printed = outcome.stdout.lines();
        for line in shown.lines() {
            let matches = |printed: &str| line.split('…').all(|part| printed.contains(part));
            assert!(printed.any(matches), "{command} does not print {line:?}:\n{}", outcome.stdout);
        }
        outcome.exits(shown.contains("error: ").into());
    }
}

#[test]
fn the_readme_shows_what_is_printed() {
    follow("README.md", &Sandbox::new());
}

#[test]
fn each_walk_through_goes_as_written() {
    let (sandbox, registry) = (Sandbox::new(), Registry::start());
    let program = fs::read(Arch::AMD64.binary()).unwrap();
    let layers = [Layer::new().entry(EntryType::Regular, "manager", "", 0o755, &program).tar()];
    let process = json!({"Entrypoint": ["/manager"], "User": "1001"});
    let layout = Handmade(&sandbox);
    let images = ["amd64", "arm64"].map(|arch| layout.image(arch, process.clone(), &layers));
    layout.list(&[layout.index(&images)]);
    let address = registry.address;
    sandbox.skopeo_copy(&format!(
        "--all --dest-tls-verify=false oci:layout docker://{address}/snapshot-operator:v1.2.0"
    ));
    sandbox.write(
        "registries.conf",
        format!(
            "[[registry]]\nprefix = 'registry.example'\nlocation = '{address}'\ninsecure = true\n"
        ),
    );
    follow("docs/walkthroughs.md", &sandbox);
}
