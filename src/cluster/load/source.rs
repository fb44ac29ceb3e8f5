//! Reads what one `--from` names: a file, a folder or an archive.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::evidence::Evidence;
use super::logs::Logs;
use crate::base::limits;
use crate::base::tree::past_limit;
use crate::cluster::Snapshot;
use crate::cluster::coverage::Coverage;
use crate::cluster::dump::{self, Archive, Error, Folder, Layout, List, Rejection, Role, Section};
use crate::image::layers::{ExpansionBudget, Metered};

/// The start of a file, which tells what it held if it turns out to be damaged.
const HEAD_BYTES: u64 = 64 << 10;
const INSIGHTS: &str = "is an Insights archive, which gives no verdict: it strips the status of \
    Subscriptions, only summarises InstallPlans and CSVs, has no OperatorGroups or catalogs, and \
    keeps few pods";

/// A file or a directory, and why it was not read.
pub type Fault = (PathBuf, Error);

/// What all sources add up to.
#[derive(Default)]
pub struct Loaded {
    pub snapshot: Snapshot,
    /// That of each dump that `--save` wrote.
    pub saved: Vec<Coverage>,
    pub evidence: Evidence,
    pub logs: Logs,
    kept: usize,
}

impl Loaded {
    pub fn new(snapshot: Snapshot) -> Self {
        Self { snapshot, ..Self::default() }
    }

    pub fn read_path(&mut self, path: &Path) -> Result<(), Fault> {
        if path.is_dir() {
            return self.read_folder(path);
        }
        let file = File::open(path).map_err(|error| (path.to_owned(), error.into()))?;
        self.read_stream(path, &file, file.metadata().map_or(0, |metadata| metadata.len()))
    }

    /// `size` is 0 where it is not known.
    pub fn read_stream(&mut self, path: &Path, stream: impl Read, size: u64) -> Result<(), Fault> {
        let fault = |error: Error| (path.to_owned(), error);
        let mut head = Vec::new();
        let rest = open(stream, &mut head).map_err(|error| fault(error.into()))?;
        let mut stream = head.chain(rest);
        if dump::is_tar(&head) {
            return self.read_archive(path, stream);
        }
        if size > limits::MAX_DUMP_BYTES {
            return Err(fault(Rejection::TooLarge.into()));
        }
        let mut evidence = self.read_objects(path, &mut stream).map_err(fault)?;
        evidence.keep_folders(|_| false);
        self.evidence.extend(evidence);
        Ok(())
    }

    fn read_objects(&mut self, path: &Path, text: &mut dyn Read) -> Result<Evidence, Error> {
        let mut sink = FileSink { loaded: self, path, evidence: Evidence::default() };
        if dump::read(text, &mut sink)? == 0 {
            return Err(Rejection::NoObjects.into());
        }
        Ok(sink.evidence)
    }

    fn read_folder(&mut self, top: &Path) -> Result<(), Fault> {
        let Folder { objects, logs, closed, layout } = Folder::list(top)?;
        for path in logs {
            self.logs.add_file(path);
        }
        let mut files = Files::default();
        for path in objects {
            files.read(&path, File::open(&path), self);
            if let Some(fault) = files.faults.pop_if(|(_, error)| !error.reason.spoils_one_file()) {
                return Err(fault);
            }
        }
        files.add_closed(closed);
        files.finish(top, &layout, self)
    }

    fn read_archive(&mut self, top: &Path, stream: impl Read) -> Result<(), Fault> {
        let (mut archive, mut files) = (Archive::new(top), Files::default());
        let walked = archive.walk(stream, &mut |path, role, content| match role {
            Role::Log => self.logs.add_stream(path, content),
            _ => files.read(path, Ok(content), self),
        });
        // Only now is it known which folders lie beside those of a must-gather.
        let Archive { layout, closed, .. } = archive;
        files.add_closed(closed);
        files.faults.retain(|(path, _)| !layout.is_aside(path));
        self.logs.retain(|path| !layout.is_aside(path));
        if let Err(error) = walked {
            if !error.reason.spoils_one_file() {
                return Err((top.to_owned(), error));
            }
            // Its checksum was not seen, nor which files are missing.
            files.evidence = Evidence::default();
            files.faults.push((top.to_owned(), error));
        }
        files.finish(top, &layout, self)
    }

    fn examined(&self) -> usize {
        self.snapshot.coverage.examined.values().sum()
    }
}

