//! Every way in which a dump can be unreadable, with its wording.

use std::io::{self, ErrorKind};
use std::path::Path;

use crate::base::failure::{Exit, Failure};
use crate::base::file_error::describe;
use crate::base::limits;

#[derive(Debug)]
pub struct Error {
    pub line: Option<usize>,
    pub reason: Rejection,
}

#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("cannot be read: {}", describe(.0))]
    Unreadable(io::Error),
    #[error("cannot be read: {0}")]
    Packed(String),
    #[error("cannot be unpacked: {0}")]
    Corrupt(String),
    #[error("is an archive within a dump, and is not opened")]
    InnerArchive,
    #[error("is a link to no file of the dump")]
    LinkToNothing,
    #[error("invalid {format}: {message}")]
    Syntax { format: &'static str, message: String },
    #[error("ends in the middle of a list or an object")]
    CutShort,
    #[error("ends in the middle of a line")]
    CutInLine,
    #[error("is cut short: a part of the archive is missing")]
    CutArchive,
    #[error("holds no Kubernetes object")]
    NoObjects,
    #[error("is a {0}, not a regular file")]
    NotAFile(&'static str),
    #[error("is a link loop, or takes more than the limit of {} links", limits::MAX_LINK_HOPS)]
    LinkLoop,
    #[error("is above the limit of {} bytes for a dump", limits::MAX_DUMP_BYTES)]
    TooLarge,
    #[error("has more than the limit of {} files", limits::MAX_DUMP_FILES)]
    TooManyFiles,
    #[error("an object or a line is above the limit of {} bytes", limits::MAX_DUMP_OBJECT_BYTES)]
    ObjectTooLarge,
    #[error("an object has more than the limit of {} values", limits::MAX_DUMP_OBJECT_VALUES)]
    TooManyValues,
    #[error("nested deeper than the limit of {} levels", limits::MAX_DUMP_JSON_DEPTH)]
    TooDeep,
    #[error("{0}")]
    PastLimit(String),
    #[error("has more than the limit of {} namespaces", limits::MAX_DUMP_NAMESPACES)]
    TooManyNamespaces,
    #[error("has file names above the limit of {} bytes in all", limits::MAX_DUMP_NAME_BYTES)]
    NamesTooLong,
    #[error("has a path deeper than the limit of {} levels", limits::MAX_DUMP_PATH_DEPTH)]
    PathTooDeep,
    #[error(
        "was not kept: the logs before it fill the limit of {} bytes; unpack the archive",
        limits::MAX_DUMP_KEPT_LOG_BYTES
    )]
    TooManyLogs,
    #[error("more than the limit of {} objects concern installs", limits::MAX_DUMP_KEPT_OBJECTS)]
    TooManyObjects,
}

impl Rejection {
    pub fn on_line(self, line: usize) -> Error {
        Error { line: Some(line), reason: self }
    }

    /// Whether the rest of a folder is still worth reading.
    pub fn spoils_one_file(&self) -> bool {
        matches!(
            self,
            Self::Unreadable(_)
                | Self::Packed(_)
                | Self::Corrupt(_)
                | Self::InnerArchive
                | Self::LinkToNothing
                | Self::Syntax { .. }
                | Self::CutShort
                | Self::CutInLine
                | Self::CutArchive
                | Self::NoObjects
        )
    }

    fn fix(&self) -> &'static str {
        match self {
            Self::Unreadable(_) => "check the path and its permissions",
            Self::Packed(_) => "unpack it, and name the file or folder that comes out",
            Self::Corrupt(_) | Self::CutArchive => "get a whole copy of it",
            Self::InnerArchive => "name it with a --from of its own",
            Self::CutInLine => "save it again; or, if it is whole, end it with a line break",
            Self::Syntax { .. } | Self::CutShort | Self::NoObjects => {
                "save the whole output of the `kubectl get ... -o yaml` that `cpb doctor --help` \
                 shows, and nothing else"
            }
            Self::NotAFile(_) | Self::LinkLoop | Self::LinkToNothing => "remove it from the folder",
            _ => "name a smaller part of the dump, or save only what `cpb doctor --help` shows",
        }
    }
}

impl Error {
    pub fn describe(&self, path: &Path) -> String {
        let line = self.line.map_or_else(String::new, |line| format!(", line {line}"));
        format!("{}{line}: {}", path.display(), self.reason)
    }

    pub fn into_failure(self, path: &Path) -> Failure {
        Failure::new(Exit::Usage, self.describe(path), self.reason.fix())
    }
}

impl From<Rejection> for Error {
    fn from(reason: Rejection) -> Self {
        Self { line: None, reason }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        let reason = match (error.raw_os_error(), error.kind()) {
            (Some(nix::libc::ELOOP), _) => Rejection::LinkLoop,
            (Some(_), _) => Rejection::Unreadable(error),
            // What is not from the system is from a decompressor, or from the reader of a tar.
            (None, ErrorKind::FileTooLarge) => Rejection::PastLimit(error.to_string()),
            (None, ErrorKind::Unsupported) => Rejection::Packed(error.to_string()),
            (None, ErrorKind::UnexpectedEof) => Rejection::CutArchive,
            (None, _) => Rejection::Corrupt(error.to_string()),
        };
        reason.into()
    }
}
