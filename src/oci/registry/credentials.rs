//! The credentials that `docker login` and `podman login` saved.

use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use nix::unistd::getuid;
use serde_json::Value as Json;

use super::Error;
use crate::file_error::{Action, OnPath};
use crate::oci::Reference;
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

struct AuthFile(Json);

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
    fn parse(bytes: &[u8]) -> Result<Self, String> {
        match text::decode(bytes).map_err(|error| error.to_string())?.trim_end() {
            "" => Ok(Self(Json::Null)),
            text => serde_json::from_slice(text.as_bytes())
                .map(Self)
                .map_err(|error| format!("line {} is not valid JSON", error.line())),
        }
    }

    /// From the entry that names the most of the repository's path.
    fn secret(&self, reference: &Reference) -> Result<Option<Secret>, String> {
        let name = Path::new(&reference.registry).join(&reference.repository);
        let mut entries = name.ancestors().flat_map(|scope| self.entries("auths", scope));
        entries.find_map(|saved| secret_in(saved).transpose()).transpose()
    }

    fn helper(&self, registry: &str) -> Option<&str> {
        let own = self.entries("credHelpers", Path::new(registry)).next();
        own.unwrap_or(&self.0["credsStore"]).as_str().filter(|name| !name.is_empty())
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