/// Decompresses a stream, reads its start into `head`, and returns the rest.
fn open<'r>(stream: impl Read + 'r, head: &mut Vec<u8>) -> io::Result<Box<dyn Read + 'r>> {
    let mut plain = ExpansionBudget::default().expand(stream)?;
    plain.by_ref().take(HEAD_BYTES).read_to_end(head)?;
    Ok(plain)
}

/// The files of one folder or archive.
#[derive(Default)]
struct Files {
    has_objects: bool,
    total_bytes: u64,
    evidence: Evidence,
    faults: Vec<Fault>,
}

impl Files {
    fn read(&mut self, path: &Path, file: io::Result<impl Read>, loaded: &mut Loaded) {
        let (mut head, examined_before) = (Vec::new(), loaded.examined());
        let rest = file.and_then(|file| open(file, &mut head)).map_err(Error::from);
        let read = rest.and_then(|rest| self.read_text(path, head.chain(rest), loaded));
        let has_read_kinds = loaded.examined() > examined_before;
        self.has_objects |= read.is_ok() || has_read_kinds;
        if let Err(error) = read
            && (has_read_kinds
                || !error.reason.spoils_one_file()
                || dump::may_bear_on_installs(path, &head))
        {
            self.faults.push((path.to_owned(), error));
        }
    }

    fn read_text(
        &mut self,
        path: &Path,
        text: impl Read,
        loaded: &mut Loaded,
    ) -> Result<(), Error> {
        let meter = |bytes| {
            self.total_bytes += bytes;
            let is_past_limit = self.total_bytes > limits::MAX_DUMP_BYTES;
            if is_past_limit { Err(past_limit(Rejection::TooLarge)) } else { Ok(()) }
        };
        let evidence = loaded.read_objects(path, &mut Metered { inner: text, meter })?;
        self.evidence.extend(evidence);
        if self.evidence.namespaces.len() > limits::MAX_DUMP_NAMESPACES {
            return Err(Rejection::TooManyNamespaces.into());
        }
        Ok(())
    }

    fn add_closed(&mut self, closed: Vec<Fault>) {
        let matters = |(path, _): &Fault| {
            Role::of(path) != Role::Objects || dump::may_bear_on_installs(path, &[])
        };
        self.faults.extend(closed.into_iter().filter(matters));
    }

    fn finish(mut self, top: &Path, layout: &Layout, loaded: &mut Loaded) -> Result<(), Fault> {
        self.faults.sort_by(|(one, _), (other, _)| one.cmp(other));
        let fatal = self.faults.iter().position(|(_, error)| !error.reason.spoils_one_file());
        if let Some(place) = fatal {
            return Err(self.faults.swap_remove(place));
        }
        if !self.has_objects {
            let first = self.faults.into_iter().next();
            return Err(first.unwrap_or_else(|| (top.to_owned(), Rejection::NoObjects.into())));
        }
        let coverage = &mut loaded.snapshot.coverage;
        if layout.is_insights() {
            coverage.add_damage(format!("{}: {INSIGHTS}", top.display()));
            return Ok(());
        }
        for (path, error) in &self.faults {
            // Nothing says that it is a dump, so it is named and spoils no verdict.
            if matches!(error.reason, Rejection::InnerArchive) {
                coverage.unseen.push(error.describe(path));
            } else {
                coverage.add_damage(error.describe(path));
            }
        }
        let spoiled: BTreeSet<_> = self.faults.iter().map(|(path, _)| path.parent()).collect();
        self.evidence.keep_folders(|folder| !spoiled.contains(&Some(folder)));
        loaded.evidence.extend(self.evidence);
        Ok(())
    }
}

/// Holds a file's evidence back, since a file that turns out to be damaged proves nothing.
struct FileSink<'f> {
    loaded: &'f mut Loaded,
    path: &'f Path,
    evidence: Evidence,
}

impl dump::Sink for FileSink<'_> {
    fn object(&mut self, object: &Json) -> Result<(), Rejection> {
        let Loaded { snapshot, saved, kept, .. } = self.loaded;
        *kept += usize::from(snapshot.add_from_dump(object, saved));
        if *kept > limits::MAX_DUMP_KEPT_OBJECTS { Err(Rejection::TooManyObjects) } else { Ok(()) }
    }

    fn list(&mut self, list: List) -> Result<(), Rejection> {
        self.evidence.add(list, self.path);
        let is_past_limit = self.evidence.namespaces.len() > limits::MAX_DUMP_NAMESPACES;
        if is_past_limit { Err(Rejection::TooManyNamespaces) } else { Ok(()) }
    }

    fn log(&mut self, Section { pod, container, tail, .. }: Section) {
        self.loaded.snapshot.add_log(pod, &container, tail.into_text());
    }
}
