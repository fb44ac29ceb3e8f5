//! One `auth.json` or Docker `config.json`, as containers-auth.json(5) describes it.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value as Json;

use super::login::Secret;
use crate::base::text;
use crate::image::oci::Reference;
use crate::image::oci::reference::canonical_registry;

pub struct AuthFile(Json);

impl AuthFile {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        match text::decode(bytes).map_err(|error| error.to_string())?.trim_end() {
            "" => Ok(Self(Json::Null)),
            text => serde_json::from_slice(text.as_bytes())
                .map(Self)
                .map_err(|error| format!("line {} is not valid JSON", error.line())),
        }
    }

    /// From the entry that names the most of the repository's path.
    pub fn secret(&self, reference: &Reference) -> Result<Option<Secret>, String> {
        let name = Path::new(&reference.registry).join(&reference.repository);
        let mut entries = name.ancestors().flat_map(|scope| self.entries("auths", scope));
        entries.find_map(|saved| secret_in(saved).transpose()).transpose()
    }

    pub fn helper_for(&self, registry: &str) -> Option<&str> {
        self.entries("credHelpers", Path::new(registry))
            .next()?
            .as_str()
            .filter(|name| !name.is_empty())
    }

    /// The helper for all other registries, which Docker Desktop sets up.
    pub fn store(&self) -> Option<&str> {
        self.0["credsStore"].as_str().filter(|name| !name.is_empty())
    }

    fn entries(&self, section: &str, scope: &Path) -> impl Iterator<Item = &Json> {
        let all = self.0[section].as_object().into_iter().flatten();
        all.filter(move |(key, _)| !key.is_empty() && Path::new(&scope_of(key)) == scope)
            .map(|(_, value)| value)
    }
}

/// A key is a registry, a namespace in one, or a URL whose path means nothing.
fn scope_of(key: &str) -> String {
    let after_scheme = key.split_once("://").map(|(_, rest)| rest);
    match after_scheme.unwrap_or(key).split_once('/') {
        Some((host, path)) if after_scheme.is_none() => {
            format!("{}/{path}", canonical_registry(host))
        }
        Some((host, _)) => canonical_registry(host),
        None => canonical_registry(after_scheme.unwrap_or(key)),
    }
}

fn secret_in(saved: &Json) -> Result<Option<Secret>, String> {
    let [auth, username, password, identitytoken] =
        ["auth", "username", "password", "identitytoken"]
            .map(|field| saved[field].as_str().unwrap_or_default());
    Ok(if !identitytoken.is_empty() {
        Some(Secret::IdentityToken(identitytoken.to_owned()))
    } else if !auth.is_empty() {
        let pair = BASE64_STANDARD.decode(auth.trim()).ok().filter(|pair| pair.contains(&b':'));
        let pair = pair.ok_or("an `auth` value is not the base64 of user:password")?;
        // `echo user:password | base64` is how such files are often made.
        Some(Secret::Password(pair.strip_suffix(b"\n").unwrap_or(&pair).to_vec()))
    } else if !username.is_empty() {
        Some(Secret::Password(format!("{username}:{password}").into_bytes()))
    } else {
        None
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_entry_nearest_to_the_repository_wins() {
        let keys =
            ["https://index.docker.io/v1/", "example.com", "example.com/team", "example.com:5000"];
        let auths = Json::from_iter(keys.map(|key| (key, json!({"username": key}))));
        let file = AuthFile(json!({"auths": auths}));
        for (reference, expected) in [
            ("busybox", Some(keys[0])),
            ("example.com/teammate/app", Some(keys[1])),
            ("example.com/team/app", Some(keys[2])),
            ("example.com:5000/team/app", Some(keys[3])),
            ("example.com.example.org/app", None),
        ] {
            let user = match file.secret(&reference.parse().unwrap()).unwrap() {
                Some(Secret::Password(pair)) => String::from_utf8(pair).ok(),
                _ => None,
            };
            assert_eq!(user, expected.map(|key| format!("{key}:")), "{reference}");
        }
    }
}
