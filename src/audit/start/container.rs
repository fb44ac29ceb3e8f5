//! What a container is started with: the image's config, and what a pod puts in its place.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::audit::content::UNKNOWN;
use crate::image::oci::Process;
use crate::olm::csv::{self, PodSpec};

/// What runtimes use for an image that sets none.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// The fields of a pod's container that bear on its start. The default changes nothing.
#[derive(Clone, Default, PartialEq)]
pub struct Container {
    pub command: Vec<String>,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub has_env_from: bool,
    /// Empty for the image's.
    pub working_dir: String,
    pub mounts: Vec<PathBuf>,
    /// `None` where no pod is known.
    pub security: Option<Security>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Security {
    pub run_as_user: Option<u32>,
    pub run_as_group: Option<u32>,
    pub more_groups: Vec<u32>,
    pub run_as_non_root: bool,
    /// OpenShift gives a user to each pod that names none.
    pub is_for_openshift: bool,
    pub forbids_escalation: bool,
    pub added_capabilities: Vec<String>,
    pub dropped_capabilities: Vec<String>,
}

/// What a process hands on to the next.
pub struct Environment {
    pub variables: HashMap<String, String>,
    pub directory: PathBuf,
}

impl Container {
    pub fn new(spec: &csv::Container, pod: &PodSpec, is_for_openshift: bool) -> Self {
        let env = spec.env.iter().map(|variable| {
            let value = if variable.has_value_from { UNKNOWN } else { &variable.value };
            (variable.name.clone(), value.to_owned())
        });
        let (own, id) = (&spec.security, |number: i64| u32::try_from(number).ok());
        let (added_capabilities, dropped_capabilities) = if own.is_privileged {
            (vec!["ALL".into()], Vec::new())
        } else {
            (own.added_capabilities.clone(), own.dropped_capabilities.clone())
        };
        Self {
            command: spec.command.clone(),
            args: spec.args.clone(),
            env: env.collect(),
            has_env_from: spec.has_env_from,
            working_dir: spec.working_dir.clone(),
            mounts: spec.mount_paths.iter().map(|path| Path::new("/").join(path)).collect(),
            security: Some(Security {
                run_as_user: own.run_as.user.or(pod.run_as.user).and_then(id),
                run_as_group: own.run_as.group.or(pod.run_as.group).and_then(id),
                more_groups: pod.groups.iter().copied().filter_map(id).collect(),
                run_as_non_root: own.run_as.non_root.or(pod.run_as.non_root) == Some(true),
                is_for_openshift,
                forbids_escalation: own.allow_privilege_escalation == Some(false),
                added_capabilities,
                dropped_capabilities,
            }),
        }
    }

    /// `command` replaces both `ENTRYPOINT` and `CMD`, and `args` alone only `CMD`.
    pub fn argv(&self, image: &Process) -> Vec<String> {
        // `ENTRYPOINT [""]` is how an image drops that of its base.
        let entrypoint = if image.entrypoint == [""] { &[][..] } else { &image.entrypoint };
        let own = self.command.iter().chain(&self.args).map(|word| self.expand(word, &self.env));
        match (self.command.is_empty(), self.args.is_empty()) {
            (false, _) => own.collect(),
            (true, false) => entrypoint.iter().cloned().chain(own).collect(),
            (true, true) => [entrypoint, &image.cmd].concat(),
        }
    }

    pub fn environment(&self, image: &Process) -> Environment {
        let mut variables = HashMap::from([("PATH".to_owned(), DEFAULT_PATH.to_owned())]);
        let pairs = image.env.iter().filter_map(|entry| entry.split_once('='));
        variables.extend(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())));
        for (index, (name, value)) in self.env.iter().enumerate() {
            variables.insert(name.clone(), self.expand(value, &self.env[..index]));
        }
        let own = Path::new(&self.working_dir);
        let directory = if self.working_dir.is_empty() { &image.working_dir } else { own };
        Environment { variables, directory: Path::new("/").join(directory) }
    }

    /// As the kubelet replaces `$(NAME)`, from the pod's variables and never the image's.
    fn expand(&self, text: &str, defined: &[(String, String)]) -> String {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            expanded += before;
            let reference = after.strip_prefix('(').and_then(|tail| tail.split_once(')'));
            if let Some((name, after)) = reference {
                match defined.iter().rfind(|(known, _)| known == name) {
                    Some((_, value)) if is_plain(value, &expanded) => expanded += value,
                    None if !self.has_env_from => expanded += &format!("$({name})"),
                    _ => expanded += UNKNOWN,
                }
                rest = after;
            } else {
                expanded.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
            }
        }
        expanded + rest
    }
}

/// Whether a value can be put after `so_far` as it is, and leaves a word that Linux would take.
fn is_plain(value: &str, so_far: &str) -> bool {
    !value.contains('$') && so_far.len() + value.len() <= super::MAX_WORD_BYTES
}

impl Environment {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.to_owned(), value.to_owned());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::tests::strings;

    #[test]
    fn command_replaces_the_whole_start_and_args_only_cmd() {
        let image =
            Process { entrypoint: strings(&["/e"]), cmd: strings(&["c"]), ..Process::default() };
        let argv = |command, args| {
            let (command, args) = (strings(command), strings(args));
            Container { command, args, ..Container::default() }.argv(&image)
        };
        assert_eq!(argv(&[], &[]), ["/e", "c"]);
        assert_eq!(argv(&[], &["a"]), ["/e", "a"]);
        assert_eq!(argv(&["/p"], &[]), ["/p"]);
    }

    #[test]
    fn references_are_expanded_as_by_the_kubelet() {
        let defined = [("A".to_owned(), "1".to_owned())];
        assert_eq!(Container::default().expand("$(A) $$(A) $(B) $A", &defined), "1 $(A) $(B) $A");
        let with_env_from = Container { has_env_from: true, ..Container::default() };
        assert_eq!(with_env_from.expand("$(B)", &defined), UNKNOWN);
    }
}
