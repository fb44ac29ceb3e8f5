//! What a real registry will not do on demand.

use std::process::Command;

use serde_json::json;

use crate::registries::pull;
use crate::sources::assert_example_copied;
use crate::support::handmade::{Handmade, Layer, digest, gzip};
use crate::support::mock::{Mock, Reply};
use crate::support::{Outcome, Run, Sandbox, binary};

/// The parts of the example bundle's image, which are asked for in this order.
pub struct Parts {
    pub manifest: Reply,
    pub config: Reply,
    pub layer: Vec<u8>,
}

pub fn parts(sandbox: &Sandbox) -> Parts {
    parts_around(sandbox, gzip(&Layer::bundle("").tar()))
}

pub fn parts_around(sandbox: &Sandbox, layer: Vec<u8>) -> Parts {
    let read = |descriptor: &serde_json::Value| {
        let text = sandbox.read(&Handmade::path_of(descriptor["digest"].as_str().unwrap()));
        (Reply::new(200, "", &text), serde_json::from_str::<serde_json::Value>(&text).unwrap())
    };
    let (manifest, parsed) =
        read(&Handmade(sandbox).image("amd64", json!({}), std::slice::from_ref(&layer)));
    Parts { manifest, config: read(&parsed["config"]).0, layer }
}

fn pull_from(sandbox: &Sandbox, registry: &Mock, version: &str) -> Outcome {
    pull(sandbox, &format!("{}/bundle{version} --plain-http", registry.address)).run()
}

fn cut_short(reply: Reply, missing: usize) -> Reply {
    let Reply::Raw(bytes) = reply else { unreachable!() };
    Reply::Raw(bytes[..bytes.len() - missing].to_vec())
}

#[test]
fn transient_faults_are_retried_and_a_layer_is_resumed() {
    let sandbox = Sandbox::new();
    let Parts { manifest, config, layer } = parts(&sandbox);
    let whole = Reply::binary(200, "", &layer);
    let registry = Mock::start(vec![
        Reply::new(503, "", ""),
        cut_short(manifest.clone(), 9),
        manifest,
        Reply::new(429, "Retry-After: 1\r\n", ""),
        config,
        cut_short(whole.clone(), layer.len() - 100),
        cut_short(Reply::binary(206, "", &layer[100..]), 50),
        whole,
    ]);
    pull_from(&sandbox, &registry, ":v1").succeeds().logs("503").logs("trying again in 1.0s");
    assert_example_copied(&sandbox);
    assert!(registry.requests()[6].head.contains("range: bytes=100-\r\n"));
}

#[test]
fn a_slow_pull_shows_progress_on_a_terminal_alone() {
    let sandbox = Sandbox::new();
    let slow_registry = || {
        let Parts { manifest, config, layer } = parts(&sandbox);
        let wait = Reply::new(429, "Retry-After: 1\r\n", "");
        Mock::start(vec![manifest, config, wait, Reply::binary(200, "", &layer)])
    };
    assert!(!pull_from(&sandbox, &slow_registry(), ":v1").succeeds().stderr.contains("Reading"));

    let line = format!(
        "'{}' --from {}/bundle:v1 --plain-http",
        binary().display(),
        slow_registry().address
    );
    let mut on_terminal = Command::new("script");
    on_terminal.args(["--quiet", "--return", "--command", &line, "/dev/null"]);
    let shown = on_terminal.current_dir(sandbox.path("")).env("TERM", "xterm").run().succeeds();
    shown.prints("\rReading sha256:").prints("\r\u{1b}[KFound the bundle");
}

#[test]
fn a_token_that_expires_is_renewed() {
    let sandbox = Sandbox::new();
    let Parts { manifest, config, layer } = parts(&sandbox);
    let service =
        Mock::start(["old", "new"].map(|token| Reply::ok(&json!({"token": token}))).into());
    let challenge =
        Reply::new(401, &format!("WWW-Authenticate: Bearer realm=\"{}\"\r\n", service.url()), "");
    let moved = Reply::new(307, "Location: moved?to=here\r\n", "");
    let layer = Reply::binary(200, "", &layer);
    let registry = Mock::start(vec![challenge.clone(), manifest, config, challenge, moved, layer]);
    pull_from(&sandbox, &registry, ":v1").succeeds();
    let last = &registry.requests()[5].head;
    assert!(last.starts_with("GET /v2/bundle/blobs/moved?to=here "), "{last}");
    assert!(last.contains("authorization: Bearer new\r\n"), "{last}");
}

