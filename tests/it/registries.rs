//! Pulling from a real registry. Mocks play only what stands beside one: a token service, a blob
//! store and a proxy.

use std::process::Command;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};

use crate::sources::{assert_example_copied, with_built_bundle};
use crate::support::mock::{Mock, Reply};
use crate::support::registry::Registry;
use crate::support::{Outcome, Run, Sandbox, saved_forms};

const LOGIN: &str = "reader:s3cret:p@ss";
const HTPASSWD: &str = "reader:$2b$04$abcdefghijklmnopqrstuuvrF6wA/h6Viga2PujJo1ghp6epZXa3W\n";

/// `cpb --from ARGUMENTS out`, with no credentials but the sandbox's.
pub fn pull(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = sandbox.command(&format!("cpb --from {arguments} out"));
    command.env("HOME", sandbox.path("home")).env("XDG_RUNTIME_DIR", sandbox.path("run"));
    command
}

fn pull_plainly(sandbox: &Sandbox, registry: &Registry, flags: &str) -> Outcome {
    pull(sandbox, &format!("{}/team/bundle:v1 --plain-http {flags}", registry.address)).run()
}

/// All registries of a sandbox hold the same images.
pub fn serve(sandbox: &Sandbox, mut settings: Value) -> Registry {
    settings["storage"] = json!({"filesystem": {"rootdirectory": sandbox.mkdir("registry")}});
    Registry::with(settings)
}

/// A sandbox whose registries hold the example bundle under this name, and an open one of them.
pub fn with_pushed(name: &str) -> (Sandbox, Registry) {
    let sandbox = with_built_bundle();
    let registry = serve(&sandbox, json!({}));
    sandbox.skopeo_copy(&format!(
        "--dest-tls-verify=false oci:built docker://{}/{name}",
        registry.address
    ));
    (sandbox, registry)
}

fn auth_file(host: &str, login: &str) -> String {
    format!("{:#}\n", json!({"auths": {host: {"auth": BASE64_STANDARD.encode(login)}}}))
}

/// Writes `key` and `crt`, and returns the settings of a registry that serves with them.
fn tls_settings(sandbox: &Sandbox) -> Value {
    sandbox.tool(
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out crt \
         -addext subjectAltName=IP:127.0.0.1,DNS:registry-1.docker.io",
    );
    json!({"http": {"tls": {"certificate": sandbox.path("crt"), "key": sandbox.path("key")}}})
}

#[test]
fn pulls_oci_and_docker_images_by_tag_and_digest() {
    let (sandbox, registry) = with_pushed("team/bundle:v1");
    let name = format!("{}/team/bundle", registry.address);
    let as_docker_list = "--all --format v2s2 --digestfile digest --dest-tls-verify=false";
    sandbox.skopeo_copy(&format!("{as_docker_list} oci:built docker://{name}"));
    for source in
        [format!("docker://{name}:v1"), name.clone(), format!("{name}@{}", sandbox.read("digest"))]
    {
        pull(&sandbox, &format!("{source} --plain-http")).run().succeeds();
        assert_example_copied(&sandbox);
    }
    pull(&sandbox, &format!("{name}:v2 --plain-http")).run().fails(6, &["404", "manifest unknown"]);
    pull(&sandbox, &name).run().fails(6, &["does not speak TLS", "--plain-http"]);
}

#[test]
fn a_private_authority_is_trusted_only_on_request() {
    let (sandbox, _) = with_pushed("team/bundle:v1");
    let registry = serve(&sandbox, tls_settings(&sandbox));
    let name = format!("{}/team/bundle:v1", registry.address);
    pull(&sandbox, &name).run().fails(6, &["certificate does not verify", "--ca-file"]);
    pull(&sandbox, &format!("{name} --ca-file key")).run().fails(6, &["no PEM certificate"]);
    pull_plainly(&sandbox, &registry, "").fails(6, &["leave out --plain-http"]);
    pull(&sandbox, &format!("{name} --ca-file crt")).run().succeeds();
    assert_example_copied(&sandbox);
}

#[test]
fn a_short_name_with_a_tag_is_asked_of_docker_hub_through_the_proxy() {
    let (sandbox, _) = with_pushed("library/bundle:latest");
    let registry = serve(&sandbox, tls_settings(&sandbox));
    let proxy = Mock::start(vec![Reply::Tunnel(registry.address.to_string())]);
    let through_proxy = |line| pull(&sandbox, line).env("HTTPS_PROXY", proxy.url()).run();
    through_proxy("bundle --ca-file crt").fails(4, &["write docker://bundle"]);
    assert!(proxy.requests().is_empty());
    through_proxy("bundle:latest --ca-file crt").succeeds();
    assert_example_copied(&sandbox);
    assert!(proxy.requests()[0].head.starts_with("CONNECT registry-1.docker.io:443 "));
    through_proxy("docker.io/typo --ca-file crt")
        .fails(6, &["docker.io/library/typo:latest", "meant a file"]);
}

pub fn with_password(sandbox: &Sandbox, mut settings: Value) -> Registry {
    sandbox.write("htpasswd", HTPASSWD);
    settings["auth"] = json!({"htpasswd": {"realm": "test", "path": sandbox.path("htpasswd")}});
    serve(sandbox, settings)
}

