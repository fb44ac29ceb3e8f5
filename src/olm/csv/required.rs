//! The APIs that a ClusterServiceVersion lists, in the one form in which they can be compared.

use std::collections::BTreeSet;

use crate::olm::field::Field;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Required {
    pub api_version: String,
    pub kind: String,
}

impl Required {
    /// An entry that has a `group`, as those of `nativeAPIs` and of APIServices do.
    pub fn native(entry: &Field) -> Self {
        Self::new(&entry.get("group").name(), entry)
    }

    pub fn crd(entry: &Field) -> Self {
        Self::new(entry.get("name").name().split_once('.').unwrap_or_default().1, entry)
    }

    /// Those that the operator's own CRDs serve, once it is installed.
    pub fn owned(spec: &Field) -> BTreeSet<Self> {
        let mut owned = BTreeSet::new();
        owned
            .extend(spec.get("customresourcedefinitions.owned").items().map(|crd| Self::crd(&crd)));
        owned
    }

    fn new(group: &str, entry: &Field) -> Self {
        let version = entry.get("version").name();
        let api_version = if group.is_empty() { version } else { format!("{group}/{version}") };
        Self { api_version, kind: entry.get("kind").name() }
    }
}
