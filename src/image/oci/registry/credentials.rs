//! Finds the credentials that `docker login`, `podman login` or `skopeo login` saved, in an auth
//! file or with a credential helper. Nothing that holds a secret has `Debug`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value as Json;

use super::{Error, paths};
use crate::base::text;
use crate::image::oci::Reference;
use crate::image::oci::reference::{DOCKER_HUB, canonical_registry};
use crate::net::{child, settings};

pub struct Credentials {
    pub secret: Option<Secret>,
    pub found_in: CredentialSource,
}

#[derive(Clone)]
pub enum Secret {
    /// `user:password`.
    Password(Vec<u8>),
    /// An OAuth 2 refresh token.
    IdentityToken(String),
}

/// Where the credentials came from, for the message of a 401 or 403.
#[derive(Debug, Clone)]
pub enum CredentialSource {
    NotFound,
    File(PathBuf),
    Helper(String),
    FailedHelper { name: String, problem: String },
}

impl fmt::Display for CredentialSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFound => write!(f, "no credentials for it were found"),
            Self::File(file) => write!(f, "the credentials were those in {}", file.display()),
            Self::Helper(name) => {
                write!(f, "the credentials were those of docker-credential-{name}")
            }
            Self::FailedHelper { name, problem } => {
                write!(f, "there were no credentials, since docker-credential-{name} {problem}")
            }
        }
    }
}

/// In `credential-helpers`, this name stands for the auth files.
const AUTH_FILES: &str = "containers-auth.json";

pub struct CredentialStore {
    /// The only auth file to read, in place of the usual ones.
    chosen_file: Option<PathBuf>,
    /// In the order of asking.
    helpers: Vec<String>,
    /// By helper and registry. A helper may take seconds or ask a person, so each is run once.
    helper_results: RefCell<BTreeMap<(String, String), HelperResult>>,
}

impl CredentialStore {
    pub fn new(chosen_file: Option<PathBuf>, helpers: &[String]) -> Self {
        let helpers = if helpers.is_empty() { vec![AUTH_FILES.to_owned()] } else { helpers.into() };
        Self { chosen_file, helpers, helper_results: RefCell::default() }
    }

    /// Takes the first credentials for the repository that anyone has.
    pub fn find(&self, reference: &Reference) -> Result<Credentials, Error> {
        // A helper that fails is reported only if the registry then refuses us.
        let mut first_failure = None;
        let mut from_helper = |name: &str| {
            let (name, registry) = (name.to_owned(), &reference.registry);
            let mut results = self.helper_results.borrow_mut();
            let result = results.entry((name.clone(), registry.clone()));
            match result.or_insert_with(|| ask_helper(&name, registry)).clone() {
                Ok(None) => None,
                Ok(secret) => {
                    Some(Credentials { secret, found_in: CredentialSource::Helper(name) })
                }
                Err(problem) => {
                    first_failure.get_or_insert(CredentialSource::FailedHelper { name, problem });
                    None
                }
            }
        };
        for name in &self.helpers {
            let found = match name.as_str() {
                AUTH_FILES => self.find_in_files(reference, &mut from_helper)?,
                name => from_helper(name),
            };
            if let Some(credentials) = found {
                return Ok(credentials);
            }
        }
        Ok(Credentials {
            secret: None,
            found_in: first_failure.unwrap_or(CredentialSource::NotFound),
        })
    }

    fn find_in_files(
        &self,
        reference: &Reference,
        mut from_helper: impl FnMut(&str) -> Option<Credentials>,
    ) -> Result<Option<Credentials>, Error> {
        for path in self.chosen_file.clone().map_or_else(paths::auth_files, |path| vec![path]) {
            let bytes = match settings::read(&path) {
                Err(error) if self.chosen_file.is_none() && is_absent(error.kind()) => continue,
                bytes => bytes?,
            };
            let malformed = |problem| Error::AuthFile { file: path.clone(), problem };
            let file = AuthFile::parse(&bytes).map_err(malformed)?;
            let helper = file.helper_for(&reference.registry);
            if let Some(credentials) = helper.and_then(&mut from_helper) {
                return Ok(Some(credentials));
            }
            if let Some(secret) = file.secret(reference).map_err(malformed)? {
                let found_in = CredentialSource::File(path);
                return Ok(Some(Credentials { secret: Some(secret), found_in }));
            }
            if helper.is_none()
                && let Some(credentials) = file.store().and_then(&mut from_helper)
            {
                return Ok(Some(credentials));
            }
        }
        Ok(None)
    }
}

/// `/run/containers` and `/etc/docker` are often closed to users other than root.
fn is_absent(error: ErrorKind) -> bool {
    matches!(error, ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::PermissionDenied)
}

/// One `auth.json` or Docker `config.json`, as containers-auth.json(5) describes it.
struct AuthFile(Json);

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

    fn helper_for(&self, registry: &str) -> Option<&str> {
        let name = self.entries("credHelpers", Path::new(registry)).next()?;
        name.as_str().filter(|name| !name.is_empty())
    }

    /// The helper for all other registries, which Docker Desktop sets up.
    fn store(&self) -> Option<&str> {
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
    if let Some((_, url)) = key.split_once("://") {
        return canonical_registry(url.split('/').next().unwrap_or_default());
    }
    match key.split_once('/') {
        Some((host, path)) => format!("{}/{path}", canonical_registry(host)),
        None => canonical_registry(key),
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

const NOT_FOUND: &str = "credentials not found in native keychain";
/// Under this name `docker login` saves the credentials for Docker Hub.
const DOCKER_HUB_URL: &str = "https://index.docker.io/v1/";

/// What a `docker-credential-NAME` program has, or an error worded to follow its name.
type HelperResult = Result<Option<Secret>, String>;

fn ask_helper(name: &str, registry: &str) -> HelperResult {
    match run_helper(name, registry) {
        Ok(None) if registry == DOCKER_HUB => run_helper(name, DOCKER_HUB_URL),
        answer => answer,
    }
}

/// No message quotes its output, which may hold a secret.
fn run_helper(name: &str, server: &str) -> HelperResult {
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
