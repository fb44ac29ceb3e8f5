//! A blob's bytes, which carry on where they were when a connection breaks.

use std::io::{self, Read};

use super::Error;
use super::session::Session;
use crate::http::{BodyReader, StatusCode};

pub struct Download<'s> {
    session: &'s Session,
    path: String,
    received: u64,
    body: Option<BodyReader<'static>>,
}

impl<'s> Download<'s> {
    pub fn new(session: &'s Session, path: String) -> Self {
        Self { session, path, received: 0, body: None }
    }

    fn resume(&self) -> Result<BodyReader<'static>, Error> {
        let response = self.session.get(&self.path, self.received)?;
        let is_the_rest = response.status() == StatusCode::PARTIAL_CONTENT;
        let mut body = response.into_body().into_reader();
        if !is_the_rest {
            io::copy(&mut body.by_ref().take(self.received), &mut io::sink())
                .map_err(|error| self.session.interrupted(error))?;
        }
        Ok(body)
    }
}

impl Read for Download<'_> {
    /// Each read has its own attempts, so a long pull survives any number of breaks between which
    /// it makes headway.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let session = self.session;
        let count = session.retrying(|| {
            let mut body = self.body.take().map_or_else(|| self.resume(), Ok)?;
            let count = body.read(buffer).map_err(|error| session.interrupted(error))?;
            self.body = Some(body);
            Ok(count)
        });
        let count = count.map_err(io::Error::other)?;
        self.received += count as u64;
        Ok(count)
    }
}
