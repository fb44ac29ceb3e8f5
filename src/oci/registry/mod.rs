//! Pulls from one repository of a registry, by the OCI distribution specification.

mod challenge;
mod credentials;
mod download;
mod error;
mod session;
mod sign_in;

use std::io::Read;
use std::path::PathBuf;

pub use error::Error;

use super::document::{self, Manifest};
use super::reference::Version;
use super::store::{Part, Role, Store, read_document};
use super::{Event, Reference};
use download::Download;
use session::Session;

pub struct Settings {
    /// The only file to take credentials from, in place of the usual ones.
    pub auth_file: Option<PathBuf>,
    /// Certificate authorities to trust beside the system's.
    pub ca_file: Option<PathBuf>,
    pub plain_http: bool,
    pub report: fn(Event),
}

pub struct Registry(Session);

impl Registry {
    pub fn new(reference: &Reference, settings: &Settings) -> Result<Self, Error> {
        Session::new(reference, settings).map(Self)
    }

    /// The index or manifest that the reference names.
    pub fn top_manifest(&self) -> Result<Manifest, super::Error> {
        const PART: &str = "its manifest";
        let version = &self.0.reference.version;
        let path = match version {
            Version::Tag(tag) => format!("manifests/{tag}"),
            Version::Digest(digest) => format!("manifests/{digest}"),
        };
        // A tag may move between two attempts, so it is never resumed.
        let bytes = self.0.retrying(|| {
            let mut body = self.0.get(&path, 0)?.into_body().into_reader();
            read_document(&mut body).map_err(|error| self.0.interrupted(error))
        })?;
        if let Version::Digest(digest) = version {
            let mut hasher = digest.hasher();
            hasher.update(&bytes);
            let actual = hasher.finish();
            if actual != *digest {
                return Err(super::Error::WrongDigest { part: PART.to_owned(), actual });
            }
        }
        document::parse(&bytes, PART)
    }
}

impl Store for Registry {
    fn open(&self, part: &Part) -> Result<Box<dyn Read + '_>, super::Error> {
        let kind = if part.role == Role::Manifest { "manifests" } else { "blobs" };
        Ok(Box::new(Download::new(&self.0, format!("{kind}/{}", part.digest))))
    }
}
