//! Which objects of a kind are asked of a live cluster.

use super::kinds::Kind;
use crate::net::kube::List;

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub kind: Kind,
    pub list: List<'a>,
    /// Whether its success makes the kind known. All other queries only add to such a one.
    pub is_whole: bool,
}

impl<'a> Query<'a> {
    /// All that bear on any install.
    pub fn all(kind: Kind) -> Self {
        let is_large = matches!(kind, Kind::InstallPlan | Kind::ClusterServiceVersion);
        let list = List {
            api: kind.row().api,
            resource: kind.row().resource,
            labels: match kind {
                // OLM copies a CSV into every namespace that its operator watches.
                Kind::ClusterServiceVersion => "!olm.copiedFrom",
                Kind::Deployment => "olm.owner",
                Kind::Pod => "job-name",
                _ => "",
            },
            metadata_only: kind == Kind::ConfigMap,
            // Nothing else tells when their `spec` was changed.
            with_managed_fields: matches!(
                kind,
                Kind::Subscription | Kind::ClusterExtension | Kind::ClusterCatalog
            ),
            page_size: if is_large { 20 } else { 250 },
            ..List::default()
        };
        Self { kind, list, is_whole: true }
    }

    pub fn by_labels(kind: Kind, labels: &'a str) -> Self {
        Self { kind, list: List { labels, ..Self::all(kind).list }, is_whole: false }
    }

    pub fn by_rare_labels(kind: Kind, labels: &'a str) -> Self {
        let query = Self::by_labels(kind, labels);
        Self { list: List { matches_few: true, ..query.list }, ..query }
    }

    pub fn by_fields(kind: Kind, fields: &'a str) -> Self {
        Self { kind, list: List { fields, ..Self::all(kind).list }, is_whole: false }
    }
}