#[test]
fn a_password_is_found_where_docker_and_podman_keep_it() {
    let (sandbox, _) = with_pushed("team/bundle:v1");
    let registry = with_password(&sandbox, json!({}));
    let host = &registry.address.to_string();
    pull_plainly(&sandbox, &registry, "").fails(6, &["401", "no credentials", "podman login"]);
    sandbox.tool(&format!("skopeo login --tls-verify=false -u reader -p s3cret:p@ss {host}"));
    for place in [
        "run/containers/auth.json",
        "home/.config/containers/auth.json",
        "home/.docker/config.json",
    ] {
        sandbox.write(place, sandbox.read("tool-home/auth.json"));
        pull_plainly(&sandbox, &registry, "").succeeds();
        assert_example_copied(&sandbox);
        sandbox.write(place, auth_file("example.com", "some:other"));
    }
    for (_, saved) in
        saved_forms(&auth_file(host, LOGIN)).iter().filter(|(form, _)| *form != "comment")
    {
        sandbox.write("chosen/config.json", saved);
        pull_plainly(&sandbox, &registry, "--authfile chosen/config.json").succeeds();
    }
    for (variable, value) in
        [("DOCKER_CONFIG", "chosen"), ("REGISTRY_AUTH_FILE", "chosen/config.json")]
    {
        pull(&sandbox, &format!("{host}/team/bundle:v1 --plain-http"))
            .env(variable, value)
            .run()
            .succeeds();
    }

    for (content, message) in [
        (auth_file(host, "reader:hunter2"), "the credentials were those in bad.json"),
        (r#"{"auths": hunter2}"#.to_owned(), "bad.json: line 1 is not valid JSON"),
        (json!({"auths": {host: {"auth": "hunter2"}}}).to_string(), "not the base64"),
        (json!({"credHelpers": {host: "vault"}}).to_string(), "docker-credential-vault"),
        (
            json!({"auths": {host: {}}, "credsStore": "desktop"}).to_string(),
            "skopeo login --authfile",
        ),
    ] {
        sandbox.write("bad.json", content);
        let refused = pull_plainly(&sandbox, &registry, "--authfile bad.json").fails(6, &[message]);
        assert!(!refused.stderr.contains("hunter2"));
    }
}

/// A token that lets its bearer pull `team/bundle`, signed with the sandbox's `key`.
fn signed_token(sandbox: &Sandbox) -> String {
    let certificate: String =
        sandbox.read("crt").lines().filter(|line| !line.starts_with('-')).collect();
    let access = json!([{"type": "repository", "name": "team/bundle", "actions": ["pull"]}]);
    let claims = json!({"iss": "test", "aud": "a registry", "exp": u32::MAX, "access": access});
    let [head, claims] = [json!({"typ": "JWT", "alg": "RS256", "x5c": [certificate]}), claims]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    sandbox.write("signed", format!("{head}.{claims}"));
    sandbox.tool("openssl dgst -sha256 -sign key -out signature signed");
    let signature = std::fs::read(sandbox.path("signature")).unwrap();
    format!("{head}.{claims}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature))
}

#[test]
fn a_token_is_fetched_once_with_whatever_credentials_there_are() {
    let (sandbox, _) = with_pushed("team/bundle:v1");
    let mut secure = tls_settings(&sandbox);
    let token = signed_token(&sandbox);
    let service = Mock::start(vec![
        Reply::ok(&json!({"token": token})),
        Reply::ok(&json!({"access_token": token})),
    ]);
    let realm = format!("{}/token", service.url());
    let auth = json!({
        "token": {
            "realm": realm,
            "service": "a registry",
            "issuer": "test",
            "rootcertbundle": sandbox.path("crt"),
        },
    });
    let registry = serve(&sandbox, json!({"auth": auth}));

    let refresh = json!({"auths": {registry.address.to_string(): {"identitytoken": "a&b"}}});
    for saved in
        [String::new(), auth_file(&registry.address.to_string(), LOGIN), refresh.to_string()]
    {
        sandbox.write("home/.docker/config.json", saved);
        pull_plainly(&sandbox, &registry, "").succeeds();
        assert_example_copied(&sandbox);
    }
    let [anonymous, signed_in, refreshed] = &service.requests()[..] else {
        panic!("one request a pull")
    };
    let fields = "scope=repository%3Ateam%2Fbundle%3Apull&service=a%20registry";
    assert!(anonymous.head.starts_with(&format!("GET /token?{fields} ")), "{anonymous:?}");
    assert!(!anonymous.head.contains("authorization"));
    assert!(
        signed_in.head.contains(&format!("authorization: Basic {}", BASE64_STANDARD.encode(LOGIN)))
    );
    let form = format!("{fields}&grant_type=refresh_token&client_id=cpb&refresh_token=a%26b");
    assert_eq!(String::from_utf8_lossy(&refreshed.body), form);

    secure["auth"] = auth;
    let registry = serve(&sandbox, secure);
    let outcome =
        pull(&sandbox, &format!("{}/team/bundle:v1 --ca-file crt", registry.address)).run();
    outcome.fails(6, &["from HTTPS to plain HTTP"]);
    assert_eq!(service.requests().len(), 3);
}

#[test]
fn a_redirect_is_followed_without_the_credentials() {
    let (sandbox, _) = with_pushed("team/bundle:v1");
    let store = Mock::from_files(sandbox.path("registry"));
    let redirect = json!({"name": "redirect", "options": {"baseurl": store.url()}});
    let registry = with_password(&sandbox, json!({"middleware": {"storage": [redirect]}}));
    sandbox.write("auth.json", auth_file(&registry.address.to_string(), LOGIN));
    pull_plainly(&sandbox, &registry, "--authfile auth.json").succeeds();
    assert_example_copied(&sandbox);
    assert_eq!(store.methods(), "GET GET", "the config and the layer");
    assert!(store.requests().iter().all(|request| !request.head.contains("authorization")));
}
