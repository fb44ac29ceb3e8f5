//! Where glibc's loader looks for a library, after `_dl_map_object` in `elf/dl-load.c`.

use std::path::{Path, PathBuf};

use super::cache::{self, Cache};
use super::{LinkMap, Object, replace_token};
use crate::audit::Subject;
use crate::audit::content::Content;
use crate::base::elf::Arch;
use crate::base::elf::load::Names;

pub struct Glibc<'g> {
    subject: &'g Subject<'g>,
    default_paths: &'g Names,
    cache: Cache<'g>,
}

/// `open_verify` passes over a file of another class or machine, but not of another byte order.
pub fn skips(content: &Content, native: Arch) -> bool {
    let arch = content.elf().map_or(native, |elf| elf.header.arch);
    arch != native
        && (arch.is_64_bit != native.is_64_bit || arch.is_big_endian == native.is_big_endian)
}

impl<'g> Glibc<'g> {
    /// `None` for a loader that is not glibc's, or if the cache was not kept.
    pub fn new(subject: &'g Subject, default_paths: &'g Names) -> Option<Self> {
        let cache = cache::parse(subject.files.config("/etc/ld.so.cache")?, subject.arch);
        if default_paths.is_empty() { None } else { Some(Self { subject, default_paths, cache }) }
    }

    /// In the order in which they are tried.
    pub fn candidates(&self, map: &LinkMap, name: &str, index: usize) -> Vec<PathBuf> {
        let (needer, library_path) = (&map.objects[index], map.library_path.replace(';', ":"));
        if name.contains('/') {
            return self.expand(map, name, needer).into_iter().collect();
        }
        let mut lists = Vec::new();
        if needer.dynamic.runpath.is_none() {
            let owners = map.lineage(index).filter(|owner| owner.dynamic.runpath.is_none());
            lists.extend(owners.map(|owner| (owner.dynamic.rpath.as_deref(), owner)));
        }
        lists.push((Some(&*library_path), &map.objects[0]));
        lists.push((needer.dynamic.runpath.as_deref(), needer));

        let mut paths = Vec::new();
        for (list, owner) in lists {
            let Some(list) = list.filter(|list| !list.is_empty()) else { continue };
            // An empty element is the working directory.
            let directories =
                list.split(':').filter_map(|element| self.expand(map, element, owner));
            paths.extend(directories.flat_map(|directory| self.within(&directory, name)));
        }
        let cached = self.cache.get(name).into_iter().flatten().map(PathBuf::from);
        let defaults = || self.default_paths.iter().map(Path::new);
        if needer.dynamic.skips_default_paths {
            paths.extend(cached.filter(|path| !defaults().any(|top| path.starts_with(top))));
        } else {
            paths.extend(cached.chain(defaults().flat_map(|top| self.within(top, name))));
        }
        paths
    }

    /// The loader prefers a build for the node's CPU, but the plain one has to do for other nodes.
    fn within(&self, directory: &Path, name: &str) -> Vec<PathBuf> {
        let tuned = directory.join("glibc-hwcaps");
        let levels = self.subject.files.children(&tuned).into_iter().flatten();
        let mut paths = vec![directory.join(name)];
        paths.extend(levels.map(|(level, _)| tuned.join(level).join(name)));
        let before_2_37 = ["tls"].into_iter().chain(self.subject.arch.kernel_name());
        paths.extend(before_2_37.map(|legacy| directory.join(legacy).join(name)));
        paths
    }

    fn expand(&self, map: &LinkMap, element: &str, owner: &Object) -> Option<PathBuf> {
        let mut defaults = self.default_paths.iter();
        let lib = defaults.clone().next().unwrap_or_default().trim_start_matches("/usr");
        let platform = self.subject.arch.kernel_name().unwrap_or_default();
        let path = replace_token(element, "LIB", lib.trim_matches('/'))?;
        let path = replace_token(&path, "PLATFORM", platform)?;
        let path = replace_token(&path, "ORIGIN", &owner.origin())?;
        // A privileged program's own $ORIGIN counts only where it leads to a default path.
        if map.is_secure && owner.needed_by.is_none() && element.contains("ORIGIN") {
            let real = |path: &str| self.subject.files.real_path(path.as_ref()).ok();
            let target = real(&path)?;
            defaults.find(|default| real(default).as_ref() == Some(&target))?;
        }
        Some(path.into())
    }
}
