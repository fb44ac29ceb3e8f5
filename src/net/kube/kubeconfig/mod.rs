//! Reads kubeconfig files by kubectl's rules.

mod exec;
mod user;

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value as Json;

use super::config::ServerUrl;
use super::{Error, RestConfig};
use crate::base::yaml;
use crate::net::http::header::HeaderMap;
use crate::net::http::{Proxies, TlsConfig, Trust};
use crate::net::settings;
use user::Plugins;

/// One context of a kubeconfig, with its credentials.
pub struct Context {
    pub config: RestConfig,
    pub namespace: Option<String>,
}

impl RestConfig {
    /// Like [`Context::load`], but never starts a process.
    pub fn from_kubeconfig(paths: &[PathBuf], context: Option<&str>) -> Result<Self, Error> {
        Ok(Context::read(paths, context, Plugins::Refuse)?.config)
    }
}

impl Context {
    /// Merges `paths`: the first file to set a name wins, and missing files are skipped as
    /// long as one exists. Without a `name`, the current context is used. Runs its user's exec
    /// plugin, if there is one.
    pub fn load(paths: &[PathBuf], name: Option<&str>) -> Result<Self, Error> {
        Self::read(paths, name, Plugins::Run)
    }

    fn read(paths: &[PathBuf], name: Option<&str>, plugins: Plugins) -> Result<Self, Error> {
        let files = Kubeconfigs::read(paths)?;
        let name = if let Some(name) = name { name.to_owned() } else { files.current_context()? };
        let context = files.section("context", &name)?;
        let cluster = files.section("cluster", &context.required("cluster")?)?;
        let mut config = cluster_config(&cluster)?;
        match context.text("user")?.map(|user| files.section("user", &user)) {
            Some(Ok(user)) => {
                config.impersonation = user::impersonation_headers(&user)?;
                user::authenticate(&user, &cluster, plugins, &mut config)?;
            }
            // Over plain HTTP, as to `kubectl proxy`, kubectl needs no user.
            Some(Err(missing)) if config.server.endpoint.is_tls => return Err(missing),
            _ => {}
        }
        // By name, since the current context may be another by then.
        let paths = paths.to_vec();
        config.renew = Some(Box::new(move || Ok(Self::read(&paths, Some(&name), plugins)?.config)));
        Ok(Self { config, namespace: context.text("namespace")? })
    }
}

struct Kubeconfigs<'p> {
    parsed: Vec<(&'p Path, Json)>,
    /// The file to name in an error about all of them.
    first: &'p Path,
}

impl<'p> Kubeconfigs<'p> {
    fn read(paths: &'p [PathBuf]) -> Result<Self, Error> {
        let mut present: Vec<_> = paths.iter().filter(|path| path.exists()).collect();
        if present.is_empty() {
            present.push(paths.first().ok_or(Error::NotInCluster)?);
        }
        let mut files = Self { parsed: Vec::new(), first: present[0] };
        for path in present {
            let content = yaml::read_value(&settings::read(path)?);
            files.parsed.push((path, content.map_err(|error| invalid(path, error))?));
        }
        Ok(files)
    }

    fn current_context(&self) -> Result<String, Error> {
        let name = self.parsed.iter().find_map(|(_, top)| scalar(&top["current-context"]));
        name.ok_or_else(|| invalid(self.first, "current-context is not set"))
    }

    fn section(&self, kind: &str, name: &str) -> Result<Section<'_>, Error> {
        let title = format!("{kind} {name:?}");
        for (file, top) in &self.parsed {
            for entry in top[format!("{kind}s")].as_array().into_iter().flatten() {
                if scalar(&entry["name"]).as_deref() == Some(name) {
                    return Ok(Section { file, title, fields: &entry[kind] });
                }
            }
        }
        Err(invalid(self.first, format!("there is no {title}")))
    }
}

fn cluster_config(cluster: &Section) -> Result<RestConfig, Error> {
    let is_insecure = cluster.text("insecure-skip-tls-verify")?.is_some_and(|flag| flag == "true");
    let trust = match (cluster.data_or_file("certificate-authority")?, is_insecure) {
        (Some(_), true) => {
            let problem = "has both a certificate authority and insecure-skip-tls-verify";
            return Err(cluster.invalid(problem));
        }
        (Some(pem), false) => Trust::Only(pem),
        (None, true) => Trust::Anyone,
        (None, false) => Trust::System,
    };
    let mut url = cluster.required("server")?;
    if !url.contains("://") {
        // For kubectl a bare HOST:PORT has no TLS. A cluster with settings for TLS is kept to it.
        url.insert_str(0, if matches!(trust, Trust::System) { "http://" } else { "https://" });
    }
    Ok(RestConfig {
        server: ServerUrl::parse(&url)
            .ok_or_else(|| cluster.invalid("has a server that is not an http(s) URL"))?,
        authorization: None,
        impersonation: HeaderMap::new(),
        tls: TlsConfig { trust, identity: None, server_name: cluster.text("tls-server-name")? },
        proxies: cluster.text("proxy-url")?.map_or_else(Proxies::from_environment, Proxies::always),
        renew: None,
    })
}

/// The settings of one cluster, user or context.
struct Section<'f> {
    file: &'f Path,
    title: String,
    fields: &'f Json,
}

impl Section<'_> {
    /// No message quotes a value: it may be a secret.
    fn text(&self, field: &str) -> Result<Option<String>, Error> {
        let value = &self.fields[field];
        if value.is_array() || value.is_object() {
            return Err(self.invalid(&format!("has a {field} that is not text")));
        }
        Ok(scalar(value))
    }

    fn required(&self, field: &str) -> Result<String, Error> {
        self.text(field)?.ok_or_else(|| self.invalid(&format!("has no {field}")))
    }

    /// The content of the file that `field` names, relative to the kubeconfig.
    fn read_file(&self, field: &str) -> Result<Option<Vec<u8>>, Error> {
        let Some(name) = self.text(field)? else { return Ok(None) };
        Ok(Some(settings::read(&self.file.parent().unwrap_or(self.file).join(name))?))
    }

    fn data_or_file(&self, field: &str) -> Result<Option<Vec<u8>>, Error> {
        let Some(data) = self.text(&format!("{field}-data"))? else { return self.read_file(field) };
        let decoded = BASE64_STANDARD.decode(data.split_whitespace().collect::<String>());
        let not_base64 = |_| self.invalid(&format!("has a {field}-data that is not base64"));
        decoded.map(Some).map_err(not_base64)
    }

    fn invalid(&self, problem: &str) -> Error {
        invalid(self.file, format!("{} {problem}", self.title))
    }
}

fn invalid(file: &Path, problem: impl ToString) -> Error {
    Error::Kubeconfig { file: file.to_owned(), problem: problem.to_string() }
}

/// `None` for what is unset or empty. YAML makes a number or a boolean of unquoted text.
fn scalar(value: &Json) -> Option<String> {
    match value {
        Json::String(text) if !text.is_empty() => Some(text.clone()),
        Json::Number(_) | Json::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
