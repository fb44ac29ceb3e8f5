//! Where dependencies and properties are read from: the files of `metadata/`, and an annotation.

use std::path::Path;

use super::Checked;
use super::opm::undecodable;
use crate::base::{limits, yaml};
use crate::check::findings::{Finding, Findings};
use crate::check::rules::properties::{self, Own, Source, WrongShape};
use crate::check::rules::similar;
use crate::olm::bundle::METADATA;
use crate::olm::csv::Csv;
use crate::olm::field::Field;
use crate::olm::manifest;
use crate::olm::target::Targets;
use crate::report::codes::check as codes;

/// OLM v1 reads this one itself.
const V1_PROPERTIES: &str = "properties.yaml";

/// `opm` takes each from the first file that has it, whatever that is called.
struct List {
    key: &'static str,
    /// How the name of a file that is meant to have it starts.
    stem: &'static str,
    source: Source,
    taken_from: Option<String>,
    has_cel: bool,
}

/// Tells whether a constraint has a CEL rule.
pub fn check(Checked { bundle, contents, .. }: &Checked, findings: &mut Findings) -> bool {
    let Ok((directory, _)) = bundle.resolve(Path::new(METADATA)) else { return false };
    let mut has_cel = false;
    let version = contents.csv().and_then(|(_, csv)| csv.version.as_deref()).unwrap_or_default();
    let own = Own { package: bundle.annotations.package(), version };
    if let Some((file, Csv { properties: Some(json), .. })) = contents.csv() {
        let checked = properties::check_annotation(&json.value, &json.place, own);
        has_cel = checked.has_cel;
        for finding in checked.findings {
            findings.push(finding.in_file(&file.path));
        }
    }
    let list = |key, stem, source| List { key, stem, source, taken_from: None, has_cel: false };
    let mut lists = [
        list("dependencies", "depend", Source::Dependencies),
        list("properties", "propert", Source::Properties),
    ];
    for name in bundle.tree.list(&directory).unwrap_or_default() {
        if let Ok(file) = bundle.file(&Path::new(METADATA).join(&name))
            && file.bytes <= limits::MAX_SETTINGS_BYTES
            && let Ok(content) = bundle.content(&file)
        {
            for finding in check_file(&name.to_string_lossy(), &content, &mut lists, own) {
                findings.push(finding.in_file(&file.path));
            }
        }
    }
    has_cel || lists.iter().any(|list| list.has_cel)
}

fn check_file(name: &str, content: &[u8], lists: &mut [List], own: Own) -> Vec<Finding> {
    let mut findings = Vec::new();
    let is_blank = |line: &[u8]| matches!(line.trim_ascii(), [] | [b'#', ..] | b"---");
    if content.split(|&byte| byte == b'\n').all(is_blank) {
        return findings;
    }
    match manifest::first_document(content) {
        Ok(decoded) => {
            for list in lists {
                findings.extend(list.read(name, &Field::root(decoded.document.root()), own));
            }
        }
        Err(error) => {
            if let Some(list) = lists.iter().find(|list| name.starts_with(list.stem)) {
                let outcome = format!("`opm` would leave the bundle's {} out", list.key);
                findings.extend(undecodable(codes::IGNORED_METADATA, &outcome, error));
            }
        }
    }
    if name == V1_PROPERTIES
        && let Some(refusal) = v1_refusal(content)
    {
        findings = findings.into_iter().map(classic_if_ignored).collect();
        findings.push(refusal.on(Targets::V1));
    }
    findings
}

/// What `opm` leaves out is an error of its own on OLM v1.
fn classic_if_ignored(finding: Finding) -> Finding {
    if finding.code == codes::IGNORED_METADATA { finding.on(Targets::CLASSIC) } else { finding }
}

impl List {
    fn read(&mut self, name: &str, root: &Field, own: Own) -> Vec<Finding> {
        let (key, list) = (self.key, root.get(self.key));
        if !list.is_set() {
            if let Some((_, value)) = root.fields().find(|(typed, _)| self.is_misspelt(typed)) {
                return vec![similar::misspelt(&value, key)];
            }
            if !name.starts_with(self.stem) {
                return Vec::new();
            }
        }
        let outcome = "`opm` would leave the list out";
        if let Some(shape) = wrong_shape(root, key) {
            return vec![shape.finding(codes::IGNORED_METADATA, outcome)];
        }
        if list.is_empty() {
            return Vec::new();
        }
        if let Some(first) = &self.taken_from {
            let message = format!("{outcome}: it takes the {key} of {first} alone");
            let fix = "keep them all in one file";
            return vec![list.place().finding(codes::IGNORED_METADATA, message, fix)];
        }
        self.taken_from = Some(name.to_owned());
        let checked = properties::check(&list, self.source, own);
        self.has_cel = checked.has_cel;
        checked.findings
    }

    fn is_misspelt(&self, typed: &str) -> bool {
        let is_singular = typed.strip_suffix('y') == self.key.strip_suffix("ies");
        !typed.eq_ignore_ascii_case(self.key) && (is_singular || similar::is_slip(typed, self.key))
    }
}

fn wrong_shape(root: &Field, key: &str) -> Option<WrongShape> {
    if root.is_set() && root.value.kind() != yaml::Kind::Map {
        let problem = format!("the file has no key `{key}`");
        let fix = "start the file with that key, and put the list below it";
        return Some(WrongShape { place: root.place(), problem, fix });
    }
    properties::wrong_shape(&root.get(key))
}

/// Its YAML reader takes comments above a `---`, as that of `opm` does not.
fn v1_refusal(content: &[u8]) -> Option<Finding> {
    let outcome = "OLM v1 would refuse the bundle";
    match yaml::parse(content) {
        Ok(document) => {
            let shape = wrong_shape(&Field::root(document.root()), "properties")?;
            Some(shape.finding(codes::WRONG_TYPE, outcome))
        }
        Err(error) => undecodable(codes::INVALID_YAML, outcome, error.into()),
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{V1, assert_bundle, check_bundles};

    const NEEDS_B: &str =
        "dependencies: [{type: olm.package, value: {packageName: b, version: 1.x}}]";

    #[test]
    fn a_list_that_opm_leaves_out_is_a_warning() {
        let file = "metadata/dependencies.yaml";
        assert_bundle(&[(file, "# none\n---\n"), ("metadata/notes", "a: [")], &[]);
        for content in ["dependencies: {a: b}", "dependencies: [a]", "- type: a", "a: ["] {
            assert_bundle(&[(file, content)], &["warning ignored-metadata dependencies.yaml"]);
        }
        assert_bundle(&[(file, "dependency: [a]")], &["warning misspelt-key dependencies.yaml"]);
    }

    #[test]
    fn only_the_first_file_with_a_list_counts() {
        let files = [("metadata/a.yaml", NEEDS_B), ("metadata/b.yaml", NEEDS_B)];
        let expected = ["error v1-dependency a.yaml", "warning ignored-metadata b.yaml"];
        assert_eq!(check_bundles(V1, &[&files]), expected);
    }

    #[test]
    fn v1_reads_the_properties_itself() {
        for (content, expected) in [
            ("a: [", "error invalid-yaml properties.yaml"),
            ("properties: {a: b}", "error wrong-type properties.yaml"),
            ("#\n---\nproperties: []", "warning ignored-metadata properties.yaml"),
        ] {
            assert_eq!(check_bundles(V1, &[&[("metadata/properties.yaml", content)]]), [expected]);
        }
    }
}
