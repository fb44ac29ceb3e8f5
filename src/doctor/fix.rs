//! The lines of a fix, which are safe to paste into a shell: a command, or a remark.
//!
//! A command that changes the cluster stands bare only where it is the one right remedy. Where the
//! admin has to choose, it stands behind a `#`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use serde_json::Value as Json;

use crate::base::text::printable;
use crate::cluster::objects::{Id, WAKE_ANNOTATION};

/// Spelled out, since Knative and others have Subscriptions too.
pub const SUBSCRIPTION: &str = "subscriptions.operators.coreos.com";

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

    pub fn run_on(&self, verb: &str, object: &Id) -> String {
        self.run_in(&object.namespace, verb, &[&object.name])
    }

    pub fn patch(&self, kind: &str, object: &Id, change: &Json) -> String {
        format!(
            "{} --type=merge -p {}",
            self.run_on(&format!("patch {kind}"), object),
            word(change)
        )
    }

    pub fn create(&self, object: &Json) -> String {
        format!("printf %s {} | {}", word(object), self.run("apply -f -", &[]))
    }

    pub fn logs(&self, pod: &Id, container: &str) -> String {
        format!("{} -c {}", self.run_on("logs", pod), word(container))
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
        let commands = self.wake(subscriptions);
        let heading = commands.first().map(|_| remark("Then wake OLM:"));
        heading.into_iter().chain(commands).collect()
    }
}

/// Only our own words: not every shell takes `#` for a comment at its prompt.
pub fn remark(text: &'static str) -> String {
    format!("# {text}")
}

/// A command that runs only if the admin takes its `#` away.
pub fn choice(command: String) -> String {
    format!("#   {command}")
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
