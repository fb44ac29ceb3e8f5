//! Where a dump proves that there is nothing more.
//!
//! Only a saved dump says what was asked for. For the others, the lists that they hold have to
//! show it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::cluster::coverage::Coverage;
use crate::cluster::dump::{Gathered, List, kind_in_name};
use crate::cluster::kinds::Kind;

/// Of the programs that write typed lists, `cluster-info dump` alone asks for these.
const CLUSTER_INFO_KIND: &str = "ReplicationController";
const CLUSTER_INFO_FILES: [&str; 2] =
    ["replication-controllers.json", "replication-controllers.yaml"];

pub const OLM_KINDS: [Kind; 7] = [
    Kind::Subscription,
    Kind::InstallPlan,
    Kind::ClusterServiceVersion,
    Kind::OperatorGroup,
    Kind::CatalogSource,
    Kind::ClusterExtension,
    Kind::ClusterCatalog,
];

#[derive(Default)]
pub struct Evidence {
    /// Whether there is anything but what `--save` wrote.
    pub has_lists: bool,
    /// Whether the answer to a request that may have been about OLM was that there is nothing.
    pub has_empty_answer: bool,
    /// Those that any object is in.
    pub namespaces: BTreeSet<String>,
    /// With the namespace, which is empty for a cluster-scoped kind.
    listed: BTreeSet<(Kind, String)>,
    listed_everywhere: BTreeSet<Kind>,
    /// The empty lists outside a must-gather, with their files.
    empty: BTreeSet<(Kind, PathBuf)>,
    /// The folders that have a file for each object of a kind in a namespace.
    folders: BTreeSet<(PathBuf, Kind, String)>,
    /// The files that `cluster-info dump` wrote.
    cluster_info: BTreeSet<PathBuf>,
    /// The files that hold only a page of some list.
    pages: BTreeSet<PathBuf>,
}

impl Evidence {
    pub fn add(&mut self, list: List, file: &Path) {
        if list.is_saved {
            return;
        }
        self.has_lists = true;
        if list.item_type.as_ref().is_some_and(|item| item["kind"] == CLUSTER_INFO_KIND) {
            self.cluster_info.insert(file.to_owned());
        }
        if list.is_page {
            if !list.namespaced_kinds.is_empty() || !list.cluster_kinds.is_empty() {
                self.pages.insert(file.to_owned());
            }
        } else if list.count == 0 {
            self.add_empty(&list, file);
        } else if list.is_loose && list.count == 1 {
            self.add_lone_object(&list, file);
        } else {
            self.add_items(&list);
        }
        self.namespaces.extend(list.namespaces);
    }

    fn add_items(&mut self, list: &List) {
        // Where a list's kind comes after its items, these went by their shape, perhaps wrongly.
        if let Some(item_type) = &list.item_type {
            let mut kinds = list.namespaced_kinds.union(&list.cluster_kinds);
            if list.has_other_kinds || kinds.any(|&kind| Some(kind) != Kind::identify(item_type)) {
                return;
            }
        }
        self.listed.extend(list.cluster_kinds.iter().map(|&kind| (kind, String::new())));
        if list.namespaces.len() > 1 {
            self.listed_everywhere.extend(&list.namespaced_kinds);
        } else if let Some(namespace) = list.namespaces.first() {
            self.listed.extend(list.namespaced_kinds.iter().map(|&kind| (kind, namespace.clone())));
        }
    }

    fn add_empty(&mut self, list: &List, file: &Path) {
        let gathered = Gathered::at(file);
        let kind = match (&list.item_type, &gathered) {
            (Some(item_type), _) => Kind::identify(item_type),
            (None, Some(gathered)) => gathered.kind,
            (None, None) => kind_in_name(file),
        };
        let is_untold = list.item_type.is_none() && gathered.is_none();
        self.has_empty_answer |= kind.map_or(is_untold, |kind| OLM_KINDS.contains(&kind));
        match (kind, gathered) {
            (Some(kind), Some(gathered)) => _ = self.listed.insert((kind, gathered.namespace)),
            (Some(kind), None) => _ = self.empty.insert((kind, file.to_owned())),
            (None, _) => {}
        }
    }

    fn add_lone_object(&mut self, list: &List, file: &Path) {
        if let Some(Gathered { namespace, kind: Some(kind), folder: Some(folder) }) =
            Gathered::at(file)
            && (list.cluster_kinds.contains(&kind) || list.namespaces.contains(&namespace))
        {
            self.folders.insert((folder, kind, namespace));
        }
    }

    /// A folder proves nothing unless each of its files was read.
    pub fn keep_folders(&mut self, is_whole: impl Fn(&Path) -> bool) {
        self.folders.retain(|(folder, ..)| is_whole(folder));
    }

    pub fn extend(&mut self, other: Self) {
        self.has_lists |= other.has_lists;
        self.has_empty_answer |= other.has_empty_answer;
        self.namespaces.extend(other.namespaces);
        self.listed.extend(other.listed);
        self.listed_everywhere.extend(other.listed_everywhere);
        self.empty.extend(other.empty);
        self.folders.extend(other.folders);
        self.cluster_info.extend(other.cluster_info);
        self.pages.extend(other.pages);
    }

    pub fn apply_to(mut self, coverage: &mut Coverage) {
        for (kind, file) in &self.empty {
            if self.cluster_info.contains(file) {
                // One stream has the lists of some namespaces, and an empty one names none.
            } else if let Some(namespace) = self.namespace_of(file) {
                self.listed.insert((*kind, namespace));
            } else if coverage.count(*kind) == 0 {
                self.listed_everywhere.insert(*kind);
            }
        }
        let in_folders = self.folders.into_iter().map(|(_, kind, namespace)| (kind, namespace));
        for (kind, namespace) in self.listed.into_iter().chain(in_folders) {
            coverage.listed.entry(kind).or_default().insert(namespace);
        }
        self.namespaces.insert(String::new());
        for kind in self.listed_everywhere {
            coverage.listed.entry(kind).or_default().extend(self.namespaces.iter().cloned());
        }
        for file in self.pages {
            coverage.unseen.push(format!("{}: holds only a page of a list", file.display()));
        }
    }

    /// The namespace after which the folder of a file is named.
    fn namespace_of(&self, file: &Path) -> Option<String> {
        let name = file.parent()?.file_name()?.to_str()?;
        let is_beside = |sibling: &&str| self.cluster_info.contains(&file.with_file_name(sibling));
        let is_namespace =
            self.namespaces.contains(name) || CLUSTER_INFO_FILES.iter().any(is_beside);
        is_namespace.then(|| name.to_owned())
    }
}
