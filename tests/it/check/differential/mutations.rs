//! The changes that are made to a ClusterServiceVersion, one at a time.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Map, Value, json};

/// Each text is replaced by one of these too, and each number by one of the next.
#[rustfmt::skip]
const TEXTS: &[&str] = &[
    "a b", "a_b", "a.b", "a/b", "/a", "../a", "..a", "-a", "a-", "1", "1a", "a=b", "é", " a", ".",
    "a23456789012345678901234567890123456789012345678901234567890abcd", "0%", "101%", "-1", "1Ki",
    "1000", "1024", "1e3", "1500m", "3Gi", "Exists", "NotIn", "Never", "Localhost", "Recreate",
];
const NUMBERS: &[i64] = &[1, 2, 31, 101, 512, 599, 601, 8080, 65536, i32::MAX as i64];
/// Those that are put in upper case. To either OLM, that is mostly no change or a removal.
const SHARE_OF_KEYS: f64 = 0.25;
const MAPS: &[&str] =
    &["label", "labels", "annotations", "matchLabels", "nodeSelector", "limits", "requests"];

/// Fields that no change of a valid one leads to, each for the maps below a key.
const ADDITIONS: &[(&str, &str)] = &[
    ("strategy", r#"{"rollingUpdate": {}}"#),
    ("rollingUpdate", r#"{"maxUnavailable": "101%"}"#),
    ("rollingUpdate", r#"{"maxSurge": "0%"}"#),
    ("annotations", r#"{"a b": "c"}"#),
    ("annotations", r#"{"seccomp.security.alpha.kubernetes.io/pod": "runtime/default"}"#),
    ("annotations", r#"{"seccomp.security.alpha.kubernetes.io/pod": "default"}"#),
    ("annotations", r#"{"container.apparmor.security.beta.kubernetes.io/a": "unconfined"}"#),
    ("annotations", r#"{"container.apparmor.security.beta.kubernetes.io/manager": ""}"#),
    ("spec", r#"{"activeDeadlineSeconds": 5}"#),
    ("spec", r#"{"ephemeralContainers": [{"name": "debug", "image": "debug"}]}"#),
    ("spec", r#"{"hostPID": true}"#),
    ("spec", r#"{"priority": 5}"#),
    ("spec", r#"{"preemptionPolicy": "Never"}"#),
    ("spec", r#"{"overhead": {"cpu": 1}}"#),
    ("spec", r#"{"nodeName": "node"}"#),
    ("spec", r#"{"paused": true}"#),
    ("containers", r#"{"restartPolicy": "Always"}"#),
    ("containers", r#"{"lifecycle": {"stopSignal": "none"}}"#),
    ("initContainers", r#"{"name": "manager"}"#),
    ("initContainers", r#"{"restartPolicy": "Never"}"#),
    ("containers", r#"{"image": "operator "}"#),
    ("initContainers", r#"{"lifecycle": {}}"#),
    ("initContainers", r#"{"volumeMounts": [{"name": "cert", "mountPath": "/cert"}]}"#),
    ("capabilities", r#"{"add": ["SYS_ADMIN"]}"#),
    ("capabilities", r#"{"add": ["CAP_SYS_ADMIN"]}"#),
    ("ports", r#"{"name": "health"}"#),
    ("ports", r#"{"containerPort": 8080}"#),
    ("readinessProbe", r#"{"terminationGracePeriodSeconds": 5}"#),
    ("readinessProbe", r#"{"httpGet": {"port": "8081"}}"#),
    ("postStart", r#"{"tcpSocket": {"port": 1}}"#),
    ("env", r#"{"value": "text"}"#),
    ("env", r#"{"valueFrom": {"fileKeyRef": {"volumeName": "a", "path": "a", "key": "A"}}}"#),
    ("valueFrom", r#"{"configMapKeyRef": {"name": "a", "key": "a"}}"#),
    ("envFrom", r#"{"secretRef": {"name": "a"}}"#),
    ("fieldRef", r#"{"fieldPath": "status.podIPs"}"#),
    ("fieldRef", r#"{"fieldPath": "spec.host"}"#),
    ("fieldRef", r#"{"fieldPath": "metadata.annotations"}"#),
    ("fieldRef", r#"{"fieldPath": "metadata.labels['A.b/c']"}"#),
    ("resourceFieldRef", r#"{"divisor": "1000"}"#),
    ("resourceFieldRef", r#"{"divisor": "1024"}"#),
    ("resourceFieldRef", r#"{"divisor": "1024Ki"}"#),
    ("resources", r#"{"limits": {"hugepages-1Gi": "1Gi"}, "requests": {}}"#),
    ("requests", r#"{"cpu": "500001u"}"#),
    ("requests", r#"{"memory": "134217728"}"#),
    ("requests", r#"{"memory": "135M"}"#),
    ("requests", r#"{"kubernetes.io/share": "1m"}"#),
    ("limits", r#"{"storage": "1Gi"}"#),
    ("limits", r#"{"memory": null}"#),
    ("volumeMounts", r#"{"subPath": "a"}"#),
    ("volumeMounts", r#"{"mountPropagation": "Bidirectional"}"#),
    ("volumeMounts", r#"{"mountPath": "/apiserver.local.config/certificates"}"#),
    ("volumes", r#"{"emptyDir": {}}"#),
    ("volumes", r#"{"emptyDir": null, "image": {"reference": "data"}}"#),
    ("sources", r#"{"configMap": {"name": "a"}}"#),
    ("items", r#"{"path": "token"}"#),
    ("dnsConfig", r#"{"nameservers": ["192.0.2.01", "::1"], "searches": ["_a.b_c", "."]}"#),
    ("dnsConfig", r#"{"nameservers": ["::1", "::2", "::3", "::4"]}"#),
    ("seccompProfile", r#"{"localhostProfile": ""}"#),
];

#[derive(Debug)]
pub struct Mutation {
    pointer: String,
    change: Change,
}

#[derive(Debug)]
enum Change {
    Replace(Value),
    Add(&'static str),
    Remove,
    Repeat,
    UpperCaseKey,
}

impl Mutation {
    pub fn apply(&self, csv: &Value) -> Value {
        let mut csv = csv.clone();
        let (parent, key) = self.pointer.rsplit_once('/').unwrap();
        let (key, index) = (key.replace("~1", "/"), key.parse::<usize>());
        match (&self.change, csv.pointer_mut(parent).unwrap()) {
            (Change::Remove, Value::Array(items)) => _ = items.remove(index.unwrap()),
            (Change::Repeat, Value::Array(items)) => items.push(items[index.unwrap()].clone()),
            (Change::Remove, Value::Object(fields)) => _ = fields.remove(&key),
            (Change::UpperCaseKey, Value::Object(fields)) => {
                let value = fields.remove(&key).unwrap();
                fields.insert(key.to_uppercase(), value);
            }
            (Change::Replace(other), _) => *csv.pointer_mut(&self.pointer).unwrap() = other.clone(),
            (Change::Add(added), _) => {
                let fields = csv.pointer_mut(&self.pointer).unwrap().as_object_mut().unwrap();
                fields.extend(serde_json::from_str::<Map<_, _>>(added).unwrap());
            }
            _ => panic!("cannot apply {self:?}"),
        }
        csv
    }

    /// Only the letter case of a field's name changes, which classic OLM does not notice.
    pub fn is_respelling(&self) -> bool {
        matches!(self.change, Change::UpperCaseKey) && !is_entry(&self.pointer)
    }
}

pub struct Mutator {
    pub random: Rng,
    /// The values that have been changed, with their pointers. Deployments have many in common.
    seen: BTreeSet<(String, String)>,
}

impl Mutator {
    pub fn new() -> Self {
        let seed = std::env::var("CPB_SEED").map_or(1, |seed| seed.parse().unwrap());
        Self { random: Rng::with_seed(seed), seen: BTreeSet::new() }
    }

    /// Of the value at `pointer`, and of all that it holds.
    pub fn mutations(&mut self, csv: &Value, pointer: &str) -> Vec<Mutation> {
        let value = csv.pointer(pointer).unwrap();
        if value.is_null() || !self.seen.insert((pointer.to_owned(), value.to_string())) {
            return Vec::new();
        }
        let mut changes: Vec<_> =
            self.replacements(value).into_iter().map(Change::Replace).collect();
        for (_, fields) in ADDITIONS.iter().filter(|(key, _)| *key == last_key(pointer)) {
            if value.is_object() {
                changes.push(Change::Add(fields));
            }
        }
        changes.push(Change::Remove);
        let (parent, _) = pointer.rsplit_once('/').unwrap();
        if csv.pointer(parent).unwrap().is_array() {
            changes.push(Change::Repeat);
        } else if self.random.f64() < SHARE_OF_KEYS {
            changes.push(Change::UpperCaseKey);
        }
        let mutation = |change| Mutation { pointer: pointer.to_owned(), change };
        let mut mutations: Vec<_> = changes.into_iter().map(mutation).collect();
        let children: Vec<_> = match value {
            Value::Array(items) => (0..items.len()).map(|index| index.to_string()).collect(),
            Value::Object(fields) => fields.keys().map(|key| key.replace('/', "~1")).collect(),
            _ => Vec::new(),
        };
        for child in children {
            mutations.extend(self.mutations(csv, &format!("{pointer}/{child}")));
        }
        mutations
    }

    fn replacements(&mut self, value: &Value) -> Vec<Value> {
        let mut others = match value {
            Value::Null => Vec::new(),
            Value::Bool(flag) => vec![json!(!flag)],
            Value::Number(_) => vec![json!(-1), json!(0), json!(self.random.choice(NUMBERS))],
            Value::String(text) => {
                vec![json!(""), json!(text.to_uppercase()), json!(self.random.choice(TEXTS))]
            }
            Value::Array(_) => vec![json!([])],
            Value::Object(_) => vec![json!({})],
        };
        others.retain(|other| other != value);
        others
    }
}

fn last_key(pointer: &str) -> &str {
    pointer.rsplit('/').find(|step| step.parse::<usize>().is_err()).unwrap()
}

/// Whether its key is data, and not the name of a struct's field.
fn is_entry(pointer: &str) -> bool {
    pointer.rsplit('/').nth(1).is_some_and(|parent| MAPS.contains(&parent))
}
