//! Answers a registry's challenge, with a password or with a token from its token service.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value as Json;

use super::Error;
use super::challenge::Challenge;
use super::credentials::{Login, Origin, Secret};
use super::session::Session;
use crate::http::{self, Request, header};
use crate::limits;

/// What we show with each request. It has no `Debug`, because it holds secrets.
pub struct Pass {
    pub header: Option<String>,
    pub origin: Origin,
    /// What must not be repeated from a server's message.
    pub secrets: Vec<String>,
}

pub fn answer(session: &Session, challenge: &Challenge, login: Login) -> Result<Pass, Error> {
    let mut pass = Pass { header: None, origin: login.origin, secrets: Vec::new() };
    let mut refresh_token = None;
    match login.secret {
        Some(Secret::Password(pair)) => {
            let encoded = BASE64_STANDARD.encode(&pair);
            pass.header = Some(format!("Basic {encoded}"));
            pass.secrets.push(encoded);
            let pair = String::from_utf8_lossy(&pair);
            pass.secrets.extend(pair.split_once(':').map(|(_, password)| password.to_owned()));
        }
        Some(Secret::IdentityToken(token)) => {
            pass.secrets.extend([encoded(&token), token.clone()]);
            refresh_token = Some(token);
        }
        None => {}
    }
    if let Challenge::Bearer { realm, service } = challenge {
        let scope = format!("repository:{}:pull", session.reference.repository);
        let mut fields = vec![("scope", scope.as_str())];
        fields.extend(service.as_deref().map(|service| ("service", service)));
        let token = match &refresh_token {
            None => {
                let separator = if realm.contains('?') { '&' } else { '?' };
                fetch_token(session, &format!("{realm}{separator}{}", form(&fields)), "", &pass)?
            }
            Some(token) => {
                fields.extend([("grant_type", "refresh_token"), ("client_id", "cpb")]);
                fields.push(("refresh_token", token));
                fetch_token(session, realm, &form(&fields), &pass)?
            }
        };
        pass.header = Some(format!("Bearer {token}"));
        pass.secrets.push(token);
    }
    Ok(pass)
}

/// A GET, or the POST of a form if there is one.
fn fetch_token(session: &Session, url: &str, form: &str, pass: &Pass) -> Result<String, Error> {
    let request = match form {
        "" => Request::get(url),
        _ => Request::post(url).header(header::CONTENT_TYPE, "application/x-www-form-urlencoded"),
    };
    let request = request.body(form.as_bytes()).map_err(|_| Error::BadUrl)?;
    let (server, mut response) = session.send(&request, pass.header.as_deref())?;
    if !response.status().is_success() {
        return Err(Error::refusal(server, response, &pass.secrets).despite(&pass.origin));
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
