//! What the path of a file in a dump says about its content.

use std::path::{Path, PathBuf};

use crate::cluster::kinds::Kind;

const COMPRESSIONS: [&str; 4] = ["gz", "zst", "xz", "bz2"];
/// The API groups whose names have no dot.
const PLAIN_GROUPS: [&str; 5] = ["core", "apps", "autoscaling", "batch", "policy"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// JSON or YAML, which may be compressed.
    Objects,
    Log,
    Archive,
    Other,
}

impl Role {
    pub fn of(path: &Path) -> Self {
        let name = Name::of(path);
        match (&*name.extension, name.is_compressed) {
            ("json" | "yaml" | "yml", _) => Self::Objects,
            ("log" | "txt", false) => Self::Log,
            ("tar" | "tgz" | "zip", _) | ("", true) => Self::Archive,
            _ => Self::Other,
        }
    }
}

/// A file's name, in lower case.
pub struct Name {
    pub stem: String,
    extension: String,
    is_compressed: bool,
}

impl Name {
    pub fn of(path: &Path) -> Self {
        let whole = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let plain = whole.rsplit_once('.').filter(|(_, last)| COMPRESSIONS.contains(last));
        let name = plain.map_or(&*whole, |(name, _)| name);
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        Self { stem: stem.into(), extension: extension.into(), is_compressed: plain.is_some() }
    }
}

/// The kind of a file that is named after its resource, with or without the group.
pub fn kind_in_name(path: &Path) -> Option<Kind> {
    let stem = Name::of(path).stem;
    let (resource, group) = stem.split_once('.').unwrap_or((&stem, ""));
    kind_of(resource, group)
}

fn kind_of(resource: &str, group: &str) -> Option<Kind> {
    let kind = Kind::all().find(|kind| kind.row().resource == resource)?;
    let own = kind.row().api.strip_prefix("apis/").and_then(|api| api.split('/').next());
    let is_ours = ["", "events.k8s.io"].contains(&group) || group.ends_with(own.unwrap_or("core"));
    is_ours.then_some(kind)
}

/// A file where must-gather and `oc adm inspect` put it.
pub struct Gathered {
    /// Empty for what is cluster-scoped.
    pub namespace: String,
    /// `None` for one that is not read.
    pub kind: Option<Kind>,
    /// Where each object has a file, the folder that holds all of its kind.
    pub folder: Option<PathBuf>,
}

impl Gathered {
    pub fn at(path: &Path) -> Option<Self> {
        let steps: Vec<_> = path.iter().map(|step| step.to_str().unwrap_or_default()).collect();
        let stem = Name::of(path).stem;
        let (namespace, group, resource, folder) = match steps[..] {
            [.., "namespaces", namespace, "pods", _, _] => (namespace, "core", "pods", None),
            [.., "cluster-scoped-resources", group, resource, _] => {
                ("", group, resource, path.parent())
            }
            [.., "cluster-scoped-resources", group, _] => ("", group, &*stem, None),
            [.., "namespaces", namespace, group, resource, _] => {
                (namespace, group, resource, path.parent())
            }
            [.., "namespaces", namespace, group, _] => (namespace, group, &*stem, None),
            _ => return None,
        };
        (group.contains('.') || PLAIN_GROUPS.contains(&group)).then(|| Self {
            namespace: namespace.to_owned(),
            kind: kind_of(resource, group),
            folder: folder.map(Path::to_owned),
        })
    }
}
