//! Requests to one API server.

use std::cell::{Cell, RefCell};

use serde_json::Value as Json;

use super::config::Authorization;
use super::protobuf::Message;
use super::{Error, RestConfig};
use crate::base::credentials::masked;
use crate::base::{limits, text};
use crate::net::http::{self, Endpoint, Method, Request, Response, Timeouts, header};

pub(super) const JSON: &str = "application/json";
const MAX_MESSAGE_BYTES: usize = 1000;
/// A larger response is not parsed an extra time to see whether it is a `Status`.
const MAX_STATUS_BYTES: usize = 16 << 10;

pub(super) struct ApiRequest<'r> {
    pub method: Method,
    pub path: &'r str,
    pub accept: &'r str,
    pub body: Option<Body>,
}

pub(super) struct Body {
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

pub(super) struct ApiResponse {
    pub body: Vec<u8>,
    /// The texts of its `Warning` headers.
    pub warnings: Vec<String>,
}

pub struct Client {
    transport: RefCell<Transport>,
}

/// One set of credentials, and the connections that were made with it.
struct Transport {
    config: RestConfig,
    http: http::Client,
    /// The server has accepted the credentials, so a 401 means that they have expired.
    was_accepted: Cell<bool>,
}

impl Client {
    pub fn new(config: RestConfig) -> Result<Self, Error> {
        Ok(Self { transport: RefCell::new(Transport::new(config)?) })
    }

    pub fn server(&self) -> Endpoint {
        self.transport.borrow().config.server.endpoint.clone()
    }

    pub(super) fn unexpected(&self, expected: &'static str) -> Error {
        Error::Unexpected { server: self.server(), expected }
    }

    pub(super) fn get(
        &self,
        path: &str,
        accept: &str,
        timeouts: Timeouts,
    ) -> Result<Vec<u8>, Error> {
        Ok(self.send(&ApiRequest { method: Method::GET, path, accept, body: None }, timeouts)?.body)
    }

    /// After a 401, tries once more if the credentials can be renewed.
    pub(super) fn send(
        &self,
        request: &ApiRequest,
        timeouts: Timeouts,
    ) -> Result<ApiResponse, Error> {
        let response = self.transport.borrow().send(request, timeouts);
        if response.as_ref().is_err_and(|error| error.status() == Some(401))
            && self.transport.borrow_mut().renew()?
        {
            return self.transport.borrow().send(request, timeouts);
        }
        response
    }
}

impl Transport {
    fn new(config: RestConfig) -> Result<Self, Error> {
        let http = http::Client::new(&config.tls, config.proxies.clone())
            .map_err(|error| Error::Transport { server: config.server.endpoint.clone(), error })?;
        Ok(Self { config, http, was_accepted: Cell::new(false) })
    }

    /// `false` unless the credentials were good once, and there are new ones for the same server.
    fn renew(&mut self) -> Result<bool, Error> {
        let old = &self.config;
        let (true, Some(renew)) = (self.was_accepted.take(), &old.renew) else { return Ok(false) };
        let new = renew()?;
        let is_new = new.authorization != old.authorization || new.tls.identity != old.tls.identity;
        if !is_new || new.server.url != old.server.url {
            return Ok(false);
        }
        *self = Self::new(new)?;
        Ok(true)
    }

    fn send(&self, request: &ApiRequest, timeouts: Timeouts) -> Result<ApiResponse, Error> {
        let ApiRequest { method, path, accept, body } = request;
        let server = &self.config.server.endpoint;
        let failed = |error| Error::Transport { server: server.clone(), error };
        let url = format!("{}{path}", self.config.server.url);
        let mut request =
            Request::builder().method(method).uri(url).header(header::ACCEPT, *accept);
        if let Some(Authorization { scheme, secret }) = &self.config.authorization {
            request = request.header(header::AUTHORIZATION, format!("{scheme} {secret}"));
        }
        for (name, value) in &self.config.impersonation {
            request = request.header(name, value);
        }
        if let Some(body) = body {
            request = request.header(header::CONTENT_TYPE, body.media_type);
        }
        let request = request
            .body(body.as_ref().map_or(&[][..], |body| &body.bytes))
            .map_err(|error| failed(http::Error::Setting(error.to_string())))?;
        let mut response = self.http.send(request, timeouts).map_err(failed)?;
        let body = http::read_body(&mut response, limits::MAX_RESPONSE_BYTES);
        let status = response.status();
        if !status.is_success() {
            return Err(self.status_error(&response, &body.unwrap_or_default()));
        }
        self.was_accepted.set(true);
        let body = body.map_err(failed)?;
        // A log may hold anything.
        if *accept != "*/*" && is_failure(&body) {
            let message = self.sanitize(status_message(&body).unwrap_or_default());
            return Err(Error::FailureInBody { server: server.clone(), status, message });
        }
        let headers = response.headers().get_all(header::WARNING).iter();
        let texts = headers.filter_map(|header| warning_text(header.as_bytes()));
        Ok(ApiResponse { body, warnings: texts.map(|text| self.sanitize(text)).collect() })
    }

    fn status_error(&self, response: &Response, body: &[u8]) -> Error {
        let (server, status) = (self.config.server.endpoint.clone(), response.status());
        let message = status_message(body);
        // Plain HTTP has no tunnel, so a proxy's refusal looks like any other response.
        if message.is_none()
            && let Ok(Some(proxy)) = self.config.proxies.for_target(&server)
            && proxy.forwards_to(&server)
        {
            return Error::ProxyAnswered { server, proxy: proxy.endpoint, status };
        }
        let message = message.unwrap_or_else(|| String::from_utf8_lossy(body).trim().to_owned());
        let message = self.sanitize(message);
        Error::Refused { server, status, message, retry_in: http::retry_after(response) }
    }

    /// Masks the credentials in a server's message, and bounds its length.
    fn sanitize(&self, mut message: String) -> String {
        if let Some(authorization) = &self.config.authorization {
            message = message.replace(&authorization.secret, "[token]");
        }
        if message.is_empty() {
            message.push_str("no message");
        }
        text::shortened(&masked(&message), MAX_MESSAGE_BYTES).into_owned()
    }
}

/// Whether a body is a `Status` of failure, which a gateway may pass on with a status of 200.
fn is_failure(body: &[u8]) -> bool {
    body.len() <= MAX_STATUS_BYTES
        && serde_json::from_slice::<Json>(body)
            .is_ok_and(|object| object["kind"] == "Status" && object["status"] != "Success")
}

/// The API server writes each as `299 - "TEXT"`, and escapes as JSON does.
fn warning_text(header: &[u8]) -> Option<String> {
    serde_json::from_slice(header.strip_prefix(b"299 - ")?).ok()
}

/// The message of a `Status`, in either encoding.
fn status_message(body: &[u8]) -> Option<String> {
    const MESSAGE: u64 = 3;
    if let Some((_, status)) = Message::from_body(body) {
        return Some(String::from_utf8_lossy(status.get(MESSAGE)?).into_owned());
    }
    serde_json::from_slice::<Json>(body).ok()?["message"].as_str().map(str::to_owned)
}
