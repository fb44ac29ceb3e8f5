//! The steps of a fix. A rule says what each step is, and `script` decides how it is printed.

mod change;
pub mod choice;
mod command;
pub mod look;

use std::collections::BTreeMap;

pub use change::{Change, Watched};
pub use command::{Command, Kubectl, docker_uri, quoted};

use crate::cluster::objects::Id;

/// Spelled out, since Knative and others have Subscriptions too.
pub const SUBSCRIPTION: &str = "subscriptions.operators.coreos.com";
pub const CSV: &str = "clusterserviceversion";
pub const CSV_STATUS: &str = "clusterserviceversion --subresource=status";

/// For a cause that has no remedy of its own.
pub const FIX_QUOTED_ERROR: &str = "Fix the error quoted above.";
pub const FOR_THE_AUTHOR: &str =
    "Its author has to fix the error quoted above: cpb check on the bundle lists every error.";

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    /// Only text of our own: not every shell takes `#` for a comment at its prompt.
    Comment(&'static str),
    /// It only reads the cluster.
    Look(look::Look),
    /// It is for the admin to decide, and so is always commented out.
    Choice(Command),
    /// The one right remedy. It is commented out unless it is known to do no harm.
    Change(Change),
}

pub fn comment(text: &'static str) -> Step {
    Step::Comment(text)
}

/// OLM takes up to 15 minutes to notice that a Job, a catalog or a Subscription is gone. A change
/// to one Subscription makes it look at that whole namespace at once.
pub fn wake<'a>(subscriptions: impl IntoIterator<Item = &'a Id>) -> Vec<Step> {
    let by_namespace = BTreeMap::from_iter(subscriptions.into_iter().map(|id| (&id.namespace, id)));
    let wake = |id: &Id| Step::Change(Change::Wake(SUBSCRIPTION, id.clone()));
    by_namespace.into_values().map(wake).collect()
}

/// For after a step that is the admin's.
pub fn then_wake<'a>(subscriptions: impl IntoIterator<Item = &'a Id>) -> Vec<Step> {
    let mut steps = wake(subscriptions);
    if !steps.is_empty() {
        steps.insert(0, comment("Then wake OLM:"));
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn olm_is_woken_once_a_namespace() {
        let waiting = [Id::new("a", "one"), Id::new("a", "two"), Id::new("b", "three")];
        assert_eq!(wake(&waiting).len(), 2);
        assert_eq!(then_wake([]), []);
    }
}
