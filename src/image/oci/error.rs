//! Every way in which reading an image can fail, with its wording.

use std::io;

use super::{Digest, Reference, registry};
use crate::base::failure::{Exit, Failure};
use crate::base::file_error::describe;
use crate::base::limits::{MAX_IMAGE_LAYERS, MAX_INDEX_DEPTH, MAX_INDEX_ENTRIES};
use crate::base::text::listed;
use crate::base::tree;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{blob}: {}", describe(error))]
    Unreadable { blob: String, error: io::Error },
    #[error("it has no {0}")]
    WrongFormat(&'static str),
    #[error("{blob} is malformed: {reason}")]
    Malformed { blob: String, reason: String },
    #[error("{blob} is damaged: its content has the digest {actual}")]
    WrongDigest { blob: String, actual: Digest },
    #[error("{blob} is damaged: it does not have the {expected} bytes that its descriptor gives")]
    WrongSize { blob: String, expected: u64 },
    #[error("it has a Docker schema 1 manifest, which current runtimes no longer pull")]
    Schema1,
    #[error("it holds no container image")]
    NoImage,
    #[error("it has no image named {wanted}; its names are: {}", names(known))]
    NoSuchTag { wanted: String, known: Vec<String> },
    #[error("it holds several images: {}", names(.0))]
    SeveralImages(Vec<String>),
    #[error("its indexes are nested deeper than the limit of {MAX_INDEX_DEPTH}")]
    IndexTooDeep,
    #[error("its index has more than the limit of {MAX_INDEX_ENTRIES} entries")]
    IndexTooLong,
    #[error("it has more than the limit of {MAX_IMAGE_LAYERS} layers")]
    TooManyLayers,
    #[error(transparent)]
    Registry(#[from] registry::Error),
    /// The failure at each pull source to which `registries.conf` leads. There is at least one.
    #[error("following registries.conf, it was tried {}", attempts(.0))]
    AllSources(Vec<(Reference, Error)>),
}

fn attempts(failures: &[(Reference, Error)]) -> String {
    let attempt = |(Reference { registry, repository, .. }, error): &(Reference, Error)| {
        format!("at {registry}/{repository}: {error}")
    };
    failures.iter().map(attempt).collect::<Vec<_>>().join("; then ")
}

fn names(names: &[String]) -> String {
    if names.is_empty() { "(none)".to_owned() } else { listed(names, 10) }
}

impl Error {
    /// Unwraps a registry error that had to pass through a reader.
    pub fn reading(blob: impl ToString, error: io::Error) -> Self {
        match error.downcast::<registry::Error>() {
            Ok(ours) => ours.into(),
            Err(error) => Self::Unreadable { blob: blob.to_string(), error },
        }
    }

    /// The failure to read the source called `name`.
    pub fn into_failure(self, name: &str) -> Failure {
        let decisive = self.decisive();
        Failure::new(decisive.exit(), format_args!("cannot read {name}: {self}"), decisive.fix())
    }

    /// Of several sources, the last that answered. Behind an air gap, none but a mirror ever does.
    fn decisive(&self) -> &Self {
        let Self::AllSources(failures) = self else { return self };
        let mut errors = failures.iter().map(|(_, error)| error);
        let has_answered =
            |error: &&Self| !matches!(error, Self::Registry(cause) if cause.is_unanswered());
        errors.clone().rfind(has_answered).or(errors.next()).unwrap_or(self)
    }

    fn exit(&self) -> Exit {
        match self {
            Self::Registry(_) | Self::AllSources(_) => Exit::Api,
            Self::Unreadable { error, .. } => tree::exit_for(error),
            Self::IndexTooDeep | Self::IndexTooLong | Self::TooManyLayers => Exit::TooLarge,
            _ => Exit::BadInput,
        }
    }

    fn fix(&self) -> &'static str {
        match self {
            Self::Registry(error) => error.fix(),
            Self::AllSources(_) => "check registries.conf",
            Self::Unreadable { error, .. } if error.kind() != io::ErrorKind::NotFound => {
                tree::fix_for(error)
            }
            Self::Unreadable { .. } => {
                "copy the image again, with all its platforms (--all); of what `docker save` \
                 wrote, docker-archive:FILE reads the one platform that is there"
            }
            Self::WrongFormat(_) => {
                "use oci: for an OCI layout's directory, oci-archive: for a tar of one, and \
                 docker-archive: for what `docker save` writes"
            }
            Self::Malformed { .. } | Self::WrongDigest { .. } | Self::WrongSize { .. } => {
                "build, push or copy the image again"
            }
            Self::Schema1 => "convert it: skopeo copy --format oci",
            Self::NoImage => "name an image, not a signature, a chart or another artifact",
            Self::NoSuchTag { .. } | Self::SeveralImages(_) => {
                "name one after the path, as in oci:DIR:NAME, oci-archive:FILE:NAME or \
                 docker-archive:FILE:NAME"
            }
            Self::IndexTooDeep | Self::IndexTooLong => "name one image of it by its digest",
            Self::TooManyLayers => "build it with fewer layers",
        }
    }
}
