//! Every way in which talking to a registry can fail, with its wording.
//!
//! No message holds a URL: that of a redirect is often signed, and so a credential itself.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value as Json;

use super::credentials::CredentialSource;
use crate::base::file_error::FileError;
use crate::base::limits::MAX_REDIRECTS;
use crate::base::text::shortened;
use crate::net::http::{self, Endpoint, Response, StatusCode};
use crate::net::retry::{Attempts, Retryable};

const MAX_BODY_BYTES: u64 = 64 << 10;
const MAX_MESSAGE_BYTES: usize = 300;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("cannot talk to {server}: {error}")]
    Transport { server: Endpoint, error: http::Error },
    #[error("{server} answered {status}{message}")]
    Refused { server: Endpoint, status: StatusCode, message: String, retry_in: Option<Duration> },
    #[error("{refusal}; {found_in}")]
    Denied { refusal: Box<Error>, found_in: CredentialSource },
    #[error("the token service at {0} gave no usable token")]
    NoToken(Endpoint),
    #[error("the registry points to an address that is not an http:// or https:// URL")]
    BadUrl,
    #[error("the registry points from HTTPS to plain HTTP at {0}")]
    Downgrade(Endpoint),
    #[error("the registry redirects more than the limit of {MAX_REDIRECTS} times")]
    TooManyRedirects,
    #[error(transparent)]
    File(Arc<FileError>),
    #[error("{}: {problem}", file.display())]
    AuthFile { file: PathBuf, problem: String },
    #[error("{}: {problem}", file.display())]
    Config { file: PathBuf, problem: String },
    #[error("{prefix} is blocked in {}", file.display())]
    Blocked { prefix: String, file: PathBuf },
    #[error("{last} ({attempts})")]
    GaveUp { last: Box<Error>, attempts: Attempts },
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        Self::File(Arc::new(error))
    }
}

impl Error {
    /// Quotes a registry's own message, but no other server's page: that may repeat a signed URL.
    pub fn from_response(server: Endpoint, mut response: Response, secrets: &[String]) -> Self {
        let body = http::read_body(&mut response, MAX_BODY_BYTES).unwrap_or_default();
        let body = serde_json::from_slice::<Json>(&body).unwrap_or_default();
        let mut message = String::new();
        if let Some(mut text) = body["errors"][0]["message"].as_str().map(str::to_owned) {
            for secret in secrets.iter().rev().filter(|secret| !secret.is_empty()) {
                text = text.replace(secret, "[secret]");
            }
            message = format!(": {}", shortened(&text, MAX_MESSAGE_BYTES));
        }
        let (status, retry_in) = (response.status(), http::retry_after(&response));
        Self::Refused { server, status, message, retry_in }
    }

    /// Adds to a 401 or 403 which credentials were used.
    pub fn with_credentials(self, found_in: &CredentialSource) -> Self {
        match self {
            Self::Refused { status: StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, .. } => {
                Self::Denied { refusal: Box::new(self), found_in: found_in.clone() }
            }
            other => other,
        }
    }

    /// Whether it says nothing about the image, since no registry answered.
    pub fn is_unanswered(&self) -> bool {
        match self {
            Self::GaveUp { last, .. } => last.is_unanswered(),

            _ => matches!(self, Self::Transport { .. } | Self::Blocked { .. }),
        }
    }

    pub fn fix(&self) -> &'static str {
        match self {
            Self::Transport { error, .. } => transport_fix(error),
            Self::Refused { status, .. } => match status.as_u16() {
                400 => "check the name; leave out --plain-http if the registry speaks HTTPS",
                404 => "check the repository and the tag or digest, and that the push finished",
                429 => "wait, or log in with `docker login` or `podman login` for a higher quota",
                500.. => "try again later, or check the registry's health",
                _ => "check the name, and that this address is a registry that you may pull from",
            },
            Self::Denied { found_in: CredentialSource::NotFound, .. } => {
                "check the name; for a private image, log in with `docker login` or `podman \
                 login`, or pass --authfile"
            }
            Self::Denied {
                found_in: CredentialSource::File(_) | CredentialSource::Helper(_),
                ..
            } => "check the name and that this account may pull it, or log in again",
            Self::Denied { found_in: CredentialSource::FailedHelper { .. }, .. } => {
                "install that helper in PATH or log in with it; or run `skopeo login --authfile \
                 auth.json REGISTRY` and pass --authfile auth.json"
            }
            Self::NoToken(_) | Self::BadUrl | Self::Downgrade(_) | Self::TooManyRedirects => {
                "correct the setup of the registry, or of the proxy in front of it"
            }
            Self::File(error) => error.fix(),
            Self::AuthFile { .. } => "correct that file, or name another with --authfile",
            Self::Config { .. } => "correct that file",
            Self::Blocked { .. } => {
                "copy the image to a mirror that is allowed, or lift the block in that file"
            }
            Self::GaveUp { last, .. } => last.fix(),
        }
    }
}

impl Retryable for Error {
    fn is_transient(&self) -> bool {
        match self {
            Self::Transport { error, .. } => error.is_transient(),
            Self::Refused { status, .. } => matches!(status.as_u16(), 408 | 429 | 500 | 502..=504),
            _ => false,
        }
    }

    fn is_timeout(&self) -> bool {
        matches!(self, Self::Transport { error: http::Error::Timeout, .. })
    }

    fn retry_after(&self) -> Option<Duration> {
        if let Self::Refused { retry_in, .. } = self { *retry_in } else { None }
    }

    fn gave_up(self, attempts: Attempts) -> Self {
        Self::GaveUp { last: Box::new(self), attempts }
    }
}

fn transport_fix(error: &http::Error) -> &'static str {
    match error {
        http::Error::Connection(_) => {
            "check the registry's name and port, the network, and HTTPS_PROXY"
        }
        http::Error::Timeout => {
            "check the registry's name and port, the network, and HTTPS_PROXY; --registry-timeout \
             sets how long to wait"
        }
        http::Error::Certificate(reason) if let Some(fix) = reason.fix() => fix,
        http::Error::Certificate(reason) if reason.is_about_name() => {
            "call the registry by a name that its certificate has"
        }
        http::Error::Certificate(_) => {
            "pass the registry's certificate authority with --ca-file, or put it into certs.d"
        }
        http::Error::ClientCertificate => {
            "put client.cert and client.key into ~/.config/containers/certs.d/REGISTRY"
        }
        http::Error::Tls(_) => "check the TLS settings of the registry, and of any proxy before it",
        http::Error::NotTls => "pass --plain-http if the registry has no TLS",
        http::Error::ProxyUnreachable { .. }
        | http::Error::ProxyRefused { .. }
        | http::Error::SocksRefused { .. } => "check HTTPS_PROXY, or add the registry to NO_PROXY",
        http::Error::Setting(_) => {
            "correct the proxy variable, or the client certificate in certs.d"
        }
        http::Error::NotHttp(_) | http::Error::TooLarge(_) => {
            "check that this address is a registry; leave out --plain-http if it speaks HTTPS"
        }
    }
}
