//! Requests to one API server.

use serde_json::Value as Json;

use super::protobuf::Message;
use super::{Access, Error};
use crate::http::{self, Endpoint, Method, Patience, Request, Response, header};
use crate::{limits, text};

pub(super) const JSON: &str = "application/json";
const MAX_MESSAGE_BYTES: usize = 1000;

pub(super) struct Body {
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

pub struct Client {
    access: Access,
    http: http::Client,
}

impl Client {
    pub fn new(access: Access) -> Result<Self, Error> {
        let http = http::Client::new(&access.tls, access.proxies.clone());
        let http = http
            .map_err(|error| Error::Transport { server: access.server.endpoint.clone(), error })?;
        Ok(Self { access, http })
    }

    pub fn server(&self) -> Endpoint {
        self.access.server.endpoint.clone()
    }

    pub(super) fn exchange(
        &self,
        method: Method,
        path: &str,
        accept: &str,
        body: Option<&Body>,
        patience: Patience,
    ) -> Result<Vec<u8>, Error> {
        let failed = |error| Error::Transport { server: self.server(), error };
        let url = format!("{}{path}", self.access.server.url);
        let mut request = Request::builder().method(method).uri(url).header(header::ACCEPT, accept);
        if let Some(token) = &self.access.token {
            request = request.header(header::AUTHORIZATION, format!("Bearer {token}"));
        }
        if let Some(body) = body {
            request = request.header(header::CONTENT_TYPE, body.media_type);
        }
        let request = request
            .body(body.map_or(&[][..], |body| &body.bytes))
            .map_err(|error| failed(http::Error::Setting(error.to_string())))?;
        let mut response = self.http.send(request, patience).map_err(failed)?;
        let answer = http::read_body(&mut response, limits::RESPONSE_BYTES);
        if response.status().is_success() {
            return answer.map_err(failed);
        }
        Err(self.refusal(&response, &answer.unwrap_or_default()))
    }

    fn refusal(&self, response: &Response, body: &[u8]) -> Error {
        let (server, status) = (self.server(), response.status());
        let own_words = status_message(body);
        // Plain HTTP has no tunnel, so a proxy's refusal looks like any other response.
        if own_words.is_none()
            && !server.is_tls
            && let Ok(Some(proxy)) = self.access.proxies.for_target(&server)
        {
            return Error::ProxyAnswered { server, proxy: proxy.endpoint, status };
        }
        let mut message =
            own_words.unwrap_or_else(|| String::from_utf8_lossy(body).trim().to_owned());
        if let Some(token) = &self.access.token {
            message = message.replace(token, "[token]");
        }
        if message.is_empty() {
            message.push_str("no message");
        }
        let message = text::shortened(&message, MAX_MESSAGE_BYTES).into_owned();
        Error::Refused { server, status, message, retry_after: http::retry_after(response) }
    }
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
