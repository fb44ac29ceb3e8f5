//! What the API server asks of each version of a CRD.

use crate::check::rules::object::{Validator, schema};
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::olm::target::Targets;
use crate::olm::target::table::SELECTABLE_FIELDS;

const COLUMN_TYPES: [&str; 5] = ["integer", "number", "string", "boolean", "date"];
const COLUMN_FORMATS: [&str; 9] =
    ["", "int32", "int64", "float", "double", "byte", "date", "date-time", "password"];
const MAX_SELECTABLE_FIELDS: usize = 8;
const MAX_WARNING_BYTES: usize = 256;

pub fn validate(validator: &mut Validator, version: &Field) {
    validator.require_name(&version.get("name"), NameForm::LetterLabel);
    schema::validate(validator, version);
    deprecation(validator, version);
    for column in version.get("additionalPrinterColumns").items() {
        validator.require(&column.get("name"));
        validator.one_of(&column.get("type"), &COLUMN_TYPES);
        validator.one_of(&column.get("format"), &COLUMN_FORMATS);
        json_path(validator, &column.get("jsonPath"), ".");
    }
    let scale = version.get("subresources.scale");
    if scale.is_set() {
        json_path(validator, &scale.get("specReplicasPath"), ".spec.");
        json_path(validator, &scale.get("statusReplicasPath"), ".status.");
        let selector = scale.get("labelSelectorPath");
        if !selector.is_empty() && !selector.text().starts_with(".spec.") {
            json_path(validator, &selector, ".status.");
        }
    }
    validator.on(Targets::since(SELECTABLE_FIELDS), |validator| {
        selectable_fields(validator, version);
    });
}

fn deprecation(validator: &mut Validator, version: &Field) {
    let warning = version.get("deprecationWarning");
    if !warning.is_set() {
        return;
    }
    let is_unprintable =
        |character: char| character.is_control() || character.is_whitespace() && character != ' ';
    if !version.get("deprecated").is_true() {
        let fix = "add `deprecated: true`, or remove the warning";
        validator.invalid(&warning, "is set, but the version is not deprecated", fix);
    } else if warning.text().len() > MAX_WARNING_BYTES {
        let problem = format_args!("has more than {MAX_WARNING_BYTES} bytes");
        validator.invalid(&warning, problem, "shorten it");
    } else if validator.require(&warning) && warning.text().contains(is_unprintable) {
        let fix = "write it on one line, or as a block that starts with >-";
        validator.invalid(&warning, "has a line break or another unprintable character", fix);
    }
}

fn json_path(validator: &mut Validator, path: &Field, start: &str) {
    if validator.require(path) && !path.text().starts_with(start) {
        let fix = format_args!("start it with {start}");
        validator.invalid(path, "is not a path that is allowed here", fix);
    }
}

fn selectable_fields(validator: &mut Validator, version: &Field) {
    let (fields, root) = (version.get("selectableFields"), version.get("schema.openAPIV3Schema"));
    if fields.items().len() > MAX_SELECTABLE_FIELDS {
        let problem = format_args!("has more than {MAX_SELECTABLE_FIELDS} entries");
        validator.invalid(&fields, problem, "keep those that clients select by");
    }
    for field in fields.items() {
        let path = field.get("jsonPath");
        if validator.require(&path) && !is_selectable(path.text(), &root) {
            let problem = "leads to no string, integer or boolean of the schema, outside metadata";
            validator.invalid(&path, problem, "write the path of one, such as .spec.color");
        }
    }
    validator.distinct(&fields, |field| format!("the path {:?}", field.get("jsonPath").text()));
}

fn is_selectable(path: &str, root: &Field) -> bool {
    let Some(names) = path.strip_prefix('.') else { return false };
    let mut schema = root.value;
    for name in names.split('.') {
        let properties = schema.get("properties");
        let is_map = properties.entries().len() == 0;
        schema = if is_map { schema.get("additionalProperties") } else { properties.get(name) };
    }
    !names.starts_with("metadata.")
        && matches!(schema.get("type").as_str(), Some("string" | "integer" | "boolean"))
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CRD, assert_object, assert_object_on, edited, kubernetes};

    #[test]
    fn only_a_deprecated_version_has_a_warning() {
        let invalid = &["invalid-value spec.versions[0].deprecationWarning"][..];
        let deprecated =
            "spec/versions/0/deprecated = true; spec/versions/0/deprecationWarning = a";
        let cases = [
            ("spec/versions/0/deprecated = false", invalid),
            (r#"spec/versions/0/deprecationWarning = "a\n""#, invalid),
        ];
        assert_object(&edited(CRD, deprecated), &cases);
    }

    #[test]
    fn a_selectable_field_is_a_scalar_of_the_schema() {
        let selectable = "spec/versions/0/selectableFields = [{jsonPath: .a}]; \
                          spec/versions/0/schema/openAPIV3Schema/properties/a = {type: string}";
        let crd = edited(CRD, selectable);
        let unknown = "spec/versions/0/selectableFields/0/jsonPath = .b";
        let invalid = "invalid-value spec.versions[0].selectableFields[0].jsonPath";
        assert_object(&crd, &[(unknown, &[invalid])]);
        assert_object_on(kubernetes(30), &crd, &[(unknown, &[])]);
    }
}
