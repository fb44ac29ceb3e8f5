//! A command line that is safe to paste into a shell, whatever the names in it.

use std::fmt::Display;
use std::path::Path;

use serde_json::Value as Json;

use crate::base::text::printable;
use crate::cluster::objects::Id;

#[derive(Debug, Clone, PartialEq)]
pub struct Command {
    /// What is piped into it.
    input: Option<Box<Command>>,
    is_kubectl: bool,
    arguments: String,
}

/// The flags that point kubectl at the cluster that was examined.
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
}

impl Command {
    /// `words` are ours and stay as they are. An empty namespace is none.
    pub fn kubectl(namespace: &str, words: &str) -> Self {
        let arguments = match namespace {
            "" => words.to_owned(),
            name => format!("-n {} {words}", quoted(name)),
        };
        Self { input: None, is_kubectl: true, arguments }
    }

    pub fn on(verb: &str, resource: &str, object: &Id) -> Self {
        Self::kubectl(&object.namespace, &format!("{verb} {resource}")).value(&object.name)
    }

    pub fn patch(resource: &str, object: &Id, change: &Json) -> Self {
        let format = if change.is_array() { "--type=json -p" } else { "--type=merge -p" };
        Self::on("patch", resource, object).words(format).value(change)
    }

    pub fn apply(object: &Json) -> Self {
        Self::kubectl("", "apply -f -").piped_from(format!("printf %s {}", quoted(object)))
    }

    /// Of another program. All that is not ours in the line has to be [`quoted`].
    pub fn other(line: String) -> Self {
        Self { input: None, is_kubectl: false, arguments: line }
    }

    pub fn piped_from(self, line: String) -> Self {
        self.piped_from_command(Self::other(line))
    }

    pub fn piped_from_command(self, source: Self) -> Self {
        Self { input: Some(Box::new(source)), ..self }
    }

    /// The resource that it deletes, as it spells that.
    pub fn deleted_resource(&self) -> Option<&str> {
        let words = self.arguments.split(' ');
        let mut words = words.skip(if self.arguments.starts_with("-n ") { 2 } else { 0 });
        if !self.is_kubectl || words.next()? != "delete" {
            return None;
        }
        words.find(|word| !word.starts_with('-'))
    }

    /// Appends words of our own.
    pub fn words(self, words: &str) -> Self {
        Self { arguments: format!("{} {words}", self.arguments), ..self }
    }

    /// Appends any text as one word.
    pub fn value(self, text: impl Display) -> Self {
        self.words(&quoted(text))
    }

    pub fn line(&self, kubectl @ Kubectl { flags }: &Kubectl) -> String {
        let input = self.input.as_ref().map_or_else(String::new, |own| own.line(kubectl) + " | ");
        let program = if self.is_kubectl { format!("kubectl{flags} ") } else { String::new() };
        format!("{input}{program}{}", self.arguments)
    }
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
}
