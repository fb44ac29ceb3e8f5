//! Where musl's loader looks for a library, after `load_library` in `ldso/dynlink.c`.

use std::path::{Path, PathBuf};

use super::{Object, lineage};
use crate::audit::inventory::Inventory;

const DEFAULT_PATH: &str = "/lib:/usr/local/lib:/usr/lib";
/// The loader is all of these libraries itself.
const OWN_NAMES: [&str; 7] =
    ["libc.", "libpthread.", "librt.", "libm.", "libdl.", "libutil.", "libxnet."];

pub struct Musl {
    library_path: String,
    system_path: String,
    is_secure: bool,
}

impl Musl {
    /// `loader` is as the program names it. `None` if the file with its paths was not kept.
    pub fn new(
        files: &Inventory,
        loader: &Path,
        own_name: &str,
        library_path: &str,
        is_secure: bool,
    ) -> Option<Self> {
        let prefix = loader.ancestors().nth(2).unwrap_or(Path::new("/"));
        let file = prefix.join("etc").join(own_name.replace(".so.1", ".path"));
        let system_path = match files.content(&file) {
            Some(_) => String::from_utf8_lossy(files.settings(&file)?).into_owned(),
            None => DEFAULT_PATH.to_owned(),
        };
        let library_path = if is_secure { "" } else { library_path }.to_owned();
        Some(Self { library_path, system_path, is_secure })
    }

    pub fn is_own_name(name: &str) -> bool {
        OWN_NAMES.iter().any(|own| name.starts_with(own))
    }

    /// Unlike glibc, it puts `LD_LIBRARY_PATH` first, and hands `RUNPATH` down too.
    pub fn candidates(&self, name: &str, objects: &[Object], needer: &Object) -> Vec<PathBuf> {
        if name.contains('/') {
            return vec![name.into()];
        }
        let mut lists = vec![self.library_path.clone()];
        lists.extend(lineage(objects, needer).filter_map(|object| self.search_path(object)));
        lists.push(self.system_path.clone());
        let directories = lists.iter().flat_map(|list| list.split([':', '\n']));
        directories.filter(|it| !it.is_empty()).map(|it| Path::new(it).join(name)).collect()
    }

    /// Any token but `$ORIGIN` voids the whole list.
    fn search_path(&self, object: &Object) -> Option<String> {
        let list = object.dynamic.runpath.as_ref().or(object.dynamic.rpath.as_ref())?;
        let trusts_origin = !self.is_secure || object.needed_by.is_some();
        let is_origin = |rest: &str| rest.starts_with("ORIGIN") || rest.starts_with("{ORIGIN}");
        list.split('$').skip(1).all(|rest| trusts_origin && is_origin(rest)).then_some(())?;
        super::with_tokens(list, &[("ORIGIN", &object.origin())])
    }
}
