//! The errors of the Job's own steps, as findings.

use super::findings::Findings;
use super::{Finding, Stop};
use crate::image::source::Opened;
use crate::olm::bundle::{self, Bundle, Flaw, Location, MANIFESTS};
use crate::report::codes::check as codes;

/// As much of the bundle as can be read, and whether the copy step would take it.
pub fn survey<'s>(
    source: &'s Opened,
    findings: &mut Findings,
) -> Result<Option<(Bundle<'s>, bool)>, Stop> {
    let mut flaws = Vec::new();
    let top = &source.working_directory;
    let location = source.locate().map_err(|error| flaws.push(error)).ok();
    // Manifests whose annotations are missing are still worth judging.
    let has_manifests = || source.tree.entry(&top.join(MANIFESTS)).is_ok();
    let is_guessed =
        matches!(flaws[..], [bundle::Error { flaw: Flaw::NoBundle { .. }, .. }]) && has_manifests();
    let location = location.or_else(|| is_guessed.then(|| Location::at(top)));
    let mut bundle = location.and_then(|it| Bundle::survey(&*source.tree, &it, &mut flaws));
    if let Some(bundle) = &mut bundle {
        bundle.keep_contents(&mut flaws);
    }
    let unpacks = flaws.is_empty();
    for error in flaws {
        if !(is_guessed && matches!(error.flaw, Flaw::NoAnnotationsFile)) {
            findings.extend([of_flaw(error)?]);
        }
    }
    Ok(bundle.map(|bundle| (bundle, unpacks)))
}

/// A registry that fails is no finding about the bundle.
pub fn of_flaw(error: bundle::Error) -> Result<Finding, Stop> {
    let code = match error.flaw {
        Flaw::SourceFailed(failure) => return Err(Stop::Source(*failure)),
        Flaw::NoSuchDirectory | Flaw::NoBundle { .. } => codes::NO_BUNDLE,
        Flaw::SeveralBundles(_) => codes::SEVERAL_BUNDLES,
        Flaw::NoAnnotationsFile | Flaw::NoAnnotations => codes::NO_ANNOTATIONS,
        Flaw::InvalidYaml(_) | Flaw::AnnotationNotText(_) | Flaw::ConflictingAnnotation { .. } => {
            codes::INVALID_ANNOTATIONS
        }
        Flaw::NoManifests | Flaw::ManifestsNotADirectory | Flaw::EmptyManifests => {
            codes::NO_MANIFESTS
        }
        Flaw::Subdirectory => codes::SUBDIRECTORY,
        Flaw::AnnotationLeadsOutside(_) | Flaw::LeadsOutside(_) => codes::OUTSIDE_BUNDLE,
        Flaw::DanglingLink(_) => codes::DANGLING_LINK,
        Flaw::NotAFile(_) => codes::NOT_A_FILE,
        Flaw::Unreadable(_) => codes::UNREADABLE,
        Flaw::FileTooLarge(_) | Flaw::BundleTooLarge(_) | Flaw::TooManyFiles => codes::PAST_LIMIT,
    };
    Ok(code.finding(&error, error.flaw.fix()).at(&error.path, error.line))
}
