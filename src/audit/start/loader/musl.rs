//! Where musl's loader looks for a library, after `load_library` in `ldso/dynlink.c`.

use std::path::{Path, PathBuf};

use super::{LinkMap, Object, replace_token};
use crate::audit::inventory::Inventory;

const DEFAULT_PATH: &str = "/lib:/usr/local/lib:/usr/lib";
/// The loader is all of these libraries itself.
const OWN_NAMES: [&str; 7] =
    ["libc.", "libpthread.", "librt.", "libm.", "libdl.", "libutil.", "libxnet."];

pub fn is_own_name(name: &str) -> bool {
    OWN_NAMES.iter().any(|own| name.starts_with(own))
}

/// `loader` is as the program names it. `None` if the file with its paths was not kept.
pub fn system_path(files: &Inventory, loader: &Path, own_name: &str) -> Option<String> {
    let prefix = loader.ancestors().nth(2).unwrap_or(Path::new("/"));
    let file = prefix.join("etc").join(own_name.replace(".so.1", ".path"));
    match files.content(&file) {
        Some(_) => Some(String::from_utf8_lossy(files.config(&file)?).into_owned()),
        None => Some(DEFAULT_PATH.to_owned()),
    }
}

/// Unlike glibc, it puts `LD_LIBRARY_PATH` first, and hands `RUNPATH` down too.
pub fn candidates(map: &LinkMap, system_path: &str, name: &str, needer: usize) -> Vec<PathBuf> {
    if name.contains('/') {
        return vec![name.into()];
    }
    let mut lists = vec![map.library_path.clone()];
    lists.extend(map.lineage(needer).filter_map(|object| search_path(object, map.is_secure)));
    lists.push(system_path.to_owned());
    let directories = lists.iter().flat_map(|list| list.split([':', '\n']));
    let directories = directories.filter(|directory| !directory.is_empty());
    directories.map(|directory| Path::new(directory).join(name)).collect()
}

/// Any token but `$ORIGIN` voids the whole list.
fn search_path(object: &Object, is_secure: bool) -> Option<String> {
    let list = object.dynamic.runpath.as_ref().or(object.dynamic.rpath.as_ref())?;
    let trusts_origin = !is_secure || object.needed_by.is_some();
    let is_origin = |rest: &str| rest.starts_with("ORIGIN") || rest.starts_with("{ORIGIN}");
    let is_valid = list.split('$').skip(1).all(|rest| trusts_origin && is_origin(rest));
    if is_valid { replace_token(list, "ORIGIN", &object.origin()) } else { None }
}
