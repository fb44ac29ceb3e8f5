//! The objects that an operator's pods cannot start without, and that OLM does not make for them.

use std::collections::{BTreeMap, BTreeSet};

use crate::olm::field::{Field, Located};
use crate::olm::install::serving::{self, CERTIFICATE_VOLUMES};
use crate::olm::target::Olm;

pub const ACCOUNT: &str = "ServiceAccount";
pub const SECRET: &str = "Secret";
pub const CONFIGMAP: &str = "ConfigMap";
pub const CLAIM: &str = "PersistentVolumeClaim";
pub const PRIORITY_CLASS: &str = "PriorityClass";
pub const RUNTIME_CLASS: &str = "RuntimeClass";

#[derive(Clone)]
pub struct Reference {
    pub olm: Olm,
    pub kind: &'static str,
    pub name: Located<String>,
    /// Those of a ConfigMap or a Secret that the pod needs.
    pub keys: Vec<Located<String>>,
}

/// Each object once for each OLM.
pub fn of(csv: &Field) -> Vec<Reference> {
    let spec = csv.get("spec");
    let strategy = spec.get("install.spec");
    let served = serving::servers(&spec);
    let mut references = Vec::new();
    for olm in Olm::BOTH {
        let mut collector = Collector { olm, known: BTreeMap::new(), references: &mut references };
        for list in ["permissions", "clusterPermissions"] {
            for permission in read_by(olm, &strategy, list).items() {
                let account = read_by(olm, &permission, "serviceAccountName").name();
                collector.known.insert((ACCOUNT, account), None);
            }
        }
        for deployment in &served {
            collector.known.insert((SECRET, serving::secret_name(olm, deployment)), None);
        }
        for deployment in strategy.get("deployments").items() {
            let replicas = deployment.get("spec.replicas");
            if !replicas.is_set() || replicas.number() > 0.0 {
                let is_server = served.contains(deployment.get("name").text());
                collector.pod(&deployment.get("spec.template.spec"), is_server);
            }
        }
    }
    references
}

/// OLM v1 reads a field only in its exact letter case.
fn read_by<'d, 'p>(olm: Olm, parent: &'p Field<'d, '_>, name: &'p str) -> Field<'d, 'p> {
    if olm == Olm::V1 && parent.value.get(name).is_null() {
        parent.key(name)
    } else {
        parent.get(name)
    }
}

struct Collector<'r> {
    olm: Olm,
    /// What OLM makes, and what has been collected, with its place among the references.
    known: BTreeMap<(&'static str, String), Option<usize>>,
    references: &'r mut Vec<Reference>,
}

impl Collector<'_> {
    fn pod(&mut self, pod: &Field, is_server: bool) {
        let account = read_by(self.olm, pod, "serviceAccountName");
        self.add(ACCOUNT, &if account.is_empty() { pod.get("serviceAccount") } else { account });
        self.add(PRIORITY_CLASS, &pod.get("priorityClassName"));
        self.add(RUNTIME_CLASS, &pod.get("runtimeClassName"));
        let (init, main) = (pod.get("initContainers"), pod.get("containers"));
        for container in init.items().chain(main.items()) {
            for variable in container.get("env").items() {
                self.source(SECRET, &variable.get("valueFrom.secretKeyRef"), "name");
                self.source(CONFIGMAP, &variable.get("valueFrom.configMapKeyRef"), "name");
            }
            for variables in container.get("envFrom").items() {
                self.source(SECRET, &variables.get("secretRef"), "name");
                self.source(CONFIGMAP, &variables.get("configMapRef"), "name");
            }
        }
        let mounted = self.mounted_volumes(pod, is_server);
        for volume in pod.get("volumes").items() {
            // The scheduler waits for a claim, but the kubelet sets up only what is mounted.
            self.add(CLAIM, &volume.get("persistentVolumeClaim.claimName"));
            if mounted.contains(volume.get("name").text()) {
                self.source(SECRET, &volume.get("secret"), "secretName");
                self.source(CONFIGMAP, &volume.get("configMap"), "name");
                for projection in volume.get("projected.sources").items() {
                    self.source(SECRET, &projection.get("secret"), "name");
                    self.source(CONFIGMAP, &projection.get("configMap"), "name");
                }
            }
        }
    }

    /// Those that are still mounted, and still the author's, once OLM has added its certificates.
    fn mounted_volumes<'d>(&self, pod: &Field<'d, '_>, is_server: bool) -> BTreeSet<&'d str> {
        let (mut mounted, mut removed) = (BTreeSet::new(), BTreeSet::new());
        for (list, gets_certificates) in [("initContainers", false), ("containers", is_server)] {
            for container in pod.get(list).items() {
                for mount in container.get("volumeMounts").items() {
                    let (name, path) = (mount.get("name").text(), mount.get("mountPath").text());
                    if !gets_certificates || CERTIFICATE_VOLUMES.iter().all(|own| own.1 != path) {
                        mounted.insert(name);
                    } else if self.olm == Olm::V1 {
                        removed.insert(name);
                    }
                }
            }
        }
        if is_server {
            removed.extend(CERTIFICATE_VOLUMES.map(|(name, _)| name));
        }
        for name in removed {
            mounted.remove(name);
        }
        mounted
    }

    fn source(&mut self, kind: &'static str, source: &Field, name: &str) {
        if !source.is_set() || source.get("optional").is_true() {
            return;
        }
        let Some(index) = self.add(kind, &source.get(name)) else { return };
        let items = source.get("items");
        for holder in items.items().chain([*source]) {
            let key = holder.get("key");
            if !key.is_empty() {
                self.references[index].keys.push(key.locate(key.name()));
            }
        }
    }

    /// Gives its place among the references, unless OLM makes it.
    fn add(&mut self, kind: &'static str, name: &Field) -> Option<usize> {
        if name.is_empty() {
            return None;
        }
        *self.known.entry((kind, name.name())).or_insert_with(|| {
            let (olm, name) = (self.olm, name.locate(name.name()));
            self.references.push(Reference { olm, kind, name, keys: Vec::new() });
            Some(self.references.len() - 1)
        })
    }
}
