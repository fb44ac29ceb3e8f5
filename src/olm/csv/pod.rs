//! The pod template of an operator's Deployment.
//!
//! A number or a boolean in place of a string is kept as it is written: its author meant that.

use crate::olm::field::Field;

#[derive(Debug, Default)]
pub struct PodSpec {
    /// The init containers first.
    pub containers: Vec<Container>,
    pub run_as: RunAs,
    /// `supplementalGroups` and `fsGroup`.
    pub groups: Vec<i64>,
}

#[derive(Debug)]
pub struct Container {
    pub name: String,
    pub image: ImageField,
    pub command: Vec<String>,
    pub args: Vec<String>,
    pub working_dir: String,
    pub env: Vec<EnvVar>,
    pub has_env_from: bool,
    pub mount_paths: Vec<String>,
    pub security: SecurityContext,
}

/// An image's reference. It is empty where the field is absent.
#[derive(Debug)]
pub struct ImageField {
    pub reference: String,
    pub line: usize,
}

#[derive(Debug)]
pub struct EnvVar {
    pub name: String,
    pub value: String,
    /// That of `value`.
    pub line: usize,
    pub has_value_from: bool,
}

#[derive(Debug)]
pub struct SecurityContext {
    pub run_as: RunAs,
    pub is_privileged: bool,
    pub allow_privilege_escalation: Option<bool>,
    pub added_capabilities: Vec<String>,
    pub dropped_capabilities: Vec<String>,
}

/// What a pod's security context sets for all containers, and a container's overrides.
#[derive(Debug, Default)]
pub struct RunAs {
    pub user: Option<i64>,
    pub group: Option<i64>,
    pub non_root: Option<bool>,
}

impl PodSpec {
    pub(super) fn decode(spec: &Field) -> Self {
        let (init, main) = (spec.get("initContainers"), spec.get("containers"));
        let security = spec.get("securityContext");
        let supplemental = security.get("supplementalGroups");
        let groups = supplemental.items().chain([security.get("fsGroup")]);
        Self {
            containers: init.items().chain(main.items()).map(Container::decode).collect(),
            run_as: RunAs::decode(&security),
            groups: groups.filter_map(|group| group.value.as_i64()).collect(),
        }
    }
}

impl Container {
    fn decode(container: Field) -> Self {
        let mounts = container.get("volumeMounts");
        let mount_paths = mounts.items().filter_map(|mount| mount.get("mountPath").value.as_str());
        Self {
            name: string(container.get("name")),
            image: ImageField::decode(container.get("image")),
            command: strings(container.get("command")),
            args: strings(container.get("args")),
            working_dir: string(container.get("workingDir")),
            env: container.get("env").items().map(EnvVar::decode).collect(),
            has_env_from: container.get("envFrom").items().len() > 0,
            mount_paths: mount_paths.map(str::to_owned).collect(),
            security: SecurityContext::decode(&container.get("securityContext")),
        }
    }
}

impl ImageField {
    pub(super) fn decode(field: Field) -> Self {
        Self { reference: string(field), line: field.value.line() }
    }
}

impl EnvVar {
    fn decode(entry: Field) -> Self {
        let value = entry.get("value");
        Self {
            name: string(entry.get("name")),
            value: string(value),
            line: value.value.line(),
            has_value_from: entry.get("valueFrom").is_set(),
        }
    }
}

impl SecurityContext {
    fn decode(context: &Field) -> Self {
        Self {
            run_as: RunAs::decode(context),
            is_privileged: context.get("privileged").is_true(),
            allow_privilege_escalation: context.get("allowPrivilegeEscalation").value.as_bool(),
            added_capabilities: strings(context.get("capabilities.add")),
            dropped_capabilities: strings(context.get("capabilities.drop")),
        }
    }
}

impl RunAs {
    fn decode(context: &Field) -> Self {
        Self {
            user: context.get("runAsUser").value.as_i64(),
            group: context.get("runAsGroup").value.as_i64(),
            non_root: context.get("runAsNonRoot").value.as_bool(),
        }
    }
}

fn string(field: Field) -> String {
    match field.value.as_written() {
        Some(text) if field.is_set() => text.to_owned(),
        _ => String::new(),
    }
}

fn strings(list: Field) -> Vec<String> {
    list.items().map(string).collect()
}
