//! What one run keeps from image to image, so that it asks a registry nothing twice.

use std::cell::{OnceCell, RefCell};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use super::config::Config;
use super::credentials::Keychain;
use super::server::{Security, Server};
use super::session::Session;
use super::{Error, Settings};
use crate::base::limits::KEPT_DOCUMENT_BYTES;
use crate::image::oci::Reference;
use crate::image::oci::store::read_document;

/// What an entry costs beside its content, or in place of it: its URL, and perhaps an error.
const ENTRY_BYTES: usize = 1024;

/// A manifest or a config, or why it could not be had.
type Answer = Result<Rc<[u8]>, Arc<Error>>;

#[derive(Default)]
pub struct Cache {
    config: OnceCell<Result<Config, Arc<Error>>>,
    keychain: OnceCell<Rc<Keychain>>,
    registries: RefCell<BTreeMap<(String, Security), Registry>>,
    documents: RefCell<Documents>,
}

struct Registry {
    server: Rc<Server>,
    /// By repository.
    sessions: BTreeMap<String, Rc<Session>>,
}

/// Answers by URL. Past the limit, the oldest are dropped.
#[derive(Default)]
struct Documents {
    answers: BTreeMap<String, Answer>,
    oldest_first: VecDeque<(String, usize)>,
    bytes: usize,
}

impl Cache {
    /// It is read when the first registry is needed.
    pub fn config(&self) -> Result<&Config, Error> {
        let loaded = self.config.get_or_init(|| Config::load().map_err(Arc::new));
        Ok(loaded.as_ref().map_err(Arc::clone)?)
    }

    pub fn session(
        &self,
        reference: &Reference,
        security: Security,
        settings: &Settings,
    ) -> Result<Rc<Session>, Error> {
        let helpers = &self.config()?.credential_helpers;
        let keychain = self
            .keychain
            .get_or_init(|| Rc::new(Keychain::new(settings.auth_file.clone(), helpers)));
        let mut registries = self.registries.borrow_mut();
        let Registry { server, sessions } =
            match registries.entry((reference.registry.clone(), security)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let server = Rc::new(Server::new(reference, security, settings)?);
                    new.insert(Registry { server, sessions: BTreeMap::new() })
                }
            };
        let start = || Rc::new(Session::new(server.clone(), reference, keychain.clone()));
        Ok(sessions.entry(reference.repository.clone()).or_insert_with(start).clone())
    }

    /// A manifest or a config, not yet verified.
    pub fn document(&self, session: &Session, path: &str) -> Result<Rc<[u8]>, Error> {
        let url = session.url(path);
        let known = self.documents.borrow().answers.get(&url).cloned();
        let answer = known.unwrap_or_else(|| {
            let answer = fetch(session, path);
            self.documents.borrow_mut().keep(url, answer.clone());
            answer
        });
        Ok(answer?)
    }
}

/// It is never resumed, since a tag may move between two attempts.
fn fetch(session: &Session, path: &str) -> Answer {
    let server = &session.server;
    let fetched = server.retrying(Instant::now() + server.timeout, |mut timeouts| {
        let mut body = session.get(path, 0, &mut timeouts)?.into_body().into_reader();
        read_document(&mut body).map_err(|error| server.interrupted(error))
    });
    fetched.map(Rc::from).map_err(Arc::new).inspect_err(|error| server.note_failure(error))
}

impl Documents {
    fn keep(&mut self, url: String, answer: Answer) {
        let bytes = ENTRY_BYTES + answer.as_ref().map_or(0, |content| content.len());
        self.bytes += bytes;
        self.oldest_first.push_back((url.clone(), bytes));
        self.answers.insert(url, answer);
        while self.bytes > KEPT_DOCUMENT_BYTES
            && let Some((url, bytes)) = self.oldest_first.pop_front()
        {
            self.answers.remove(&url);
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
        let third: Rc<[u8]> = vec![0; KEPT_DOCUMENT_BYTES / 3].into();
        for url in ["d", "c", "b", "a"] {
            documents.keep(url.to_owned(), Ok(third.clone()));
        }
        let kept = ["a", "b", "c", "d"].map(|url| documents.answers.contains_key(url));
        assert_eq!(kept, [true, true, false, false]);
    }
}
