//! A kubeconfig's user: its credentials, in kubectl's order, and whom it impersonates.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value as Json;

use super::exec::Plugin;
use super::{Section, scalar};
use crate::base::clock;
use crate::net::http::Identity;
use crate::net::http::header::{HeaderMap, HeaderName, HeaderValue};
use crate::net::kube::config::Authorization;
use crate::net::kube::{Error, RestConfig};

#[derive(Clone, Copy)]
pub enum Plugins {
    Run,
    Refuse,
}

pub fn authenticate(
    user: &Section,
    cluster: &Section,
    plugins: Plugins,
    config: &mut RestConfig,
) -> Result<(), Error> {
    let server = &config.server.endpoint;
    if !server.is_tls {
        // Credentials never cross a network in the clear, and a proxy may be anywhere.
        if server.is_loopback() && matches!(config.proxies.for_target(server), Ok(None)) {
            config.authorization = token_or_password(user)?;
        }
        return Ok(());
    }
    config.authorization = token_or_password(user)?;
    config.tls.identity = identity(user)?;
    if config.authorization.is_some() {
        return Ok(());
    }
    let provider = scalar(&user.fields["auth-provider"]["name"]);
    if provider.as_deref() == Some("oidc") {
        config.authorization = Some(oidc_token(user)?);
        return Ok(());
    }
    if config.tls.identity.is_some() {
        return Ok(());
    }
    match (&user.fields["exec"], plugins, provider) {
        (Json::Null, _, None) => Ok(()),
        (Json::Null, _, Some(name)) => Err(user.invalid(&format!(
            "has the auth-provider {name:?}, which kubectl has dropped for an exec plugin"
        ))),
        (exec, Plugins::Run, _) => {
            Plugin { file: user.file, exec }.authenticate(config, cluster.fields)
        }
        (_, Plugins::Refuse, _) => {
            Err(Error::ExecUnsupported { file: user.file.to_owned(), user: user.title.clone() })
        }
    }
}

fn token_or_password(user: &Section) -> Result<Option<Authorization>, Error> {
    let from_file =
        user.read_file("tokenFile").transpose().map(|token| Authorization::bearer(&token?));
    match (from_file, user.text("token")?) {
        // Beside a file, the token is for when that cannot be read.
        (Some(Err(_)) | None, Some(token)) => Authorization::bearer(token.as_bytes()).map(Some),
        (Some(from_file), _) => from_file.map(Some),
        (None, None) => {
            let password = user.text("password")?.unwrap_or_default();
            Ok(user.text("username")?.map(|name| Authorization::basic(&name, &password)))
        }
    }
}

fn identity(user: &Section) -> Result<Option<Identity>, Error> {
    let Some(certificate) = user.data_or_file("client-certificate")? else { return Ok(None) };
    let key = user.data_or_file("client-key")?;
    let key = key.ok_or_else(|| user.invalid("has a client certificate and no client key"))?;
    Ok(Some(Identity { certificate, key }))
}

/// Renewing the token is left to kubectl. A provider may replace the refresh token as it does so,
/// and we would have to rewrite the user's kubeconfig or lock them out.
fn oidc_token(user: &Section) -> Result<Authorization, Error> {
    let config = &user.fields["auth-provider"]["config"];
    let unusable = |problem| Error::Oidc {
        file: user.file.to_owned(),
        user: user.title.clone(),
        problem,
        is_renewable: scalar(&config["refresh-token"]).is_some(),
    };
    let token = scalar(&config["id-token"]).ok_or_else(|| unusable("is missing".to_owned()))?;
    match expiry(&token) {
        Some(expiry) if expiry <= SystemTime::now() => {
            Err(unusable(format!("expired at {}", clock::timestamp(expiry))))
        }
        _ => Authorization::bearer(token.as_bytes()),
    }
}

/// `None` where the token does not tell. The server then judges it.
fn expiry(token: &str) -> Option<SystemTime> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    let seconds = serde_json::from_slice::<Json>(&claims).ok()?["exp"].as_f64()?;
    UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(seconds).ok()?)
}

/// What cannot be sent is an error. To leave it out would act with the user's own, wider rights.
pub fn impersonation_headers(user: &Section) -> Result<HeaderMap, Error> {
    let mut headers = HeaderMap::new();
    let mut add = |field: &str, name: &str, values: Option<Vec<String>>| {
        let invalid = |what| user.invalid(&format!("has an {field} that {what}"));
        for text in values.ok_or_else(|| invalid("is not a list of names"))? {
            // The server takes a blank header for none.
            let is_blank = text.trim().is_empty();
            let header = (HeaderName::try_from(name), HeaderValue::from_bytes(text.as_bytes()));
            let ((Ok(name), Ok(value)), false) = (header, is_blank) else {
                return Err(invalid("is blank or invalid in a header"));
            };
            headers.try_append(name, value).map_err(|_| invalid("is too long a list"))?;
        }
        Ok(())
    };
    for (field, name) in [("as", "impersonate-user"), ("as-uid", "impersonate-uid")] {
        if let Some(value) = user.text(field)? {
            add(field, name, Some(vec![value]))?;
        }
    }
    add("as-groups", "impersonate-group", scalars(&user.fields["as-groups"]))?;
    match &user.fields["as-user-extra"] {
        Json::Null => {}
        Json::Object(extra) => {
            for (key, values) in extra {
                let key = utf8_percent_encode(key, NON_ALPHANUMERIC);
                add("as-user-extra", &format!("impersonate-extra-{key}"), scalars(values))?;
            }
        }
        _ => return Err(user.invalid("has an as-user-extra that is not a map of lists")),
    }
    if !headers.is_empty() && !headers.contains_key("impersonate-user") {
        return Err(user.invalid("has as-uid, as-groups or as-user-extra, but no user in `as`"));
    }
    Ok(headers)
}

fn scalars(list: &Json) -> Option<Vec<String>> {
    if list.is_null() { Some(Vec::new()) } else { list.as_array()?.iter().map(scalar).collect() }
}
