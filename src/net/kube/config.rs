//! Where the API server is and how to authenticate to it, like client-go's `rest.Config`.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Error;
use crate::base::text;
use crate::net::http::header::HeaderMap;
use crate::net::http::{Endpoint, Proxies, TlsConfig, Trust, Uri};
use crate::net::settings;

pub const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// It has no `Debug`, so that the token cannot leak into a message.
pub struct RestConfig {
    pub server: ServerUrl,
    pub authorization: Option<Authorization>,
    /// The `Impersonate-*` headers.
    pub impersonation: HeaderMap,
    pub tls: TlsConfig,
    pub proxies: Proxies,
    /// Loads the credentials again, for a run that outlasts them.
    pub renew: Option<Box<dyn Fn() -> Result<Self, Error>>>,
}

/// The value of the `Authorization` header.
#[derive(PartialEq)]
pub struct Authorization {
    pub scheme: &'static str,
    pub secret: String,
}

pub struct ServerUrl {
    /// Scheme, host, port and any path prefix, with no trailing slash.
    pub url: String,
    pub endpoint: Endpoint,
}

impl ServerUrl {
    pub fn parse(url: &str) -> Option<Self> {
        let url: Uri = url.trim().parse().ok()?;
        let endpoint = Endpoint::from_url(&url)?;
        let prefix = url.path().trim_end_matches('/');
        Some(Self { url: format!("{}://{endpoint}{prefix}", url.scheme_str()?), endpoint })
    }
}

impl RestConfig {
    /// The service account that the kubelet mounts into a pod.
    pub fn in_cluster() -> Result<Self, Error> {
        let variable = |name| settings::variable(name)?.into_string().ok();
        let host = variable("KUBERNETES_SERVICE_HOST").ok_or(Error::NotInCluster)?;
        let port = variable("KUBERNETES_SERVICE_PORT").ok_or(Error::NotInCluster)?;
        let is_bare_ipv6 = host.contains(':') && !host.starts_with('[');
        let address =
            if is_bare_ipv6 { format!("[{host}]:{port}") } else { format!("{host}:{port}") };
        let server =
            ServerUrl::parse(&format!("https://{address}")).ok_or(Error::BadService(address))?;

        let directory = Path::new(SERVICE_ACCOUNT);
        let mounted = |name| settings::read(&directory.join(name)).map_err(Error::ServiceAccount);
        Ok(Self {
            server,
            authorization: Some(Authorization::bearer(&mounted("token")?)?),
            impersonation: HeaderMap::new(),
            tls: TlsConfig { trust: Trust::Only(mounted("ca.crt")?), ..TlsConfig::default() },
            proxies: Proxies::from_environment(),
            renew: Some(Box::new(Self::in_cluster)),
        })
    }
}

impl Authorization {
    /// From the token in a file or a field, which has to be valid in a header.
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
