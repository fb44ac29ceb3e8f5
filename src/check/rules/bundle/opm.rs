//! What `opm` makes of a bundle's layout and annotations. One that it refuses gets into no catalog.

use std::path::Path;

use crate::check::findings::{Finding, Findings, brief};
use crate::check::rules::similar;
use crate::olm::bundle::{
    Bundle, CHANNELS_KEY, DEFAULT_CHANNEL_KEY, MANIFESTS, OPENSHIFT_KEY, PACKAGE_KEY,
};
use crate::olm::field::Field;
use crate::olm::manifest::{self, Undecodable};
use crate::olm::names::NameForm;
use crate::report::codes::{Code, check as codes};

/// Those whose absence changes something.
const KEYS: [&str; 4] = [PACKAGE_KEY, CHANNELS_KEY, DEFAULT_CHANNEL_KEY, OPENSHIFT_KEY];

pub fn package_and_channels(bundle: &Bundle, findings: &mut Findings) {
    let Bundle { annotations, annotations_file: file, .. } = bundle;
    if !annotations.is_read {
        return;
    }
    let mut add = |key, finding: Finding| {
        findings.push(finding.on_annotation(key).at(&file.path, annotations.line_of(key)));
    };
    let package = annotations.package();
    if package.trim().is_empty() {
        let fix = format_args!("set {PACKAGE_KEY}");
        add(PACKAGE_KEY, codes::NO_PACKAGE.finding("the bundle names no package", fix));
    } else if !NameForm::Label.allows(package) {
        let message = format!("`opm validate` would refuse the package name {:?}", brief(package));
        let fix = format!("use {}", NameForm::Label.rule());
        add(PACKAGE_KEY, codes::OPM_REFUSES.finding(message, fix));
    }
    let range = annotations.openshift_versions.trim();
    if !range.is_empty() && annotations.openshift_releases().is_none() {
        let message = format!("{:?} is no range of releases, so none was judged", brief(range));
        let fix = "write v4.14 for that and all later ones, v4.14-v4.18, or =v4.14";
        add(OPENSHIFT_KEY, codes::IGNORED_METADATA.finding(message, fix));
    }
    if annotations.channels().next().is_none() {
        let message = "the bundle is in no channel, so only a file-based catalog can offer it";
        add(CHANNELS_KEY, codes::NO_CHANNEL.finding(message, format_args!("set {CHANNELS_KEY}")));
    }
}

pub fn check(bundle: &Bundle, findings: &mut Findings) {
    if bundle.annotations.is_read
        && let Ok(content) = bundle.content(&bundle.annotations_file)
    {
        for finding in annotations(&content) {
            findings.push(finding.in_file(&bundle.annotations_file.path));
        }
    }
    if !bundle.files.is_empty() && bundle.resolve(Path::new(MANIFESTS)).is_err() {
        let message =
            "`opm render` reads manifests/ whatever the annotation says, and there is none";
        let finding = codes::OPM_REFUSES.finding(message, "name the directory manifests");
        findings.push(finding.at(&bundle.manifests_directory, None));
    }
}

/// `opm` decodes them as a manifest is decoded, which is stricter than the Job.
fn annotations(content: &[u8]) -> Vec<Finding> {
    let document = match manifest::first_document(content) {
        Ok(decoded) => decoded.document,
        Err(error) => {
            let outcome = "`opm render` would say \"Could not find annotations file\"";
            return undecodable(codes::OPM_REFUSES, outcome, error).into_iter().collect();
        }
    };
    let root = Field::root(document.root());
    let annotations = root.get("annotations");
    let mut findings = Vec::new();
    for meant in KEYS.into_iter().filter(|key| !annotations.key(key).is_set()) {
        let is_slip = |key| key != meant && similar::is_slip(key, meant);
        if let Some((_, value)) = annotations.entries().find(|(key, _)| is_slip(key)) {
            findings.push(similar::misspelt(&value, meant));
        }
    }
    findings
}

pub fn undecodable(code: Code, outcome: &str, error: Undecodable) -> Option<Finding> {
    let (cause, fix, line) = match &error {
        Undecodable::EmptyFirstDocument => (
            "a comment or a blank line above the --- is an empty first document",
            "remove the ---, or move it to the first line",
            1,
        ),
        Undecodable::Utf16 => ("it is saved as UTF-16", "save it as UTF-8", 1),
        Undecodable::Invalid(error) => {
            (&*error.message, "correct the YAML at or just above that line", error.line)
        }
        Undecodable::NoObject => return None,
    };
    Some(Finding { line: Some(line), ..code.finding(format!("{outcome}: {cause}"), fix) })
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{annotations, assert_bundle};

    const FILE: &str = "metadata/annotations.yaml";

    #[test]
    fn opm_is_stricter_with_annotations_than_the_job() {
        let valid = annotations("stable", "");
        for content in [format!("#\n---\n{valid}"), valid.replace("v1: a", "v1: a.b")] {
            assert_bundle(&[(FILE, &content)], &["error opm-refuses annotations.yaml"]);
        }
        assert_bundle(&[(FILE, &annotations("", ""))], &["warning no-channel annotations.yaml"]);
    }

    #[test]
    fn a_range_of_releases_must_parse() {
        let range = annotations("stable", "  com.redhat.openshift.versions: '>=v4.18'\n");
        assert_bundle(&[(FILE, &range)], &["warning ignored-metadata annotations.yaml"]);
    }

    #[test]
    fn a_key_is_misspelt_only_if_the_right_one_is_absent() {
        let slip = annotations("stable", "  com.redhat.openshift.version: v4.18\n");
        assert_bundle(&[(FILE, &slip)], &["warning misspelt-key annotations.yaml"]);
        assert_bundle(&[(FILE, &format!("{slip}  com.redhat.openshift.versions: v4.18"))], &[]);
    }
}
