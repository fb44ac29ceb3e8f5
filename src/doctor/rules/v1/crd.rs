//! A bundle changes a CRD in a way that OLM's check of upgrade safety, or the API server, refuses.

use std::collections::BTreeSet;

use serde_json::json;

use super::case::Case;
use crate::base::text::listed;
use crate::doctor::finding::Finding;
use crate::doctor::fix::{Command, choice, comment};
use crate::report::codes::doctor as codes;

const MAX_FIELDS: usize = 5;
const STORED_VERSION: [&str; 3] =
    ["storedVersionRemoval", "NoStoredVersionRemoved", "status.storedVersions"];
const SCOPE: [&str; 3] = ["scope changed", "NoScopeChange", "spec.scope: Invalid"];

const REVIEW: &str = "The check compares schemas, and does not look at resources. See whether \
    yours rely on what changes, and keep this as a backup:";
const SKIP_CHECK: &str = "If none does, turn the check off, and set it to Strict again afterwards. \
    The values of a field that is removed are lost:";
const MIGRATE: &str = "The API server refuses that too, so it is no use to turn the check off. \
    Write every resource again, which stores it in the present storage version:";
const FORGET_VERSION: &str = "Then leave only that version in status.storedVersions:";
const KEEP_SCOPE: &str = "Kubernetes cannot change the scope of a CRD, so it is no use to turn the \
    check off. Ask the operator's author how to migrate.";

/// Whether the API server's refusal of a CRD is one that [`unsafe_change`] explains.
pub fn is_known_refusal(case: &Case) -> bool {
    case.error.mentions(&STORED_VERSION) || case.error.mentions(&SCOPE)
}

pub fn unsafe_change(case: &Case, crd: &str) -> Finding {
    let resources = Command::kubectl("", "get -A -o yaml").value(crd);
    let (why, mut fix) = if case.error.mentions(&SCOPE) {
        (format!("its bundle changes the scope of the CRD {crd}"), vec![comment(KEEP_SCOPE)])
    } else if case.error.mentions(&STORED_VERSION) {
        let stored = json!({"status": {"storedVersions": ["VERSION"]}});
        let status = "customresourcedefinition --subresource=status";
        let fix = vec![
            comment(MIGRATE),
            choice::run(Command::kubectl("", "replace -f -").piped_from_command(resources)),
            comment(FORGET_VERSION),
            choice::patch(status, &super::global(crd), &stored),
        ];
        let why = format!("its bundle drops a version in which the CRD {crd} has stored resources");
        (why, case.then_wake(fix))
    } else {
        let fields = listed(fields(case.message()), MAX_FIELDS);
        let change =
            if fields.is_empty() { "a change".into() } else { format!("the change of {fields}") };
        let unchecked = json!({"preflight": {"crdUpgradeSafety": {"enforcement": "None"}}});
        let fix = vec![
            comment(REVIEW),
            choice::run(resources),
            comment(SKIP_CHECK),
            case.patch(json!({"install": unchecked})),
        ];
        (format!("OLM's check of CRD upgrade safety refuses {change} in the CRD {crd}"), fix)
    };
    fix.extend(case.other_version());
    case.finding(codes::CRD_CONFLICT, why, fix)
}

/// Every release writes a field as `^.spec.NAME`.
fn fields(message: &str) -> BTreeSet<&str> {
    let paths = message.split("^.").skip(1);
    paths.filter_map(|rest| rest.split([' ', '\n', ':', '"', ',']).next()).collect()
}
