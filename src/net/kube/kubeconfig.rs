//! Reads kubeconfig files by kubectl's rules.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value as Json;

use super::access::{Server, token_in};
use super::exec::Plugin;
use super::setting::as_text;
use super::{Access, Error};
use crate::base::file_error::{Action, OnPath};
use crate::base::limits;
use crate::base::tree::read_file;
use crate::base::yaml;
use crate::net::http::{Identity, Proxies, Tls, Trust};

/// One context of a kubeconfig, signed in.
pub struct Context {
    pub access: Access,
    pub namespace: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Plugins {
    Run,
    Refuse,
}

impl Access {
    /// Like [`Context::sign_in`], but never starts a process.
    pub fn from_kubeconfig(paths: &[PathBuf], context: Option<&str>) -> Result<Self, Error> {
        Ok(Context::load(paths, context, Plugins::Refuse)?.access)
    }
}

impl Context {
    /// Merges `paths`: the first file to set a name wins, and missing files are passed over as
    /// long as one exists. Without a `name`, the current context is used. Runs its user's exec
    /// plugin, if there is one.
    pub fn sign_in(paths: &[PathBuf], name: Option<&str>) -> Result<Self, Error> {
        Self::load(paths, name, Plugins::Run)
    }

    fn load(paths: &[PathBuf], name: Option<&str>, plugins: Plugins) -> Result<Self, Error> {
        let files = Files::read(paths)?;
        let context = files.section("context", &files.context_name(name)?)?;
        let cluster = files.section("cluster", &context.required("cluster")?)?;
        let mut access = cluster.to_access()?;
        if let Some(user) = context.text("user")? {
            files.section("user", &user)?.sign_in(&mut access, &cluster, plugins)?;
        }
        Ok(Self { access, namespace: context.text("namespace")? })
    }
}

/// Never empty.
struct Files<'p>(Vec<(&'p Path, Json)>);

/// The top of a file, or the settings of one cluster, user or context.
struct Section<'f> {
    file: &'f Path,
    title: String,
    fields: &'f Json,
}

impl<'p> Files<'p> {
    fn read(paths: &'p [PathBuf]) -> Result<Self, Error> {
        let mut present: Vec<_> = paths.iter().filter(|path| path.exists()).collect();
        if present.is_empty() {
            present.push(paths.first().ok_or(Error::NotInCluster)?);
        }
        let parsed = present.into_iter().map(|path| {
            let bytes = read_file(path, limits::SETTINGS_BYTES).on(Action::Read, path)?;
            let content = yaml::read_value(&bytes).map_err(|error| invalid(path, error))?;
            Ok((path.as_path(), content))
        });
        parsed.collect::<Result<_, _>>().map(Self)
    }

    fn context_name(&self, chosen: Option<&str>) -> Result<String, Error> {
        let current = || self.0.iter().find_map(|(_, top)| as_text(&top["current-context"]));
        (chosen.map(str::to_owned).or_else(current))
            .ok_or_else(|| invalid(self.0[0].0, "current-context is not set"))
    }

    fn section(&self, kind: &str, name: &str) -> Result<Section<'_>, Error> {
        let title = format!("{kind} {name:?}");
        for (file, top) in &self.0 {
            let mut entries = top[format!("{kind}s")].as_array().into_iter().flatten();
            if let Some(entry) =
                entries.find(|entry| as_text(&entry["name"]).as_deref() == Some(name))
            {
                return Ok(Section { file, title, fields: &entry[kind] });
            }
        }
        Err(invalid(self.0[0].0, format!("there is no {title}")))
    }
}

