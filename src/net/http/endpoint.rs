//! The host and port that a URL points at.

use std::fmt;
use std::net::IpAddr;

use super::Uri;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Endpoint {
    /// In lower case, and an IPv6 address without its brackets.
    pub host: String,
    pub port: u16,
    pub is_tls: bool,
}

impl Endpoint {
    /// `None` unless it is an `http` or `https` URL with a host and a valid port.
    pub fn from_url(url: &Uri) -> Option<Self> {
        match url.scheme_str()? {
            "https" => Self::with_default_port(url, 443, true),
            "http" => Self::with_default_port(url, 80, false),
            _ => None,
        }
    }

    pub(super) fn with_default_port(url: &Uri, default_port: u16, is_tls: bool) -> Option<Self> {
        let host = url.host().filter(|host| !host.is_empty())?;
        let port = match url.authority()?.as_str().rsplit('@').next()?.strip_prefix(host)? {
            "" | ":" => default_port,
            _ => url.port_u16()?,
        };
        Some(Self { host: host.trim_matches(['[', ']']).to_ascii_lowercase(), port, is_tls })
    }

    pub fn ip(&self) -> Option<IpAddr> {
        self.host.parse().ok().map(|ip: IpAddr| ip.to_canonical())
    }

    pub fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.ip().is_some_and(|ip| ip.is_loopback())
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port, .. } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}
