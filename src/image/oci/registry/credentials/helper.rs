//! Asks a `docker-credential-NAME` program, as keychains and the clouds' tools provide.

use std::process::Command;

use serde_json::Value as Json;

use super::login::Secret;
use crate::image::oci::reference::DOCKER_HUB;
use crate::net::child;

const NOT_FOUND: &str = "credentials not found in native keychain";
/// Under this name `docker login` saves the credentials for Docker Hub.
const DOCKER_HUB_URL: &str = "https://index.docker.io/v1/";

/// What it has, or its problem in words that follow its name.
pub type Answer = Result<Option<Secret>, String>;

pub fn ask(name: &str, registry: &str) -> Answer {
    match ask_once(name, registry) {
        Ok(None) if registry == DOCKER_HUB => ask_once(name, DOCKER_HUB_URL),
        answer => answer,
    }
}

/// No message quotes its output, which may hold a secret.
fn ask_once(name: &str, server: &str) -> Answer {
    if name.contains('/') {
        return Err("is a path, and a helper has to be in PATH".to_owned());
    }
    let mut command = Command::new(format!("docker-credential-{name}"));
    let (status, output) =
        child::run(command.arg("get"), Some(server)).map_err(|error| error.to_string())?;
    if !status.success() {
        let has_none = output.trim_ascii() == NOT_FOUND.as_bytes();
        return if has_none { Ok(None) } else { Err(format!("failed with {status}")) };
    }
    let saved: Json = serde_json::from_slice(&output).unwrap_or_default();
    let fields = saved.as_object().ok_or("printed something other than credentials")?;
    // Go reads JSON's keys in any case, and helpers written as scripts rely on that.
    let field = |name: &str| {
        let (_, value) = fields.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        value.as_str().filter(|text| !text.is_empty())
    };
    Ok(field("Secret").map(|secret| match field("Username").unwrap_or_default() {
        "<token>" => Secret::IdentityToken(secret.to_owned()),
        user => Secret::Password(format!("{user}:{secret}").into_bytes()),
    }))
}
