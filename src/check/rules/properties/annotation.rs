//! The ClusterServiceVersion's `olm.properties`, which is JSON in a string.

use super::{CheckedList, Own, Reader, Source, is_of_kind};
use crate::base::yaml::{self, Kind};
use crate::check::findings::Finding;
use crate::olm::field::{Field, Place};
use crate::olm::target::Targets;
use crate::report::codes::check as codes;

/// `opm` keeps what it can decode, and OLM v1 takes all or nothing.
pub fn check(text: &str, place: &Place, own: Own) -> CheckedList {
    let document = match yaml::parse_json(text.as_bytes()) {
        Some((Ok(document), rest)) if rest.trim_ascii().is_empty() => document,
        // Go reads on where our limits end.
        Some((Err(_), _)) => return CheckedList::default(),
        _ => {
            return CheckedList {
                findings: undecodable(place, "is not JSON").into(),
                has_cel: false,
            };
        }
    };
    let list = Field::root(document.root());
    let mut checked = Reader::new(Source::Annotation, own, Some(place.clone())).read(&list);
    let is_property = |entry: Field| {
        is_of_kind(&entry, Kind::Map) && is_of_kind(&entry.get("type"), Kind::String)
    };
    if !is_of_kind(&list, Kind::List) || !list.items().all(is_property) {
        checked.findings.extend(undecodable(place, "is not a list of properties"));
    }
    checked
}

fn undecodable(place: &Place, problem: &str) -> [Finding; 2] {
    let finding = |code, outcome: &str| {
        let fix = r#"write it as '[{"type": "TYPE", "value": VALUE}]', or remove it"#;
        place.finding(code, format_args!("{outcome}: {} {problem}", place.field), fix)
    };
    [
        finding(codes::IGNORED_METADATA, "`opm` would leave properties out").on(Targets::CLASSIC),
        finding(codes::INVALID_VALUE, "OLM v1 would refuse the bundle").on(Targets::V1),
    ]
}
