//! How two paths relate. Compares inodes, so that links, `..` and bind mounts hide nothing.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{self, Component, Path, PathBuf};

pub fn identity(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

/// Whether both exist and are one file or directory.
pub fn is_same(one: &Path, other: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().as_ref().map(identity);
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

/// Whether `inner` is `outer` or lies below it. Neither needs to exist yet.
pub fn contains(outer: &Path, inner: &Path) -> bool {
    let (outer, inner) = (real_path(outer), real_path(inner));
    inner.ancestors().any(|ancestor| ancestor == outer || is_same(ancestor, &outer))
}

/// Like [`is_same`], but neither needs to exist yet.
pub fn is_same_place(one: &Path, other: &Path) -> bool {
    contains(one, other) && contains(other, one)
}

/// Where `path` is, or would be once its directories were created.
pub fn real_path(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for step in path::absolute(path).as_deref().unwrap_or(path).components() {
        if step == Component::ParentDir {
            real.pop();
        } else {
            real.push(step);
            real = real.canonicalize().unwrap_or(real);
        }
    }
    real
}
