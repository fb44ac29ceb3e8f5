//! What an admin does in several cases.

use std::time::Duration;

use serde_json::{Value, json};

use crate::doctor::load::paste_with;
use crate::doctor::olm::api::text;
use crate::doctor::olm::classic::operator::Operator;
use crate::support::{EACH_SECOND, Outcome, cluster, eventually};

const CHOICE: &str = "#   ";

/// The whole fix, with every command that it offers uncommented.
#[track_caller]
pub fn uncommented(finding: &Value) -> String {
    let fix = text(finding, "/fix");
    assert!(fix.contains(CHOICE), "the fix leaves nothing to choose: {fix}");
    // There is no kubelet to ask for a log.
    let lines = fix.lines().filter(|line| !line.contains(" logs "));
    Vec::from_iter(lines.map(|line| line.trim_start_matches(CHOICE))).join("\n")
}

/// For a fix after which no install is left to check.
pub fn paste_unchecked(script: &str) {
    paste_with(&cluster::file("kubeconfig"), script);
}

#[track_caller]
pub fn assert_says(finding: &Value, words: &str) {
    assert!(finding.to_string().contains(words), "no {words:?} in {finding:#}");
}

impl Operator<'_> {
    /// Pastes all that the fix offers, with the checks of `apply_fix`.
    #[track_caller]
    pub fn accept(&self, finding: &Value) {
        self.apply_fix(&json!({"fix": uncommented(finding)}));
    }

    /// The same, where sed makes this change in each object that the fix opens in an editor.
    #[track_caller]
    pub fn accept_editing(&self, finding: &Value, change: &str) {
        let script = format!("export KUBE_EDITOR='sed -i {change}'\n{}", uncommented(finding));
        self.apply_fix(&json!({"fix": script}));
    }

    /// The same, for a fix that makes Subscriptions forget their plan. It repeats the patch of any
    /// status that OLM writes back, which a busy OLM often does.
    #[track_caller]
    pub fn accept_new_plan(&self, finding: &Value) {
        let script = uncommented(finding);
        let plan_of = |name: &str| {
            text(&self.get("subscriptions", name), "/status/installPlanRef/name").to_owned()
        };
        let mut rewinds = Vec::new();
        for line in script.lines() {
            if let Some((_, rest)) = line.split_once(" --subresource=status ") {
                let name = rest.split(' ').next().unwrap();
                rewinds.push((line, name, plan_of(name)));
            }
        }
        self.accept(finding);
        eventually(Duration::from_millis(200), || {
            let mut outcome = Ok(());
            for (line, name, old) in &rewinds {
                let plan = plan_of(name);
                if plan.is_empty() {
                    outcome = Err(format!("{name} has no new plan"));
                } else if plan == *old {
                    paste_unchecked(line);
                    outcome = Err(format!("{name} has its old plan again"));
                }
            }
            outcome
        });
    }

    /// Waits for the plan of its Subscription to be in this phase, and returns its name.
    #[track_caller]
    pub fn await_plan(&self, phase: &str) -> String {
        eventually(EACH_SECOND, || {
            let subscription = self.get("subscriptions", &self.name);
            let plan = text(&subscription, "/status/installPlanRef/name");
            self.has("installplans", plan, "/status/phase", phase).map(|()| plan.to_owned())
        })
    }

    #[track_caller]
    pub fn await_csv(&self, version: u8, phase: &str) {
        self.await_value("clusterserviceversions", &self.csv_name(version), "/status/phase", phase);
    }

    /// Serves version 1 with a dependency, which it returns.
    pub fn with_library(&self) -> Self {
        let library = self.neighbour("library");
        let own = self.package().requires(1, &library.name, ">=1.0.0");
        self.serve("hub", &[own, library.package().channel("stable", &[1])]);
        library
    }

    /// The name that OLM gives to the Subscription of a dependency from this catalog.
    pub fn generated_name(&self, catalog: &str) -> String {
        format!("{}-stable-{catalog}-{}", self.name, self.namespace)
    }

    /// Waits for the Subscription of a dependency to refer to version 1.
    pub fn await_subscribed(&self, catalog: &str) {
        let name = self.generated_name(catalog);
        self.await_value("subscriptions", &name, "/status/installedCSV", &self.csv_name(1));
    }

    /// Lets a fix have version 1 of a dependency installed again.
    pub fn may_change_dependency(&self, library: &Self, catalog: &str) {
        self.may_change("subscriptions", &self.namespace, &library.generated_name(catalog));
        self.may_change("clusterserviceversions", &self.namespace, &library.csv_name(1));
        self.may_change("deployments", &self.namespace, &library.name);
    }

    /// `doctor` as a user who may read all that it asks for, but for these resources.
    pub fn doctor_without(&self, hidden: &[&str], flags: &str) -> Outcome {
        const ASKED_FOR: &str = "subscriptions installplans clusterserviceversions operatorgroups \
            catalogsources deployments jobs pods events nodes configmaps networkpolicies \
            namespaces packagemanifests";
        let user = cluster::unique_name("reader");
        let resources = Vec::from_iter(ASKED_FOR.split(' ').filter(|own| !hidden.contains(own)));
        let rule = json!({"apiGroups": ["*"], "resources": resources, "verbs": ["get", "list"]});
        self.api.create("ClusterRole", "", &user, json!({"rules": [rule]}));
        self.kubectl(&format!("create serviceaccount {user}"));
        let account = format!("--serviceaccount {}:{user}", self.namespace);
        self.kubectl(&format!("create clusterrolebinding {user} --clusterrole {user} {account}"));
        let token = self.kubectl(&format!("create token {user}")).stdout;
        let authority = cluster::file("ca.crt");
        let server = json!({"server": cluster::text("server"), "certificate-authority": authority});
        let kubeconfig = cluster::kubeconfig(server, json!({"token": token.trim()}));
        let file = self.images.write(&user, kubeconfig);
        self.doctor(&format!("--kubeconfig {} {flags}", file.display()))
    }
}
