//! Answers a registry's `WWW-Authenticate` challenge, with a password or with a bearer token.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value as Json;

use super::Error;
use super::credentials::{CredentialSource, Credentials, Secret};
use super::server::Server;
use crate::base::limits;
use crate::net::http::{self, Request, Response, Timeouts, header};

const FORM: &str = "application/x-www-form-urlencoded";

#[derive(Debug, PartialEq, Eq)]
pub enum Challenge {
    Basic,
    /// Fetch a token from `realm`.
    Bearer {
        realm: String,
        service: Option<String>,
        /// What the token has to allow, separated by spaces.
        scope: Option<String>,
    },
}

impl Challenge {
    /// Prefers a token, which can be had without credentials.
    pub fn from_response(response: &Response) -> Option<Self> {
        let values = response.headers().get_all(header::WWW_AUTHENTICATE);
        let values: Vec<_> = values.iter().filter_map(|value| value.to_str().ok()).collect();
        Self::parse(&values.join(","))
    }

    fn parse(header: &str) -> Option<Self> {
        let (mut offers_basic, mut in_bearer) = (false, false);
        let (mut realm, mut service, mut scope) = (None, None, None);
        for item in split_list(header) {
            let (before, value) = item.split_once('=').unwrap_or((&item, ""));
            let before = before.to_ascii_lowercase();
            let mut words = before.split_whitespace().rev();
            let name = if item.contains('=') { words.next() } else { None };
            if let Some(scheme) = words.next() {
                offers_basic |= scheme == "basic";
                in_bearer = scheme == "bearer";
            }
            match name {
                Some("realm") if in_bearer => realm = Some(value.trim().to_owned()),
                Some("service") if in_bearer => service = Some(value.trim().to_owned()),
                Some("scope") if in_bearer => scope = Some(value.trim().to_owned()),
                _ => {}
            }
        }
        let scope = scope.filter(|scope| !scope.is_empty());
        let bearer = realm.map(|realm| Self::Bearer { realm, service, scope });
        bearer.or(offers_basic.then_some(Self::Basic))
    }
}

/// Splits at the commas outside quotes, and drops the quotes.
fn split_list(header: &str) -> Vec<String> {
    let (mut items, mut item) = (Vec::new(), String::new());
    let mut is_quoted = false;
    let mut characters = header.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => is_quoted = !is_quoted,
            '\\' if is_quoted => item.extend(characters.next()),
            ',' if !is_quoted => items.push(std::mem::take(&mut item)),
            _ => item.push(character),
        }
    }
    items.push(item);
    items
}

/// What we send with each request. It has no `Debug`, because it holds secrets.
pub struct RegistryAuth {
    pub header: Option<String>,
    pub found_in: CredentialSource,
    /// What must not be repeated from a server's message.
    pub secrets: Vec<String>,
}

pub fn authorize(
    registry: &Server,
    repository: &str,
    challenge: &Challenge,
    credentials: Credentials,
    timeouts: Timeouts,
) -> Result<RegistryAuth, Error> {
    let mut auth =
        RegistryAuth { header: None, found_in: credentials.found_in, secrets: Vec::new() };
    match &credentials.secret {
        Some(Secret::Password(pair)) => {
            let encoded = BASE64_STANDARD.encode(pair);
            auth.header = Some(format!("Basic {encoded}"));
            auth.secrets.push(encoded);
            if let Some((_, password)) = String::from_utf8_lossy(pair).split_once(':') {
                auth.secrets.push(password.to_owned());
            }
        }
        Some(Secret::IdentityToken(token)) => auth.secrets.extend([encoded(token), token.clone()]),
        None => {}
    }
    let Challenge::Bearer { realm, service, scope } = challenge else { return Ok(auth) };
    // The registry knows best: to Artifactory, the path's first part is no part of the name.
    let scope = scope.clone().unwrap_or_else(|| format!("repository:{repository}:pull"));
    let service = service.as_deref().map(|service| ("service", service));
    // A form has all scopes in one field, and a query has a field for each.
    let (request, body) = if let Some(Secret::IdentityToken(token)) = &credentials.secret {
        let mut fields = vec![("scope", scope.as_str())];
        fields.extend(service);
        fields.extend([("grant_type", "refresh_token"), ("client_id", "cpb")]);
        fields.push(("refresh_token", token));
        (Request::post(realm).header(header::CONTENT_TYPE, FORM), form(&fields))
    } else {
        let mut fields: Vec<_> = scope.split_whitespace().map(|scope| ("scope", scope)).collect();
        fields.extend(service);
        let separator = if realm.contains('?') { '&' } else { '?' };
        (Request::get(format!("{realm}{separator}{}", form(&fields))), String::new())
    };
    let request = request.body(body.as_bytes()).map_err(|_| Error::BadUrl)?;
    let token = fetch_token(registry, &request, &auth, timeouts)?;
    auth.header = Some(format!("Bearer {token}"));
    auth.secrets.push(token);
    Ok(auth)
}

fn fetch_token(
    registry: &Server,
    request: &Request<&[u8]>,
    auth: &RegistryAuth,
    timeouts: Timeouts,
) -> Result<String, Error> {
    let (server, mut response) = registry.send(request, auth.header.as_deref(), timeouts)?;
    if !response.status().is_success() {
        return Err(
            Error::from_response(server, response, &auth.secrets).with_credentials(&auth.found_in)
        );
    }
    let body = http::read_body(&mut response, limits::MAX_TOKEN_BYTES)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn schemes_quotes_and_commas_are_told_apart() {
        let bearer = |realm: &str, service: Option<&str>, scope: Option<&str>| {
            let (service, scope) = (service.map(Into::into), scope.map(Into::into));
            Some(Challenge::Bearer { realm: realm.into(), service, scope })
        };
        for (header, expected) in [
            (r#"Basic realm="Bearer realm=x""#, Some(Challenge::Basic)),
            ("basic", Some(Challenge::Basic)),
            ("Negotiate", None),
            (
                r#"Bearer scope="a:pull,realm=no",realm="https://a/t?x=1", service="s \"1\"""#,
                bearer("https://a/t?x=1", Some(r#"s "1""#), Some("a:pull,realm=no")),
            ),
            (r#"BEARER Realm=https://a, Basic realm="b""#, bearer("https://a", None, None)),
        ] {
            assert_eq!(Challenge::parse(header), expected, "{header}");
        }
    }
}
