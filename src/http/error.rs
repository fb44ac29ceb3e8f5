//! Why an exchange gave no response.

use std::io::{self, ErrorKind};

use rustls::{AlertDescription, CertificateError};

use super::Endpoint;
use crate::file_error::describe;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Connection(String),
    #[error("no answer in time")]
    Timeout,
    #[error("its certificate does not verify: {0}")]
    Certificate(String),
    #[error("TLS failed: {0}")]
    Tls(String),
    #[error("cannot reach the proxy {proxy}: {reason}")]
    ProxyUnreachable { proxy: Endpoint, reason: Box<Error> },
    #[error("the proxy {proxy} refused the connection with status {status}")]
    ProxyRefused { proxy: Endpoint, status: u16 },
    #[error("its answer is above the limit of {0} bytes")]
    TooLarge(u64),
    #[error("its answer is not HTTP: {0}")]
    NotHttp(String),
    /// A certificate, key or proxy URL that we were given is unusable.
    #[error("{0}")]
    Setting(String),
}

impl Error {
    /// Why a response's body broke off.
    pub fn of_body(error: io::Error) -> Self {
        ureq::Error::from(error).into()
    }

    /// Whether the same request may well succeed later.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Connection(_) | Self::Timeout => true,
            Self::ProxyUnreachable { reason, .. } => reason.is_transient(),
            Self::ProxyRefused { status, .. } => *status >= 500 || *status == 429,
            _ => false,
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match (error.get_ref().and_then(|inner| inner.downcast_ref()), error.kind()) {
            (Some(tls), _) => Self::from_tls(tls),
            (_, ErrorKind::TimedOut | ErrorKind::WouldBlock) => Self::Timeout,
            (_, ErrorKind::UnexpectedEof) => {
                Self::Connection("the connection was closed".to_owned())
            }
            _ => Self::Connection(describe(&error)),
        }
    }
}

impl Error {
    fn from_tls(error: &rustls::Error) -> Self {
        use rustls::Error::{AlertReceived, InvalidCertificate, InvalidMessage};
        match error {
            InvalidCertificate(
                CertificateError::UnknownIssuer | CertificateError::BadSignature,
            ) => Self::Certificate("it is signed by an unknown authority".to_owned()),
            InvalidCertificate(reason) => Self::Certificate(reason.to_string()),
            // Go's server sends this while it cannot yet load its certificate.
            AlertReceived(AlertDescription::InternalError) => Self::Connection(error.to_string()),
            InvalidMessage(_) => Self::Tls("the server does not speak TLS on this port".to_owned()),
            _ => Self::Tls(error.to_string()),
        }
    }
}

impl From<ureq::Error> for Error {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Io(error) => error.into(),
            ureq::Error::Timeout(_) => Self::Timeout,
            ureq::Error::BodyExceedsLimit(limit) => Self::TooLarge(limit),
            ureq::Error::Other(other) => {
                other.downcast().map_or_else(|other| Self::NotHttp(other.to_string()), |ours| *ours)
            }
            other => Self::NotHttp(other.to_string()),
        }
    }
}

/// Carries our error through `ureq` and back.
impl From<Error> for ureq::Error {
    fn from(error: Error) -> Self {
        Self::Other(Box::new(error))
    }
}
