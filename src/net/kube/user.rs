//! The credentials of a kubeconfig's user, in kubectl's order.

use super::access::Authorization;
use super::exec::Plugin;
use super::setting::{Section, as_text};
use super::{Error, RestConfig, oidc};
use crate::net::http::Identity;

#[derive(Clone, Copy)]
pub enum Plugins {
    Run,
    Refuse,
}

pub fn sign_in(
    user: &Section,
    cluster: &Section,
    plugins: Plugins,
    access: &mut RestConfig,
) -> Result<(), Error> {
    let server = &access.server.endpoint;
    if !server.is_tls {
        // Credentials never cross a network in the clear, and a proxy may be anywhere.
        if server.is_loopback() && matches!(access.proxies.for_target(server), Ok(None)) {
            access.authorization = token_or_password(user)?;
        }
        return Ok(());
    }
    access.authorization = token_or_password(user)?;
    access.tls.identity = identity(user)?;
    if access.authorization.is_some() {
        return Ok(());
    }
    let provider = as_text(&user.fields["auth-provider"]["name"]);
    if provider.as_deref() == Some("oidc") {
        access.authorization = Some(oidc::id_token(user)?);
        return Ok(());
    }
    if access.tls.identity.is_some() {
        return Ok(());
    }
    match (&user.fields["exec"], plugins, provider) {
        (settings, _, None) if settings.is_null() => Ok(()),
        (settings, _, Some(name)) if settings.is_null() => Err(user.invalid(&format!(
            "has the auth-provider {name:?}, which kubectl has dropped for an exec plugin"
        ))),
        (settings, Plugins::Run, _) => {
            Plugin { file: user.file, settings }.sign_in(access, cluster.fields)
        }
        (_, Plugins::Refuse, _) => {
            Err(Error::UnsupportedSignIn { file: user.file.to_owned(), user: user.title.clone() })
        }
    }
}

fn token_or_password(user: &Section) -> Result<Option<Authorization>, Error> {
    let from_file = user.file("tokenFile").transpose().map(|token| Authorization::bearer(&token?));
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
    let Some(certificate) = user.data_or_file("client-certificate")? else {
        return Ok(None);
    };
    match user.data_or_file("client-key")? {
        Some(key) => Ok(Some(Identity { certificate, key })),
        None => Err(user.invalid("has a client certificate and no client key")),
    }
}