impl Section<'_> {
    fn to_access(&self) -> Result<Access, Error> {
        let is_insecure = self.text("insecure-skip-tls-verify")?.is_some_and(|flag| flag == "true");
        let trust = match (self.data_or_file("certificate-authority")?, is_insecure) {
            (Some(_), true) => {
                return Err(
                    self.invalid("has both a certificate authority and insecure-skip-tls-verify")
                );
            }
            (Some(pem), false) => Trust::Only(pem),
            (None, true) => Trust::Anyone,
            (None, false) => Trust::System,
        };
        let url = self.required("server")?;
        let url = if url.contains("://") { url } else { format!("https://{url}") };
        Ok(Access {
            server: Server::parse(&url)
                .ok_or_else(|| self.invalid("has a server that is no http(s) URL"))?,
            token: None,
            tls: Tls { trust, identity: None, server_name: self.text("tls-server-name")? },
            proxies: self
                .text("proxy-url")?
                .map_or_else(Proxies::from_environment, Proxies::always),
        })
    }

    fn sign_in(&self, access: &mut Access, cluster: &Self, plugins: Plugins) -> Result<(), Error> {
        let endpoint = &access.server.endpoint;
        // Credentials never cross a network in the clear.
        if !endpoint.is_tls && !endpoint.is_loopback() {
            return Ok(());
        }
        if self.text("as")?.is_some() {
            // Going on would act with the wider rights of the one who impersonates.
            return Err(self.unsupported("impersonation (as)"));
        }
        let token = self.file("tokenFile")?.or(self.text("token")?.map(String::into_bytes));
        access.token = token.as_deref().map(token_in).transpose()?;
        access.tls.identity =
            match (self.data_or_file("client-certificate")?, self.data_or_file("client-key")?) {
                (Some(certificate), Some(key)) => Some(Identity { certificate, key }),
                (None, None) => None,
                _ => return Err(self.invalid("needs both a client certificate and a client key")),
            };
        if access.token.is_some() || access.tls.identity.is_some() || !endpoint.is_tls {
            return Ok(());
        }
        if plugins == Plugins::Run && !self.fields["exec"].is_null() {
            let plugin = Plugin { file: self.file, settings: &self.fields["exec"] };
            return plugin.sign_in(access, cluster.fields);
        }
        let methods = [
            ("exec", "an exec plugin"),
            ("auth-provider", "an auth provider"),
            ("username", "a password"),
        ];
        match methods.into_iter().find(|(field, _)| !self.fields[field].is_null()) {
            Some((_, method)) => Err(self.unsupported(method)),
            None => Ok(()),
        }
    }

    /// No message quotes a value: it may be a secret.
    fn text(&self, field: &str) -> Result<Option<String>, Error> {
        match &self.fields[field] {
            Json::Array(_) | Json::Object(_) => {
                Err(self.invalid(&format!("has a {field} that is not text")))
            }
            value => Ok(as_text(value)),
        }
    }

    fn required(&self, field: &str) -> Result<String, Error> {
        self.text(field)?.ok_or_else(|| self.invalid(&format!("has no {field}")))
    }

    /// The content of the file that `field` names, relative to the kubeconfig.
    fn file(&self, field: &str) -> Result<Option<Vec<u8>>, Error> {
        let Some(name) = self.text(field)? else {
            return Ok(None);
        };
        let path = self.file.parent().unwrap_or(self.file).join(name);
        Ok(Some(read_file(&path, limits::SETTINGS_BYTES).on(Action::Read, &path)?))
    }

    fn data_or_file(&self, field: &str) -> Result<Option<Vec<u8>>, Error> {
        let Some(data) = self.text(&format!("{field}-data"))? else {
            return self.file(field);
        };
        let decoded = BASE64_STANDARD.decode(data.split_whitespace().collect::<String>());
        decoded
            .map(Some)
            .map_err(|_| self.invalid(&format!("has a {field}-data that is not base64")))
    }

    fn invalid(&self, problem: &str) -> Error {
        invalid(self.file, format!("{} {problem}", self.title))
    }

    fn unsupported(&self, method: &'static str) -> Error {
        Error::UnsupportedSignIn { file: self.file.to_owned(), user: self.title.clone(), method }
    }
}

fn invalid(file: &Path, problem: impl ToString) -> Error {
    Error::Kubeconfig { file: file.to_owned(), problem: problem.to_string() }
}
