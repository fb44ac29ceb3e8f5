//! Requests to one API server.

use std::cell::{Cell, RefCell};

use serde_json::Value as Json;

use super::access::Authorization;
use super::protobuf::Message;
use super::{Error, RestConfig};
use crate::base::credentials::masked;
use crate::base::limits;
use crate::base::text;
use crate::net::http::{self, Endpoint, Method, Request, Response, Timeouts, header};

pub(super) const JSON: &str = "application/json";
const MAX_MESSAGE_BYTES: usize = 1000;
/// A larger answer is not parsed an extra time to see whether it is a `Status`.
const MAX_STATUS_BYTES: usize = 16 << 10;

pub(super) struct Body {
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

pub(super) struct Answer {
    pub body: Vec<u8>,
    /// The texts of its `Warning` headers.
    pub warnings: Vec<String>,
}

pub struct Client {
    session: RefCell<Session>,
}

/// One sign-in, and the connections that were made with it.
struct Session {
    access: RestConfig,
    http: http::Client,
    /// The server has taken its credentials, so a 401 means that they have run out.
    was_accepted: Cell<bool>,
}

impl Client {
    pub fn new(access: RestConfig) -> Result<Self, Error> {
        Ok(Self { session: RefCell::new(Session::new(access)?) })
    }

    pub fn server(&self) -> Endpoint {
        self.session.borrow().server()
    }

    pub(super) fn exchange(
        &self,
        method: Method,
        path: &str,
        accept: &str,
        body: Option<&Body>,
        timeouts: Timeouts,
    ) -> Result<Vec<u8>, Error> {
        Ok(self.answer(method, path, accept, body, timeouts)?.body)
    }

    pub(super) fn answer(
        &self,
        method: Method,
        path: &str,
        accept: &str,
        body: Option<&Body>,
        timeouts: Timeouts,
    ) -> Result<Answer, Error> {
        let ask = || self.session.borrow().answer(method.clone(), path, accept, body, timeouts);
        let answer = ask();
        if answer.as_ref().is_err_and(|error| error.status() == Some(401)) {
            let renewed = self.session.borrow().renewed()?;
            if let Some(session) = renewed {
                self.session.replace(session);
                return ask();
            }
        }
        answer
    }
}

impl Session {
    fn new(access: RestConfig) -> Result<Self, Error> {
        let http = http::Client::new(&access.tls, access.proxies.clone());
        let http = http
            .map_err(|error| Error::Transport { server: access.server.endpoint.clone(), error })?;
        Ok(Self { access, http, was_accepted: Cell::new(false) })
    }

    fn server(&self) -> Endpoint {
        self.access.server.endpoint.clone()
    }

    /// `None` unless the credentials were good once, and there are new ones for the same server.
    fn renewed(&self) -> Result<Option<Self>, Error> {
        let old = &self.access;
        let (true, Some(renew)) = (self.was_accepted.take(), &old.renew) else {
            return Ok(None);
        };
        let new = renew()?;
        let is_new = new.authorization != old.authorization || new.tls.identity != old.tls.identity;
        if !is_new || new.server.url != old.server.url {
            return Ok(None);
        }
        Self::new(new).map(Some)
    }

    fn answer(
        &self,
        method: Method,
        path: &str,
        accept: &str,
        body: Option<&Body>,
        timeouts: Timeouts,
    ) -> Result<Answer, Error> {
        let failed = |error| Error::Transport { server: self.server(), error };
        let url = format!("{}{path}", self.access.server.url);
        let mut request = Request::builder().method(method).uri(url).header(header::ACCEPT, accept);
        if let Some(Authorization { scheme, secret }) = &self.access.authorization {
            request = request.header(header::AUTHORIZATION, format!("{scheme} {secret}"));
        }
        for (name, value) in &self.access.impersonation {
            request = request.header(name, value);
        }
        if let Some(body) = body {
            request = request.header(header::CONTENT_TYPE, body.media_type);
        }
        let request = request
            .body(body.map_or(&[][..], |body| &body.bytes))
            .map_err(|error| failed(http::Error::Setting(error.to_string())))?;
        let mut response = self.http.send(request, timeouts).map_err(failed)?;
        let answer = http::read_body(&mut response, limits::RESPONSE_BYTES);
        let status = response.status();
        if !status.is_success() {
            return Err(self.refusal(&response, &answer.unwrap_or_default()));
        }
        self.was_accepted.set(true);
        let answer = answer.map_err(failed)?;
        // A log may hold anything.
        if accept != "*/*" && is_failure(&answer) {
            let message = self.quoted(status_message(&answer).unwrap_or_default());
            return Err(Error::FailureInBody { server: self.server(), status, message });
        }
        let headers = response.headers().get_all(header::WARNING).iter();
        let texts = headers.filter_map(|header| warning_text(header.as_bytes()));
        Ok(Answer { body: answer, warnings: texts.map(|text| self.quoted(text)).collect() })
    }

    fn refusal(&self, response: &Response, body: &[u8]) -> Error {
        let (server, status) = (self.server(), response.status());
        let own_words = status_message(body);
        // Plain HTTP has no tunnel, so a proxy's refusal looks like any other response.
        if own_words.is_none()
            && let Ok(Some(proxy)) = self.access.proxies.for_target(&server)
            && proxy.forwards_to(&server)
        {
            return Error::ProxyAnswered { server, proxy: proxy.endpoint, status };
        }
        let words = own_words.unwrap_or_else(|| String::from_utf8_lossy(body).trim().to_owned());
        let message = self.quoted(words);
        Error::Refused { server, status, message, retry_after: http::retry_after(response) }
    }

    /// A server's words, fit for a message of ours.
    fn quoted(&self, mut words: String) -> String {
        if let Some(authorization) = &self.access.authorization {
            words = words.replace(&authorization.secret, "[token]");
        }
        if words.is_empty() {
            words.push_str("no message");
        }
        text::shortened(&masked(&words), MAX_MESSAGE_BYTES).into_owned()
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

/// The words of a `Status`, in either encoding.
fn status_message(body: &[u8]) -> Option<String> {
    const MESSAGE: u64 = 3;
    match Message::of_body(body) {
        Some((_, status)) => Some(String::from_utf8_lossy(status.get(MESSAGE)?).into_owned()),
        None => {
            serde_json::from_slice::<Json>(body).ok()?.get("message")?.as_str().map(str::to_owned)
        }
    }
}
