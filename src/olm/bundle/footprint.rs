//! What an object fixes or occupies in a cluster, and so what the next version has to reckon with.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::base::limits;
use crate::olm::apis;
use crate::olm::field::{Field, Located};
use crate::olm::install::v1::HELM_HOOK;
use crate::olm::kinds::BundleKind;
use crate::olm::types::decode_base64;

/// The `clusterIP` of a Service that has no address.
pub const HEADLESS: &str = "None";
pub const CLUSTER_IP: &str = "spec.clusterIP";

/// Small, since those of thousands of bundles are kept at once.
pub struct Footprint {
    pub kind: &'static BundleKind,
    pub name: String,
    /// Empty unless it is an add-on's, such as that of Calico's NetworkPolicy.
    pub group: String,
    /// Helm never updates a hook: it leaves it alone, or makes it anew.
    pub is_hook: bool,
    /// The fields that cannot change, with their defaults. An empty value is left to the cluster.
    pub immutable: Vec<Located<String>>,
    /// What no two objects can have, such as "the node port 30080".
    pub claims: Vec<Located<String>>,
    /// A Service's type, where that cannot be headless.
    pub exposed_as: Option<Box<Located<String>>>,
    /// Of a ConfigMap or a Secret.
    pub data: Option<Box<Data>>,
    /// These two come from the cluster that the manifest was exported from.
    pub uid: Option<Box<Located<String>>>,
    pub resource_version: Option<Box<Located<String>>>,
}

pub struct Data {
    pub is_immutable: Located<bool>,
    /// Sorted by key, and empty unless it is immutable.
    pub entries: Vec<DataEntry>,
}

pub struct DataEntry {
    pub key: String,
    pub hash: u64,
    /// Whether it is in `stringData`, from which the API server only ever copies to `data`.
    pub is_write_only: bool,
}

impl Footprint {
    pub fn new(kind: &'static BundleKind, object: &Field) -> Self {
        let api_version = object.get("apiVersion").name();
        let group = if kind.is_add_on_at(&api_version) { apis::group_of(&api_version) } else { "" };
        let mut footprint = Self {
            kind,
            name: object.get("metadata.name").name(),
            group: group.to_owned(),
            is_hook: object.get("metadata.annotations").key(HELM_HOOK).is_set(),
            immutable: Vec::new(),
            claims: Vec::new(),
            exposed_as: None,
            data: None,
            uid: if_set(&object.get("metadata.uid")),
            resource_version: if_set(&object.get("metadata.resourceVersion")),
        };
        if group.is_empty() {
            footprint.read_own_fields(object);
        }
        footprint
    }

    /// What tells it from the bundle's other objects.
    pub fn id(&self) -> (&str, &str, &str) {
        (self.kind.name, &self.name, &self.group)
    }

    fn read_own_fields(&mut self, object: &Field) {
        match self.kind.name {
            "RoleBinding" | "ClusterRoleBinding" => {
                let role = object.get("roleRef");
                let name = format!("{}/{}", role.get("kind").name(), role.get("name").name());
                self.immutable.push(role.locate(name));
            }
            "Service" if object.get("spec.type").text() != "ExternalName" => {
                self.read_service(&object.get("spec"));
            }
            "PriorityClass" => {
                let (value, is_default) = (object.get("value"), object.get("globalDefault"));
                self.immutable.push(value.locate((value.number() as i64).to_string()));
                self.fix(&object.get("preemptionPolicy"), "PreemptLowerPriority");
                if is_default.is_true() {
                    self.claims.push(is_default.locate("the place of the global default".into()));
                }
            }
            "Secret" => {
                self.fix(&object.get("type"), "Opaque");
                self.data = Some(Box::new(Data::new(object, ["stringData", "data"])));
            }
            "ConfigMap" => self.data = Some(Box::new(Data::new(object, ["data", "binaryData"]))),
            _ => {}
        }
    }

    fn read_service(&mut self, spec: &Field) {
        let (type_, address) = (spec.get("type"), spec.get("clusterIP"));
        self.fix(&address, "");
        if address.text() != HEADLESS {
            // Without the list, the family is the cluster's, which is not known.
            if let Some(family) = spec.get("ipFamilies").items().next() {
                self.fix(&family, "");
            }
            if !address.is_empty() {
                self.claims.push(address.locate(format!("the address {}", address.name())));
            }
        }
        if !matches!(type_.text(), "NodePort" | "LoadBalancer") {
            return;
        }
        self.exposed_as = if_set(&type_);
        for port in spec.get("ports").items() {
            self.claim_node_port(&port.get("nodePort"));
        }
        if type_.text() == "LoadBalancer" {
            self.fix(&spec.get("loadBalancerClass"), "no class");
            if spec.get("externalTrafficPolicy").text() == "Local" {
                let port = spec.get("healthCheckNodePort");
                let number = port.value.as_i64().filter(|&number| number != 0);
                let number = number.map(|number| number.to_string());
                self.immutable.push(port.locate(number.unwrap_or_default()));
                self.claim_node_port(&port);
            }
        }
    }

    fn fix(&mut self, field: &Field, default: &str) {
        let value = if field.is_empty() { default.to_owned() } else { field.name() };
        self.immutable.push(field.locate(value));
    }

    /// A node port is taken for all protocols at once.
    fn claim_node_port(&mut self, port: &Field) {
        if !port.is_empty() && self.claims.len() < limits::MAX_CLAIMS {
            self.claims.push(port.locate(format!("the node port {}", port.number())));
        }
    }
}

fn if_set(field: &Field) -> Option<Box<Located<String>>> {
    (!field.text().is_empty()).then(|| Box::new(field.locate(field.name())))
}

impl Data {
    /// Where both maps have a key, the one with text wins.
    fn new(object: &Field, [text_name, binary_name]: [&str; 2]) -> Self {
        let (flag, is_secret) = (object.get("immutable"), text_name == "stringData");
        let mut data = Self { is_immutable: flag.locate(flag.is_true()), entries: Vec::new() };
        if !flag.is_true() {
            return data;
        }
        let (text, binary) = (object.get(text_name), object.get(binary_name));
        let mut keys = Vec::new();
        keys.extend(text.entries().chain(binary.entries()).map(|(key, _)| key));
        keys.sort_unstable();
        keys.dedup();
        for key in keys {
            let (mut hasher, is_text) = (DefaultHasher::new(), text.key(key).is_set());
            if is_text {
                text.key(key).text().as_bytes().hash(&mut hasher);
            } else {
                decode_base64(binary.key(key).text()).unwrap_or_default().hash(&mut hasher);
            }
            // A ConfigMap stores its two maps apart.
            (is_text || is_secret).hash(&mut hasher);
            let is_write_only = is_text && is_secret;
            data.entries.push(DataEntry { key: key.into(), hash: hasher.finish(), is_write_only });
        }
        data
    }

    pub fn entry(&self, key: &str) -> Option<&DataEntry> {
        let found = self.entries.binary_search_by(|entry| entry.key.as_str().cmp(key));
        found.ok().map(|index| &self.entries[index])
    }
}
