//! Where the API server is, and how we sign in.

use std::env;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::Error;
use crate::base::file_error::{Action, OnPath};
use crate::base::limits;
use crate::base::text;
use crate::base::tree::read_file;
use crate::net::http::header::HeaderMap;
use crate::net::http::{Endpoint, Proxies, Tls, Trust, Uri};

pub const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// It has no `Debug`, so that the token cannot slip into a message.
pub struct RestConfig {
    pub server: Server,
    pub authorization: Option<Authorization>,
    /// The headers that name whom we act as.
    pub impersonation: HeaderMap,
    pub tls: Tls,
    pub proxies: Proxies,
    /// Signs in anew, for a run that outlasts its credentials.
    pub renew: Option<Box<dyn Fn() -> Result<Self, Error>>>,
}

/// The two words of that header.
#[derive(PartialEq)]
pub struct Authorization {
    pub scheme: &'static str,
    pub secret: String,
}

pub struct Server {
    /// Scheme, host, port and any path prefix, with no trailing slash.
    pub url: String,
    pub endpoint: Endpoint,
}

impl Server {
    pub fn parse(url: &str) -> Option<Self> {
        let url: Uri = url.trim().parse().ok()?;
        let endpoint = Endpoint::of(&url)?;
        let prefix = url.path().trim_end_matches('/');
        Some(Self { url: format!("{}://{endpoint}{prefix}", url.scheme_str()?), endpoint })
    }
}

impl RestConfig {
    /// The service account that the kubelet mounts into a pod.
    pub fn in_cluster() -> Result<Self, Error> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let (host, port) =
            (variable("KUBERNETES_SERVICE_HOST"), variable("KUBERNETES_SERVICE_PORT"));
        let (host, port) = host.zip(port).ok_or(Error::NotInCluster)?;
        let is_bare_ipv6 = host.contains(':') && !host.starts_with('[');
        let address =
            if is_bare_ipv6 { format!("[{host}]:{port}") } else { format!("{host}:{port}") };
        let server =
            Server::parse(&format!("https://{address}")).ok_or(Error::BadService(address))?;

        let mounted = |name| {
            let path = Path::new(SERVICE_ACCOUNT).join(name);
            let content = read_file(&path, limits::SETTINGS_BYTES);
            content.on(Action::Read, &path).map_err(Error::ServiceAccount)
        };
        Ok(Self {
            server,
            authorization: Some(Authorization::bearer(&mounted("token")?)?),
            impersonation: HeaderMap::new(),
            tls: Tls { trust: Trust::Only(mounted("ca.crt")?), ..Tls::default() },
            proxies: Proxies::from_environment(),
            renew: Some(Box::new(Self::in_cluster)),
        })
    }
}

impl Authorization {
    /// From the token in a file or a field, which has to be fit for a header.
    pub fn bearer(bytes: &[u8]) -> Result<Self, Error> {
        let text = text::decode(bytes).map_err(|_| Error::BadToken)?;
        let token = text.trim();
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::BadToken);
        }
        Ok(Self { scheme: "Bearer", secret: token.to_owned() })
    }

    pub fn basic(user: &str, password: &str) -> Self {
        Self { scheme: "Basic", secret: BASE64_STANDARD.encode(format!("{user}:{password}")) }
    }
}
