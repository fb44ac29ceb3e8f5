//! What we can read here, but `opm` or the Job's container could not.

use std::collections::BTreeSet;
use std::path::Path;

use super::Checked;
use crate::base::tree::Access;
use crate::check::findings::{Finding, Findings};
use crate::olm::bundle::{Bundle, File, PACKAGE_KEY};
use crate::olm::target::Targets;
use crate::report::codes::{Severity, check as codes};

/// Where OLM mounts its two empty volumes into the bundle's image.
pub const VOLUMES: [&str; 2] = ["/bundle", "/util"];
/// The Job's user and its group. OpenShift gives it any other user, with the same group.
const JOB_USER: u32 = 1001;
const JOB_GROUP: u32 = 0;
const READ: u16 = 0o4;
const ENTER: u16 = 0o1;
const CHMOD: &str = "run chmod -R a+rX on the bundle before you build its image";

pub fn check(Checked { source, bundle, contents, .. }: &Checked, findings: &mut Findings) {
    if !source.is_image {
        findings.extend(files(bundle).filter_map(|file| private_before_build(bundle, file)));
        return;
    }
    findings.extend(VOLUMES.iter().find_map(|volume| hidden_by(volume, bundle)));
    let directories: BTreeSet<_> =
        files(bundle).flat_map(|file| file.content.ancestors().skip(1)).collect();
    for directory in directories {
        let needed = if directory == bundle.manifests_directory { READ | ENTER } else { ENTER };
        findings.extend(private_in_image(bundle, directory, needed));
    }
    findings.extend(files(bundle).filter_map(|file| private_in_image(bundle, &file.content, READ)));
    if !source.labels.contains_key(PACKAGE_KEY) {
        let message = "the image has no package label, so `opm render` says \"image type could not \
                       be determined\"";
        let fix = format!("add LABEL {PACKAGE_KEY}=PACKAGE to its Dockerfile");
        findings.push(codes::NO_LABEL.finding(message, fix));
    }
    if source.lacks_amd64 {
        let message =
            "the image's index has no linux/amd64, so no amd64 node can pull it, nor opm on one";
        let fix = "push one image with no index, which serves every platform, or add linux/amd64";
        let is_needed = contents.csv().is_none_or(|(_, csv)| csv.supports_amd64());
        let severity = if is_needed { Severity::Error } else { Severity::Warning };
        findings.push(codes::NO_AMD64.finding(message, fix).with_severity(severity));
    }
}

fn files<'b>(bundle: &'b Bundle) -> impl Iterator<Item = &'b File> {
    [&bundle.annotations_file].into_iter().chain(&bundle.files)
}

fn hidden_by(volume: &str, bundle: &Bundle) -> Option<Finding> {
    let file = files(bundle).find(|file| file.path.starts_with(volume))?;
    let message =
        format!("the image has its bundle under {volume}, where OLM mounts an empty volume");
    let fix = "copy it to /manifests and /metadata";
    let finding: Finding = codes::HIDDEN_BY_VOLUME.finding(message, fix);
    Some(finding.on(Targets::CLASSIC).at(&file.path, None))
}

/// The image may yet be built from another checkout, or with `COPY --chmod`.
fn private_before_build(bundle: &Bundle, file: &File) -> Option<Finding> {
    let mode = bundle.tree.mode(&file.content).filter(|mode| mode & 0o044 == 0)?;
    let message = format!(
        "{} has mode {mode:04o}, so the Job's user can read it only as its owner",
        file.name().display()
    );
    let finding: Finding = codes::PRIVATE_FILE.finding(message, CHMOD).at(&file.path, None);
    Some(finding.on(Targets::CLASSIC).with_severity(Severity::Warning))
}

fn private_in_image(bundle: &Bundle, path: &Path, needed: u16) -> Option<Finding> {
    let access @ Access { mode, uid, gid } = bundle.tree.access(path)?;
    let is_open_to = |user| access.rights_of(user, &[JOB_GROUP]) & needed == needed;
    let anybody_else = uid.wrapping_add(1);
    let (severity, outcome) = match (is_open_to(JOB_USER), is_open_to(anybody_else)) {
        (true, true) => return None,
        (true, false) => (Severity::Warning, "cannot read it on OpenShift"),
        (false, _) => (Severity::Error, "cannot read it"),
    };
    let message = format!(
        "{} has mode {mode:04o} and owner {uid}:{gid}, so the Job's user {outcome}",
        path.display()
    );
    let finding: Finding = codes::PRIVATE_FILE.finding(message, CHMOD);
    Some(finding.on(Targets::CLASSIC).with_severity(severity).at(path, None))
}
