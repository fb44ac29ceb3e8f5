//! Reads kubeconfig files by kubectl's rules.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::access::Server;
use super::setting::{Section, as_text, invalid};
use super::user::{self, Plugins};
use super::{Error, RestConfig, impersonation};
use crate::base::file_error::{Action, OnPath};
use crate::base::limits;
use crate::base::tree::read_file;
use crate::base::yaml;
use crate::net::http::header::HeaderMap;
use crate::net::http::{Proxies, Tls, Trust};

/// One context of a kubeconfig, signed in.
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
    /// Merges `paths`: the first file to set a name wins, and missing files are passed over as
    /// long as one exists. Without a `name`, the current context is used. Runs its user's exec
    /// plugin, if there is one.
    pub fn load(paths: &[PathBuf], name: Option<&str>) -> Result<Self, Error> {
        Self::read(paths, name, Plugins::Run)
    }

    fn read(paths: &[PathBuf], name: Option<&str>, plugins: Plugins) -> Result<Self, Error> {
        let files = Files::read(paths)?;
        let name = files.context_name(name)?;
        let context = files.section("context", &name)?;
        let cluster = files.section("cluster", &context.required("cluster")?)?;
        let mut access = access_to(&cluster)?;
        match context.text("user")?.map(|user| files.section("user", &user)) {
            Some(Ok(user)) => {
                access.impersonation = impersonation::headers(&user)?;
                user::sign_in(&user, &cluster, plugins, &mut access)?;
            }
            // Over plain HTTP, as to `kubectl proxy`, kubectl needs no user.
            Some(Err(missing)) if access.server.endpoint.is_tls => return Err(missing),
            _ => {}
        }
        // By name, since the current context may be another by then.
        let paths = paths.to_vec();
        access.renew = Some(Box::new(move || Ok(Self::read(&paths, Some(&name), plugins)?.config)));
        Ok(Self { config: access, namespace: context.text("namespace")? })
    }
}

/// Never empty.
struct Files<'p>(Vec<(&'p Path, Json)>);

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

fn access_to(cluster: &Section) -> Result<RestConfig, Error> {
    let is_insecure = cluster.text("insecure-skip-tls-verify")?.is_some_and(|flag| flag == "true");
    let trust = match (cluster.data_or_file("certificate-authority")?, is_insecure) {
        (Some(_), true) => {
            return Err(
                cluster.invalid("has both a certificate authority and insecure-skip-tls-verify")
            );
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
        server: Server::parse(&url)
            .ok_or_else(|| cluster.invalid("has a server that is no http(s) URL"))?,
        authorization: None,
        impersonation: HeaderMap::new(),
        tls: Tls { trust, identity: None, server_name: cluster.text("tls-server-name")? },
        proxies: cluster.text("proxy-url")?.map_or_else(Proxies::from_environment, Proxies::always),
        renew: None,
    })
}
