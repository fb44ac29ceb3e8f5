//! The errors of the Job's own steps, as findings.

use crate::base::failure::Failure;
use crate::check::findings::{Finding, Findings};
use crate::image::source::Opened;
use crate::olm::bundle::{self, Bundle, Defect, Location, MANIFESTS};
use crate::report::codes::check as codes;

/// As much of the bundle as can be read, and whether the copy step would take it.
pub fn survey<'s>(
    source: &'s Opened,
    findings: &mut Findings,
) -> Result<(Option<Bundle<'s>>, bool), Failure> {
    let (mut errors, top) = (Vec::new(), &source.working_directory);
    let mut location = source.locate();
    // Manifests whose annotations are missing are still worth checking.
    let is_guessed = matches!(location, Err(bundle::Error { defect: Defect::NoBundle { .. }, .. }))
        && source.tree.entry(&top.join(MANIFESTS)).is_ok();
    if is_guessed {
        errors.extend(location.err());
        location = Ok(Location::at(top));
    }
    let mut bundle = None;
    match location.and_then(|location| Bundle::survey(&*source.tree, &location)) {
        Ok(surveyed) => errors.append(&mut bundle.insert(surveyed).defects),
        Err(error) => errors.push(error),
    }
    let unpacks = errors.is_empty();
    for error in errors {
        if !(is_guessed && matches!(error.defect, Defect::NoAnnotationsFile)) {
            findings.push(finding_for(error)?);
        }
    }
    Ok((bundle, unpacks))
}

/// A registry that fails is no finding about the bundle.
pub fn finding_for(error: bundle::Error) -> Result<Finding, Failure> {
    let code = match error.defect {
        Defect::SourceFailed(failure) => return Err(*failure),
        Defect::NoSuchDirectory | Defect::NoBundle { .. } => codes::NO_BUNDLE,
        Defect::SeveralBundles(_) => codes::SEVERAL_BUNDLES,
        Defect::NoAnnotationsFile | Defect::NoAnnotations => codes::NO_ANNOTATIONS,
        Defect::InvalidYaml(_)
        | Defect::AnnotationNotText(_)
        | Defect::ConflictingAnnotation { .. } => codes::INVALID_ANNOTATIONS,
        Defect::NoManifests | Defect::ManifestsNotADirectory | Defect::EmptyManifests => {
            codes::NO_MANIFESTS
        }
        Defect::Subdirectory => codes::SUBDIRECTORY,
        Defect::AnnotationLeadsOutside(_) | Defect::LeadsOutside(_) => codes::OUTSIDE_BUNDLE,
        Defect::DanglingLink(_) => codes::DANGLING_LINK,
        Defect::NotAFile(_) => codes::NOT_A_FILE,
        Defect::Unreadable(_) => codes::UNREADABLE,
        Defect::FileTooLarge(_) | Defect::BundleTooLarge(_) | Defect::TooManyFiles => {
            codes::PAST_LIMIT
        }
    };
    Ok(code.finding(&error, error.defect.fix()).at(&error.path, error.line))
}
