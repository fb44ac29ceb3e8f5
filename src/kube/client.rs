//! Requests to one API server.

use serde_json::{Map, Value as Json};

use super::{Access, Error, Retry};
use crate::http::{self, Endpoint, Method, Patience, Request, Response, header};
use crate::{limits, text};

pub(super) const JSON: &str = "application/json";
/// Spares the server from sending back the data that it was just given.
const METADATA_ONLY: &str =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const MAX_MESSAGE_BYTES: usize = 1000;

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

    /// Reads a ConfigMap, changes it and writes it back; after a conflict, from the start.
    /// Both names have to be [valid](super::is_valid_name).
    pub fn update_configmap(
        &self,
        namespace: &str,
        name: &str,
        retry: &Retry,
        change: impl Fn(&mut Map<String, Json>),
    ) -> Result<(), Error> {
        let path = format!("/api/v1/namespaces/{namespace}/configmaps/{name}");
        retry.run(|patience| {
            let current = self.exchange(Method::GET, &path, JSON, &[], patience)?;
            let mut configmap = (serde_json::from_slice::<Map<_, _>>(&current).ok())
                .filter(|object| object.get("metadata").is_some_and(Json::is_object))
                .ok_or_else(|| Error::Unexpected {
                    server: self.server(),
                    expected: "a ConfigMap",
                })?;
            change(&mut configmap);
            let body = serde_json::to_vec(&configmap).expect("a JSON value can always be written");
            self.exchange(Method::PUT, &path, METADATA_ONLY, &body, patience).map(drop)
        })
    }

    pub(super) fn exchange(
        &self,
        method: Method,
        path: &str,
        accept: &str,
        body: &[u8],
        patience: Patience,
    ) -> Result<Vec<u8>, Error> {
        let failed = |error| Error::Transport { server: self.server(), error };
        let url = format!("{}{path}", self.access.server.url);
        let mut request = Request::builder().method(method).uri(url).header(header::ACCEPT, accept);
        if let Some(token) = &self.access.token {
            request = request.header(header::AUTHORIZATION, format!("Bearer {token}"));
        }
        if !body.is_empty() {
            request = request.header(header::CONTENT_TYPE, JSON);
        }
        let request =
            request.body(body).map_err(|error| failed(http::Error::Setting(error.to_string())))?;
        let mut response = self.http.send(request, patience).map_err(failed)?;
        let answer = http::read_body(&mut response, limits::RESPONSE_BYTES);
        if response.status().is_success() {
            return answer.map_err(failed);
        }
        Err(self.refusal(&response, &answer.unwrap_or_default()))
    }

    fn refusal(&self, response: &Response, body: &[u8]) -> Error {
        let (server, status) = (self.server(), response.status());
        let own_words = serde_json::from_slice::<Json>(body)
            .ok()
            .and_then(|status| status.get("message")?.as_str().map(str::to_owned));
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
