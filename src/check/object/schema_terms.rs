//! Kubernetes' own keywords in a CRD's schema, and the finding for a schema that it refuses.

use super::Judge;
use crate::olm::field::Field;
use crate::report::codes::check as codes;

pub const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
pub const EMBEDDED: &str = "x-kubernetes-embedded-resource";
pub const LIST_TYPE: &str = "x-kubernetes-list-type";
pub const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
pub const MAP_TYPE: &str = "x-kubernetes-map-type";
pub const CEL: &str = "x-kubernetes-validations";

pub fn flaw(judge: &mut Judge, field: &Field, problem: &str, fix: &str) {
    judge.refuse(codes::INVALID_SCHEMA, field, problem, fix);
}
