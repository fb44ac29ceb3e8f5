//! The six values that OLM takes from `annotations.yaml`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use super::{Defect, Error, MANIFESTS};
use crate::base::yaml::{self, Value};
use crate::base::{limits, text};
use crate::olm::target::Releases;

pub const PREFIX: &str = "operators.operatorframework.io.bundle.";

pub const MANIFESTS_KEY: &str = "operators.operatorframework.io.bundle.manifests.v1";
pub const PACKAGE_KEY: &str = "operators.operatorframework.io.bundle.package.v1";
pub const CHANNELS_KEY: &str = "operators.operatorframework.io.bundle.channels.v1";
pub const DEFAULT_CHANNEL_KEY: &str = "operators.operatorframework.io.bundle.channel.default.v1";
pub const OPENSHIFT_KEY: &str = "com.redhat.openshift.versions";
const KEYS: [&str; 6] = [
    MANIFESTS_KEY,
    "operators.operatorframework.io.bundle.mediatype.v1",
    "operators.operatorframework.io.bundle.metadata.v1",
    PACKAGE_KEY,
    CHANNELS_KEY,
    DEFAULT_CHANNEL_KEY,
];

#[derive(Debug, Default)]
pub struct Annotations {
    known: BTreeMap<&'static str, Annotation>,
    /// False if the file could not be read, and so all is empty.
    pub is_read: bool,
    pub openshift_versions: String,
    pub odd_keys: Vec<OddKey>,
}

/// A key that harms none of the six values, but on which the Go tools fail.
#[derive(Debug)]
pub struct OddKey {
    pub key: String,
    pub line: usize,
    pub oddity: Oddity,
}

#[derive(Debug, Clone, Copy)]
pub enum Oddity {
    Repeated,
    NotText,
    /// The manifests directory, which cpb then takes for the usual one.
    EmptyPath,
}

#[derive(Debug)]
struct Annotation {
    text: String,
    line: usize,
}

impl Annotations {
    /// `path` is for error messages.
    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self, Error> {
        let mut errors = Vec::new();
        let annotations = Self::survey(bytes, path, &mut errors)?;
        errors.into_iter().next().map_or(Ok(annotations), Err)
    }

    /// Goes on after a defect in one annotation.
    pub fn survey(bytes: &[u8], path: &Path, errors: &mut Vec<Error>) -> Result<Self, Error> {
        let invalid =
            |error: yaml::Error| Defect::InvalidYaml(error.message).on_line(path, error.line);
        let text = text::decode(bytes).map_err(|error| invalid(error.into()))?;
        let document = yaml::read(&text).map_err(invalid)?;
        let mut annotations = Self { is_read: true, ..Self::default() };
        let (mut entries, mut seen) = (Vec::new(), BTreeSet::new());
        for (key, section) in document.root().entries_as_written() {
            if key == "annotations" {
                entries.extend(section.entries_as_written());
            }
            if !seen.insert(key) {
                annotations.add_odd_key(key, section, Oddity::Repeated);
            }
        }
        if entries.is_empty() {
            return Err(Defect::NoAnnotations.at(path));
        }
        seen.clear();
        for (key, value) in entries {
            let is_repeated = !seen.insert(key);
            let known = KEYS.into_iter().find(|&known| key == known);
            if let Some(Err(defect)) = known.map(|known| annotations.add(known, value)) {
                if errors.len() < limits::MAX_FINDINGS_IN_A_FILE {
                    errors.push(defect.on_line(path, value.line()));
                }
            } else if is_repeated {
                annotations.add_odd_key(key, value, Oddity::Repeated);
            } else if value.as_written().is_none() {
                annotations.add_odd_key(key, value, Oddity::NotText);
            } else if key == MANIFESTS_KEY && annotations.get(key).is_empty() {
                annotations.add_odd_key(key, value, Oddity::EmptyPath);
            }
            if key == OPENSHIFT_KEY {
                annotations.openshift_versions = value.as_written().unwrap_or_default().to_owned();
            }
        }
        Ok(annotations)
    }

