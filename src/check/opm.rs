//! What `opm render` makes of `metadata/`. A bundle that it refuses gets into no catalog.

use std::path::Path;

use super::Finding;
use super::findings::shown;
use crate::base::limits;
use crate::base::yaml::Kind;
use crate::olm::bundle::{Bundle, MANIFESTS, METADATA};
use crate::olm::field::Field;
use crate::olm::manifest::{self, Undecodable};
use crate::olm::version;
use crate::report::codes::check as codes;

/// `opm` takes each list from the first file that has it, by any name. These are the usual ones.
const LISTS: [(&str, &[&str]); 2] = [
    ("dependencies", &["dependencies.yaml", "dependencies.yml", "dependency.yaml"]),
    ("properties", &["properties.yaml", "properties.yml"]),
];

pub fn findings(bundle: &Bundle) -> Vec<Finding> {
    let mut findings = Vec::from_iter(annotations(bundle));
    if !bundle.files.is_empty() && bundle.resolve(Path::new(MANIFESTS)).is_err() {
        let message =
            "`opm render` reads manifests/ whatever the annotation says, and there is none";
        let finding = codes::OPM_REFUSES.finding(message, "name the directory manifests");
        findings.push(finding.at(&bundle.manifests_directory, None));
    }
    for (list, names) in LISTS {
        let file = names.iter().find_map(|name| bundle.file(&Path::new(METADATA).join(name)).ok());
        let Some(file) = file else {
            continue;
        };
        let content = (file.bytes <= limits::SETTINGS_BYTES).then(|| bundle.read(&file).ok());
        let own = content.flatten().map(|content| of_list(list, &content)).unwrap_or_default();
        findings
            .extend(own.into_iter().map(|it| Finding { line: it.line, ..it.at(&file.path, None) }));
    }
    findings
}

/// `opm` decodes it as a manifest is decoded, which is stricter than the Job.
fn annotations(bundle: &Bundle) -> Option<Finding> {
    let file = Some(&bundle.annotations_file).filter(|_| bundle.annotations.is_read)?;
    let (cause, fix, line) =
        unreadable(manifest::first_document(&bundle.content(file).ok()?).err()?)?;
    let message = format!("`opm render` would say \"Could not find annotations file\": {cause}");
    Some(codes::OPM_REFUSES.finding(message, fix).at(&file.path, Some(line)))
}

fn unreadable(problem: Undecodable) -> Option<(String, &'static str, usize)> {
    Some(match problem {
        Undecodable::EmptyFirstDocument => (
            "a comment or a blank line above the --- is an empty first document".to_owned(),
            "remove the ---, or move it to the first line",
            1,
        ),
        Undecodable::Utf16 => ("it is saved as UTF-16".to_owned(), "save it as UTF-8", 1),
        Undecodable::Invalid(error) => {
            (error.message, "correct the YAML at or just above that line", error.line)
        }
        Undecodable::NoObject => return None,
    })
}

/// `opm` decodes the values of two types, and passes over a file that it cannot read at all.
fn of_list(name: &str, content: &[u8]) -> Vec<Finding> {
    let decoded = match manifest::first_document(content) {
        Ok(decoded) => decoded,
        Err(problem) => {
            let is_comment = |line: &[u8]| matches!(line.trim_ascii(), [] | [b'#', ..] | b"---");
            let is_blank = content.split(|&byte| byte == b'\n').all(is_comment);
            return Vec::from_iter(unreadable(problem).filter(|_| !is_blank).map(
                |(cause, fix, line)| {
                    let message = format!("`opm` would leave the bundle's {name} out: {cause}");
                    Finding { line: Some(line), ..codes::IGNORED_METADATA.finding(message, fix) }
                },
            ));
        }
    };
    let root = Field::root(decoded.document.root());
    let list = root.get(name);
    if !list.is_empty() && list.value.kind() != Kind::List {
        let message = format_args!("`opm` would leave the bundle's {name} out: they are no list");
        let fix = "start each item with \"- \"";
        return vec![list.place().finding(codes::IGNORED_METADATA, message, fix)];
    }
    let judged = |entry: Field| {
        of_entry(&entry).or_else(|| of_range(&entry).filter(|_| name == "dependencies"))
    };
    list.items().filter_map(judged).take(limits::FINDINGS_IN_A_FILE).collect()
}

/// `opm` passes the range on unread, and OLM's resolver fails on it.
fn of_range(dependency: &Field) -> Option<Finding> {
    let range = dependency.get("value.version");
    if dependency.get("type").text() != "olm.package" || !version::is_no_range(range.text()) {
        return None;
    }
    let (place, found) = (range.place(), shown(range.value));
    let message =
        format!("OLM would make no InstallPlan: {} is {found}, and no range", place.field);
    let fix = "write three numbers in each version and no v, as in >=1.0.0 <1.2.0";
    Some(place.finding(codes::INVALID_VERSION, message, fix))
}

fn of_entry(entry: &Field) -> Option<Finding> {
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
    let is_null = || entry.fields().any(|(name, it)| name == "value" && !it.is_set());
    if value.value.kind() != Kind::Map && !is_null() {
        return Some(wrong(&value, "a map", "put its fields, indented, under `value:`"));
    }
    let mut fields = strings.into_iter().map(|name| value.get(name));
    let field = fields.find(|field| field.is_set() && field.value.kind() != Kind::String)?;
    Some(wrong(&field, "a string", "put the value in quotes"))
}
