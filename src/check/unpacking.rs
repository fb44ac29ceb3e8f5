//! The errors and warnings of the Job's own steps, as findings.

use crate::bundle::{self, Flaw};
use crate::finding::{Code, Finding};
use crate::pack::Warning;

const RENAMED_KEY: Code = Code::warning("renamed-key");
const NOT_STORED: Code = Code::warning("not-stored");

pub fn of_broken_bundle(error: &bundle::Error) -> Finding {
    let name = match error.flaw {
        Flaw::NoSuchDirectory | Flaw::NoBundle => "no-bundle",
        Flaw::SeveralBundles(_) => "several-bundles",
        Flaw::NoAnnotationsFile | Flaw::NoAnnotations => "no-annotations",
        Flaw::InvalidYaml(_) | Flaw::AnnotationNotText(_) | Flaw::ConflictingAnnotation { .. } => {
            "invalid-annotations"
        }
        Flaw::NoManifests | Flaw::ManifestsNotADirectory | Flaw::EmptyManifests => "no-manifests",
        Flaw::Subdirectory => "subdirectory",
        Flaw::AnnotationLeadsOutside(_) | Flaw::LeadsOutside(_) => "outside-bundle",
        Flaw::DanglingLink(_) => "dangling-link",
        Flaw::NotAFile(_) => "not-a-file",
        Flaw::Unreadable(_) => "unreadable",
        Flaw::FileTooLarge(_) | Flaw::BundleTooLarge(_) | Flaw::TooManyFiles => "past-limit",
    };
    Code::error(name).finding(error, error.flaw.fix()).at(&error.path, error.line)
}

pub fn of_warning(warning: &Warning) -> Option<Finding> {
    let (code, path, fix) = match warning {
        Warning::Renamed { path, .. } => (
            RENAMED_KEY,
            path,
            "give it a name of its own from letters, digits, '-', '_' and '.': stock OLM lets \
             files with one key overwrite each other",
        ),
        Warning::NamedLikeAnnotations { path } => (NOT_STORED, path, "rename it"),
        // Reading the manifests tells more about these.
        Warning::NotUtf8 { .. } | Warning::FirstDocumentOnly { .. } => return None,
    };
    Some(code.finding(warning, fix).at(path, None))
}