#[test]
fn permanent_faults_are_named() {
    let sandbox = Sandbox::new();
    for (reply, requests, code, message) in [
        (Reply::new(502, "", "<html>"), 5, 6, "502 Bad Gateway (gave up after 5 attempts)"),
        (Reply::new(429, "Retry-After: 21600\r\n", ""), 1, 6, "higher quota"),
        (Reply::new(302, "Location: /again\r\n", ""), 11, 6, "limit of 10 times"),
        (
            Reply::new(302, "Location: file:///etc/passwd\r\n", ""),
            1,
            6,
            "not an http:// or https:// URL",
        ),
        (Reply::new(200, "", "<html>"), 1, 4, "its manifest is malformed"),
        (Reply::new(200, "", &" ".repeat(5 << 20)), 1, 6, "limit of 4194304 bytes"),
        (Reply::ok(&json!({"schemaVersion": 1, "fsLayers": []})), 1, 4, "schema 1"),
    ] {
        let registry = Mock::start(vec![reply]);
        pull_from(&sandbox, &registry, ":v1").fails(code, &[message]);
        assert_eq!(registry.requests().len(), requests, "{message}");
    }
    let registry = Mock::start(vec![parts(&sandbox).manifest]);
    pull_from(&sandbox, &registry, &format!("@{}", digest(b"other"))).fails(4, &["is damaged"]);
}

#[test]
fn another_host_gets_no_answer_to_its_challenge_and_no_secret_is_repeated() {
    let sandbox = Sandbox::new();
    let challenge = Reply::new(401, "WWW-Authenticate: Basic\r\n", "");
    let stranger = Mock::start(vec![challenge.clone()]);
    let redirect = format!("Location: {}/blob?signature=hunter2\r\n", stranger.url());
    let echo = json!({"errors": [{"message": "\u{1b}[2Jhunter2 is wrong"}]}).to_string();
    for (reply, message) in [
        (Reply::new(307, &redirect, ""), "401 Unauthorized"),
        (Reply::new(403, "", &echo), r"\u{1b}[2J[secret] is wrong"),
    ] {
        let registry = Mock::start(vec![challenge.clone(), reply]);
        let saved = json!({
            "auths": {registry.address.to_string(): {"username": "me", "password": "hunter2"}},
        });
        sandbox.write("home/.docker/config.json", saved.to_string());
        assert!(
            !pull_from(&sandbox, &registry, ":v1").fails(6, &[message]).stderr.contains("hunter2")
        );
    }
    assert_eq!(stranger.methods(), "GET");
    assert!(!stranger.requests()[0].head.contains("authorization"));
}

#[test]
fn a_failure_when_a_layer_is_read_again_is_the_registrys_and_not_the_bundles() {
    let sandbox = Sandbox::new();
    // The filler takes all the memory for content, so the bundle needs a second pass.
    let filler = || Layer::new().file("filler", vec![0; (32 << 20) - 128]);
    let usual = filler().with_bundle("");
    let searched = filler().with_bundle("opt/").file("opt/annotations.yaml", "");
    let optional = Layer::bundle("")
        .file("filler", vec![0; 31 << 20])
        .file("metadata/dependencies.yaml", vec![b'\n'; 2 << 20]);
    let flat = filler().file("a/b/annotations.yaml", "annotations: {}");
    for (layer, commands) in [
        (
            usual,
            &["--from IMAGE out", "check IMAGE", "fit IMAGE out", "extract --dry-run -m IMAGE"][..],
        ),
        (optional, &["check IMAGE"]),
        (searched, &["check IMAGE"]),
        (flat, &["--from IMAGE out"]),
    ] {
        let Parts { manifest, config, layer } = parts_around(&sandbox, gzip(&layer.tar()));
        for command in commands {
            let (layer, gone) = (Reply::binary(200, "", &layer), Reply::new(404, "", ""));
            let registry = Mock::start(vec![manifest.clone(), config.clone(), layer, gone]);
            let image = format!("{}/bundle:v1", registry.address);
            let line = format!("cpb {} --plain-http", command.replace("IMAGE", &image));
            assert_eq!(sandbox.run(&line).fails(6, &[&image, "404"]).stdout, "");
            assert_eq!(registry.requests().len(), 4, "{command}");
        }
    }
}

#[test]
fn a_token_is_asked_for_the_scope_that_the_challenge_gives() {
    let sandbox = Sandbox::new();
    let Parts { manifest, config, layer } = parts(&sandbox);
    let service = Mock::start(vec![Reply::ok(&json!({"token": "t"}))]);
    let challenge = format!(
        "WWW-Authenticate: Bearer realm=\"{}\",scope=\"a:b:pull c:d:*\"\r\n",
        service.url()
    );
    let layer = Reply::binary(200, "", &layer);
    let registry = Mock::start(vec![Reply::new(401, &challenge, ""), manifest, config, layer]);
    pull_from(&sandbox, &registry, ":v1").succeeds();
    let asked = &service.requests()[0].head;
    assert!(asked.starts_with("GET /?scope=a%3Ab%3Apull&scope=c%3Ad%3A%2A "), "{asked}");
}
