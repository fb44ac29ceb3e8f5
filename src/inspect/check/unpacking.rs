//! The errors and warnings of the Job's own steps, as findings.

use super::findings::Findings;
use super::{Finding, Stop};
use crate::image::source::Opened;
use crate::inspect::codes::check as codes;
use crate::job::extract::pack::Warning;
use crate::olm::bundle::{self, ANNOTATIONS, Bundle, File, Flaw, Location, MANIFESTS};

/// Where OLM mounts its two empty volumes into the bundle's image.
const VOLUMES: [&str; 2] = ["/bundle", "/util"];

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
        findings.extend(in_the_pod(bundle, source.is_image));
    }
    let unpacks = flaws.is_empty();
    for error in flaws {
        if !(is_guessed && matches!(error.flaw, Flaw::NoAnnotationsFile)) {
            findings.extend([of_flaw(error)?]);
        }
    }
    Ok(bundle.map(|bundle| (bundle, unpacks)))
}

/// What we can read here, but the Job's container could not.
fn in_the_pod(bundle: &Bundle, is_image: bool) -> Vec<Finding> {
    let files = || [&bundle.annotations_file].into_iter().chain(&bundle.files);
    let hidden = VOLUMES.into_iter().filter(|_| is_image).find_map(|volume| {
        let file = files().find(|file| file.path.starts_with(volume))?;
        let message =
            format!("the image has its bundle under {volume}, where OLM mounts an empty volume");
        Some(
            codes::HIDDEN_BY_VOLUME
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
            codes::PRIVATE_FILE
                .finding(message, "run chmod -R a+rX on the bundle before you build its image")
                .at(&file.path, None),
        )
    });
    hidden.into_iter().chain(private).collect()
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

pub fn of_keys(bundle: &Bundle, keyed: &[(&File, String)]) -> Vec<Finding> {
    let renamed = keyed.iter().filter(|(file, key)| file.name() != **key).map(|(file, key)| {
        let fix = "give it a name of its own from letters, digits, '-', '_' and '.': stock OLM lets \
                   files with one key overwrite each other";
        let warning = Warning::Renamed { path: file.name().into(), key: key.clone() };
        codes::RENAMED_KEY.finding(warning, fix).at(&file.path, None)
    });
    let left_out = bundle.files.iter().filter(|file| file.name() == ANNOTATIONS).map(|file| {
        let warning = Warning::NamedLikeAnnotations { path: ANNOTATIONS.into() };
        codes::NOT_STORED.finding(warning, "rename it").at(&file.path, None)
    });
    renamed.chain(left_out).collect()
}
