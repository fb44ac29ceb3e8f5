//! Every way in which talking to a registry can fail, with its wording.
//!
//! No message holds a URL: that of a redirect is often signed, and so a credential itself.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value as Json;

use super::credentials::Origin;
use crate::file_error::FileError;
use crate::http::{self, Endpoint, Response, StatusCode};
use crate::limits::REDIRECTS;
use crate::text::{counted, shortened};

const MAX_BODY_BYTES: u64 = 64 << 10;
const MAX_MESSAGE_BYTES: usize = 300;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot talk to {server}: {error}")]
    Transport { server: Endpoint, error: http::Error },
    #[error("{server} answered {status}{message}")]
    Refused { server: Endpoint, status: StatusCode, message: String, retry_after: Option<Duration> },
    #[error("{refusal}; {origin}")]
    Denied { refusal: Box<Error>, origin: Origin },
    #[error("the token service at {0} gave no usable token")]
    NoToken(Endpoint),
    #[error("the registry points to an address that is no http:// or https:// URL")]
    BadUrl,
    #[error("the registry points from HTTPS to plain HTTP at {0}")]
    Downgrade(Endpoint),
    #[error("the registry redirects more than the limit of {REDIRECTS} times")]
    TooManyRedirects,
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{}: {problem}", file.display())]
    AuthFile { file: PathBuf, problem: String },
    #[error("{last} (gave up after {})", counted(*attempts, "attempt"))]
    GaveUp { last: Box<Error>, attempts: usize },
}

impl Error {
    /// Quotes a registry's own words, but no other server's page: that may repeat a signed URL.
    pub fn refusal(server: Endpoint, mut response: Response, secrets: &[String]) -> Self {
        let body = http::read_body(&mut response, MAX_BODY_BYTES).unwrap_or_default();
        let body = serde_json::from_slice::<Json>(&body).unwrap_or_default();
        let own_words = body["errors"][0]["message"].as_str().map(str::to_owned);
        let message = own_words.map_or_else(String::new, |mut message| {
            for secret in secrets.iter().rev().filter(|secret| !secret.is_empty()) {
                message = message.replace(secret, "[secret]");
            }
            format!(": {}", shortened(&message, MAX_MESSAGE_BYTES))
        });
        let (status, retry_after) = (response.status(), http::retry_after(&response));
        Self::Refused { server, status, message, retry_after }
    }

    /// Adds to a 401 or 403 which credentials were used.
    pub fn despite(self, origin: &Origin) -> Self {
        match self {
            Self::Refused { status: StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, .. } => {
                Self::Denied { refusal: Box::new(self), origin: origin.clone() }
            }
            other => other,
        }
    }

    pub fn is_transient(&self) -> bool {
        match self {
            Self::Transport { error, .. } => error.is_transient(),
            Self::Refused { status, .. } => matches!(status.as_u16(), 408 | 429 | 500 | 502..=504),
            _ => false,
        }
    }

    pub fn retry_after(&self) -> Option<Duration> {
        if let Self::Refused { retry_after, .. } = self { *retry_after } else { None }
    }

    pub fn fix(&self) -> &'static str {
        match self {
            Self::Transport { error, .. } => transport_fix(error),
            Self::Refused { status, .. } => match status.as_u16() {
                400 => "check the name; leave out --plain-http if the registry speaks HTTPS",
                404 => "check the repository and the tag or digest, and that the push was whole",
                429 => "wait, or sign in with `docker login` or `podman login` for a higher quota",
                500.. => "try again later, or check the registry's health",
                _ => "check the name, and that this address is a registry that you may pull from",
            },
            Self::Denied { origin: Origin::Nowhere, .. } => {
                "check the name; for a private image, sign in with `docker login` or `podman \
                 login`, or pass --authfile"
            }
            Self::Denied { origin: Origin::File(_), .. } => {
                "check the name and that this account may pull it, or sign in again"
            }
            Self::Denied { origin: Origin::Helper { .. }, .. } => {
                "run `skopeo login --authfile auth.json REGISTRY` and pass --authfile auth.json, \
                 or save the image with `docker save -o FILE` and name docker-archive:FILE"
            }
            Self::NoToken(_) | Self::BadUrl | Self::Downgrade(_) | Self::TooManyRedirects => {
                "correct the setup of the registry, or of the proxy in front of it"
            }
            Self::File(error) => error.fix(),
            Self::AuthFile { .. } => "correct that file, or name another with --authfile",
            Self::GaveUp { last, .. } => last.fix(),
        }
    }
}

fn transport_fix(error: &http::Error) -> &'static str {
    match error {
        http::Error::Connection(_) | http::Error::Timeout => {
            "check the registry's name and port, the network, and HTTPS_PROXY"
        }
        http::Error::Certificate(_) => "pass the registry's certificate authority with --ca-file",
        http::Error::Tls(_) => "pass --plain-http if the registry has no TLS",
        http::Error::ProxyUnreachable { .. } | http::Error::ProxyRefused { .. } => {
            "check HTTPS_PROXY, or add the registry to NO_PROXY"
        }
        http::Error::Setting(_) => "correct --ca-file or the proxy variable",
        http::Error::NotHttp(_) | http::Error::TooLarge(_) => {
            "check that this address is a registry; leave out --plain-http if it speaks HTTPS"
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nowhere => write!(f, "no credentials for it were found"),
            Self::File(file) => write!(f, "the credentials were those in {}", file.display()),
            Self::Helper { file, name } => write!(
                f,
                "{} leaves its credentials to docker-credential-{name}, and cpb runs no helper",
                file.display()
            ),
        }
    }
}
