//! The signs that a cluster's unpack Jobs run cpb.

use serde_json::Value as Json;

/// The name of each policy in `deploy/`, and of the binding.
pub const POLICY_NAME: &str = "cpb-unpack";
/// The label with which a namespace opts out of that policy, and its value.
pub const OPT_OUT: (&str, &str) = ("cpb.unpack", "disabled");
pub const CATALOG_OPERATOR: &str = "catalog-operator";

/// By the names that `ci/images` gives.
pub fn is_cpb_image(image: &str) -> bool {
    let name = image.rsplit('/').next().and_then(|last| last.split([':', '@']).next());
    matches!(name, Some("cpb" | "cpb-opm"))
}

/// A container's `command` and `args`.
pub fn command(container: &Json) -> Vec<&str> {
    let lists = [&container["command"], &container["args"]];
    lists.into_iter().filter_map(Json::as_array).flatten().filter_map(Json::as_str).collect()
}

/// As Go reads it: the value is joined with `=` or comes next, and the last one wins.
pub fn flag<'a>(args: &[&'a str], name: &str) -> Option<&'a str> {
    args.iter().enumerate().rev().find_map(|(index, arg)| {
        let rest = arg.strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)?;
        if rest.is_empty() { args.get(index + 1).copied() } else { rest.strip_prefix('=') }
    })
}
