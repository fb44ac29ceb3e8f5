//! The errors and warnings of the Job's own steps, as findings.

use crate::bundle::{self, Bundle, Flaw};
use crate::finding::{Code, Finding};
use crate::pack::Warning;

const HIDDEN_BY_VOLUME: Code = Code::error("hidden-by-volume");
const PRIVATE_FILE: Code = Code::warning("private-file");
const RENAMED_KEY: Code = Code::warning("renamed-key");
const NOT_STORED: Code = Code::warning("not-stored");

/// Where OLM mounts its two empty volumes into the bundle's image.
const VOLUMES: [&str; 2] = ["/bundle", "/util"];

/// What we can read here, but the Job's container could not.
pub fn in_the_pod(bundle: &Bundle, is_image: bool) -> Vec<Finding> {
    let files = || [&bundle.annotations_file].into_iter().chain(&bundle.files);
    let hidden = VOLUMES.into_iter().filter(|_| is_image).find_map(|volume| {
        let file = files().find(|file| file.path.starts_with(volume))?;
        let message =
            format!("the image has its bundle under {volume}, where OLM mounts an empty volume");
        Some(
            HIDDEN_BY_VOLUME
                .finding(message, "copy it to /manifests and /metadata")
                .at(&file.path, None),
        )
    });
    let private = files().filter_map(|file| {
        let mode = bundle.mode(file).filter(|mode| mode & 0o044 == 0)?;
        let name = file.name();
        let message = format!(
            "{} has mode {mode:04o}, so the Job's user can read it only as its owner",
            name.display()
        );
        Some(
            PRIVATE_FILE
                .finding(message, "run chmod -R a+rX on the bundle before you build its image")
                .at(&file.path, None),
        )
    });
    hidden.into_iter().chain(private).collect()
}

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
