//! The credentials that `docker login` and `podman login` saved.

use std::collections::BTreeMap;
use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use nix::unistd::getuid;
use serde::Deserialize;

use super::Error;
use crate::file_error::{Action, OnPath};
use crate::oci::Reference;
use crate::oci::document::or_default;
use crate::oci::reference::canonical_registry;
use crate::tree::read_file;
use crate::{limits, text};

/// Who we are to a registry. It has no `Debug`, because it holds a secret.
pub struct Login {
    pub secret: Option<Secret>,
    pub origin: Origin,
}

pub enum Secret {
    /// `user:password`.
    Password(Vec<u8>),
    /// An OAuth 2 refresh token.
    IdentityToken(String),
}

/// What a refusal has to say about the credentials.
#[derive(Debug, Clone)]
pub enum Origin {
    Nowhere,
    File(PathBuf),
    Helper { file: PathBuf, name: String },
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct AuthFile {
    #[serde(deserialize_with = "or_default")]
    auths: BTreeMap<String, Saved>,
    #[serde(deserialize_with = "or_default")]
    cred_helpers: BTreeMap<String, String>,
    creds_store: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Saved {
    auth: String,
    username: String,
    password: String,
    identitytoken: String,
}

impl Login {
    /// Takes the first file that has credentials for the repository.
    pub fn find(reference: &Reference, chosen: Option<&Path>) -> Result<Self, Error> {
        let mut origin = Origin::Nowhere;
        for path in chosen.map_or_else(usual_files, |path| vec![path.to_owned()]) {
            let bytes = match read_file(&path, limits::SETTINGS_BYTES) {
                Err(error) if chosen.is_none() && is_absent(error.kind()) => continue,
                bytes => bytes.on(Action::Read, &path)?,
            };
            let malformed = |problem| Error::AuthFile { file: path.clone(), problem };
            let file = AuthFile::parse(&bytes).map_err(malformed)?;
            if let Some(secret) = file.secret(reference).map_err(malformed)? {
                return Ok(Self { secret: Some(secret), origin: Origin::File(path) });
            }
            if let (Origin::Nowhere, Some(name)) = (&origin, file.helper(&reference.registry)) {
                origin = Origin::Helper { file: path, name: name.to_owned() };
            }
        }
        Ok(Self { secret: None, origin })
    }
}

/// `/run/containers` is closed to users other than root.
fn is_absent(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::PermissionDenied)
}

/// In the order of containers-auth.json(5).
fn usual_files() -> Vec<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let or_in_home =
        |name, default| variable(name).or_else(|| Some(variable("HOME")?.join(default)));
    if let Some(file) = variable("REGISTRY_AUTH_FILE") {
        return vec![file];
    }
    let runtime = match variable("XDG_RUNTIME_DIR") {
        Some(directory) => directory.join("containers/auth.json"),
        None => format!("/run/containers/{}/auth.json", getuid()).into(),
    };
    let podman = or_in_home("XDG_CONFIG_HOME", ".config").map(|at| at.join("containers/auth.json"));
    let docker = or_in_home("DOCKER_CONFIG", ".docker").map(|at| at.join("config.json"));
    [Some(runtime), podman, docker].into_iter().flatten().collect()
}

impl AuthFile {
    /// The parser's own words are left out, since they may quote a secret.
    fn parse(bytes: &[u8]) -> Result<Self, String> {
        match text::decode(bytes).map_err(|error| error.to_string())?.trim_end() {
            "" => Ok(Self::default()),
            text => serde_json::from_str(text)
                .map_err(|error| format!("line {} is not the JSON of an auth file", error.line())),
        }
    }

    /// From the entry that names the most of the repository's path.
    fn secret(&self, reference: &Reference) -> Result<Option<Secret>, String> {
        let name = Path::new(&reference.registry).join(&reference.repository);
        let mut entries: Vec<_> = (self.auths.iter().map(|(key, saved)| (scope_of(key), saved)))
            .filter(|(scope, _)| !scope.is_empty() && name.starts_with(scope))
            .collect();
        entries.sort_by_key(|(scope, _)| scope.len());
        entries.iter().rev().find_map(|(_, saved)| saved.secret().transpose()).transpose()
    }

    fn helper(&self, registry: &str) -> Option<&str> {
        let own = self.cred_helpers.iter().find(|(key, _)| scope_of(key) == registry);
        own.map(|(_, name)| &**name).or(self.creds_store.as_deref()).filter(|name| !name.is_empty())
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

impl Saved {
    fn secret(&self) -> Result<Option<Secret>, String> {
        let Self { auth, username, password, identitytoken } = self;
        Ok(if !identitytoken.is_empty() {
            Some(Secret::IdentityToken(identitytoken.clone()))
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
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entry_nearest_to_the_repository_wins() {
        let keys =
            ["https://index.docker.io/v1/", "example.com", "example.com/team", "example.com:5000"];
        let auths =
            keys.map(|key| (key.to_owned(), Saved { username: key.into(), ..Saved::default() }));
        let file = AuthFile { auths: auths.into(), ..AuthFile::default() };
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
