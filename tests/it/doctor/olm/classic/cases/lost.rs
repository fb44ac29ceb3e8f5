//! Something that OLM made has been deleted, and OLM does not make it again.

use serde_json::{Value, json};

use super::Case;
use super::admin::assert_says;
use crate::doctor::olm::api::{items, text};
use crate::doctor::olm::classic::operator::Operator;
use crate::doctor::olm::install::DEPLOYMENT;
use crate::doctor::state::with;

pub const CASES: &[Case] = &[
    ("misnamed", |operator| {
        operator.install();
        operator.upgrade_to(&[operator.csv(1)]);
        operator.is_stuck_on("bad-bundle", "but its CSV is misnamed.v1.0.0");
    }),
    ("lost-crd", |operator| {
        operator.publish(1, &operator.with_api(1, json!({})));
        operator.install();
        operator.delete("customresourcedefinitions", &operator.crd_name());
        operator.await_csv(1, "Pending");
        let finding = operator.is_stuck_on("requirement-unmet", &operator.crd_name());
        assert_says(&finding, "restore them from a backup");
        operator.is_fixed_by(&finding, 1);
    }),
    ("lost-account", |operator| {
        install_with_rights(operator);
        operator.delete("serviceaccounts", "manager");
        operator.await_csv(1, "Pending");
        let finding = operator.is_stuck_on("requirement-unmet", "ServiceAccount manager");
        operator.is_fixed_by(&finding, 1);
    }),
    ("lost-binding", |operator| {
        install_with_rights(operator);
        operator.kubectl("delete rolebindings -l olm.owner=lost-binding.v1.0.0");
        operator.await_csv(1, "Pending");
        let finding = operator.is_stuck_on("requirement-unmet", "ServiceAccount manager");
        operator.is_fixed_by(&finding, 1);
    }),
    ("lost-bundle", |operator| {
        let plan = await_unapproved_plan(operator);
        lose_bundles_from(operator, &plan, 0);
        let finding = operator.is_stuck_on("plan-failed", "its bundle has been deleted");
        operator.is_fixed_by(&finding, 1);
    }),
    ("lost-both", |operator| {
        let library = operator.with_library();
        let plan = await_unapproved_plan(operator);
        lose_bundles_from(operator, &plan, 0);
        let finding = operator.is_stuck_on("plan-failed", "its bundle has been deleted");
        operator.may_change_dependency(&library, "hub");
        operator.is_fixed_by(&finding, 1);
        library.await_csv(1, "Succeeded");
    }),
    ("lost-second", |operator| {
        let library = operator.with_library();
        let plan = await_unapproved_plan(operator);
        lose_bundles_from(operator, &plan, 1);
        // OLM takes them in any order, and resolves nothing while a dependency has no CSV.
        if library.get("clusterserviceversions", &library.csv_name(1))["spec"].is_object() {
            operator.apply_fix(&operator.is_stuck_on("plan-failed", "has unpacked it again"));
        } else {
            operator.may_change_dependency(&library, "hub");
            operator.accept_new_plan(&operator.is_stuck_on("plan-failed", "unpack and plan again"));
        }
        operator.succeeds(1);
        library.await_csv(1, "Succeeded");
        operator.doctor("--wait 3m").succeeds();
    }),
    ("lost-status", |operator| {
        let plan = await_unapproved_plan(operator);
        operator.patch("installplans", &format!("{plan}/status"), json!({"status": null}));
        operator.is_fixed_by(&operator.is_stuck_on("plan-lost", "has no status"), 1);
    }),
    ("lost-plan", |operator| {
        let library = operator.with_library();
        operator.install();
        library.await_subscribed("hub");
        let (plan, tied) = (operator.await_plan("Complete"), library.generated_name("hub"));
        operator.delete("installplans", &plan);
        let forgotten = json!({"status": {"installPlanRef": null, "installplan": null}});
        operator.patch("subscriptions", &format!("{tied}/status"), forgotten);
        operator.change_subscription(json!({"channel": "stable"}));
        let report = operator.reports("plan-lost", &format!("{tied} names the InstallPlan {plan}"));
        operator.may_change("subscriptions", &operator.namespace, &tied);
        operator.is_fixed_by(&report["findings"][0], 2);
    }),
];

fn install_with_rights(operator: &Operator) {
    let rule = json!({"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]});
    let rights = json!([{"serviceAccountName": "manager", "rules": [rule]}]);
    let csv = with(operator.csv(1), "spec.install.spec.permissions", rights);
    let account = format!("{DEPLOYMENT}.template.spec.serviceAccountName");
    operator.publish(1, &[with(csv, &account, "manager")]);
    operator.install();
}

/// Only this plan needs approval, and no later one.
fn await_unapproved_plan(operator: &Operator) -> String {
    operator.subscribe(json!({"installPlanApproval": "Manual"}));
    let plan = operator.await_plan("RequiresApproval");
    operator.change_subscription(json!({"installPlanApproval": "Automatic"}));
    plan
}

/// Deletes the ConfigMaps of a plan's bundles, but for the first so many, and approves it.
fn lose_bundles_from(operator: &Operator, plan: &str, kept: usize) {
    let written = operator.get("installplans", plan);
    let resources = items(&written, "/status/plan").iter().map(|step| &step["resource"]);
    for csv in resources.filter(|own| own["kind"] == "ClusterServiceVersion").skip(kept) {
        let reference: Value = serde_json::from_str(text(csv, "/manifest")).unwrap();
        operator.delete("configmaps", text(&reference, "/name"));
    }
    operator.patch("installplans", plan, json!({"spec": {"approved": true}}));
    operator.await_plan("Failed");
}