    fn add_odd_key(&mut self, key: &str, value: Value, oddity: Oddity) {
        if self.odd_keys.len() < limits::MAX_FINDINGS_IN_A_FILE {
            self.odd_keys.push(OddKey { key: key.to_owned(), line: value.line(), oddity });
        }
    }

    fn add(&mut self, key: &'static str, value: Value) -> Result<(), Defect> {
        let line = value.line();
        let typed = value.as_written().ok_or(Defect::AnnotationNotText(key))?;
        let text = if value.is_null() { "" } else { typed };
        let first =
            self.known.entry(key).or_insert_with(|| Annotation { text: text.to_owned(), line });
        if first.text == text {
            return Ok(());
        }
        Err(Defect::ConflictingAnnotation {
            key,
            first: first.text.clone(),
            first_line: first.line,
            second: text.to_owned(),
        })
    }

    /// All six; a missing one is empty.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &str)> {
        KEYS.into_iter().map(|key| (key, self.get(key)))
    }

    /// Whether the file has none of the six, and so is some other tool's.
    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    pub fn package(&self) -> &str {
        self.get(PACKAGE_KEY)
    }

    pub fn channels(&self) -> impl Iterator<Item = &str> {
        self.get(CHANNELS_KEY).split(',').map(str::trim).filter(|channel| !channel.is_empty())
    }

    pub fn openshift_releases(&self) -> Option<Releases> {
        Releases::from_annotation(&self.openshift_versions)
    }

    pub fn line_of(&self, key: &str) -> Option<usize> {
        self.known.get(key).map(|annotation| annotation.line)
    }

    pub fn get(&self, key: &str) -> &str {
        self.known.get(key).map_or("", |annotation| &annotation.text)
    }

    /// The manifests directory, relative to the bundle's root even when it starts with `/`.
    pub fn manifests_directory(&self, path: &Path) -> Result<PathBuf, Error> {
        let stated = self.known.get(MANIFESTS_KEY).filter(|stated| !stated.text.is_empty());
        let Some(Annotation { text, line }) = stated else { return Ok(MANIFESTS.into()) };
        let mut directory = PathBuf::new();
        for step in Path::new(text).components() {
            match step {
                Component::Normal(name) => directory.push(name),
                Component::ParentDir if !directory.pop() => {
                    return Err(Defect::AnnotationLeadsOutside(text.clone()).on_line(path, *line));
                }
                _ => {}
            }
        }
        Ok(directory)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(entries: &str) -> Result<Annotations, Error> {
        let text = format!("annotations:\n{}", entries.replace('@', &format!("  {PREFIX}")));
        Annotations::parse(text.as_bytes(), Path::new("a.yaml"))
    }

    #[test]
    fn values_are_kept_as_typed_and_null_is_empty() {
        for (typed, expected) in [
            ("4.10", "4.10"),
            ("True", "True"),
            ("010", "010"),
            ("~", ""),
            ("", ""),
            ("'null'", "null"),
        ] {
            assert_eq!(parse(&format!("@package.v1: {typed}\n")).unwrap().package(), expected);
        }
    }

    #[test]
    fn only_a_disagreement_about_one_of_the_six_is_an_error() {
        let repeated = parse("@package.v1: a\n@package.v1: 'a'\n  x: 1\n  x: [2]\n");
        assert_eq!(repeated.unwrap().package(), "a");
        assert_eq!(
            parse("@package.v1: a\n@package.v1: b\n").unwrap_err().to_string(),
            format!("a.yaml, line 3: {PACKAGE_KEY} is \"b\" here, but \"a\" on line 2")
        );
    }

    #[test]
    fn the_manifests_directory_stays_below_the_root() {
        let directory = |value: &str| {
            parse(&format!("@manifests.v1: {value}\n")).unwrap().manifests_directory(Path::new("a"))
        };
        for value in ["manifests", "manifests/", "/manifests/", "./x/../manifests", "''"] {
            assert_eq!(directory(value).unwrap(), Path::new("manifests"));
        }
        for value in ["../manifests", "/x/../../manifests"] {
            assert!(matches!(
                directory(value).unwrap_err().defect,
                Defect::AnnotationLeadsOutside(_)
            ));
        }
    }
}
