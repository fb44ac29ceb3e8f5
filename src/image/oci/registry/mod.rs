//! Pulls from a registry, by the OCI distribution specification.

mod cache;
mod certificates;
mod challenge;
mod config;
mod credentials;
mod download;
mod error;
mod places;
mod server;
mod session;
mod sign_in;

use std::io::{Cursor, Read};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

pub use cache::Cache;
pub use error::Error;

use super::document::{self, Manifest};
use super::reference::Version;
use super::store::{Part, Role, Store};
use super::{Digest, Event, Reference};
use download::Download;
use server::Security;
use session::Session;

/// How to reach registries. All images that are opened with one `cache` share their connections,
/// their sign-ins, and the manifests and configs that have been fetched.
#[derive(Clone)]
pub struct Settings {
    /// The only file to take credentials from, in place of the usual ones.
    pub auth_file: Option<PathBuf>,
    /// Certificate authorities to trust beside the system's.
    pub ca_file: Option<PathBuf>,
    pub plain_http: bool,
    /// For a manifest, a config, or one step of a layer, with all its attempts.
    pub timeout: Duration,
    pub report: fn(Event),
    pub cache: Rc<Cache>,
}

/// Where the parts of one image are.
pub struct Repository {
    session: Rc<Session>,
    cache: Rc<Cache>,
}

impl Repository {
    /// Asks each of the image's locations in turn, and returns the first that has the index or
    /// manifest which the reference names.
    pub fn find(wanted: &Reference, settings: &Settings) -> Result<(Self, Manifest), super::Error> {
        let mut failures = Vec::new();
        for location in settings.cache.config()?.locations(wanted)? {
            let security = match (settings.plain_http, location.is_insecure) {
                (true, _) if location.reference.registry == wanted.registry => Security::PlainHttp,
                // The flag says nothing of whether a mirror has TLS.
                (true, _) | (_, true) => Security::Insecure,
                (false, false) => Security::Verified,
            };
            match Self::open(&location.reference, security, settings) {
                Ok(found) => return Ok(found),
                Err(error) => failures.push((location.reference, error)),
            }
        }
        Err(match <[_; 1]>::try_from(failures) {
            Ok([(asked, error)]) if asked == *wanted => error,
            Ok(only) => super::Error::Elsewhere(only.into()),
            Err(several) => super::Error::Elsewhere(several),
        })
    }

    fn open(
        reference: &Reference,
        security: Security,
        settings: &Settings,
    ) -> Result<(Self, Manifest), super::Error> {
        const PART: &str = "its manifest";
        let cache = settings.cache.clone();
        cache.config()?.ensure_allowed(reference)?;
        let session = cache.session(reference, security, settings)?;
        let path = match &reference.version {
            Version::Tag(tag) => format!("manifests/{tag}"),
            Version::Digest(digest) => format!("manifests/{digest}"),
        };
        let bytes = cache.document(&session, &path)?;
        if let Version::Digest(digest) = &reference.version {
            let mut hasher = digest.hasher();
            hasher.update(&bytes);
            let actual = hasher.finish();
            if actual != *digest {
                return Err(super::Error::WrongDigest { part: PART.to_owned(), actual });
            }
        }
        let top = Manifest { digest: Some(Digest::of(&bytes)), ..document::parse(&bytes, PART)? };
        Ok((Self { session, cache }, top))
    }
}

impl Store for Repository {
    fn open(&self, part: &Part) -> Result<Box<dyn Read + '_>, super::Error> {
        let kind = if part.role == Role::Manifest { "manifests" } else { "blobs" };
        let path = format!("{kind}/{}", part.digest);
        Ok(match part.role {
            Role::Layer => Box::new(Download::new(&self.session, path)),
            _ => Box::new(Cursor::new(self.cache.document(&self.session, &path)?)),
        })
    }
}
