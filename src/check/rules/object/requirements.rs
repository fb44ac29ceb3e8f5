//! APIs that a ClusterServiceVersion requires, and that no cluster can have.

use super::Validator;
use crate::check::Options;
use crate::check::findings::shown;
use crate::check::rules::served;
use crate::olm::apis;
use crate::olm::csv::Required;
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::olm::target::Targets;
use crate::report::codes::check as codes;

const PENDING: &str = "the ClusterServiceVersion would stay Pending";

/// OLM v1 reads no `nativeAPIs`, and refuses every required CRD.
pub fn validate(validator: &mut Validator, spec: &Field, options: &Options) {
    validator.on(Targets::CLASSIC, |validator| {
        for crd in spec.get("customresourcedefinitions.required").items() {
            required_crd(validator, &crd);
        }
        for api in spec.get("apiservicedefinitions.required").items() {
            let group = api.get("group");
            if !apis::is_add_on_group(group.text()) {
                let problem = format_args!("is {}, which no operator serves", shown(group.value));
                let fix = "list one of Kubernetes' own APIs under nativeAPIs";
                validator.report(
                    codes::MISSING_API,
                    "OLM's resolver would fail",
                    &group,
                    problem,
                    fix,
                );
            }
        }
        // A cluster is asked instead.
        if options.cluster.is_none() {
            let own = Required::owned(spec);
            for api in spec.get("nativeAPIs").items() {
                if !own.contains(&Required::native(&api)) {
                    native_api(validator, &api);
                }
            }
        }
    });
}

/// OLM gets it by its name, and then looks for the version.
fn required_crd(validator: &mut Validator, crd: &Field) {
    let (name, version) = (crd.get("name"), crd.get("version"));
    // `opm` refuses a name with no dot.
    let Some((_, group)) = name.text().split_once('.') else { return };
    let (field, fix) = if !NameForm::Subdomain.allows(name.text()) {
        (&name, "write PLURAL.GROUP, in lower case")
    } else if !apis::is_add_on_group(group) {
        (&name, "write PLURAL.GROUP of a CRD, or list one of Kubernetes' own APIs under nativeAPIs")
    } else if !NameForm::LetterLabel.allows(version.text()) {
        (&version, "write one of the CRD's versions, such as v1")
    } else {
        return;
    };
    let problem = format_args!("is {}, which no CRD can have", shown(field.value));
    validator.report(codes::MISSING_API, PENDING, field, problem, fix);
}

fn native_api(validator: &mut Validator, api: &Field) {
    let Required { api_version, kind } = Required::native(api);
    for mut finding in served::findings(&api_version, &kind, &api.place()) {
        if finding.code == codes::NEEDS_API {
            finding.fix = vec!["install it only where that API is".to_owned()];
        } else {
            finding.message = format!("{PENDING}: {}", finding.message);
            finding.fix[0] += ", or remove the entry if the operator does not need it";
        }
        validator.push(finding);
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CSV, V1, assert_object, assert_object_on, kubernetes};

    #[test]
    fn a_required_crd_must_be_possible() {
        for (entry, field) in [
            ("name: deployments.apps, version: v1", "name"),
            ("name: ingresses.networking.k8s.io, version: v1", "name"),
            ("name: Cats.a.io, version: v1", "name"),
            ("name: cats.a.io, version: a.io/v1", "version"),
        ] {
            let edit = format!("spec/customresourcedefinitions/required = [{{kind: A, {entry}}}]");
            let finding = format!("missing-api spec.customresourcedefinitions.required[0].{field}");
            assert_object(CSV, &[(&edit, &[&finding])]);
        }
    }

    #[test]
    fn a_native_api_must_be_served() {
        let policy =
            "spec/nativeAPIs = [{group: policy, version: v1beta1, kind: PodSecurityPolicy}]";
        let cases: &[(&str, &[&str])] = &[
            ("spec/nativeAPIs = [{group: '', version: v1, kind: Pod}]", &[]),
            (
                "spec/nativeAPIs = [{group: core, version: v1, kind: Pod}]",
                &["missing-api spec.nativeAPIs[0]"],
            ),
            (
                "spec/nativeAPIs = [{group: a.io, version: v1, kind: A}]",
                &["needs-api spec.nativeAPIs[0]"],
            ),
            (policy, &["removed-api spec.nativeAPIs[0]"]),
        ];
        assert_object(CSV, cases);
        assert_object_on(kubernetes(24), CSV, &[(policy, &[])]);
        assert_object_on(V1, CSV, &[(policy, &[])]);
    }
}
