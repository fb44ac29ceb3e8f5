//! Where an image's parts come from, and their verification as they stream past.

use std::cell::Cell;
use std::fmt;
use std::io::{self, Read};
use std::time::{Duration, Instant};

use super::digest::Hasher;
use super::document::Descriptor;
use super::{Digest, Error, Event};
use crate::base::limits::MANIFEST_BYTES;
use crate::base::tree::{is_past_limit, over_limit};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Manifest,
    Config,
    Layer,
}

#[derive(Debug, Clone)]
pub struct Part {
    pub role: Role,
    pub digest: Digest,
    /// A Docker archive states none.
    pub size: Option<u64>,
}

pub trait Store {
    /// The part's bytes, not yet verified.
    fn open(&self, part: &Part) -> Result<Box<dyn Read + '_>, Error>;
}

impl Part {
    pub fn new(role: Role, descriptor: &Descriptor) -> Self {
        Self { role, digest: descriptor.digest.clone(), size: Some(descriptor.size) }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = match self.role {
            Role::Manifest => "manifest",
            Role::Config => "config",
            Role::Layer => "layer",
        };
        write!(f, "{role} {}", self.digest)
    }
}

/// A store that gives out nothing without checking its size and digest.
pub struct Verified {
    store: Box<dyn Store>,
    report: fn(Event),
    last_report: Cell<Instant>,
}

impl Verified {
    pub fn new(store: Box<dyn Store>, report: fn(Event)) -> Self {
        Self { store, report, last_report: Cell::new(Instant::now()) }
    }

    pub fn document(&self, part: &Part) -> Result<Vec<u8>, Error> {
        if part.size.is_some_and(|size| size > MANIFEST_BYTES) {
            return Err(Error::reading(part, over_limit(MANIFEST_BYTES)));
        }
        self.stream(part, read_document)
    }

    pub fn stream<T>(
        &self,
        part: &Part,
        consume: impl FnOnce(&mut dyn Read) -> io::Result<T>,
    ) -> Result<T, Error> {
        // One byte more shows that it is too long, and nothing endless is read.
        let inner =
            self.store.open(part)?.take(part.size.map_or(u64::MAX, |n| n.saturating_add(1)));
        let hasher = part.digest.hasher();
        let mut verifying = Verifying { store: self, part, inner, hasher, bytes: 0, failure: None };
        let outcome = consume(&mut verifying);
        // Damage shows first as a broken gzip or tar, and the digest is the better explanation.
        let verdict =
            if outcome.as_ref().is_err_and(is_past_limit) { Ok(()) } else { verifying.verify() };
        (self.report)(Event::Done);
        verdict.and(outcome.map_err(|error| Error::reading(part, error)))
    }
}

pub fn read_document(stream: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if stream.take(MANIFEST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MANIFEST_BYTES {
        return Err(over_limit(MANIFEST_BYTES));
    }
    Ok(bytes)
}

struct Verifying<'t, R> {
    store: &'t Verified,
    part: &'t Part,
    inner: R,
    hasher: Hasher,
    bytes: u64,
    /// Kept here, because a decompressor would reword it.
    failure: Option<io::Error>,
}

impl<R: Read> Verifying<'_, R> {
    fn verify(mut self) -> Result<(), Error> {
        let _ = io::copy(&mut self, &mut io::sink());
        let part = self.part.to_string();
        if let Some(error) = self.failure {
            return Err(Error::reading(part, error));
        }
        match (self.part.size, self.hasher.finish()) {
            (Some(expected), _) if expected != self.bytes => {
                Err(Error::WrongSize { part, expected })
            }
            (_, actual) if actual != self.part.digest => Err(Error::WrongDigest { part, actual }),
            _ => Ok(()),
        }
    }
}

impl<R: Read> Read for Verifying<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match self.failure.take().map_or_else(|| self.inner.read(buffer), Err) {
            Ok(count) => count,
            Err(error) => {
                self.failure = Some(error);
                return Err(io::ErrorKind::BrokenPipe.into());
            }
        };
        self.hasher.update(&buffer[..count]);
        self.bytes += count as u64;
        if self.store.last_report.get().elapsed() >= PROGRESS_INTERVAL {
            self.store.last_report.set(Instant::now());
            let Part { digest, size, .. } = self.part;
            (self.store.report)(Event::Progress { digest, bytes: self.bytes, total: *size });
        }
        Ok(count)
    }
}
