//! The lines of a fix, which are safe to paste into a shell: a command, or a remark.

use std::fmt::Display;
use std::path::Path;

use serde_json::{Value as Json, json};

use super::snapshot::Snapshot;
use crate::text::printable;

/// Writes commands for the same cluster that was examined.
#[derive(Default)]
pub struct Kubectl {
    flags: String,
}

impl Kubectl {
    pub fn new(kubeconfig: Option<&Path>, context: Option<&str>) -> Self {
        let kubeconfig = kubeconfig.map(|file| format!(" --kubeconfig {}", word(file.display())));
        let context = context.map(|name| format!(" --context {}", word(name)));
        Self { flags: kubeconfig.into_iter().chain(context).collect() }
    }

    /// `verb` is ours and stays as it is. Each name becomes one word.
    pub fn run(&self, verb: &str, names: &[&str]) -> String {
        let names: String = names.iter().map(|name| format!(" {}", word(name))).collect();
        format!("kubectl{} {verb}{names}", self.flags)
    }

    pub fn run_in(&self, namespace: &str, verb: &str, names: &[&str]) -> String {
        self.run(&format!("-n {} {verb}", word(namespace)), names)
    }

    pub fn create(&self, object: &Json) -> String {
        format!("printf %s {} | {}", word(object), self.run("apply -f -", &[]))
    }

    pub fn logs(&self, namespace: &str, pod: &str, container: &str) -> String {
        format!("{} -c {}", self.run_in(namespace, "logs", &[pod]), word(container))
    }

    pub fn catalog_operator_logs(&self, snapshot: &Snapshot, catalog_namespace: &str) -> String {
        let namespace = olm_namespace(snapshot, catalog_namespace);
        self.run_in(namespace, "logs deployment/catalog-operator --tail=100", &[])
    }

    /// The patch in `deploy/README.md`.
    pub fn switch_to_cpb(&self, snapshot: &Snapshot, catalog_namespace: &str) -> Vec<String> {
        let namespace = olm_namespace(snapshot, catalog_namespace);
        let append = |flag: &str, image: &str| {
            let value = format!("--{flag}=REGISTRY/{image}:{}", env!("CARGO_PKG_VERSION"));
            json!({"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": value})
        };
        let patch = word(json!([append("util-image", "cpb"), append("opmImage", "cpb-opm")]));
        let patch = patch.replace("REGISTRY", r#"'"${REGISTRY:?}"'"#);
        let verb = format!("patch deployment catalog-operator --type=json -p {patch}");
        let mut lines = vec![
            remark(
                "Set REGISTRY to where you keep the images cpb and cpb-opm, and point OLM at them:",
            ),
            self.run_in(namespace, &verb, &[]),
        ];
        if namespace.starts_with("openshift-") {
            lines.push(remark(
                "OpenShift reverts this patch and supports no such change: there, update the cluster.",
            ));
        }
        lines
    }
}

fn olm_namespace<'s>(snapshot: &'s Snapshot, catalog_namespace: &str) -> &'s str {
    let is_openshift = catalog_namespace.starts_with("openshift-");
    let usual = if is_openshift { "openshift-operator-lifecycle-manager" } else { "olm" };
    let seen = &snapshot.olm_namespaces;
    seen.get(catalog_namespace).or(seen.first()).map_or(usual, String::as_str)
}

/// Only our own words: not every shell takes `#` for a comment at its prompt.
pub fn remark(text: &'static str) -> String {
    format!("# {text}")
}

/// An image as skopeo and `cpb audit` take it.
pub fn in_registry(image: &str) -> String {
    word(format_args!("docker://{image}"))
}

/// One word to a shell, and no flag to the program.
pub fn word(text: impl Display) -> String {
    let text = printable(text);
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./:@".contains(&byte);
    match text.as_bytes() {
        [b'-', ..] => word(format_args!(" {text}")),
        [_, ..] if text.bytes().all(is_plain) => text,
        _ => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
