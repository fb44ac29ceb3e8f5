//! What one run keeps from image to image, so that it asks a registry nothing twice.

use std::cell::{OnceCell, RefCell};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use super::credentials::CredentialStore;
use super::kept_layers::KeptLayers;
use super::registries_conf::RegistriesConf;
use super::server::{Security, Server};
use super::session::Session;
use super::{Error, Settings};
use crate::base::limits::MAX_KEPT_DOCUMENT_BYTES;
use crate::image::oci::Reference;

/// What an entry costs beside its content, or in place of it: its URL, and perhaps an error.
const ENTRY_BYTES: usize = 1024;

/// A manifest or a config, or why it could not be had.
type Fetched = Result<Rc<[u8]>, Error>;

#[derive(Default)]
pub struct Cache {
    config: OnceCell<Result<RegistriesConf, Error>>,
    credentials: OnceCell<Rc<CredentialStore>>,
    /// By registry.
    servers: RefCell<BTreeMap<(String, Security), Rc<Server>>>,
    /// By registry and repository.
    sessions: RefCell<BTreeMap<(String, Security, String), Rc<Session>>>,
    documents: RefCell<Documents>,
    pub(super) layers: Option<KeptLayers>,
}

/// Past the limit, the oldest are dropped.
#[derive(Default)]
struct Documents {
    by_url: BTreeMap<String, Fetched>,
    oldest_first: VecDeque<(String, usize)>,
    bytes: usize,
}

impl Cache {
    /// One that also keeps each layer, in a temporary file.
    pub fn with_layers() -> Self {
        Self { layers: Some(KeptLayers::default()), ..Self::default() }
    }

    /// It is read when the first registry is needed.
    pub fn config(&self) -> Result<&RegistriesConf, Error> {
        self.config.get_or_init(RegistriesConf::load).as_ref().map_err(Error::clone)
    }

    pub fn session(
        &self,
        reference: &Reference,
        security: Security,
        settings: &Settings,
    ) -> Result<Rc<Session>, Error> {
        let helpers = &self.config()?.credential_helpers;
        let new_store = || Rc::new(CredentialStore::new(settings.auth_file.clone(), helpers));
        let credentials = self.credentials.get_or_init(new_store).clone();
        let Reference { registry, repository, .. } = reference.clone();
        let server = match self.servers.borrow_mut().entry((registry.clone(), security)) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                new.insert(Server::new(reference, security, settings)?.into()).clone()
            }
        };
        let start = || Rc::new(Session::new(server, reference, credentials));
        let mut sessions = self.sessions.borrow_mut();
        Ok(sessions.entry((registry, security, repository)).or_insert_with(start).clone())
    }

    /// A manifest or a config, not yet verified.
    pub fn document(&self, session: &Session, path: &str) -> Fetched {
        let url = session.url(path);
        if let Some(known) = self.documents.borrow().by_url.get(&url) {
            return known.clone();
        }
        let fetched = session.document(path).map(Rc::from);
        self.documents.borrow_mut().keep(url, fetched.clone());
        fetched
    }
}

impl Documents {
    fn keep(&mut self, url: String, fetched: Fetched) {
        let bytes = ENTRY_BYTES + fetched.as_ref().map_or(0, |content| content.len());
        self.bytes += bytes;
        self.oldest_first.push_back((url.clone(), bytes));
        self.by_url.insert(url, fetched);
        while self.bytes > MAX_KEPT_DOCUMENT_BYTES
            && let Some((url, bytes)) = self.oldest_first.pop_front()
        {
            self.by_url.remove(&url);
            self.bytes -= bytes;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_limit_the_oldest_documents_are_dropped() {
        let mut documents = Documents::default();
        let third: Rc<[u8]> = vec![0; MAX_KEPT_DOCUMENT_BYTES / 3].into();
        for url in ["d", "c", "b", "a"] {
            documents.keep(url.to_owned(), Ok(third.clone()));
        }
        let kept = ["a", "b", "c", "d"].map(|url| documents.by_url.contains_key(url));
        assert_eq!(kept, [true, true, false, false]);
    }
}
