//! Requests for one repository, signed in once for all its images.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use super::Error;
use super::challenge::Challenge;
use super::credentials::Keychain;
use super::server::Server;
use super::sign_in::{self, Authorization};
use crate::image::oci::Reference;
use crate::image::oci::document::{IMAGE_TYPES, INDEX_TYPES};
use crate::net::http::{Endpoint, Request, Response, StatusCode, Timeouts, header};
use crate::net::retry::Retryable;

pub struct Session {
    pub server: Rc<Server>,
    reference: Reference,
    keychain: Rc<Keychain>,
    state: RefCell<State>,
}

#[derive(Default)]
enum State {
    #[default]
    Anonymous,
    SignedIn {
        authorization: Authorization,
        /// After that, a 401 means that it has expired, and not that it is wrong.
        has_worked: bool,
    },
    SignInFailed(Arc<Error>),
}

impl Session {
    pub fn new(server: Rc<Server>, reference: &Reference, keychain: Rc<Keychain>) -> Self {
        Self { server, reference: reference.clone(), keychain, state: RefCell::default() }
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}/v2/{}/{path}", self.server.origin, self.reference.repository)
    }

    /// Asks for a path of the repository from `offset` on, and signs in if it has to.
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
            && !matches!(*self.state.borrow(), State::SignedIn { has_worked: false, .. })
            && let Some(challenge) = Challenge::of(&response)
        {
            self.sign_in(&challenge, timeouts)?;
            (responder, response) = self.send(&request, *timeouts)?;
        }
        if response.status().is_success() {
            return Ok(response);
        }
        let is_registry = responder == self.server.endpoint;
        Err(match &*self.state.borrow() {
            State::SignedIn { authorization, .. } => {
                let error = Error::refusal(responder, response, &authorization.secrets);
                if is_registry { error.despite(&authorization.origin) } else { error }
            }
            _ => Error::refusal(responder, response, &[]),
        })
    }

    fn send(
        &self,
        request: &Request<&[u8]>,
        timeouts: Timeouts,
    ) -> Result<(Endpoint, Response), Error> {
        match &mut *self.state.borrow_mut() {
            State::Anonymous => self.server.send(request, None, timeouts),
            State::SignInFailed(error) => Err(error.clone().into()),
            State::SignedIn { authorization, has_worked } => {
                let answer =
                    self.server.send(request, authorization.header.as_deref(), timeouts)?;
                *has_worked |= answer.1.status() != StatusCode::UNAUTHORIZED;
                Ok(answer)
            }
        }
    }

    fn sign_in(&self, challenge: &Challenge, timeouts: &mut Timeouts) -> Result<(), Error> {
        let repository = &self.reference.repository;
        let start = Instant::now();
        let login = self.keychain.find(&self.reference);
        // A helper may have waited for a person, which is not the registry's time.
        timeouts.deadline += start.elapsed();
        let outcome = login.and_then(|login| {
            sign_in::answer(&self.server, repository, challenge, login, *timeouts)
        });
        self.state.replace(match outcome {
            Ok(authorization) => State::SignedIn { authorization, has_worked: false },
            Err(error) if error.is_transient() => return Err(error),
            Err(error) => State::SignInFailed(error.into()),
        });
        Ok(())
    }
}
