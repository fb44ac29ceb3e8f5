//! Requests for one repository, authenticated once for all its images.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Instant;

use super::Error;
use super::auth::{self, Challenge, RegistryAuth};
use super::credentials::CredentialStore;
use super::server::Server;
use crate::image::oci::Reference;
use crate::image::oci::document::{IMAGE_TYPES, INDEX_TYPES};
use crate::image::oci::store::read_document;
use crate::net::http::{Endpoint, Request, Response, StatusCode, Timeouts, header};
use crate::net::retry::Retryable;

pub struct Session {
    pub server: Rc<Server>,
    reference: Reference,
    credentials: Rc<CredentialStore>,
    state: RefCell<State>,
}

enum State {
    Anonymous,
    Authenticated {
        auth: RegistryAuth,
        /// After that, a 401 means that it has expired, and not that it is wrong.
        has_worked: bool,
    },
    AuthFailed(Error),
}

impl Session {
    pub fn new(
        server: Rc<Server>,
        reference: &Reference,
        credentials: Rc<CredentialStore>,
    ) -> Self {
        Self { server, reference: reference.clone(), credentials, state: State::Anonymous.into() }
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}/v2/{}/{path}", self.server.origin, self.reference.repository)
    }

    /// A manifest or a config. It is never resumed, since a tag may move between two attempts.
    pub fn document(&self, path: &str) -> Result<Vec<u8>, Error> {
        let server = &self.server;
        let fetched = server.retrying(Instant::now() + server.timeout, |mut timeouts| {
            let mut body = self.get(path, 0, &mut timeouts)?.into_body().into_reader();
            read_document(&mut body).map_err(|error| server.interrupted(error))
        });
        fetched.inspect_err(|error| server.record_failure(error))
    }

    /// Asks for a path of the repository from `offset` on, and authenticates if it has to.
    pub fn get(&self, path: &str, offset: u64, timeouts: &mut Timeouts) -> Result<Response, Error> {
        let accept = [INDEX_TYPES, IMAGE_TYPES].concat().join(", ");
        let mut request = Request::get(self.url(path)).header(header::ACCEPT, accept);
        if offset > 0 {
            request = request.header(header::RANGE, format!("bytes={offset}-"));
        }
        let request = request.body(&[][..]).map_err(|_| Error::BadUrl)?;

        let (mut responder, mut response) = self.send(&request, *timeouts)?;
        if responder == self.server.endpoint
            && response.status() == StatusCode::UNAUTHORIZED
            && !matches!(*self.state.borrow(), State::Authenticated { has_worked: false, .. })
            && let Some(challenge) = Challenge::from_response(&response)
        {
            self.authenticate(&challenge, timeouts)?;
            (responder, response) = self.send(&request, *timeouts)?;
        }
        if response.status().is_success() {
            return Ok(response);
        }
        let is_registry = responder == self.server.endpoint;
        Err(match &*self.state.borrow() {
            State::Authenticated { auth, .. } => {
                let error = Error::from_response(responder, response, &auth.secrets);
                if is_registry { error.with_credentials(&auth.found_in) } else { error }
            }
            _ => Error::from_response(responder, response, &[]),
        })
    }

    fn send(
        &self,
        request: &Request<&[u8]>,
        timeouts: Timeouts,
    ) -> Result<(Endpoint, Response), Error> {
        match &mut *self.state.borrow_mut() {
            State::Anonymous => self.server.send(request, None, timeouts),
            State::AuthFailed(error) => Err(error.clone()),
            State::Authenticated { auth, has_worked } => {
                let (responder, response) =
                    self.server.send(request, auth.header.as_deref(), timeouts)?;
                *has_worked |= response.status() != StatusCode::UNAUTHORIZED;
                Ok((responder, response))
            }
        }
    }

    fn authenticate(&self, challenge: &Challenge, timeouts: &mut Timeouts) -> Result<(), Error> {
        let repository = &self.reference.repository;
        let start = Instant::now();
        let found = self.credentials.find(&self.reference);
        // A helper may have waited for a person, which is not the registry's time.
        timeouts.deadline += start.elapsed();
        let result = found.and_then(|found| {
            auth::authorize(&self.server, repository, challenge, found, *timeouts)
        });
        self.state.replace(match result {
            Ok(auth) => State::Authenticated { auth, has_worked: false },
            Err(error) if error.is_transient() => return Err(error),
            Err(error) => State::AuthFailed(error),
        });
        Ok(())
    }
}
