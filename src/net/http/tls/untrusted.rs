//! Every reason for which a server's certificate is refused, with its wording.

use std::fmt;
use std::sync::Arc;

use rustls::{CertificateError, OtherError};

#[derive(Debug, Clone, thiserror::Error)]
#[error("{role} {problem}")]
pub struct Untrusted {
    role: Role,
    problem: Problem,
}

/// Which certificate of a chain is meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Server,
    Intermediate,
    Root,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum Problem {
    #[error("is signed by an unknown authority")]
    UnknownAuthority,
    #[error("is not valid for name {wanted:?}, only for {names}")]
    WrongName { wanted: String, names: String },
    #[error(
        "is not valid for name {0:?}: it has no subject alternative name, and a common name does not count"
    )]
    NoNames(String),
    #[error("expired at {0}")]
    Expired(String),
    #[error("is not valid before {0}")]
    NotYetValid(String),
    #[error("is malformed")]
    Malformed,
    #[error("has an RSA key of {0} bits, and cpb accepts only 2048 to 8192")]
    RsaSize(usize),
    #[error("has a key that is none of RSA, P-256, P-384, P-521 and Ed25519")]
    UnknownKeyKind,
    #[error("is signed with an algorithm that is broken or unknown, such as SHA-1")]
    UnknownAlgorithm,
    #[error("has a critical extension that is not understood")]
    UnknownExtension,
    #[error("may not sign certificates, by its basic constraints or its key usage")]
    MayNotSign,
    #[error("is not meant for servers, by its extended key usage")]
    MayNotServe,
    #[error("allows fewer authorities below it than the chain has")]
    ChainTooLong,
    #[error("may not vouch for the name {0}, by its name constraints")]
    NameNotAllowed(String),
    #[error("requires one certificate policy all along the chain, and there is none")]
    NoCommonPolicy,
    #[error("does not match the key that the server signs with")]
    NotItsKey,
}

impl Problem {
    pub fn of(self, role: Role) -> Untrusted {
        Untrusted { role, problem: self }
    }
}

impl Untrusted {
    /// `None` where it lies in the client's settings, which the caller knows.
    pub fn fix(&self) -> Option<&'static str> {
        match self.problem {
            Problem::UnknownAuthority | Problem::WrongName { .. } => None,
            Problem::Expired(_) | Problem::NotYetValid(_) => {
                Some("renew that certificate, or correct this machine's clock")
            }
            _ => Some("have that certificate issued again without this fault"),
        }
    }

    pub fn is_about_name(&self) -> bool {
        matches!(self.problem, Problem::WrongName { .. })
    }
}

/// Carries it through rustls.
impl From<Untrusted> for rustls::Error {
    fn from(reason: Untrusted) -> Self {
        CertificateError::Other(OtherError(Arc::new(reason))).into()
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Server => "it",
            Self::Intermediate => "an intermediate certificate",
            Self::Root => "the trusted authority's certificate",
        })
    }
}
