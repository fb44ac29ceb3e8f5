//! Where glibc's loader looks for a library, after `_dl_map_object` in `elf/dl-load.c`.

use std::path::{Path, PathBuf};

use super::cache::Cache;
use super::{Object, lineage};
use crate::audit::Subject;
use crate::base::elf::load::Dynamic;

pub struct Glibc<'g> {
    subject: &'g Subject<'g>,
    loader: &'g Dynamic,
    cache: Cache<'g>,
    library_path: String,
    /// The program gains privileges, so its caller's choices are not trusted.
    pub is_secure: bool,
}

impl<'g> Glibc<'g> {
    /// `None` if the cache was not kept.
    pub fn new(
        subject: &'g Subject,
        loader: &'g Dynamic,
        library_path: &str,
        is_secure: bool,
    ) -> Option<Self> {
        let cache = Cache::parse(subject.files.settings("/etc/ld.so.cache")?, subject.arch);
        let library_path = if is_secure { String::new() } else { library_path.replace(';', ":") };
        Some(Self { subject, loader, cache, library_path, is_secure })
    }

    /// In the order in which they are tried. The first of `objects` is the program.
    pub fn candidates(&self, name: &str, objects: &[Object], needer: &Object) -> Vec<PathBuf> {
        if name.contains('/') {
            return Vec::from_iter(self.expand(name, needer));
        }
        let mut directories = Vec::new();
        if needer.dynamic.runpath.is_none() {
            for object in lineage(objects, needer).filter(|it| it.dynamic.runpath.is_none()) {
                directories.extend(self.split(object.dynamic.rpath.as_deref(), object));
            }
        }
        directories.extend(self.split(Some(&self.library_path), &objects[0]));
        directories.extend(self.split(needer.dynamic.runpath.as_deref(), needer));
        let defaults = self.loader.default_paths.iter().map(Path::new);
        let is_open = |path: &PathBuf| {
            !needer.dynamic.skips_default_paths || !defaults.clone().any(|it| path.starts_with(it))
        };
        let last = (self.cache.paths(name).iter().map(PathBuf::from))
            .chain(defaults.clone().flat_map(|directory| self.within(directory, name)))
            .filter(is_open);
        directories.iter().flat_map(|directory| self.within(directory, name)).chain(last).collect()
    }

    /// The loader prefers a build for the node's CPU, but the plain one has to do for other nodes.
    fn within(&self, directory: &Path, name: &str) -> Vec<PathBuf> {
        let tuned = directory.join("glibc-hwcaps");
        let levels = self.subject.files.children(&tuned).into_iter().flatten();
        let mut directories = vec![directory.to_owned()];
        directories.extend(levels.map(|(level, _)| tuned.join(level)));
        let before_2_37 = ["tls"].into_iter().chain(self.subject.arch.kernel_name());
        directories.extend(before_2_37.map(|name| directory.join(name)));
        directories.into_iter().map(|directory| directory.join(name)).collect()
    }

    /// An empty element is the working directory.
    fn split(&self, list: Option<&str>, owner: &Object) -> Vec<PathBuf> {
        let elements =
            list.filter(|list| !list.is_empty()).into_iter().flat_map(|it| it.split(':'));
        elements.filter_map(|element| self.expand(element, owner)).collect()
    }

    fn expand(&self, element: &str, owner: &Object) -> Option<PathBuf> {
        let lib = self.loader.default_paths.iter().next().unwrap_or_default();
        let tokens = [
            ("LIB", lib.trim_start_matches("/usr").trim_matches('/')),
            ("PLATFORM", self.subject.arch.kernel_name().unwrap_or_default()),
            ("ORIGIN", &owner.origin()),
        ];
        let path = super::with_tokens(element, &tokens)?;
        let is_trusted = || {
            let real = |path: &str| self.subject.files.real_path(path.as_ref()).ok();
            self.loader.default_paths.iter().any(|it| real(it).is_some() && real(it) == real(&path))
        };
        let is_refused = self.is_secure
            && owner.needed_by.is_none()
            && element.contains("ORIGIN")
            && !is_trusted();
        (!is_refused).then(|| path.into())
    }
}
