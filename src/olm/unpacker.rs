//! Whose programs a cluster's unpack Jobs run, and the signs by which that is known.

use serde::Serialize;
use serde_json::Value as Json;

/// The name of each policy in `deploy/`, and of the binding.
pub const POLICY_NAME: &str = "cpb-unpack";
/// The label with which a namespace opts out of that policy, and its value.
pub const OPT_OUT: (&str, &str) = ("cpb.unpack", "disabled");
pub const CATALOG_OPERATOR: &str = "catalog-operator";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Unpacker {
    /// OLM's own Go tools.
    Stock,
    Cpb,
}

/// By the names that `ci/images` gives.
pub fn is_cpb_image(image: &str) -> bool {
    let name = image.rsplit('/').next().and_then(|last| last.split([':', '@']).next());
    matches!(name, Some("cpb" | "cpb-opm"))
}

/// The words of a container's `command` and `args`.
pub fn command(container: &Json) -> Vec<&str> {
    let lists = [&container["command"], &container["args"]];
    lists.into_iter().filter_map(Json::as_array).flatten().filter_map(Json::as_str).collect()
}

/// The name of a flag as Go reads it, with the value that is joined to it.
fn as_flag(word: &str) -> Option<(&str, Option<&str>)> {
    let flag = word.strip_prefix('-')?.trim_start_matches('-');
    Some(flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value))))
}

/// The last one wins.
pub fn flag<'w>(words: &[&'w str], name: &str) -> Option<&'w str> {
    words.iter().enumerate().rev().find_map(|(place, word)| {
        let (_, joined) = as_flag(word).filter(|flag| flag.0 == name)?;
        joined.or(words.get(place + 1).copied())
    })
}
