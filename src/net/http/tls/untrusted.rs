//! Every reason for which a server's certificate is refused, with its wording.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use rustls::pki_types::UnixTime;
use rustls::{CertificateError, OtherError};

use crate::base::clock;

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
    /// webpki does not tell which.
    Any,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum Problem {
    #[error("is signed by an unknown authority")]
    UnknownAuthority,
    #[error("is not valid for name {wanted:?}, only for {names}")]
    WrongName { wanted: String, names: String },
    #[error(
        "is not valid for name {0:?}: it has no subject alternative name, and a common name does \
         not count"
    )]
    NoNames(String),
    #[error("is for *.{0}, and a wildcard counts only with two labels or more after it")]
    BroadWildcard(String),
    #[error("expired at {}", timestamp(.0))]
    Expired(UnixTime),
    #[error("is not valid before {}", timestamp(.0))]
    NotYetValid(UnixTime),
    #[error("is malformed, or has a rare field that cpb cannot read")]
    Malformed,
    #[error("is older than version 3 of X.509, which only a root may be")]
    OldVersion,
    #[error("is marked as an authority (CA:TRUE), and is not itself among the trusted ones")]
    MarkedAsAuthority,
    #[error("has a key that is publicly distrusted")]
    Distrusted,
    #[error("has an RSA key of {0} bits, and cpb accepts only 2048 to 8192")]
    RsaSize(usize),
    #[error("has a key that is none of RSA, P-256, P-384, P-521 and Ed25519")]
    UnknownKeyKind,
    #[error("is signed with an algorithm that is broken or unknown, such as SHA-1")]
    UnknownAlgorithm,
    #[error("has a critical extension that cpb does not process, such as one on policies")]
    UnknownExtension,
    #[error("may not sign certificates, by its basic constraints or its key usage")]
    MayNotSign,
    #[error("is not meant for servers: its extended key usage lacks serverAuth")]
    MayNotServe,
    #[error("allows fewer authorities below it than the chain has")]
    ChainTooLong,
    #[error("has more than 6 intermediate certificates above it")]
    TooManyIntermediates,
    #[error("comes with too many certificates or names to check")]
    TooCostly,
    #[error(
        "has name constraints that rule out a name below it, or that are on other names than DNS \
         names and IP addresses"
    )]
    NameNotAllowed,
    #[error("has a malformed name constraint, such as a domain that ends in a dot")]
    MalformedConstraint,
    #[error("has a malformed DNS name, which cannot be compared with the name constraints")]
    MalformedName,
    #[error("does not match the key that the server signs with")]
    NotItsKey,
}

impl Problem {
    pub fn at(self, role: Role) -> Untrusted {
        Untrusted { role, problem: self }
    }
}

impl Untrusted {
    /// `None` where the fix is in the client's settings, which only the caller knows.
    pub fn fix(&self) -> Option<&'static str> {
        match self.problem {
            Problem::UnknownAuthority | Problem::WrongName { .. } => None,
            Problem::Expired(_) | Problem::NotYetValid(_) => {
                Some("renew that certificate, or correct this machine's clock")
            }
            Problem::MarkedAsAuthority => {
                Some("have it reissued with CA:FALSE, or trust that certificate itself")
            }
            Problem::BroadWildcard(_) => Some("have it reissued for the server's full name"),
            Problem::NameNotAllowed | Problem::TooManyIntermediates | Problem::TooCostly => Some(
                "have another authority issue the server's certificate, or trust that certificate \
                 itself",
            ),
            _ => Some("have that certificate reissued without this defect"),
        }
    }

    pub fn is_about_name(&self) -> bool {
        matches!(self.problem, Problem::WrongName { .. })
    }
}

fn timestamp(time: &UnixTime) -> String {
    clock::timestamp(UNIX_EPOCH + Duration::from_secs(time.as_secs()))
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
            Self::Any => "a certificate of its chain",
        })
    }
}
