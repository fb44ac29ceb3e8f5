//! Finds the credentials that `docker login`, `podman login` or `skopeo login` saved.

mod auth_file;
mod helper;
mod login;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

pub use login::{Login, Origin, Secret};

use super::{Error, places};
use crate::base::file_error::{Action, OnPath};
use crate::base::limits;
use crate::base::tree::read_file;
use crate::image::oci::Reference;
use auth_file::AuthFile;

/// In `credential-helpers`, this name stands for the auth files.
const AUTH_FILES: &str = "containers-auth.json";

pub struct Keychain {
    /// The only auth file to read, in place of the usual ones.
    chosen_file: Option<PathBuf>,
    /// In the order of asking.
    helpers: Vec<String>,
    /// By helper and registry. A helper may take seconds or ask a person, so each is run once.
    answers: RefCell<BTreeMap<(String, String), helper::Answer>>,
}

/// One search for credentials.
struct Search<'s> {
    keychain: &'s Keychain,
    reference: &'s Reference,
    /// A helper that fails is worth a word only if the registry then refuses us.
    first_failure: Option<Origin>,
}

impl Keychain {
    pub fn new(chosen_file: Option<PathBuf>, helpers: &[String]) -> Self {
        let helpers = if helpers.is_empty() { vec![AUTH_FILES.to_owned()] } else { helpers.into() };
        Self { chosen_file, helpers, answers: RefCell::default() }
    }

    /// Takes the first credentials for the repository that anyone has.
    pub fn find(&self, reference: &Reference) -> Result<Login, Error> {
        let mut search = Search { keychain: self, reference, first_failure: None };
        for name in &self.helpers {
            let found =
                if name == AUTH_FILES { search.in_files()? } else { search.by_helper(name) };
            if let Some(login) = found {
                return Ok(login);
            }
        }
        Ok(Login { secret: None, origin: search.first_failure.unwrap_or(Origin::Nowhere) })
    }
}

impl Search<'_> {
    fn in_files(&mut self) -> Result<Option<Login>, Error> {
        let chosen = &self.keychain.chosen_file;
        for path in chosen.clone().map_or_else(places::auth_files, |path| vec![path]) {
            let bytes = match read_file(&path, limits::SETTINGS_BYTES) {
                Err(error) if chosen.is_none() && places::is_absent(&error) => continue,
                bytes => bytes.on(Action::Read, &path)?,
            };
            let malformed = |problem| Error::AuthFile { file: path.clone(), problem };
            let file = AuthFile::parse(&bytes).map_err(malformed)?;
            let registrys_helper = file.helper_for(&self.reference.registry);
            if let Some(login) = registrys_helper.and_then(|name| self.by_helper(name)) {
                return Ok(Some(login));
            }
            if let Some(secret) = file.secret(self.reference).map_err(malformed)? {
                return Ok(Some(Login { secret: Some(secret), origin: Origin::File(path) }));
            }
            let store = file.store().filter(|_| registrys_helper.is_none());
            if let Some(login) = store.and_then(|name| self.by_helper(name)) {
                return Ok(Some(login));
            }
        }
        Ok(None)
    }

    fn by_helper(&mut self, name: &str) -> Option<Login> {
        let (name, registry) = (name.to_owned(), &self.reference.registry);
        let mut answers = self.keychain.answers.borrow_mut();
        let answer = answers.entry((name.clone(), registry.clone()));
        match answer.or_insert_with(|| helper::ask(&name, registry)).clone() {
            Ok(None) => None,
            Ok(secret) => Some(Login { secret, origin: Origin::Helper(name) }),
            Err(problem) => {
                self.first_failure.get_or_insert(Origin::FailedHelper { name, problem });
                None
            }
        }
    }
}
