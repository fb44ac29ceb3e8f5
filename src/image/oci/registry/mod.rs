//! Pulls from a registry, by the OCI distribution specification.

mod auth;
mod cache;
mod certs_d;
mod credentials;
mod download;
mod error;
mod kept_layers;
mod paths;
mod registries_conf;
mod server;
mod session;

use std::io::{Cursor, Read};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

pub use cache::Cache;
pub use error::Error;

use super::document::{self, Manifest};
use super::reference::TagOrDigest;
use super::store::{Blob, BlobKind, Store};
use super::{Digest, Event, Reference};
use download::Download;
use server::Security;
use session::Session;

/// How to reach registries. All images that are opened with one `cache` share their connections,
/// their tokens, and the manifests and configs that have been fetched.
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

/// Where the blobs of one image are.
pub struct Repository {
    session: Rc<Session>,
    cache: Rc<Cache>,
}

/// With the index or manifest that was asked for, and its digest.
type Resolved = (Repository, Digest, Manifest);

impl Repository {
    /// Tries each pull source in turn, and returns the first that has the index or manifest which
    /// the reference names.
    pub fn find(wanted: &Reference, settings: &Settings) -> Result<Resolved, super::Error> {
        let mut failures = Vec::new();
        for source in settings.cache.config()?.pull_sources(wanted)? {
            let security = match (settings.plain_http, source.is_insecure) {
                (true, _) if source.reference.registry == wanted.registry => Security::PlainHttp,
                // The flag says nothing of whether a mirror has TLS.
                (true, _) | (_, true) => Security::Insecure,
                (false, false) => Security::Verified,
            };
            match Self::open(&source.reference, security, settings) {
                Ok(found) => return Ok(found),
                Err(error) => failures.push((source.reference, error)),
            }
        }
        if let [(asked, _)] = &failures[..]
            && asked == wanted
        {
            let (_, error) = failures.remove(0);
            return Err(error);
        }
        Err(super::Error::AllSources(failures))
    }

    fn open(
        reference: &Reference,
        security: Security,
        settings: &Settings,
    ) -> Result<Resolved, super::Error> {
        const NAME: &str = "its manifest";
        let cache = settings.cache.clone();
        cache.config()?.ensure_allowed(reference)?;
        let session = cache.session(reference, security, settings)?;
        let path = match &reference.version {
            TagOrDigest::Tag(tag) => format!("manifests/{tag}"),
            TagOrDigest::Digest(digest) => format!("manifests/{digest}"),
        };
        let bytes = cache.document(&session, &path)?;
        if let TagOrDigest::Digest(digest) = &reference.version {
            let mut hasher = digest.hasher();
            hasher.update(&bytes);
            let actual = Digest::from(hasher.finish());
            if actual != *digest {
                return Err(super::Error::WrongDigest { blob: NAME.to_owned(), actual });
            }
        }
        Ok((Self { session, cache }, Digest::sha256(&bytes), document::parse(&bytes, NAME)?))
    }
}

impl Store for Repository {
    fn open(&self, blob: &Blob) -> Result<Box<dyn Read + '_>, super::Error> {
        let endpoint = if blob.kind == BlobKind::Manifest { "manifests" } else { "blobs" };
        let path = format!("{endpoint}/{}", blob.digest);
        Ok(match blob.kind {
            BlobKind::Layer => match (Download::new(&self.session, path), &self.cache.layers) {
                (download, Some(kept)) => kept.open(&blob.digest, download),
                (download, None) => Box::new(download),
            },
            _ => Box::new(Cursor::new(self.cache.document(&self.session, &path)?)),
        })
    }
}
