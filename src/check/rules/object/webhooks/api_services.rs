//! What classic OLM and the API server ask of the APIServices that an operator owns.

use std::collections::{BTreeMap, BTreeSet};

use super::{STAYS_INSTALLING, deployment};
use crate::check::rules::object::Validator;
use crate::check::rules::object::core::port_number;
use crate::check::rules::object::validator::FAILS;
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::report::codes::check as codes;

pub fn validate(validator: &mut Validator, spec: &Field, deployments: &BTreeSet<&str>) {
    let apis = spec.get("apiservicedefinitions.owned");
    if apis.is_empty() {
        return;
    }
    for api in apis.items() {
        let outcome = "the ClusterServiceVersion would stay Pending";
        deployment(validator, codes::WILL_NOT_START, outcome, &api, deployments);
        let kind = api.get("kind");
        if kind.is_empty() {
            let fix = "name a kind that the API serves: OLM waits for it";
            validator.report(codes::WILL_NOT_START, STAYS_INSTALLING, &kind, "is missing", fix);
        }
    }
    let mut of_crds = BTreeSet::new();
    for crd in spec.get("customresourcedefinitions.owned").items() {
        let (_, group) = crd.get("name").text().split_once('.').unwrap_or_default();
        of_crds.insert((group, crd.get("version").text()));
    }
    for api in registered(&apis) {
        let (group, version, port) =
            (api.get("group"), api.get("version"), api.get("containerPort"));
        validator.derived("APIService", |validator| {
            validator.require_name(&group, NameForm::Subdomain);
            validator.require_name(&version, NameForm::LetterLabel);
            // OLM takes any other number for 443.
            if port.number() > 0.0 {
                port_number(validator, &port);
            }
        });
        if of_crds.contains(&(group.text(), version.text())) {
            let problem = "has the group and the version of an owned CRD, whose APIService is the \
                           API server's own";
            let fix = "remove the entry if a CRD serves this API; otherwise use another group";
            validator.report(codes::WILL_NOT_START, FAILS, &api, problem, fix);
        }
    }
}

/// Of the entries for one group and version, OLM keeps the last.
pub fn registered<'d, 'p>(apis: &'p Field<'d, '_>) -> impl Iterator<Item = Field<'d, 'p>> {
    let mut by_name = BTreeMap::new();
    for api in apis.items() {
        by_name.insert((api.get("group").text(), api.get("version").text()), api);
    }
    by_name.into_values()
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CSV, assert_object, edited};

    #[test]
    fn an_api_service_needs_its_deployment_and_an_api_of_its_own() {
        let api = "{group: a.io, version: v1, kind: A, deploymentName: a}";
        let csv = edited(CSV, &format!("spec/apiservicedefinitions/owned = [{api}]"));
        let crd = "spec/customresourcedefinitions/owned = [{name: cats.a.io, version: v1}]";
        for (edit, finding) in [
            ("#/deploymentName = b", "will-not-start #.deploymentName"),
            ("#/kind = ''", "will-not-start #.kind"),
            ("#/group = A.io", "invalid-name #.group"),
            ("#/version = '1.0'", "invalid-name #.version"),
            ("#/containerPort = 65536", "invalid-value #.containerPort"),
            (crd, "will-not-start #"),
        ] {
            let edit = edit.replace('#', "spec/apiservicedefinitions/owned/0");
            let finding = finding.replace('#', "spec.apiservicedefinitions.owned[0]");
            assert_object(&csv, &[(&edit, &[&finding])]);
        }
    }
}
