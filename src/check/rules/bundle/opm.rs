//! What `opm` makes of `metadata/`. A bundle that it refuses gets into no catalog.

use std::path::Path;

use super::Checked;
use crate::base::limits;
use crate::base::yaml::Kind;
use crate::check::findings::{Finding, Findings, shown};
use crate::olm::bundle::{Bundle, CHANNELS_KEY, MANIFESTS, METADATA, PACKAGE_KEY};
use crate::olm::field::Field;
use crate::olm::manifest::{self, Undecodable};
use crate::olm::version;
use crate::report::codes::{Code, check as codes};

/// `opm` takes each list from the first file that has it, by any name. These are the usual ones.
const LISTS: [(&str, &[&str]); 2] = [
    ("dependencies", &["dependencies.yaml", "dependencies.yml", "dependency.yaml"]),
    ("properties", &["properties.yaml", "properties.yml"]),
];

pub fn package_and_channels(bundle: &Bundle, findings: &mut Findings) {
    let Bundle { annotations, annotations_file: file, .. } = bundle;
    let mut missing = |key, code: Code, message| {
        let finding: Finding = code.finding(message, format!("set {key}"));
        findings.push(finding.on_annotation(key).at(&file.path, annotations.line_of(key)));
    };
    if annotations.is_read && annotations.package().trim().is_empty() {
        missing(PACKAGE_KEY, codes::NO_PACKAGE, "the bundle names no package");
    }
    if annotations.is_read && annotations.channels().next().is_none() {
        let message = "the bundle is in no channel, so only a file-based catalog can offer it";
        missing(CHANNELS_KEY, codes::NO_CHANNEL, message);
    }
}

pub fn check(&Checked { bundle, .. }: &Checked, findings: &mut Findings) {
    // `opm` decodes the annotations as a manifest is decoded, which is stricter than the Job.
    if bundle.annotations.is_read
        && let Ok(content) = bundle.content(&bundle.annotations_file)
        && let Err(error) = manifest::first_document(&content)
    {
        let outcome = "`opm render` would say \"Could not find annotations file\"";
        let finding = undecodable(codes::OPM_REFUSES, outcome, error);
        findings.extend(finding.map(|finding| finding.in_file(&bundle.annotations_file.path)));
    }
    if !bundle.files.is_empty() && bundle.resolve(Path::new(MANIFESTS)).is_err() {
        let message =
            "`opm render` reads manifests/ whatever the annotation says, and there is none";
        let finding = codes::OPM_REFUSES.finding(message, "name the directory manifests");
        findings.push(finding.at(&bundle.manifests_directory, None));
    }
    for (list, names) in LISTS {
        let file = names.iter().find_map(|name| bundle.file(&Path::new(METADATA).join(name)).ok());
        if let Some(file) = file
            && file.bytes <= limits::MAX_SETTINGS_BYTES
            && let Ok(content) = bundle.read(&file)
        {
            for finding in check_list(list, &content) {
                findings.push(finding.in_file(&file.path));
            }
        }
    }
}

fn undecodable(code: Code, outcome: &str, error: Undecodable) -> Option<Finding> {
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

/// `opm` decodes the values of two types, and skips a file that it cannot read at all.
fn check_list(name: &str, content: &[u8]) -> Vec<Finding> {
    let outcome = format!("`opm` would leave the bundle's {name} out");
    let is_blank = |line: &[u8]| matches!(line.trim_ascii(), [] | [b'#', ..] | b"---");
    let document = match manifest::first_document(content) {
        Ok(decoded) => decoded.document,
        Err(_) if content.split(|&byte| byte == b'\n').all(is_blank) => return Vec::new(),
        Err(error) => {
            return undecodable(codes::IGNORED_METADATA, &outcome, error).into_iter().collect();
        }
    };
    let root = Field::root(document.root());
    let list = root.get(name);
    if !list.is_empty() && list.value.kind() != Kind::List {
        let (message, fix) =
            (format!("{outcome}: they are not a list"), "start each item with \"- \"");
        return vec![list.place().finding(codes::IGNORED_METADATA, message, fix)];
    }
    let check_entry = |entry: Field| match wrong_type(&entry) {
        None if name == "dependencies" => invalid_range(&entry),
        finding => finding,
    };
    list.items().filter_map(check_entry).take(limits::MAX_FINDINGS_IN_A_FILE).collect()
}

/// `opm` passes the range on unread, and OLM's resolver fails on it.
fn invalid_range(dependency: &Field) -> Option<Finding> {
    let range = dependency.get("value.version");
    if dependency.get("type").text() != "olm.package" || !version::is_invalid_range(range.text()) {
        return None;
    }
    let (place, found) = (range.place(), shown(range.value));
    let message = format!(
        "OLM would make no InstallPlan: {} is {found}, which is not a version range",
        place.field
    );
    let fix = "write three numbers in each version and no v, as in >=1.0.0 <1.2.0";
    Some(place.finding(codes::INVALID_VERSION, message, fix))
}

fn wrong_type(entry: &Field) -> Option<Finding> {
    let strings = match entry.get("type").text() {
        "olm.gvk" => ["group", "kind", "version"],
        "olm.package" => ["packageName", "version", "release"],
        _ => return None,
    };
    let wrong = |field: &Field, expected, fix| {
        let (place, found) = (field.place(), shown(field.value));
        let message =
            format!("`opm render` would fail: {} must be {expected}, but is {found}", place.field);
        place.finding(codes::OPM_REFUSES, message, fix)
    };
    let value = entry.get("value");
    let is_null = || entry.fields().any(|(name, field)| name == "value" && !field.is_set());
    if value.value.kind() != Kind::Map && !is_null() {
        return Some(wrong(&value, "a map", "put its fields, indented, under `value:`"));
    }
    let mut fields = strings.into_iter().map(|name| value.get(name));
    let field = fields.find(|field| field.is_set() && field.value.kind() != Kind::String)?;
    Some(wrong(&field, "a string", "put the value in quotes"))
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{annotations, assert_bundle};

    #[test]
    fn opm_is_stricter_with_annotations_than_the_job() {
        let (file, commented) =
            ("metadata/annotations.yaml", format!("#\n---\n{}", annotations("a", "")));
        assert_bundle(&[(file, &commented)], &["error opm-refuses annotations.yaml"]);
        assert_bundle(&[(file, &annotations("", ""))], &["warning no-channel annotations.yaml"]);
    }

    #[test]
    fn dependencies_must_decode() {
        let file = "metadata/dependencies.yaml";
        assert_bundle(&[(file, "# none\n---\n")], &[]);
        for (list, finding) in [
            ("{a: b}", "warning ignored-metadata"),
            ("[{type: olm.gvk, value: {version: 1}}]", "error opm-refuses"),
            ("[{type: olm.package, value: {version: v1}}]", "error invalid-version"),
        ] {
            let content = format!("dependencies: {list}");
            assert_bundle(&[(file, &content)], &[&format!("{finding} dependencies.yaml")]);
        }
    }
}
