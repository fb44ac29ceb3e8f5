//! Requests to a registry: retries, redirects, and the answer to a 401.

use std::cell::RefCell;
use std::io;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::Duration;

use super::challenge::Challenge;
use super::credentials::Login;
use super::sign_in::{self, Pass};
use super::{Error, Settings};
use crate::file_error::{Action, OnPath};
use crate::http::{
    self, Endpoint, Patience, Proxies, Request, Response, StatusCode, Tls, Trust, Uri, header,
};
use crate::limits;
use crate::oci::document::{IMAGE_TYPES, INDEX_TYPES};
use crate::oci::{Event, Reference};
use crate::tree::{is_past_limit, read_file};

const PATIENCE: Patience = Patience { silence: Duration::from_secs(30), deadline: None };
const ATTEMPTS: usize = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// A registry that asks for more has a quota that waiting here will not outlast.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub struct Session {
    pub reference: Reference,
    endpoint: Endpoint,
    /// The repository's URL, with a slash at its end.
    base: String,
    http: http::Client,
    auth_file: Option<PathBuf>,
    pass: RefCell<Option<Pass>>,
    report: fn(Event),
}

impl Session {
    pub fn new(reference: &Reference, settings: &Settings) -> Result<Self, Error> {
        let scheme = if settings.plain_http { "http" } else { "https" };
        let base = format!("{scheme}://{}/v2/{}/", reference.api_host(), reference.repository);
        let (_, endpoint) = parse_url(&base)?;
        let trust = match &settings.ca_file {
            Some(path) => {
                Trust::Also(read_file(path, limits::SETTINGS_BYTES).on(Action::Read, path)?)
            }
            None => Trust::System,
        };
        let http = http::Client::new(&Tls { trust, ..Tls::default() }, Proxies::from_environment())
            .map_err(|error| Error::Transport { server: endpoint.clone(), error })?;
        let (auth_file, report) = (settings.auth_file.clone(), settings.report);
        let (reference, pass) = (reference.clone(), RefCell::default());
        Ok(Self { reference, endpoint, base, http, auth_file, pass, report })
    }

    pub fn retrying<T>(&self, mut task: impl FnMut() -> Result<T, Error>) -> Result<T, Error> {
        let mut backoff = FIRST_PAUSE;
        let mut attempts = 0;
        loop {
            attempts += 1;
            let error = match task() {
                Err(error) if error.is_transient() => error,
                result => return result,
            };
            let pause = backoff.max(error.retry_after().unwrap_or_default());
            if attempts == ATTEMPTS || pause > LONGEST_PAUSE {
                return Err(Error::GaveUp { last: Box::new(error), attempts });
            }
            (self.report)(Event::Retry { error: &error, pause });
            sleep(pause);
            backoff *= 2;
        }
    }

    /// Asks for a path of the repository from `offset` on. A pass that has expired is renewed.
    pub fn get(&self, path: &str, offset: u64) -> Result<Response, Error> {
        let url = format!("{}{path}", self.base);
        let accept = [INDEX_TYPES, IMAGE_TYPES].concat().join(", ");
        let mut request = Request::get(parse_url(&url)?.0).header(header::ACCEPT, accept);
        if offset > 0 {
            request = request.header(header::RANGE, format!("bytes={offset}-"));
        }
        let request = request.body(&[][..]).map_err(|_| Error::BadUrl)?;
        let send = || {
            self.send(&request, self.pass.borrow().as_ref().and_then(|pass| pass.header.as_deref()))
        };

        let (mut server, mut response) = send()?;
        if server == self.endpoint
            && response.status() == StatusCode::UNAUTHORIZED
            && let Some(challenge) = Challenge::of(&response)
        {
            let login = Login::find(&self.reference, self.auth_file.as_deref())?;
            self.pass.replace(Some(sign_in::answer(self, &challenge, login)?));
            (server, response) = send()?;
        }
        if response.status().is_success() {
            return Ok(response);
        }
        let pass = self.pass.borrow();
        let is_registry = server == self.endpoint;
        let error =
            Error::refusal(server, response, pass.as_ref().map_or(&[], |pass| &pass.secrets));
        Err(match &*pass {
            Some(pass) if is_registry => error.despite(&pass.origin),
            _ => error,
        })
    }

    /// Follows redirects, and shows `authorization` to the first server alone. Returns the last.
    pub fn send(
        &self,
        request: &Request<&[u8]>,
        authorization: Option<&str>,
    ) -> Result<(Endpoint, Response), Error> {
        let mut url = request.uri().to_string();
        let (_, first) = parse_url(&url)?;
        for _ in 0..=limits::REDIRECTS {
            let (uri, server) = parse_url(&url)?;
            if self.endpoint.is_tls && !server.is_tls {
                return Err(Error::Downgrade(server));
            }
            let mut hop = request.clone();
            *hop.uri_mut() = uri.clone();
            if let Some(value) = authorization.filter(|_| server == first) {
                let value = value.parse().map_err(|_| Error::NoToken(server.clone()))?;
                hop.headers_mut().insert(header::AUTHORIZATION, value);
            }
            let response = (self.http.send(hop, PATIENCE))
                .map_err(|error| Error::Transport { server: server.clone(), error })?;
            let location = response.headers().get(header::LOCATION).and_then(|to| to.to_str().ok());
            match location {
                // A body is a form with a secret in it.
                Some(location)
                    if response.status().is_redirection() && request.body().is_empty() =>
                {
                    url = joined(&uri, location);
                }
                _ => return Ok((server, response)),
            }
        }
        Err(Error::TooManyRedirects)
    }

    /// Why the body of a response did not arrive.
    pub fn interrupted(&self, error: io::Error) -> Error {
        let error = if is_past_limit(&error) {
            http::Error::TooLarge(limits::MANIFEST_BYTES)
        } else {
            http::Error::of_body(error)
        };
        Error::Transport { server: self.endpoint.clone(), error }
    }
}

fn parse_url(url: &str) -> Result<(Uri, Endpoint), Error> {
    let uri = url.parse().map_err(|_| Error::BadUrl)?;
    let endpoint = Endpoint::of(&uri).ok_or(Error::BadUrl)?;
    Ok((uri, endpoint))
}

/// Where a `Location` header leads from `base`.
fn joined(base: &Uri, location: &str) -> String {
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
