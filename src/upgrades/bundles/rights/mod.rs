//! The rights that an upgrade gains and drops.

mod grants;
mod risk;
mod set;

pub use grants::Grants;

use super::change::{Action, Change, Risk, Topic};
use set::{Right, Rights, Scope};

/// A change has the verbs on one resource. Those that are gained come first, by their risk.
pub fn changes(old: &Rights, new: &Rights) -> Vec<Change> {
    let mut gained = list(Action::Added, new, old);
    let mut changes = Vec::new();
    for risk in Risk::ALL {
        changes.extend(gained.extract_if(.., |change| change.risk == Some(risk)));
    }
    changes.append(&mut gained);
    changes.append(&mut list(Action::Removed, old, new));
    changes
}

/// What `rights` have and `others` lack, the widest scope first.
fn list(action: Action, rights: &Rights, others: &Rights) -> Vec<Change> {
    let (beyond, mut changes) = (rights.beyond(others), Vec::new());
    for scope in [Scope::Cluster, Scope::Watched, Scope::Own, Scope::Bound] {
        let here = beyond.iter().filter(|(_, own)| *own == scope).map(|(right, _)| *right);
        let is_same_target = |one: &Right, next: &Right| *one == Right { verb: one.verb, ..*next };
        for verbs in Vec::from_iter(here).chunk_by(is_same_target) {
            let mut change = Change::new(Topic::Right, action, subject(verbs));
            let mut detail = whereabouts(verbs[0].holder, scope);
            if action == Action::Added {
                change.risk = verbs.iter().filter_map(|&right| risk::of(right)).min();
                let was_local = |&right: &Right| {
                    others.has(right, Scope::Own) || others.has_wider(right, Scope::Own)
                };
                if scope == Scope::Cluster && verbs.iter().all(was_local) {
                    detail += ", was per namespace";
                }
            }
            changes.push(change.with_detail(detail));
        }
    }
    changes
}

/// "get, list on deployments.apps", for rights that differ only in their verbs.
fn subject(rights: &[Right]) -> String {
    let first @ Right { group, resource, name, .. } = rights[0];
    if first.is_role() {
        return format!("the {resource}");
    }
    let verbs = Vec::from_iter(rights.iter().map(|right| right.verb)).join(", ");
    // As kubectl writes it.
    let mut subject = match resource.split_once('/') {
        _ if first.is_url() => format!("{verbs} on the URL {resource}"),
        _ if group.is_empty() => format!("{verbs} on {resource}"),
        Some((resource, subresource)) => format!("{verbs} on {resource}.{group}/{subresource}"),
        None => format!("{verbs} on {resource}.{group}"),
    };
    if !name.is_empty() {
        subject += &format!(" named {name}");
    }
    subject
}

fn whereabouts(holder: &str, scope: Scope) -> String {
    let place = match scope {
        Scope::Bound => return format!("for {holder}"),
        Scope::Own => "in its own namespace",
        Scope::Watched => "in the watched namespaces",
        Scope::Cluster => "cluster-wide",
    };
    if holder.is_empty() { place.to_owned() } else { format!("{place}, for {holder}") }
}
