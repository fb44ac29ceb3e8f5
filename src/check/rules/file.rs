//! What each OLM reads of one file. Classic OLM takes its first document, and OLM v1 all of them.

use std::cell::Cell;
use std::rc::Rc;

use super::object::{self, CheckedObject, V1_REFUSES};
use crate::base::failure::Failure;
use crate::base::limits;
use crate::base::yaml::{self, Kind, Value};
use crate::check::findings::Finding;
use crate::check::{Options, Sizes};
use crate::job::extract::pack::stock;
use crate::olm::field::Field;
use crate::olm::kinds::CSV;
use crate::olm::manifest::{self, Undecodable};
use crate::olm::target::Targets;
use crate::report::codes::check as codes;

/// What follows from a file's content alone, and so holds for each file that has it.
#[derive(Default)]
pub struct CheckedFile {
    /// By classic OLM.
    pub undecodable: Option<Undecodable>,
    /// Where a second document starts.
    pub ignored_line: Option<usize>,
    pub lost_last_line: Option<usize>,
    pub objects: Vec<CheckedObject>,
    /// Why OLM v1 cannot read it to its end. It names no file.
    pub v1_error: Option<Finding>,
    /// What a ClusterServiceVersion's icons take in stock OLM's ConfigMap.
    pub icon_bytes: u64,
    pub size: Rc<StoredSize>,
}

/// A file's bytes in stock OLM's ConfigMap, each measured only when it is needed.
#[derive(Default)]
pub struct StoredSize {
    pub at_most: Cell<Option<u64>>,
    pub estimate: Cell<Option<u64>>,
}

/// An error means that a dry run got no answer.
pub fn check(content: &[u8], options: &Options) -> Result<CheckedFile, Failure> {
    let mut file = CheckedFile::default();
    let mut is_first_shared = false;
    match manifest::decode(content) {
        Ok(decoded) => {
            let object = &Field::root(decoded.document.root());
            is_first_shared = !is_list(object.value);
            let readers = if is_first_shared { Targets::ALL } else { Targets::CLASSIC };
            file.objects.push(object::check(object, readers, options)?);
            (file.ignored_line, file.lost_last_line) =
                (decoded.ignored_line, decoded.lost_last_line);
            if object.get("kind").text() == CSV && options.sizes != Sizes::Never {
                file.icon_bytes = icon_bytes(object);
            }
        }
        Err(error) => file.undecodable = Some(error),
    }
    if is_first_shared && file.ignored_line.is_none() {
        return Ok(file);
    }
    for document in manifest::documents(content).skip(is_first_shared.into()) {
        match document {
            Ok(document) if document.root().is_null() => {}
            Ok(document) => file.add_for_v1(document.root(), options)?,
            Err(error) => file.v1_error = Some(invalid_yaml(content, error)),
        }
        if file.v1_error.is_some() {
            break;
        }
    }
    Ok(file)
}

impl CheckedFile {
    fn add_for_v1(&mut self, value: Value, options: &Options) -> Result<(), Failure> {
        let object = Field::root(value);
        if value.get("kind").as_str().is_none_or(str::is_empty) {
            let message = format!("{V1_REFUSES}: this document is no object with a kind");
            let fix = "give it an apiVersion and a kind, or remove it from the manifests";
            self.v1_error = Some(object.place().finding(codes::MISSING_FIELD, message, fix));
        } else if is_list(value) {
            for item in value.get("items").items() {
                if self.v1_error.is_none() {
                    self.add_for_v1(item, options)?;
                }
            }
        } else if self.objects.len() < limits::MAX_BUNDLE_OBJECTS {
            self.objects.push(object::check(&object, Targets::V1, options)?);
        } else {
            self.v1_error = Some(too_many_objects());
        }
        Ok(())
    }
}

pub fn too_many_objects() -> Finding {
    let message = format!("the bundle has more than {} objects", limits::MAX_BUNDLE_OBJECTS);
    codes::PAST_LIMIT.finding(message, "keep only the operator's manifests in it")
}

/// Whatever its kind is called.
fn is_list(value: Value) -> bool {
    value.get("items").kind() == Kind::List
}

fn invalid_yaml(content: &[u8], yaml::Error { line, message, .. }: yaml::Error) -> Finding {
    if yaml::is_utf16(content) {
        let message = format!("{V1_REFUSES}: this file is saved as UTF-16");
        return codes::UTF_16.finding(message, "save it as UTF-8");
    }
    let message = format!("{V1_REFUSES}: this is not valid YAML: {message}");
    let fix = "correct the YAML at or just above that line, or move the file out of the manifests";
    Finding { line: Some(line), ..codes::INVALID_YAML.finding(message, fix) }
}

fn icon_bytes(csv: &Field) -> u64 {
    let icons = csv.get("spec.icon");
    let texts = || icons.items().map(|icon| icon.get("base64data").text());
    let bytes: usize = texts().map(str::len).sum();
    if (1..=limits::MAX_CSV_BYTES).contains(&(bytes as u64)) {
        stock::stored_size(String::from_iter(texts()).as_bytes())
    } else {
        0
    }
}
