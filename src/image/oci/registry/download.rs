//! A layer's bytes, whose download resumes when a connection breaks.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use super::Error;
use super::session::Session;
use crate::base::limits::LAYER_STEP_BYTES;
use crate::net::http::{BodyReader, StatusCode, Timeouts};

pub struct Download<'s> {
    session: &'s Session,
    path: String,
    received: u64,
    /// How long we have waited for the current step. A layer has any size, so the timeout is for
    /// each step of it, and the time that our caller takes between reads does not count.
    waited: Duration,
    body: Option<BodyReader<'static>>,
}

impl<'s> Download<'s> {
    pub fn new(session: &'s Session, path: String) -> Self {
        Self { session, path, received: 0, waited: Duration::ZERO, body: None }
    }

    fn resume(&self, timeouts: &mut Timeouts) -> Result<BodyReader<'static>, Error> {
        let server = &self.session.server;
        let response = self.session.get(&self.path, self.received, timeouts)?;
        let is_partial = response.status() == StatusCode::PARTIAL_CONTENT;
        let mut body = response.into_body().into_reader();
        // A server that ignores `Range` starts again, and has the usual time for each step.
        let mut known = body.by_ref().take(if is_partial { 0 } else { self.received });
        let mut skip_step =
            || io::copy(&mut known.by_ref().take(LAYER_STEP_BYTES), &mut io::sink());
        while skip_step().map_err(|error| server.interrupted(error))? == LAYER_STEP_BYTES {
            timeouts.deadline = Instant::now() + server.timeout;
            server.http.set_timeouts(*timeouts);
        }
        Ok(body)
    }
}

impl Read for Download<'_> {
    /// Each read has its own attempts, so a long pull survives any number of breaks between which
    /// it makes progress.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (server, start) = (&*self.session.server, Instant::now());
        let deadline = start + server.timeout.saturating_sub(self.waited);
        let count = server.retrying(deadline, |mut timeouts| {
            let mut body = self.body.take().map_or_else(|| self.resume(&mut timeouts), Ok)?;
            server.http.set_timeouts(timeouts);
            let count = body.read(buffer).map_err(|error| server.interrupted(error))?;
            self.body = Some(body);
            Ok(count)
        });
        let count = count.map_err(io::Error::other)?;
        let step = self.received / LAYER_STEP_BYTES;
        self.received += count as u64;
        let is_same_step = step == self.received / LAYER_STEP_BYTES;
        self.waited = if is_same_step { self.waited + start.elapsed() } else { Duration::ZERO };
        Ok(count)
    }
}
