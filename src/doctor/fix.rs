//! The lines of a fix, which are safe to paste into a shell: a command, or a comment.
//!
//! A command that changes the cluster is left to run only where it is the one right remedy. Where
//! the admin has to choose, it is commented out.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use serde_json::Value as Json;

use crate::base::text::printable;
use crate::cluster::objects::{Id, WAKE_ANNOTATION};

/// Spelled out, since Knative and others have Subscriptions too.
pub const SUBSCRIPTION: &str = "subscriptions.operators.coreos.com";

/// For a cause that has no remedy of its own.
pub const FIX_QUOTED_ERROR: &str = "Fix the error quoted above.";
pub const FOR_THE_AUTHOR: &str =
    "Its author has to fix the error quoted above: cpb check on the bundle lists every error.";

/// Writes commands for the same cluster that was examined.
#[derive(Default)]
pub struct Kubectl {
    flags: String,
}

impl Kubectl {
    pub fn new(kubeconfig: Option<&Path>, context: Option<&str>) -> Self {
        let file = kubeconfig.map(|file| format!(" --kubeconfig {}", quoted(file.display())));
        let context = context.map(|name| format!(" --context {}", quoted(name)));
        Self { flags: file.unwrap_or_default() + &context.unwrap_or_default() }
    }

    /// `verb` is ours and stays as it is. Each name becomes one word.
    pub fn run(&self, verb: &str, names: &[&str]) -> String {
        let names: String = names.iter().map(|name| format!(" {}", quoted(name))).collect();
        format!("kubectl{} {verb}{names}", self.flags)
    }

    pub fn run_in(&self, namespace: &str, verb: &str, names: &[&str]) -> String {
        self.run(&format!("-n {} {verb}", quoted(namespace)), names)
    }

    pub fn run_on(&self, verb: &str, object: &Id) -> String {
        self.run_in(&object.namespace, verb, &[&object.name])
    }

    pub fn patch(&self, kind: &str, object: &Id, change: &Json) -> String {
        let patch = self.run_on(&format!("patch {kind}"), object);
        format!("{patch} --type=merge -p {}", quoted(change))
    }

    pub fn create(&self, object: &Json) -> String {
        format!("printf %s {} | {}", quoted(object), self.run("apply -f -", &[]))
    }

    pub fn logs(&self, pod: &Id, container: &str) -> String {
        format!("{} -c {}", self.run_on("logs", pod), quoted(container))
    }

    pub fn list_webhooks(&self) -> String {
        self.run("get validatingwebhookconfigurations,mutatingwebhookconfigurations", &[])
    }

    /// OLM takes up to 15 minutes to notice that a Job, a catalog or a Subscription is gone. A
    /// change to one Subscription makes it look at that whole namespace at once.
    pub fn wake<'a>(&self, subscriptions: impl IntoIterator<Item = &'a Id>) -> Vec<String> {
        let by_namespace =
            BTreeMap::from_iter(subscriptions.into_iter().map(|id| (&id.namespace, id)));
        let verb = format!("annotate --overwrite {SUBSCRIPTION}");
        let annotate =
            |id| format!(r#"{} {WAKE_ANNOTATION}="$(date -u +%FT%TZ)""#, self.run_on(&verb, id));
        by_namespace.into_values().map(annotate).collect()
    }

    /// For after a step that is the admin's.
    pub fn then_wake<'a>(&self, subscriptions: impl IntoIterator<Item = &'a Id>) -> Vec<String> {
        let mut lines = self.wake(subscriptions);
        if !lines.is_empty() {
            lines.insert(0, comment("Then wake OLM:"));
        }
        lines
    }
}

/// Only text of our own: not every shell takes `#` for a comment at its prompt.
pub fn comment(text: &'static str) -> String {
    format!("# {text}")
}

/// A command that runs only if the admin takes its `#` away.
pub fn commented_out(command: String) -> String {
    format!("#   {command}")
}

/// An image as skopeo and `cpb audit` take it.
pub fn docker_uri(image: &str) -> String {
    quoted(format_args!("docker://{image}"))
}

/// One word to a shell, and no flag to the program.
pub fn quoted(text: impl Display) -> String {
    let text = printable(text);
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./:@".contains(&byte);
    match text.as_bytes() {
        [b'-', ..] => quoted(format_args!(" {text}")),
        [_, ..] if text.bytes().all(is_plain) => text,
        _ => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_from_the_cluster_stays_one_word_and_no_flag() {
        assert_eq!(quoted("quay.io/a/b@sha256:0"), "quay.io/a/b@sha256:0");
        assert_eq!(quoted("$(id); it's"), r"'$(id); it'\''s'");
        assert_eq!(quoted("--all"), "' --all'");
        assert_eq!(quoted(""), "''");
    }

    #[test]
    fn olm_is_woken_once_a_namespace() {
        let waiting = [Id::new("a", "one"), Id::new("a", "two"), Id::new("b", "three")];
        assert_eq!(Kubectl::default().wake(&waiting).len(), 2);
        assert_eq!(Kubectl::default().then_wake([]), [""; 0]);
    }
}
