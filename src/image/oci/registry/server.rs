//! What all repositories of one registry share: connections, retries and redirects.

use std::cell::RefCell;
use std::io;
use std::time::{Duration, Instant};

use super::{Error, Settings, certs_d};
use crate::base::limits;
use crate::base::tree::is_past_limit;
use crate::image::oci::{Event, Reference};
use crate::net::http::{self, Endpoint, Proxies, Request, Response, Timeouts, Trust, Uri, header};
use crate::net::retry::Retry;

const MAX_ATTEMPTS: usize = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(200);

pub struct Server {
    pub endpoint: Endpoint,
    /// Scheme, host and port.
    pub origin: String,
    pub http: http::Client,
    pub timeout: Duration,
    security: Security,
    health: RefCell<Health>,
    report: fn(Event),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Security {
    Verified,
    /// TLS with any certificate, or plain HTTP where there is none.
    Insecure,
    PlainHttp,
}

/// A registry that is down costs its retries once, and not again for each image.
enum Health {
    Good,
    /// Retries have failed, so each request gets one attempt until one succeeds.
    Failing,
    /// It gave no answer at all, and is asked nothing more.
    Unreachable(Error),
}

impl Server {
    pub fn new(
        reference: &Reference,
        security: Security,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let mut tls = certs_d::tls_config(&reference.registry, settings.ca_file.as_deref())?;
        if security == Security::Insecure {
            tls.trust = Trust::Anyone;
        }
        let host = reference.api_host();
        let (_, server) = parse_url(&format!("https://{host}"))?;
        let http = http::Client::new(&tls, Proxies::from_environment())
            .map_err(|error| Error::Transport { server, error })?;
        let Settings { timeout, report, .. } = *settings;
        let has_tls = match security {
            Security::Verified => true,
            Security::Insecure => speaks_tls(&http, host, timeout / 4),
            Security::PlainHttp => false,
        };
        let origin = format!("{}://{host}", if has_tls { "https" } else { "http" });
        let (_, endpoint) = parse_url(&origin)?;
        let health = RefCell::new(Health::Good);
        Ok(Self { endpoint, origin, http, timeout, security, health, report })
    }

    pub fn retrying<T>(
        &self,
        deadline: Instant,
        task: impl FnMut(Timeouts) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let max_attempts = match &*self.health.borrow() {
            Health::Good => MAX_ATTEMPTS,
            Health::Failing => 1,
            Health::Unreachable(error) => return Err(error.clone()),
        };
        let report =
            &|error: &dyn std::error::Error, pause| (self.report)(Event::Retry { error, pause });
        let timeout = self.timeout;
        let retry = Retry { timeout, max_attempts, first_pause: FIRST_PAUSE, report, wait: None };
        let result = retry.run_until(deadline, task);
        let has_given_up = matches!(result, Err(Error::GaveUp { .. }));
        self.health.replace(if has_given_up { Health::Failing } else { Health::Good });
        result
    }

    /// Records why a manifest or a config could not be had. A layer that keeps breaking off
    /// says less about the registry.
    pub fn record_failure(&self, error: &Error) {
        if let Error::GaveUp { last, .. } = error
            && matches!(**last, Error::Transport { .. })
        {
            self.health.replace(Health::Unreachable(error.clone()));
        }
    }

    /// Follows redirects, and sends `authorization` to the first server alone. Returns the last
    /// server, with its response.
    pub fn send(
        &self,
        request: &Request<&[u8]>,
        authorization: Option<&str>,
        timeouts: Timeouts,
    ) -> Result<(Endpoint, Response), Error> {
        let mut url = request.uri().to_string();
        let (_, first) = parse_url(&url)?;
        for _ in 0..=limits::MAX_REDIRECTS {
            let (uri, server) = parse_url(&url)?;
            if self.security == Security::Verified && !server.is_tls {
                return Err(Error::Downgrade(server));
            }
            let mut hop = request.clone();
            *hop.uri_mut() = uri.clone();
            if let Some(value) = authorization
                && server == first
            {
                let value = value.parse().map_err(|_| Error::NoToken(server.clone()))?;
                hop.headers_mut().insert(header::AUTHORIZATION, value);
            }
            let response = self
                .http
                .send(hop, timeouts)
                .map_err(|error| Error::Transport { server: server.clone(), error })?;
            let location = response.headers().get(header::LOCATION).and_then(|to| to.to_str().ok());
            // The only body that we send holds a secret, so it follows no redirect.
            let is_followed = response.status().is_redirection() && request.body().is_empty();
            match location {
                Some(location) if is_followed => url = resolve_location(&uri, location),
                _ => return Ok((server, response)),
            }
        }
        Err(Error::TooManyRedirects)
    }

    /// Why the body of a response did not arrive.
    pub fn interrupted(&self, error: io::Error) -> Error {
        let error = if is_past_limit(&error) {
            http::Error::TooLarge(limits::MAX_MANIFEST_BYTES)
        } else {
            http::Error::from_body(error)
        };
        Error::Transport { server: self.endpoint.clone(), error }
    }
}

fn speaks_tls(http: &http::Client, host: &str, timeout: Duration) -> bool {
    use http::Error::{ClientCertificate, Tls};
    let timeouts = Timeouts { idle: timeout, deadline: Instant::now() + timeout };
    let ping = Request::get(format!("https://{host}/v2/")).body(&[][..]);
    ping.is_ok_and(|ping| {
        matches!(http.send(ping, timeouts), Ok(_) | Err(Tls(_) | ClientCertificate))
    })
}

fn parse_url(url: &str) -> Result<(Uri, Endpoint), Error> {
    let uri = url.parse().map_err(|_| Error::BadUrl)?;
    let endpoint = Endpoint::from_url(&uri).ok_or(Error::BadUrl)?;
    Ok((uri, endpoint))
}

/// Where a `Location` header leads from `base`.
fn resolve_location(base: &Uri, location: &str) -> String {
    let scheme = base.scheme_str().unwrap_or_default();
    let origin = format!("{scheme}://{}", base.authority().map_or("", |host| host.as_str()));
    let has_scheme = location.split(['/', '?']).next().is_some_and(|start| start.contains(':'));
    match location.as_bytes() {
        _ if has_scheme => location.to_owned(),
        [b'/', b'/', ..] => format!("{scheme}:{location}"),
        [b'/', ..] => format!("{origin}{location}"),
        [b'?', ..] => format!("{origin}{}{location}", base.path()),
        _ => format!("{origin}{}{location}", base.path().trim_end_matches(|last| last != '/')),
    }
}
