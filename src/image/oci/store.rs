//! Where an image's blobs come from, and their verification as they stream past.

use std::cell::Cell;
use std::fmt;
use std::io::{self, Read};
use std::time::{Duration, Instant};

use ring::digest::Context;

use super::document::Descriptor;
use super::{Digest, Error, Event};
use crate::base::limits::MAX_MANIFEST_BYTES;
use crate::base::tree::{is_past_limit, over_limit};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlobKind {
    Manifest,
    Config,
    Layer,
}

#[derive(Debug, Clone)]
pub struct Blob {
    pub kind: BlobKind,
    pub digest: Digest,
    /// A Docker archive states none.
    pub size: Option<u64>,
}

pub trait Store {
    /// The blob's bytes, not yet verified.
    fn open(&self, blob: &Blob) -> Result<Box<dyn Read + '_>, Error>;
}

impl Blob {
    pub fn new(kind: BlobKind, descriptor: &Descriptor) -> Self {
        Self { kind, digest: descriptor.digest.clone(), size: Some(descriptor.size) }
    }
}

impl fmt::Display for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            BlobKind::Manifest => "manifest",
            BlobKind::Config => "config",
            BlobKind::Layer => "layer",
        };
        write!(f, "{kind} {}", self.digest)
    }
}

/// A store that gives out nothing without checking its size and digest.
pub struct VerifiedStore {
    /// The source as the user knows it, for messages.
    pub name: String,
    store: Box<dyn Store>,
    report: fn(Event),
    last_report: Cell<Instant>,
}

impl VerifiedStore {
    pub fn new(name: &str, store: Box<dyn Store>, report: fn(Event)) -> Self {
        Self { name: name.to_owned(), store, report, last_report: Cell::new(Instant::now()) }
    }

    pub fn document(&self, blob: &Blob) -> Result<Vec<u8>, Error> {
        if blob.size.is_some_and(|size| size > MAX_MANIFEST_BYTES) {
            return Err(Error::reading(blob, over_limit(MAX_MANIFEST_BYTES)));
        }
        self.stream(blob, read_document)
    }

    pub fn stream<T>(
        &self,
        blob: &Blob,
        consume: impl FnOnce(&mut dyn Read) -> io::Result<T>,
    ) -> Result<T, Error> {
        // One byte more shows that it is too long, and nothing endless is read.
        let limit = blob.size.map_or(u64::MAX, |size| size.saturating_add(1));
        let inner = self.store.open(blob)?.take(limit);
        let hasher = blob.digest.hasher();
        let mut reader =
            VerifyingReader { store: self, blob, inner, hasher, bytes: 0, failure: None };
        let result = consume(&mut reader);
        // Damage shows first as a broken gzip or tar, and the digest is the better explanation.
        let verified =
            if result.as_ref().is_err_and(is_past_limit) { Ok(()) } else { reader.verify() };
        (self.report)(Event::Done);
        verified.and(result.map_err(|error| Error::reading(blob, error)))
    }
}

pub fn read_document(stream: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if stream.take(MAX_MANIFEST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_MANIFEST_BYTES {
        return Err(over_limit(MAX_MANIFEST_BYTES));
    }
    Ok(bytes)
}

struct VerifyingReader<'t, R> {
    store: &'t VerifiedStore,
    blob: &'t Blob,
    inner: R,
    hasher: Context,
    bytes: u64,
    /// Kept here, because a decompressor would reword it.
    failure: Option<io::Error>,
}

impl<R: Read> VerifyingReader<'_, R> {
    fn verify(mut self) -> Result<(), Error> {
        let _ = io::copy(&mut self, &mut io::sink());
        let blob = self.blob.to_string();
        if let Some(error) = self.failure {
            return Err(Error::reading(blob, error));
        }
        if let Some(expected) = self.blob.size
            && expected != self.bytes
        {
            return Err(Error::WrongSize { blob, expected });
        }
        let actual = Digest::from(self.hasher.finish());
        if actual == self.blob.digest { Ok(()) } else { Err(Error::WrongDigest { blob, actual }) }
    }
}

impl<R: Read> Read for VerifyingReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.failure.is_some() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        let count = self.inner.read(buffer).map_err(|error| {
            self.failure = Some(error);
            io::ErrorKind::BrokenPipe
        })?;
        self.hasher.update(&buffer[..count]);
        self.bytes += count as u64;
        if self.store.last_report.get().elapsed() >= PROGRESS_INTERVAL {
            self.store.last_report.set(Instant::now());
            let Blob { digest, size, .. } = self.blob;
            (self.store.report)(Event::Progress { digest, bytes: self.bytes, total: *size });
        }
        Ok(count)
    }
}
