//! Answers a registry's challenge, with a password or with a token from its token service.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value as Json;

use super::Error;
use super::challenge::Challenge;
use super::credentials::{Login, Origin, Secret};
use super::server::Server;
use crate::base::limits;
use crate::net::http::{self, Request, Timeouts, header};

/// What we show with each request. It has no `Debug`, because it holds secrets.
pub struct Authorization {
    pub header: Option<String>,
    pub origin: Origin,
    /// What must not be repeated from a server's message.
    pub secrets: Vec<String>,
}

pub fn answer(
    registry: &Server,
    repository: &str,
    challenge: &Challenge,
    login: Login,
    timeouts: Timeouts,
) -> Result<Authorization, Error> {
    let mut authorization =
        Authorization { header: None, origin: login.origin, secrets: Vec::new() };
    let mut refresh_token = None;
    match login.secret {
        Some(Secret::Password(pair)) => {
            let encoded = BASE64_STANDARD.encode(&pair);
            authorization.header = Some(format!("Basic {encoded}"));
            authorization.secrets.push(encoded);
            let pair = String::from_utf8_lossy(&pair);
            authorization
                .secrets
                .extend(pair.split_once(':').map(|(_, password)| password.to_owned()));
        }
        Some(Secret::IdentityToken(token)) => {
            authorization.secrets.extend([encoded(&token), token.clone()]);
            refresh_token = Some(token);
        }
        None => {}
    }
    if let Challenge::Bearer { realm, service, scope } = challenge {
        // The registry knows best: to Artifactory, the path's first part is no part of the name.
        let scope = scope.clone().unwrap_or_else(|| format!("repository:{repository}:pull"));
        // A query has a field for each scope, and a form has them all in one.
        let mut fields: Vec<_> = match refresh_token {
            None => scope.split_whitespace().map(|scope| ("scope", scope)).collect(),
            Some(_) => vec![("scope", scope.as_str())],
        };
        fields.extend(service.as_deref().map(|service| ("service", service)));
        let token = match &refresh_token {
            None => {
                let separator = if realm.contains('?') { '&' } else { '?' };
                fetch_token(
                    registry,
                    &format!("{realm}{separator}{}", form(&fields)),
                    "",
                    &authorization,
                    timeouts,
                )?
            }
            Some(token) => {
                fields.extend([("grant_type", "refresh_token"), ("client_id", "cpb")]);
                fields.push(("refresh_token", token));
                fetch_token(registry, realm, &form(&fields), &authorization, timeouts)?
            }
        };
        authorization.header = Some(format!("Bearer {token}"));
        authorization.secrets.push(token);
    }
    Ok(authorization)
}

/// A GET, or the POST of a form if there is one.
fn fetch_token(
    registry: &Server,
    url: &str,
    form: &str,
    authorization: &Authorization,
    timeouts: Timeouts,
) -> Result<String, Error> {
    let request = match form {
        "" => Request::get(url),
        _ => Request::post(url).header(header::CONTENT_TYPE, "application/x-www-form-urlencoded"),
    };
    let request = request.body(form.as_bytes()).map_err(|_| Error::BadUrl)?;
    let (server, mut response) =
        registry.send(&request, authorization.header.as_deref(), timeouts)?;
    if !response.status().is_success() {
        return Err(
            Error::refusal(server, response, &authorization.secrets).despite(&authorization.origin)
        );
    }
    let body = http::read_body(&mut response, limits::TOKEN_BYTES)
        .map_err(|error| Error::Transport { server: server.clone(), error })?;
    let grant = serde_json::from_slice::<Json>(&body).unwrap_or_default();
    let mut tokens =
        ["token", "access_token"].into_iter().filter_map(|field| grant[field].as_str());
    tokens.find(|token| !token.is_empty()).map(str::to_owned).ok_or(Error::NoToken(server))
}

fn form(fields: &[(&str, &str)]) -> String {
    let fields = fields.iter().map(|(name, value)| format!("{name}={}", encoded(value)));
    fields.collect::<Vec<_>>().join("&")
}

fn encoded(value: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(value, RESERVED).to_string()
}
