//! Every way in which a bundle can be broken, with its message and its fix.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::base::failure::{Exit, Failure};
use crate::base::file_error::FileError;
use crate::base::limits::{MAX_BUNDLE_BYTES, MAX_BUNDLE_FILES, MAX_FILE_BYTES};
use crate::base::text::listed;

#[derive(Debug, thiserror::Error)]
#[error("{}{}: {defect}", path.display(), line.map_or(String::new(), |at| format!(", line {at}")))]
pub struct Error {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub defect: Defect,
}

#[derive(Debug, thiserror::Error)]
pub enum Defect {
    #[error("no such directory")]
    NoSuchDirectory,
    #[error(
        "no bundle found: there is no metadata/annotations.yaml in or below it{}",
        if *.tried_top { ", nor in /" } else { "" }
    )]
    NoBundle { tried_top: bool },
    #[error("holds several bundles: {}", listed(.0.iter().map(|path| path.display()), 10))]
    SeveralBundles(Vec<PathBuf>),
    #[error("the bundle's annotations file is missing")]
    NoAnnotationsFile,
    #[error("invalid YAML: {0}")]
    InvalidYaml(String),
    #[error("no annotations: there is no `annotations:` mapping with entries")]
    NoAnnotations,
    #[error("{0} is a list or a mapping, not text")]
    AnnotationNotText(&'static str),
    #[error("{key} is {second:?} here, but {first:?} on line {first_line}")]
    ConflictingAnnotation { key: &'static str, first: String, first_line: usize, second: String },
    #[error("the manifests annotation {0:?} leads out of the bundle's root")]
    AnnotationLeadsOutside(String),
    #[error("the manifests directory is missing")]
    NoManifests,
    #[error("is not a directory, but should hold the manifests")]
    ManifestsNotADirectory,
    #[error("the manifests directory is empty")]
    EmptyManifests,
    #[error("is a subdirectory with files in it, which a ConfigMap cannot hold")]
    Subdirectory,
    #[error("leads out of the bundle, to {}", .0.display())]
    LeadsOutside(PathBuf),
    #[error("is a link to {}, which does not exist", .0.display())]
    DanglingLink(PathBuf),
    #[error("is a {0}, not a regular file")]
    NotAFile(&'static str),
    #[error("cannot be read: {}", .0.reason())]
    Unreadable(Box<FileError>),
    /// No defect of the bundle: its registry or its archive failed while this file was read.
    #[error(transparent)]
    SourceFailed(Box<Failure>),
    #[error("has {0} bytes, above the limit of {MAX_FILE_BYTES} for one file")]
    FileTooLarge(u64),
    #[error("has {0} bytes, above the limit of {MAX_BUNDLE_BYTES} for a bundle")]
    BundleTooLarge(u64),
    #[error("has more than the limit of {MAX_BUNDLE_FILES} files")]
    TooManyFiles,
}

impl Defect {
    pub fn at(self, path: &Path) -> Error {
        Error { path: path.to_owned(), line: None, defect: self }
    }

    pub fn on_line(self, path: &Path, line: usize) -> Error {
        Error { line: Some(line), ..self.at(path) }
    }

    pub fn fix(&self) -> &str {
        match self {
            Self::NoSuchDirectory => "name the directory that holds manifests/ and metadata/",
            Self::NoBundle { .. } | Self::NoAnnotationsFile => {
                "use a bundle's directory or image, with manifests/ and metadata/annotations.yaml; \
                 an operator's or a catalog's image is not one"
            }
            Self::SeveralBundles(_) => "run in the directory of the one that you mean",
            Self::InvalidYaml(_) => "correct the YAML at or just above that line; save it as UTF-8",
            Self::NoAnnotations => {
                "list the operators.operatorframework.io.bundle.* keys, indented, under \
                 `annotations:`"
            }
            Self::AnnotationNotText(_) => "write one string; separate channels with commas",
            Self::ConflictingAnnotation { .. } => "keep one of the two lines",
            Self::AnnotationLeadsOutside(_) => {
                "name a directory inside the bundle, such as manifests/"
            }
            Self::NoManifests | Self::ManifestsNotADirectory | Self::EmptyManifests => {
                "put the manifests in that directory (in a Dockerfile: COPY manifests \
                 /manifests/), or correct the manifests annotation"
            }
            Self::Subdirectory => "move its files up one level, or out of the bundle",
            Self::LeadsOutside(_) | Self::DanglingLink(_) => {
                "replace the link with a copy of its content"
            }
            Self::NotAFile(_) => "remove it, or replace it with a regular file",
            Self::Unreadable(error) => error.fix(),
            Self::SourceFailed(failure) => &failure.fix,
            Self::FileTooLarge(_) | Self::BundleTooLarge(_) | Self::TooManyFiles => {
                "keep only the operator's manifests in the bundle"
            }
        }
    }
}

impl Error {
    /// Replaces "not found" with the defect that the caller knows it to mean.
    pub(super) fn if_missing(self, defect: Defect) -> Self {
        let is_missing = matches!(&self.defect, Defect::Unreadable(error)
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory));
        if is_missing { Self { defect, ..self } } else { self }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let exit = match error.defect {
            Defect::SourceFailed(failure) => return *failure,
            Defect::FileTooLarge(_) | Defect::BundleTooLarge(_) | Defect::TooManyFiles => {
                Exit::TooLarge
            }
            _ => Exit::BadInput,
        };
        Self::new(exit, &error, error.defect.fix())
    }
}
