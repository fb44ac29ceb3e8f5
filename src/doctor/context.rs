//! What every rule has at hand.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use super::adoption::Adoption;
use super::fix::Kubectl;
use super::install::Install;
use crate::cluster::Snapshot;
use crate::olm::unpacker::CATALOG_OPERATOR;

pub struct Context<'s> {
    pub snapshot: &'s Snapshot,
    pub kubectl: &'s Kubectl,
    /// Every Subscription that was seen, chosen or not, in the order of their names.
    pub installs: Vec<Install<'s>>,
    pub adoption: Adoption,
    /// Where the catalog operator runs.
    olm_namespaces: BTreeSet<&'s str>,
    /// Those of OLM's two operators of which a ready pod was seen.
    pub running_olm: BTreeSet<&'s str>,
    /// The namespace whose catalogs every Subscription may use.
    pub global_namespace: Option<&'s str>,
}

impl<'s> Context<'s> {
    pub fn new(snapshot: &'s Snapshot, kubectl: &'s Kubectl) -> Self {
        let deployments = snapshot.deployments.values().map(|it| (&it.id, &it.template));
        let pods = snapshot.pods.values().map(|it| (&it.id, &*it.template));
        let all = deployments.chain(pods);
        let operators: Vec<_> =
            all.filter(|it| it.1.olm_component() == Some(CATALOG_OPERATOR)).collect();
        let template = operators.first().map(|it| it.1);
        Self {
            snapshot,
            kubectl,
            installs: Install::all(snapshot),
            adoption: Adoption::of(snapshot, template),
            olm_namespaces: operators.iter().map(|it| it.0.namespace.as_str()).collect(),
            running_olm: snapshot
                .pods
                .values()
                .filter(|it| it.is_ready)
                .filter_map(|it| it.template.olm_component())
                .collect(),
            global_namespace: template.and_then(|it| it.global_namespace.as_deref()),
        }
    }

    /// Where OLM was not seen, the usual place for a catalog in this namespace.
    pub fn olm_namespace(&self, catalog_namespace: &str) -> &'s str {
        let is_openshift = catalog_namespace.starts_with("openshift-");
        let usual = if is_openshift { "openshift-operator-lifecycle-manager" } else { "olm" };
        let seen = &self.olm_namespaces;
        seen.get(catalog_namespace).or(seen.first()).unwrap_or(&usual)
    }

    pub fn olm_logs(&self, component: &str, catalog_namespace: &str) -> String {
        let verb = format!("logs deployment/{component} --tail=100");
        self.kubectl.run_in(self.olm_namespace(catalog_namespace), &verb, &[])
    }

    pub fn has_lasted(&self, since: Option<SystemTime>, span: Duration) -> bool {
        self.snapshot.coverage.age(since) >= span
    }

    /// For a state in which a healthy install spends so little time that no dump would catch it.
    pub fn may_have_lasted(&self, since: Option<SystemTime>, span: Duration) -> bool {
        self.snapshot.coverage.greatest_age(since) >= span
    }
}
