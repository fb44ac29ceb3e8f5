//! Whether NetworkPolicies are to blame for a connection that fails.

use crate::base::text::listed;
use crate::cluster::objects::{Labels, Passes, Traffic};
use crate::doctor::context::Context;

/// "the NetworkPolicy NAME limits", unless the policies that select a pod let its traffic pass.
pub fn obstruction(
    context: &Context,
    namespace: &str,
    pod: &Labels,
    traffic: &Traffic,
) -> Option<String> {
    let (mut names, mut passes) = (Vec::new(), None);
    for policy in context.cluster.policies_of(namespace, pod) {
        if let Some(by_policy) = policy.passes(traffic) {
            names.push(&policy.id);
            passes = passes.max(Some(by_policy));
        }
    }
    let verb = match passes? {
        Passes::Yes => return None,
        Passes::Maybe => "may not admit the connection, as it limits",
        Passes::No => "limits",
    };
    Some(format!("the NetworkPolicy {} {verb}", listed(names, 3)))
}
