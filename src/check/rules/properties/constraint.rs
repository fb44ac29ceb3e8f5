//! An `olm.constraint`, which only classic OLM's resolver decodes, and strictly.

use super::requirement::{self, GVK, PACKAGE};
use super::{Reader, UNRESOLVED};
use crate::base::text::listed;
use crate::base::yaml::Kind;
use crate::olm::field::{Field, is_spelling_of};

const MAX_BYTES: usize = 128 << 10;
/// The resolver takes the first of the kinds that is set, in this order.
const KEYS: [&str; 7] = ["gvk", "package", "all", "any", "not", "cel", "failureMessage"];
const KINDS: &[&str] = KEYS.split_at(6).0;

/// What it requires.
pub fn name(constraint: &Field) -> String {
    match kinds(constraint).next() {
        Some("gvk") => requirement::api_name(&constraint.get("gvk")),
        Some("package") => requirement::package_name(&constraint.get("package")),
        _ => "an operator that meets an olm.constraint".to_owned(),
    }
}

pub fn read(reader: &mut Reader, constraint: &Field) {
    let bytes = constraint.value.json_bytes();
    if bytes > MAX_BYTES {
        let problem = format!("takes {bytes} bytes as JSON, above the limit of {MAX_BYTES}");
        reader.unresolved(constraint, &problem, "shorten its messages, or drop some of its parts");
    } else if is_decoded(reader, constraint) {
        convert(reader, constraint, true);
    }
}

fn kinds<'c>(constraint: &'c Field) -> impl Iterator<Item = &'static str> + 'c {
    KINDS.iter().copied().filter(|kind| constraint.get(kind).is_set())
}

fn is_decoded(reader: &mut Reader, constraint: &Field) -> bool {
    reader.expect_strings(UNRESOLVED, constraint, &["failureMessage"])
        && has_only(reader, constraint, &KEYS)
        && kinds(constraint).all(|kind| is_kind_decoded(reader, kind, &constraint.get(kind)))
}

fn is_kind_decoded(reader: &mut Reader, kind: &str, value: &Field) -> bool {
    let strings: &[&str] = match kind {
        "gvk" => &GVK,
        "package" => &PACKAGE,
        "cel" => &["rule"],
        _ => {
            let parts = value.get("constraints");
            if value.value.kind() == Kind::List {
                reader.unresolved(value, "is a list", "put the list under a key `constraints`");
                return false;
            }
            return reader.expect(UNRESOLVED, value, Kind::Map)
                && has_only(reader, value, &["constraints"])
                && reader.expect(UNRESOLVED, &parts, Kind::List)
                && parts.items().all(|part| is_decoded(reader, &part));
        }
    };
    reader.expect_strings(UNRESOLVED, value, strings) && has_only(reader, value, strings)
}

fn has_only(reader: &mut Reader, value: &Field, names: &[&str]) -> bool {
    let is_known = |key| names.iter().any(|name| is_spelling_of(key, name));
    let Some((key, unknown)) = value.fields().find(|(key, _)| !is_known(key)) else { return true };
    let is_meant =
        |name: &&&str| key.starts_with(**name) || requirement::is_mistaken_for(key, name);
    let fix = match names.iter().find(is_meant) {
        Some(meant) => format!("did you mean {meant}?"),
        None => format!("use only {} there", listed(names, usize::MAX)),
    };
    reader.unresolved(&unknown, "is an unknown key", &fix);
    false
}

/// `is_needed` is false below `any` and `not`, where a part that nothing meets does no harm.
fn convert(reader: &mut Reader, constraint: &Field, is_needed: bool) {
    let mut kinds = kinds(constraint);
    let Some(kind) = kinds.next() else {
        let fix = "give it one of package, gvk, cel, all, any and not";
        return reader.unresolved(constraint, "is an empty constraint", fix);
    };
    if let Some(second) = kinds.next() {
        let problem = format!("is beside {kind}, and a constraint has only one kind");
        reader.ignored(&constraint.get(second), &problem, "make it a constraint of its own");
    }
    let value = constraint.get(kind);
    let parts = value.get("constraints");
    match kind {
        "gvk" if is_needed => requirement::api(reader, &value),
        "package" => requirement::package(reader, &value, "versionRange", is_needed),
        "cel" => cel(reader, &value.get("rule")),
        "any" if is_needed && parts.is_empty() => {
            reader.unresolved(&parts, "is empty, so no operator can match", "list the choices");
        }
        "all" if is_needed => one_package(reader, &parts),
        _ => {}
    }
    for part in parts.items() {
        convert(reader, &part, is_needed && kind == "all");
    }
}

/// The resolver looks for one operator that meets all the parts.
fn one_package(reader: &mut Reader, parts: &Field) {
    let packages = parts.items().filter(|part| kinds(part).next() == Some("package"));
    let mut names = packages.map(|part| part.get("package.packageName").text());
    if let Some(first) = names.next()
        && names.any(|name| name != first)
    {
        let problem = "names several packages, and no one operator is in them all";
        reader.unresolved(parts, problem, "give each package an olm.constraint of its own");
    }
}

/// cpb compiles no CEL, and reports only what cannot be an expression.
fn cel(reader: &mut Reader, rule: &Field) {
    if rule.text().trim().is_empty() {
        reader.unresolved(rule, "is missing or empty", "write a CEL expression over `properties`");
    } else if is_unbalanced(rule.text()) {
        reader.unresolved(rule, "has a bracket or a quote with no partner", "correct the CEL");
    } else {
        reader.has_cel = true;
    }
}

fn is_unbalanced(rule: &str) -> bool {
    // Escapes, comments and long strings would take a lexer.
    if ["\\", "//", "'''", "\"\"\""].iter().any(|mark| rule.contains(mark)) {
        return false;
    }
    let mut awaited = Vec::new();
    for character in rule.chars() {
        match (awaited.last(), character) {
            (Some(&last), _) if last == character => _ = awaited.pop(),
            (Some('"' | '\''), _) => {}
            (_, '"' | '\'') => awaited.push(character),
            (_, '(') => awaited.push(')'),
            (_, '[') => awaited.push(']'),
            (_, '{') => awaited.push('}'),
            (_, ')' | ']' | '}') => return true,
            _ => {}
        }
    }
    !awaited.is_empty()
}
