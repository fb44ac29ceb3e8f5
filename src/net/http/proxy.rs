//! Which proxy serves a request, and how to speak to it.

use std::env;
use std::io::{Read, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;

use super::socks::{self, Login};
use super::{Endpoint, Error, Uri, no_proxy};

const MAX_REPLY_BYTES: usize = 16 << 10;
const SOCKS_PORT: u16 = 1080;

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
        let Some(url) = url else { return Ok(None) };
        let problem = "the proxy setting is no http://, https:// or socks5:// URL";
        Proxy::parse(url).map(Some).ok_or_else(|| Error::Setting(problem.to_owned()))
    }
}

pub struct Proxy {
    pub endpoint: Endpoint,
    is_socks: bool,
    login: Option<Login>,
}

impl Proxy {
    fn parse(url: &str) -> Option<Self> {
        let url = url.trim();
        let url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
        let url: Uri = url.parse().ok()?;
        let is_socks = matches!(url.scheme_str()?.to_lowercase().as_str(), "socks5" | "socks5h");
        let endpoint = if is_socks {
            Endpoint::of_any_scheme(&url, SOCKS_PORT, false)?
        } else {
            Endpoint::of(&url)?
        };
        let login = url.authority()?.as_str().rsplit_once('@').map(|(login, _)| {
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            let [user, password] = [user, password].map(|text| percent_decode_str(text).collect());
            Login { user, password }
        });
        Some(Self { endpoint, is_socks, login })
    }

    /// Whether it is handed each request for `target`, where it is otherwise asked for a tunnel.
    pub fn forwards_to(&self, target: &Endpoint) -> bool {
        !self.is_socks && !target.is_tls
    }

    pub fn open_tunnel(
        &self,
        wire: &mut (impl Read + Write),
        target: &Endpoint,
    ) -> Result<(), Error> {
        if self.is_socks {
            let connected = socks::connect(wire, &self.endpoint, self.login.as_ref(), target);
            return connected.map_err(|error| match error {
                Error::Connection(_) | Error::Timeout => self.unreachable(error),
                refusal => refusal,
            });
        }
        let request =
            format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{}\r\n", self.authorization());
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
        [method, origin.as_bytes(), path, self.authorization().as_bytes(), headers].concat()
    }

    pub fn unreachable(&self, reason: Error) -> Error {
        Error::ProxyUnreachable { proxy: self.endpoint.clone(), reason: Box::new(reason) }
    }

    /// A whole header line, or nothing.
    fn authorization(&self) -> String {
        let Some(Login { user, password }) = &self.login else { return String::new() };
        let encoded = BASE64_STANDARD.encode([user, &b":"[..], password].concat());
        format!("Proxy-Authorization: Basic {encoded}\r\n")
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
