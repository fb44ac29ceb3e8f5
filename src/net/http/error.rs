//! Why an exchange gave no response.

use std::io::{self, ErrorKind};

use rustls::{AlertDescription as Alert, CertificateError, OtherError};

use super::Endpoint;
use super::tls::{ConfigError, Untrusted};
use crate::base::file_error::describe;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Connection(String),
    #[error("no answer in time")]
    Timeout,
    #[error("its certificate does not verify: {0}")]
    Certificate(Untrusted),
    #[error("TLS failed: the server does not speak TLS on this port")]
    NotTls,
    #[error("TLS failed: the server wants a client certificate that it trusts")]
    ClientCertificate,
    #[error("TLS failed: {0}")]
    Tls(&'static str),
    #[error("cannot reach the proxy {proxy}: {reason}")]
    ProxyUnreachable { proxy: Endpoint, reason: Box<Error> },
    #[error("the proxy {proxy} refused the connection with status {status}")]
    ProxyRefused { proxy: Endpoint, status: u16 },
    #[error("the proxy {proxy} {problem}")]
    SocksRefused { proxy: Endpoint, problem: &'static str, is_transient: bool },
    #[error("its response is above the limit of {0} bytes")]
    TooLarge(u64),
    #[error("its response is not HTTP: {0}")]
    NotHttp(String),
    /// A certificate, key or proxy URL that we were given is unusable.
    #[error("{0}")]
    Setting(String),
}

impl Error {
    /// Why a response's body broke off.
    pub fn from_body(error: io::Error) -> Self {
        ureq::Error::from(error).into()
    }

    /// Whether the same request may well succeed later.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Connection(_) | Self::Timeout => true,
            Self::ProxyUnreachable { reason, .. } => reason.is_transient(),
            Self::ProxyRefused { status, .. } => *status >= 500 || *status == 429,
            Self::SocksRefused { is_transient, .. } => *is_transient,
            _ => false,
        }
    }

    /// rustls's own messages are the names of its variants.
    fn from_tls(error: &rustls::Error) -> Self {
        use rustls::Error::{AlertReceived, InvalidCertificate, InvalidMessage, PeerIncompatible};
        match error {
            InvalidCertificate(CertificateError::Other(OtherError(other)))
                if let Some(reason) = other.downcast_ref::<Untrusted>() =>
            {
                Self::Certificate(reason.clone())
            }
            InvalidMessage(_) => Self::NotTls,
            // Go's server sends this while it cannot yet load its certificate.
            AlertReceived(Alert::InternalError) => {
                Self::Connection("the server reports an internal error in TLS".to_owned())
            }
            AlertReceived(
                Alert::BadCertificate
                | Alert::CertificateExpired
                | Alert::CertificateRequired
                | Alert::CertificateRevoked
                | Alert::CertificateUnknown
                | Alert::UnknownCA
                | Alert::UnsupportedCertificate,
            ) => Self::ClientCertificate,
            AlertReceived(Alert::UnrecognisedName) => {
                Self::Tls("the server does not know this name")
            }
            AlertReceived(Alert::ProtocolVersion) | PeerIncompatible(_) => {
                Self::Tls("the server speaks neither TLS 1.3 nor a secure form of TLS 1.2")
            }
            AlertReceived(Alert::HandshakeFailure | Alert::InsufficientSecurity) => Self::Tls(
                "the server refused the handshake: it shares no cipher suite with cpb, or wants a \
                 client certificate",
            ),
            AlertReceived(_) => Self::Tls("the server aborted with an alert"),
            rustls::Error::FailedToGetRandomBytes => Self::Tls("the system gives no random bytes"),
            _ => Self::Tls("what the server sent violates the protocol, or was damaged in transit"),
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

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        Self::Setting(error.to_string())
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
