//! What `opm` and the resolvers ask of a ClusterServiceVersion.

use super::Validator;
use crate::olm::field::Field;
use crate::report::codes::check as codes;

pub fn validate(validator: &mut Validator, csv: &Field) {
    for name in csv.get("spec.customresourcedefinitions.required").items() {
        let name = name.get("name");
        if !name.text().contains('.') {
            let outcome = "`opm render` would refuse the bundle";
            let fix = "write PLURAL.GROUP";
            validator.report(codes::INVALID_NAME, outcome, &name, "is not a CRD's name", fix);
        }
    }
}
