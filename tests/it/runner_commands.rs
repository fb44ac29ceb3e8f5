//! Text from a bundle or a cluster must not become a command to the CI runner that reads our log.

use serde_json::json;

use crate::support::{Outcome, Sandbox};

/// As GitHub's runner finds its commands. With `-o github`, those with a title are our own.
#[track_caller]
fn assert_stays_text(outcome: &Outcome) {
    for line in outcome.stdout.lines().chain(outcome.stderr.lines()) {
        let is_ours = line.starts_with("::") && line.contains("title=");
        assert!(is_ours || !line.trim_start().starts_with("::"), "{line}");
        assert!(!line.contains("##[") && !line.contains("##vso["), "{line}");
    }
}

#[test]
fn a_file_name_and_its_content_stay_text() {
    let sandbox = Sandbox::with_bundle();
    let content = "a: |\n  ::error::x\n  ##[error]x ##vso[task.complete]\n";
    for name in ["##[error]x.yaml", "::error::x.yaml", "##vso[task.complete]x.yaml"] {
        sandbox.write(&format!("image/manifests/{name}"), content);
    }
    for args in [
        "check image",
        "check image -o github",
        "check image -o json",
        "check image -o sarif",
        "fit image out",
        "extract --dry-run -m image",
        "extract --dry-run -m image -o yaml",
        "extract --dry-run -m image -o json",
    ] {
        let outcome = sandbox.run(&format!("cpb {args}")).succeeds();
        assert!(format!("{outcome:?}").contains("error]x"), "{args}");
        assert_stays_text(&outcome);
    }
    let printed = sandbox.run("cpb extract --dry-run -m image -o json").json();
    assert_eq!(printed["data"]["---error-x.yaml"], content);
}

#[test]
fn a_termination_message_stays_text() {
    let sandbox = Sandbox::new();
    let labels = json!({"operatorframework.io/bundle-unpack-ref": "a", "job-name": "a"});
    let ended = json!({"terminated": {"exitCode": 1, "message": "::error::x ##[error]y"}});
    let pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "a-1", "namespace": "olm", "labels": labels},
        "spec": {"containers": [{"name": "extract", "image": "opm"}]},
        "status": {"phase": "Failed", "containerStatuses": [{"name": "extract", "state": ended}]},
    });
    sandbox.write("dump.json", pod.to_string());
    for format in ["text", "json"] {
        assert_stays_text(
            &sandbox.run(&format!("cpb doctor --from dump.json -o {format}")).prints("error::x"),
        );
    }
}
