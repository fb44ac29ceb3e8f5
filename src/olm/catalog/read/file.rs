//! One file of a catalog: what is wrong with it before its blobs are looked into.

use std::io::Read;
use std::path::Path;
use std::rc::Rc;

use encoding_rs_io::DecodeReaderBytes;
use memchr::memmem;

use super::blob::Place;
use super::documents::{self, Content, Piece, has_mark_before_json};
use super::folder::IGNORE_IT;
use super::window::{Memory, Window};
use super::{Reading, schema};
use crate::base::limits::MAX_CATALOG_KEPT_BYTES;
use crate::base::yaml::{self, Document, Error, Kind, RawDocument};
use crate::olm::catalog::{Flaw, Origin};
use crate::olm::shown::kind_of;

/// Text that has none of these was not meant for a blob that counts.
const BLOB_WORDS: [&str; 3] = ["olm.", "defaultChannel", "entries"];
const SAVE_AS_UTF_8: &str = "save it as UTF-8 without a byte-order mark";

struct File<'f, 'r> {
    reading: &'f mut Reading<'r>,
    path: &'f Rc<Path>,
    /// Whether anything in it is a blob, or seems meant for one.
    has_blob: bool,
    /// That of the latest blob.
    package: String,
}

pub fn read(reading: &mut Reading, path: &Rc<Path>, content: &mut dyn Read, memory: &mut Memory) {
    let mut start = Vec::new();
    if let Err(error) = content.take(2).read_to_end(&mut start) {
        return reading.flaws.unreadable(path, &error);
    }
    let mut content: Box<dyn Read> = Box::new(start.chain(content));
    // The decoder finds no separator in UTF-16, and so no second blob. It also ends the last line
    // with one byte, which in the order that Windows writes leaves half a character.
    let mut pieces_until_refused = match start[..] {
        [0xFF, 0xFE] => 1,
        [0xFE, 0xFF] => 2,
        _ => 0_i64,
    };
    if yaml::is_utf16(&start) {
        content = Box::new(DecodeReaderBytes::new(content));
    }
    let before = reading.flaws.mark();
    let mut file = File { reading, path, has_blob: false, package: String::new() };
    let whole = Origin { file: Rc::clone(path), line: None };
    let split = documents::split(Window::new(&mut content, memory), &mut |piece| {
        pieces_until_refused -= 1;
        if pieces_until_refused == 0 {
            let message = "is saved as UTF-16, in which opm reads no catalog";
            file.reading.flaws.push(Flaw::invalid(&whole, message, SAVE_AS_UTF_8));
        }
        file.read_piece(&piece);
        !file.reading.is_stopped
    });
    if let Err(error) = split {
        reading.flaws.unreadable(path, &error);
        reading.is_stopped = memory.is_past_limit();
    } else if !file.has_blob
        && let Some(first) = reading.flaws.take_back(before)
    {
        let mut message = "holds no blob, and opm reads every file of the folder".to_owned();
        if has_extension(path, &["json", "yaml", "yml"]) {
            message = format!("{message}: {}", first.message);
        }
        reading.flaws.push(Flaw::invalid(&first.origin, &message, IGNORE_IT));
    }
}

impl File<'_, '_> {
    fn read_piece(&mut self, piece: &Piece) {
        let place = Place { file: self.path, lines_above: piece.lines_above };
        let refuse = |line, message: &str, fix| Flaw::invalid(&place.origin(line), message, fix);
        let flaw = match piece.content {
            Content::Parsed(document, json_error) if document.root().kind() == Kind::Map => {
                return self.read_blob(piece, document, json_error);
            }
            Content::Parsed(..) if (RawDocument { bytes: piece.text, start: 0 }).is_blank() => {
                let message = "opm takes this document for a blob, though it has only comments \
                               or empty lines";
                let fix = "remove the `---` that sets it apart";
                return self.reading.flaws.push(refuse(1, message, fix));
            }
            Content::Parsed(document, _) => {
                let root = document.root();
                let found = if root.kind() == Kind::String { "plain text" } else { kind_of(root) };
                let message = format!("this document is {found}, and a blob is a map");
                let fix = "write each blob as a document of its own, with a `schema`";
                refuse(root.line(), &message, fix)
            }
            Content::BadJson(error) | Content::BadYaml(error) if error.is_past_limit => {
                self.has_blob = true;
                return self.reading.flaws.past_limit(&place.origin(error.line), &error.message);
            }
            Content::BadJson(error) => bad_json(&place, error),
            Content::BadYaml(_) if has_mark_before_json(piece.text) => marked_json(&place),
            Content::BadYaml(error) => {
                let message = format!("the YAML is not valid: {}", error.message);
                refuse(error.line, &message, "correct the YAML at or just above that line")
            }
            Content::Mark => return self.reading.flaws.push(marked_json(&place)),
            Content::BadSeparator => {
                let message = "opm takes only a comment after the `---` at the start of a line";
                refuse(1, message, "move the rest to a line of its own, or indent the line")
            }
        };
        self.reading.flaws.push(flaw);
        self.lose(piece.text);
    }

    fn read_blob(&mut self, piece: &Piece, document: &Document, json_error: Option<&Error>) {
        let place = Place { file: self.path, lines_above: piece.lines_above };
        let Some(package) = schema::read(self.reading, &place, document.root(), piece.text) else {
            return self.lose(piece.text);
        };
        self.has_blob = true;
        package.clone_into(&mut self.package);
        if let Some(line) = document.first_ignored_line() {
            let cause = match json_error {
                Some(error) => bad_json(&place, error),
                None if has_mark_before_json(piece.text) => marked_json(&place),
                None => Flaw::invalid(
                    &place.origin(line),
                    "opm ignores the rest of this document, which it reads as YAML",
                    "put a line `---` between blobs, or write only JSON, with no comment",
                ),
            };
            self.reading.flaws.suspect(piece.text, cause);
        }
        if self.reading.drafts.kept_bytes > MAX_CATALOG_KEPT_BYTES {
            let limit = format!("the limit of {MAX_CATALOG_KEPT_BYTES} bytes");
            let message = format!("the catalog's entries and bundles take more than {limit}");
            self.reading.flaws.past_limit(&place.origin(1), &message);
            self.reading.is_stopped = true;
        }
    }

    fn lose(&mut self, text: &[u8]) {
        let has_word = |word: &&str| memmem::find(text, word.as_bytes()).is_some();
        // A README may well quote a blob.
        if BLOB_WORDS.iter().any(has_word) && !has_extension(self.path, &["md", "adoc", "rst"]) {
            self.has_blob = true;
            self.reading.flaws.lose(text);
        }
        if !self.package.is_empty() {
            self.reading.flaws.is_incomplete = true;
            self.reading.flaws.doubt(&self.package);
        }
    }
}

fn bad_json(place: &Place, error: &Error) -> Flaw {
    let message = format!("the JSON is not valid: {}", error.message);
    let fix = "correct it at or just above that line; only white space may stand between blobs";
    Flaw::invalid(&place.origin(error.line), &message, fix)
}

fn marked_json(place: &Place) -> Flaw {
    let message = "a byte-order mark makes opm read this JSON as YAML, and at most its first blob";
    Flaw::invalid(&place.origin(1), message, SAVE_AS_UTF_8)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|known| own == *known))
}
