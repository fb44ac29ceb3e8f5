//! Which proxy serves a request, and how to speak to it.

use std::env;
use std::io::{Read, Write};
use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use ipnet::IpNet;
use percent_encoding::percent_decode_str;

use super::socks::{self, UserInfo};
use super::{Endpoint, Error, Uri};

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
        if self.no_proxy.as_ref().is_some_and(|rules| excludes(rules, target)) {
            return Ok(None);
        }
        let url = if target.is_tls { &self.for_https } else { &self.for_http };
        let Some(url) = url else { return Ok(None) };
        let problem = "the proxy setting is not an http://, https:// or socks5:// URL";
        Proxy::parse(url).map(Some).ok_or_else(|| Error::Setting(problem.to_owned()))
    }
}

pub struct Proxy {
    pub endpoint: Endpoint,
    is_socks: bool,
    user_info: Option<UserInfo>,
}

impl Proxy {
    fn parse(url: &str) -> Option<Self> {
        let url = url.trim();
        let url = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
        let url: Uri = url.parse().ok()?;
        let is_socks = matches!(url.scheme_str()?.to_lowercase().as_str(), "socks5" | "socks5h");
        let endpoint = if is_socks {
            Endpoint::with_default_port(&url, SOCKS_PORT, false)?
        } else {
            Endpoint::from_url(&url)?
        };
        let user_info = url.authority()?.as_str().rsplit_once('@').map(|(user_info, _)| {
            let (user, password) = user_info.split_once(':').unwrap_or((user_info, ""));
            let [user, password] = [user, password].map(|text| percent_decode_str(text).collect());
            UserInfo { user, password }
        });
        Some(Self { endpoint, is_socks, user_info })
    }

    /// Whether it forwards each request for `target`, instead of opening a tunnel.
    pub fn forwards_to(&self, target: &Endpoint) -> bool {
        !self.is_socks && !target.is_tls
    }

    pub fn open_tunnel(
        &self,
        stream: &mut (impl Read + Write),
        target: &Endpoint,
    ) -> Result<(), Error> {
        if self.is_socks {
            let connected = socks::connect(stream, &self.endpoint, self.user_info.as_ref(), target);
            return connected.map_err(|error| match error {
                Error::Connection(_) | Error::Timeout => self.unreachable(error),
                refusal => refusal,
            });
        }
        let request =
            format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{}\r\n", self.authorization());
        match request_tunnel(stream, &request).map_err(|reason| self.unreachable(reason))? {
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
        let Some(UserInfo { user, password }) = &self.user_info else { return String::new() };
        let encoded = BASE64_STANDARD.encode([user, &b":"[..], password].concat());
        format!("Proxy-Authorization: Basic {encoded}\r\n")
    }
}

/// Sends a request and returns the reply's status.
fn request_tunnel(stream: &mut (impl Read + Write), request: &str) -> Result<u16, Error> {
    stream.write_all(request.as_bytes())?;
    stream.flush()?;
    let mut reply = Vec::new();
    // One byte at a time: what follows the reply belongs to the tunnel.
    while !reply.ends_with(b"\r\n\r\n") && !reply.ends_with(b"\n\n") {
        if reply.len() == MAX_REPLY_BYTES {
            return Err(Error::TooLarge(MAX_REPLY_BYTES as u64));
        }
        let mut byte = [0];
        stream.read_exact(&mut byte)?;
        reply.extend(byte);
    }
    let status = String::from_utf8_lossy(&reply).split_whitespace().nth(1).map(str::parse);
    status.and_then(Result::ok).ok_or_else(|| Error::NotHttp("no status line".to_owned()))
}

/// Applies `NO_PROXY` by the rules of Go's `httpproxy` package, which clusters are set up for.
fn excludes(no_proxy: &str, target: &Endpoint) -> bool {
    let mut rules = no_proxy.split(',').map(|rule| rule.trim().to_ascii_lowercase());
    target.is_loopback() || rules.any(|rule| rule_matches(&rule, target))
}

fn rule_matches(rule: &str, target: &Endpoint) -> bool {
    if rule == "*" {
        return true;
    }
    if let Ok(network) = rule.parse::<IpNet>() {
        return target.ip().is_some_and(|ip| network.contains(&ip));
    }
    let (host, port) = split_port(rule);
    if host.is_empty() || !(port.is_empty() || port == target.port.to_string()) {
        return false;
    }
    match (host.parse::<IpAddr>(), target.ip()) {
        (Ok(excluded), ip) => ip == Some(excluded.to_canonical()),
        (Err(_), Some(_)) => false,
        (Err(_), None) => match host.strip_prefix("*.").or_else(|| host.strip_prefix('.')) {
            Some(domain) => is_subdomain(&target.host, domain),
            None => target.host == host || is_subdomain(&target.host, host),
        },
    }
}

fn split_port(rule: &str) -> (&str, &str) {
    let bracketed = rule.strip_prefix('[').and_then(|rest| rest.split_once("]:"));
    let plain = || rule.split_once(':').filter(|(_, port)| !port.contains(':'));
    bracketed.or_else(plain).unwrap_or((rule, ""))
}

fn is_subdomain(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|labels| labels.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_follows_go() {
        for (rules, url, expected) in [
            ("", "https://localhost", true),
            ("", "https://127.8.0.1", true),
            ("", "https://[::1]:6443", true),
            ("", "https://example.com", false),
            ("*", "https://example.com", true),
            ("a, 192.0.2.0/24", "https://192.0.2.1", true),
            ("192.0.2.0/25", "https://192.0.2.200", false),
            ("2001:db8::/32", "https://[2001:db8::1]", true),
            ("2001:db8::1", "https://[2001:DB8:0::1]", true),
            ("[2001:db8::1]:443", "https://[2001:db8::1]", true),
            ("192.0.2.1:80", "https://192.0.2.1", false),
            (".2.1", "https://192.0.2.1", false),
            ("Example.com", "https://example.COM", true),
            ("example.com", "https://api.example.com", true),
            ("example.com", "https://badexample.com", false),
            (".example.com", "https://example.com", false),
            ("*.example.com:443", "https://api.example.com", true),
            (":443,,", "https://example.com", false),
        ] {
            let target = Endpoint::from_url(&url.parse().unwrap()).unwrap();
            assert_eq!(excludes(rules, &target), expected, "{rules} {url}");
        }
    }
}
