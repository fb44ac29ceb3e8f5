//! Rights one by one, and which of them RBAC takes to include others.

use std::collections::BTreeMap;

use crate::base::limits;
use crate::upgrades::bundles::change::PastLimit;

pub const ALL: &str = "*";
/// These two stand in the place of a group, which has no space in it.
const URL: &str = "a URL";
const ROLE: &str = "a role";
const SEPARATOR: &str = "\0";

/// Where a right holds. For one holder, each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// Wherever the role that it is a part of is bound.
    Bound,
    /// The operator's namespace.
    Own,
    /// That, and the targets of its OperatorGroup.
    Watched,
    Cluster,
}

/// One verb on one resource.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Right<'r> {
    /// Empty for the bundle's own accounts.
    pub holder: &'r str,
    pub group: &'r str,
    pub resource: &'r str,
    /// Empty for all objects.
    pub name: &'r str,
    pub verb: &'r str,
}

impl<'r> Right<'r> {
    pub fn of_url(holder: &'r str, url: &'r str, verb: &'r str) -> Self {
        Self { holder, group: URL, resource: url, name: "", verb }
    }

    /// Whatever a role grants whose rules are not in the bundle.
    pub fn of_role(holder: &'r str, role: &'r str) -> Self {
        Self { holder, group: ROLE, resource: role, name: "", verb: "" }
    }

    pub fn is_url(&self) -> bool {
        self.group == URL
    }

    pub fn is_role(&self) -> bool {
        self.group == ROLE
    }

    fn key(&self) -> String {
        [self.holder, self.group, self.resource, self.name, self.verb].join(SEPARATOR)
    }

    fn from_key(key: &'r str) -> Self {
        let mut parts = key.splitn(5, SEPARATOR);
        let [holder, group, resource, name, verb] = [(); 5].map(|()| parts.next().unwrap_or(""));
        Self { holder, group, resource, name, verb }
    }
}

/// Each right with its widest scope.
#[derive(Default)]
pub struct Rights {
    scopes: BTreeMap<String, Scope>,
    /// Those that come before a wildcard, each once.
    url_prefix_lengths: Vec<usize>,
    /// Of all that were inserted, which bounds the cross products that they come from.
    bytes: usize,
}

impl Rights {
    pub fn insert(&mut self, right: Right, scope: Scope) -> Result<(), PastLimit> {
        let key = right.key();
        self.bytes += size_of::<String>() + key.len();
        if self.bytes > limits::MAX_COMPARED_BYTES {
            return Err(PastLimit("rights"));
        }
        if let Some(prefix) = right.resource.strip_suffix(ALL).filter(|_| right.is_url())
            && !self.url_prefix_lengths.contains(&prefix.len())
            && self.url_prefix_lengths.len() < limits::MAX_URL_PREFIXES
        {
            self.url_prefix_lengths.push(prefix.len());
        }
        let widest = self.scopes.entry(key).or_insert(scope);
        *widest = scope.max(*widest);
        Ok(())
    }

    /// Those that `others` do not include, but for any that a wildcard of their own does. The verbs
    /// on one resource come together.
    pub fn beyond(&self, others: &Self) -> Vec<(Right<'_>, Scope)> {
        let mut rights = Vec::new();
        for (key, &scope) in &self.scopes {
            let right = Right::from_key(key);
            if !others.has(right, scope)
                && !others.has_wider(right, scope)
                && !self.has_wider(right, scope)
            {
                rights.push((right, scope));
            }
        }
        rights
    }

    pub fn has(&self, right: Right, scope: Scope) -> bool {
        self.scopes.get(&right.key()).is_some_and(|&widest| widest >= scope)
    }

    /// Whether another right includes this one.
    pub fn has_wider(&self, right: Right, scope: Scope) -> bool {
        if right.is_role() {
            let everything = Right { group: ALL, resource: ALL, verb: ALL, ..right };
            return self.has(everything, scope);
        }
        let groups: &[&str] = if right.is_url() { &[URL] } else { &[right.group, ALL] };
        for resource in &self.patterns_for(right) {
            for &group in groups {
                for name in [right.name, ""] {
                    for verb in [right.verb, ALL] {
                        let wider = Right { group, resource, name, verb, ..right };
                        if wider != right && self.has(wider, scope) {
                            return true;
                        }
                    }
                }
            }
        }
        false
    }

    /// What a rule may say to match the resource. `*/scale` is a pattern, but `pods/*` is none.
    fn patterns_for(&self, right: Right) -> Vec<String> {
        let mut patterns = vec![right.resource.to_owned()];
        if right.is_url() {
            for &length in &self.url_prefix_lengths {
                patterns.extend(right.resource.get(..length).map(|start| format!("{start}{ALL}")));
            }
            return patterns;
        }
        patterns.push(ALL.to_owned());
        if let Some((_, subresource)) = right.resource.split_once('/') {
            patterns.push(format!("{ALL}/{subresource}"));
        }
        patterns
    }
}
