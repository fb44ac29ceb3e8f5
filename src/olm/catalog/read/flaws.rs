//! Collects flaws, and keeps one cause from showing as many.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::rc::Rc;

use crate::base::file_error::describe;
use crate::base::limits::{MAX_CATALOG_FILES, MAX_CATALOG_FLAWS};
use crate::base::tree::is_past_limit;
use crate::olm::catalog::{Flaw, FlawKind, Origin};
use crate::olm::names::NameForm;
use crate::olm::shown::brief;

#[derive(Default)]
pub struct Flaws {
    listed: Vec<Flaw>,
    unlisted: usize,
    /// The packages in which things may only seem to be missing, each with a place in `causes`.
    doubted: BTreeMap<String, usize>,
    /// `None` for one that has been reported.
    causes: Vec<Option<Flaw>>,
    doubts_all: bool,
    pub is_incomplete: bool,
}

/// The place in [`Flaws::causes`] of a cause that was reported at once.
const REPORTED: usize = usize::MAX;

/// How many flaws there were at some time.
#[derive(Clone, Copy, PartialEq)]
pub struct Mark(usize, usize);

/// Reports the flaws of one package, or of one of its channels. A name may be empty.
pub struct Reporter<'r> {
    pub flaws: &'r mut Flaws,
    pub package: &'r str,
    pub channel: &'r str,
}

impl Flaw {
    pub(super) fn invalid(origin: &Origin, message: &str, fix: &str) -> Self {
        let (message, fix, origin) = (message.to_owned(), fix.to_owned(), origin.clone());
        let kind = FlawKind::Invalid;
        Self { kind, message, fix, origin, package: None, channel: None, hides_blobs: false }
    }
}

impl Flaws {
    pub fn push(&mut self, flaw: Flaw) {
        // What could not be read keeps some room, since it decides the exit code.
        let room = if flaw.kind == FlawKind::Invalid { 0 } else { MAX_CATALOG_FLAWS };
        if self.listed.len() < MAX_CATALOG_FLAWS + room {
            self.listed.push(flaw);
        } else {
            self.unlisted += 1;
        }
    }

    pub fn past_limit(&mut self, origin: &Origin, message: &str) {
        let fix = "check how the catalog was made: real ones stay far below the limit";
        self.push(Flaw { kind: FlawKind::PastLimit, ..Flaw::invalid(origin, message, fix) });
        self.lose(b"");
    }

    pub fn unreadable(&mut self, file: &Path, error: &io::Error) {
        let origin = Origin { file: Rc::from(file), line: None };
        let message = format!("cannot be read: {}", describe(error));
        if is_past_limit(error) {
            return self.past_limit(&origin, &message);
        }
        let flaw = Flaw::invalid(&origin, &message, "make it readable by this user");
        self.push(Flaw { kind: FlawKind::Unreadable, ..flaw });
        self.lose(b"");
    }

    pub fn mark(&self) -> Mark {
        Mark(self.listed.len(), self.unlisted)
    }

    /// Takes back the flaws since `mark`, and returns the first.
    pub fn take_back(&mut self, Mark(listed, unlisted): Mark) -> Option<Flaw> {
        let first = self.listed.drain(listed..).next()?;
        self.unlisted = unlisted;
        Some(first)
    }

    /// For a flaw that has been reported, and may make things seem to be missing in any package.
    pub fn doubt_all(&mut self) {
        (self.doubts_all, self.is_incomplete) = (true, true);
    }

    /// The same for one package.
    pub fn doubt(&mut self, package: &str) {
        if self.doubted.len() >= MAX_CATALOG_FILES {
            self.doubt_all();
        } else {
            self.doubted.insert(brief(package), REPORTED);
        }
    }

    /// For `text` that the latest flaw keeps out of the model. Empty text may have said anything.
    pub fn lose(&mut self, text: &[u8]) {
        if let Some(latest) = self.listed.last_mut() {
            latest.hides_blobs = true;
        }
        self.is_incomplete = true;
        let mut names = possible_packages(text).peekable();
        self.doubts_all |= names.peek().is_none();
        for name in names {
            self.doubt(name);
        }
    }

    /// For `text` that `opm` passes over in silence. The `cause` is a flaw only if something then
    /// proves to be missing, and is reported in place of that.
    pub fn suspect(&mut self, text: &[u8], cause: Flaw) {
        if self.causes.len() < MAX_CATALOG_FLAWS {
            for name in possible_packages(text) {
                if self.doubted.len() < MAX_CATALOG_FILES {
                    self.doubted.entry(name.to_owned()).or_insert(self.causes.len());
                }
            }
            self.causes.push(Some(cause));
        }
    }

    /// Whether another flaw may be why something is missing in the package.
    fn explains_gap_in(&mut self, package: &str) -> bool {
        let Some(&place) = self.doubted.get(&brief(package)) else { return self.doubts_all };
        if let Some(cause) = self.causes.get_mut(place).and_then(Option::take) {
            self.is_incomplete = true;
            self.push(Flaw { package: named(package), hides_blobs: true, ..cause });
        }
        true
    }

    pub fn about<'r>(&'r mut self, package: &'r str, channel: &'r str) -> Reporter<'r> {
        Reporter { flaws: self, package, channel }
    }

    pub fn into_list(mut self) -> Vec<Flaw> {
        if let Some(last) = self.listed.last().filter(|_| self.unlisted > 0) {
            let message = format!("the catalog has {} more flaws than are listed", self.unlisted);
            let origin = Origin { line: None, ..last.origin.clone() };
            self.listed.push(Flaw::invalid(&origin, &message, "fix these, and check it again"));
        }
        self.listed
    }
}

impl Reporter<'_> {
    pub fn invalid(&mut self, origin: &Origin, message: &str, fix: &str) {
        let (package, channel) = (named(self.package), named(self.channel));
        self.flaws.push(Flaw { package, channel, ..Flaw::invalid(origin, message, fix) });
    }

    /// For a flaw that one more blob or entry would mend.
    pub fn missing(&mut self, origin: &Origin, message: &str, fix: &str) {
        if !self.flaws.explains_gap_in(self.package) {
            self.invalid(origin, message, fix);
        }
    }
}

fn named(name: &str) -> Option<String> {
    if name.is_empty() { None } else { Some(brief(name)) }
}

/// The words that follow `name` or `package`, whatever the syntax. Of a bundle's name, they are
/// the part before its version.
fn possible_packages(text: &[u8]) -> impl Iterator<Item = &str> {
    let words = text.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'-');
    let mut before: &[u8] = &[];
    words.filter(|word| !word.is_empty()).filter_map(move |word| {
        let key = std::mem::replace(&mut before, word);
        let is_name = key.eq_ignore_ascii_case(b"name") || key.eq_ignore_ascii_case(b"package");
        str::from_utf8(word).ok().filter(|word| is_name && NameForm::Label.allows(word))
    })
}
