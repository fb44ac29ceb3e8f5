//! Keys that Go drops in silence, because they are misspelt.

use super::Validator;
use crate::base::text::most_similar;
use crate::olm::field::Field;
use crate::olm::types::Struct;
use crate::report::codes::check as codes;

/// For each `key` of a struct that is not exactly the name of one of its fields.
pub fn validate(
    validator: &mut Validator,
    parent: &Field,
    type_: &Struct,
    key: &str,
    value: &Field,
) {
    let names = type_.members.iter().map(|member| member.name);
    if validator.subject == "ClusterServiceVersion"
        && type_.member(key).is_none()
        && let Some(meant) = most_similar(key, names)
        && !parent.get(meant).is_set()
    {
        let fix = format_args!("did you mean {meant}?");
        validator.report(codes::MISSPELT_KEY, "OLM ignores a key", value, "is unknown", fix);
    }
}
