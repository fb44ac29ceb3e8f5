//! How the API server may be told to call a webhook, for admission or for conversion.

use crate::check::findings::shown;
use crate::check::rules::object::Validator;
use crate::check::rules::object::core::distinct_texts;
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::report::codes::check as codes;

pub fn path(validator: &mut Validator, path: &Field) {
    let is_valid =
        |steps: &str| steps.split_terminator('/').all(|step| NameForm::Subdomain.allows(step));
    if !path.is_empty() && !path.text().strip_prefix('/').is_some_and(is_valid) {
        let problem = format_args!("is {}, which is not of the allowed form", shown(path.value));
        let fix = "start it with /, and use lower-case letters, digits, '-' and '.' in each step; \
                   the operator has to serve the same path";
        validator.invalid(path, problem, fix);
    }
}

/// The message does not show it, since it may hold a password.
pub fn url(validator: &mut Validator, url: &Field) {
    let (scheme, rest) = url.text().split_once("://").unwrap_or_default();
    let host = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let has_query = rest.trim_end_matches(['?', '#']).contains(['?', '#']);
    if !scheme.eq_ignore_ascii_case("https")
        || host.is_empty()
        || host.contains(['@', ' '])
        || has_query
    {
        let fix = "write https://HOST/PATH, with no user, query or fragment";
        validator.invalid(url, "is not of the allowed form", fix);
    }
}

pub fn review_versions(validator: &mut Validator, versions: &Field) {
    if validator.require(versions) && !versions.contains("v1") && !versions.contains("v1beta1") {
        let fix = "add v1, and let the webhook answer reviews of that version";
        validator.invalid(versions, "has neither v1 nor v1beta1", fix);
        return;
    }
    for version in versions.items() {
        validator.form(codes::INVALID_VALUE, &version, version.text(), NameForm::LetterLabel);
    }
    distinct_texts(validator, versions);
}
