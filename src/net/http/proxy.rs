//! Which proxy serves a request, and how to speak to it.

use std::env;
use std::io::{Read, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;

use super::{Endpoint, Error, Uri, no_proxy};

const MAX_REPLY_BYTES: usize = 16 << 10;

/// It has no `Debug`, because a proxy's URL may hold a password.
#[derive(Clone, Default)]
pub struct Proxies {
    for_http: Option<String>,
    for_https: Option<String>,
    /// `None` when even loopback goes through the proxy.
    no_proxy: Option<String>,
}

impl Proxies {
    pub fn from_environment() -> Self {
        let variable = |name: &str| {
            let mut values = [name, &name.to_ascii_lowercase()].map(env::var).into_iter().flatten();
            values.find(|value| !value.is_empty())
        };
        Self {
            for_http: variable("HTTP_PROXY"),
            for_https: variable("HTTPS_PROXY"),
            no_proxy: Some(variable("NO_PROXY").unwrap_or_default()),
        }
    }

    /// One proxy for everything, as a kubeconfig's `proxy-url` asks.
    pub fn always(url: String) -> Self {
        Self { for_http: Some(url.clone()), for_https: Some(url), no_proxy: None }
    }

    pub fn for_target(&self, target: &Endpoint) -> Result<Option<Proxy>, Error> {
        if self.no_proxy.as_ref().is_some_and(|rules| no_proxy::excludes(rules, target)) {
            return Ok(None);
        }
        let url = if target.is_tls { &self.for_https } else { &self.for_http };
        url.as_deref().map(Proxy::parse).transpose()
    }
}

pub struct Proxy {
    pub endpoint: Endpoint,
    /// A whole header line, or nothing.
    authorization: String,
}

impl Proxy {
    fn parse(url: &str) -> Result<Self, Error> {
        let url = url.trim();
        let url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
        let parsed = url.parse::<Uri>().ok().and_then(|url| Some((Endpoint::of(&url)?, url)));
        let (endpoint, url) = parsed.ok_or_else(|| {
            Error::Setting("the proxy setting is not an http:// or https:// URL".to_owned())
        })?;
        let user = url.authority().and_then(|authority| authority.as_str().rsplit_once('@'));
        let authorization = user.map_or_else(String::new, |(user, _)| {
            let separator = if user.contains(':') { "" } else { ":" };
            let decoded: Vec<_> = percent_decode_str(user).chain(separator.bytes()).collect();
            format!("Proxy-Authorization: Basic {}\r\n", BASE64_STANDARD.encode(decoded))
        });
        Ok(Self { endpoint, authorization })
    }

    /// Asks for a tunnel to `target`, as TLS needs.
    pub fn open_tunnel(
        &self,
        wire: &mut (impl Read + Write),
        target: &Endpoint,
    ) -> Result<(), Error> {
        let request =
            format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{}\r\n", self.authorization);
        match exchange(wire, &request).map_err(|reason| self.unreachable(reason))? {
            200..300 => Ok(()),
            status => Err(Error::ProxyRefused { proxy: self.endpoint.clone(), status }),
        }
    }

    /// Readdresses the start of a plain HTTP request, which proxies forward instead of tunnelling.
    pub fn forwarded(&self, request: &[u8], target: &Endpoint) -> Vec<u8> {
        let after = |byte| request.iter().position(|&found| found == byte).map_or(0, |at| at + 1);
        let (line, headers) = request.split_at(after(b'\n'));
        let (method, path) = line.split_at(after(b' ').min(line.len()));
        let origin = format!("http://{target}");
        [method, origin.as_bytes(), path, self.authorization.as_bytes(), headers].concat()
    }

    pub fn unreachable(&self, reason: Error) -> Error {
        Error::ProxyUnreachable { proxy: self.endpoint.clone(), reason: Box::new(reason) }
    }
}

/// Sends a request and returns the reply's status.
fn exchange(wire: &mut (impl Read + Write), request: &str) -> Result<u16, Error> {
    wire.write_all(request.as_bytes())?;
    wire.flush()?;
    let mut reply = Vec::new();
    // One byte at a time: what follows the reply belongs to the tunnel.
    while !reply.ends_with(b"\r\n\r\n") && !reply.ends_with(b"\n\n") {
        if reply.len() == MAX_REPLY_BYTES {
            return Err(Error::TooLarge(MAX_REPLY_BYTES as u64));
        }
        let mut byte = [0];
        wire.read_exact(&mut byte)?;
        reply.extend(byte);
    }
    let status = String::from_utf8_lossy(&reply).split_whitespace().nth(1).map(str::parse);
    status.and_then(Result::ok).ok_or_else(|| Error::NotHttp("no status line".to_owned()))
}
