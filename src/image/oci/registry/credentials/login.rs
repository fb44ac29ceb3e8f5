//! Who we are to a registry. Nothing that holds a secret has `Debug`.

use std::fmt;
use std::path::PathBuf;

pub struct Login {
    pub secret: Option<Secret>,
    pub origin: Origin,
}

#[derive(Clone)]
pub enum Secret {
    /// `user:password`.
    Password(Vec<u8>),
    /// An OAuth 2 refresh token.
    IdentityToken(String),
}

/// What a refusal has to say about the credentials.
#[derive(Debug, Clone)]
pub enum Origin {
    Nowhere,
    File(PathBuf),
    Helper(String),
    FailedHelper { name: String, problem: String },
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nowhere => write!(f, "no credentials for it were found"),
            Self::File(file) => write!(f, "the credentials were those in {}", file.display()),
            Self::Helper(name) => {
                write!(f, "the credentials were those of docker-credential-{name}")
            }
            Self::FailedHelper { name, problem } => {
                write!(f, "there were no credentials, since docker-credential-{name} {problem}")
            }
        }
    }
}
