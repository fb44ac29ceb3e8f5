//! What a bundle grants, and to whom: its ClusterServiceVersion's permissions, and the roles that
//! its manifests bind.

use std::collections::BTreeMap;

use super::set::{Right, Rights, Scope};
use crate::base::limits;
use crate::olm::field::Field;
use crate::olm::target::Olm;
use crate::upgrades::bundles::change::PastLimit;

/// A ClusterRole with such a label adds its rules to one of Kubernetes' roles for people.
const AGGREGATE_TO: &str = "rbac.authorization.k8s.io/aggregate-to-";

#[derive(Default)]
pub struct Grants {
    permissions: Vec<(Scope, Vec<Rule>)>,
    /// The ServiceAccounts of the ClusterServiceVersion, and those among the manifests.
    csv_accounts: Vec<String>,
    accounts: Vec<String>,
    /// By `KIND NAME`.
    roles: Vec<(String, Role)>,
    bindings: Vec<Binding>,
    /// All that has been read, which aliases can make far more than the files.
    bytes: usize,
}

struct Role {
    rules: Vec<Rule>,
    /// Whether the cluster fills it with the rules of others.
    is_aggregated: bool,
}

struct Rule {
    verbs: Vec<String>,
    groups: Vec<String>,
    resources: Vec<String>,
    names: Vec<String>,
    urls: Vec<String>,
}

struct Binding {
    role: String,
    scope: Scope,
    holder: String,
    /// The holder's name, if it is a ServiceAccount.
    account: Option<String>,
}

impl Grants {
    pub fn set_csv(&mut self, csv: &Field, olm: Olm) {
        let strategy = csv.get("spec.install.spec");
        // OLM v1 installs for all namespaces, and makes each of the permissions a ClusterRole.
        let watched = if olm == Olm::V1 { Scope::Cluster } else { Scope::Watched };
        (self.permissions, self.csv_accounts) = (Vec::new(), Vec::new());
        for (list, scope) in [("permissions", watched), ("clusterPermissions", Scope::Cluster)] {
            for entry in strategy.get(list).items() {
                self.permissions.push((scope, rules(&entry)));
                self.csv_accounts.push(entry.get("serviceAccountName").name());
            }
        }
        for deployment in strategy.get("deployments").items() {
            self.csv_accounts.push(deployment.get("spec.template.spec.serviceAccountName").name());
        }
    }

    pub fn add_manifest(&mut self, object: &Field) {
        let (kind, name) = (object.get("kind").text(), object.get("metadata.name").name());
        let add: fn(&mut Self, &Field) = match kind {
            "ServiceAccount" => return self.accounts.push(name),
            "Role" | "ClusterRole" => Self::add_role,
            "RoleBinding" | "ClusterRoleBinding" => Self::add_binding,
            _ => return,
        };
        self.bytes += object.value.json_bytes();
        if self.bytes <= limits::MAX_COMPARED_BYTES {
            add(self, object);
        }
    }

    fn add_role(&mut self, object: &Field) {
        let (role, labels) = (role_name(object, "metadata.name"), object.get("metadata.labels"));
        for people in ["admin", "edit", "view"] {
            if object.get("kind").text() == "ClusterRole"
                && labels.key(&format!("{AGGREGATE_TO}{people}")).text() == "true"
            {
                let (role, holder) = (role.clone(), format!("whoever has the role {people}"));
                self.bindings.push(Binding { role, scope: Scope::Bound, holder, account: None });
            }
        }
        let is_aggregated = object.get("aggregationRule").is_set();
        self.roles.push((role, Role { rules: rules(object), is_aggregated }));
    }

    fn add_binding(&mut self, object: &Field) {
        let is_local = object.get("kind").text() == "RoleBinding";
        for subject in object.get("subjects").items() {
            let (kind, name) = (subject.get("kind").name(), subject.get("name").name());
            self.bindings.push(Binding {
                role: role_name(&object.get("roleRef"), "name"),
                scope: if is_local { Scope::Own } else { Scope::Cluster },
                holder: format!("the {kind} {name}"),
                account: (kind == "ServiceAccount").then_some(name),
            });
            self.bytes += size_of::<Binding>();
            if self.bytes > limits::MAX_COMPARED_BYTES {
                return;
            }
        }
    }

    /// The bundle's own accounts count as one holder, with no name: an operator can run a pod as
    /// any of them, and a renamed one gains nothing.
    pub fn resolve(&self) -> Result<Rights, PastLimit> {
        if self.bytes > limits::MAX_COMPARED_BYTES {
            return Err(PastLimit("rights"));
        }
        let mut rights = Rights::default();
        for (scope, rules) in &self.permissions {
            grant(&mut rights, "", *scope, rules)?;
        }
        let mut accounts =
            Vec::from_iter(self.csv_accounts.iter().chain(&self.accounts).map(String::as_str));
        accounts.sort_unstable();
        let mut indexes = BTreeMap::new();
        for (index, (name, _)) in self.roles.iter().enumerate() {
            indexes.insert(name.as_str(), index);
        }
        for Binding { role: name, scope, holder, account } in &self.bindings {
            let is_own = account.as_deref().is_some_and(|own| accounts.binary_search(&own).is_ok());
            let holder = if is_own { "" } else { holder };
            match indexes.get(name.as_str()).map(|&index| &self.roles[index].1) {
                Some(role) if !role.is_aggregated => {
                    grant(&mut rights, holder, *scope, &role.rules)?;
                }
                _ => rights.insert(Right::of_role(holder, name), *scope)?,
            }
        }
        Ok(rights)
    }
}

fn role_name(object: &Field, name_path: &str) -> String {
    format!("{} {}", object.get("kind").name(), object.get(name_path).name())
}

/// Without those that grant nothing, so that each one takes from the limit on rights.
fn rules(owner: &Field) -> Vec<Rule> {
    let mut rules = Vec::new();
    for rule in owner.get("rules").items() {
        let [verbs, groups, resources, mut names, urls] =
            ["verbs", "apiGroups", "resources", "resourceNames", "nonResourceURLs"]
                .map(|key| Vec::from_iter(rule.get(key).items().map(|item| item.name())));
        if names.is_empty() {
            names.push(String::new());
        }
        let groups = if resources.is_empty() { Vec::new() } else { groups };
        if !verbs.is_empty() && groups.len() + urls.len() > 0 {
            rules.push(Rule { verbs, groups, resources, names, urls });
        }
    }
    rules
}

fn grant(rights: &mut Rights, holder: &str, scope: Scope, rules: &[Rule]) -> Result<(), PastLimit> {
    for rule in rules {
        for verb in &rule.verbs {
            for url in &rule.urls {
                rights.insert(Right::of_url(holder, url, verb), scope)?;
            }
            for group in &rule.groups {
                for resource in &rule.resources {
                    for name in &rule.names {
                        rights.insert(Right { holder, group, resource, name, verb }, scope)?;
                    }
                }
            }
        }
    }
    Ok(())
}
