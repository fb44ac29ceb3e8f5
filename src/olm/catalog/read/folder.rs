//! The files that `opm` reads: all below the catalog's folder, but for those that it ignores.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::flaws::Flaws;
use super::ignore::{self, Pattern};
use crate::base::failure::Failure;
use crate::base::file_error::describe;
use crate::base::limits::{
    MAX_CATALOG_BYTES, MAX_CATALOG_FILE_BYTES, MAX_CATALOG_FILES, MAX_CATALOG_PATH_DEPTH,
    MAX_IGNORE_BYTES, MAX_IGNORE_STEPS,
};
use crate::base::tree::{Entry, Tree, over_limit, past_limit, unreadable};
use crate::olm::catalog::{Flaw, Origin};

pub const IGNORE_IT: &str = "move it out of the catalog, or list it in an `.indexignore` beside it";

#[derive(Default)]
struct Listing {
    files: Vec<Listed>,
    ignore_files: Vec<PathBuf>,
    /// For each of those, how many names lead from the root to its directory.
    ignore_depths: Vec<usize>,
    entries: usize,
}

struct Listed {
    path: PathBuf,
    bytes: u64,
    /// The places in [`Listing::ignore_files`] of those in its directory and above.
    ignores: Rc<[usize]>,
}

/// Empty if there are too many.
pub fn files(tree: &dyn Tree, root: &Path, flaws: &mut Flaws) -> Result<Vec<PathBuf>, Failure> {
    let mut listing = Listing::default();
    let walked = match tree.list(root) {
        Ok(_) => listing.walk(tree, root, 0, Rc::from([]), flaws),
        Err(error) if error.kind() == ErrorKind::NotADirectory => {
            let bytes = size_of_entry(&tree.entry(root).map_err(|error| unreadable(root, &error))?);
            listing.files.push(Listed { path: root.to_owned(), bytes, ignores: Rc::from([]) });
            Ok(())
        }
        Err(error) => return Err(unreadable(root, &error)),
    };
    let kept = match walked {
        Ok(()) => listing.kept(root, &listing.patterns(tree, flaws)?, flaws),
        Err(error) => Err(error),
    };
    Ok(kept.unwrap_or_else(|error| {
        flaws.unreadable(root, &error);
        Vec::new()
    }))
}

impl Listing {
    /// An error means that a limit is passed.
    fn walk(
        &mut self,
        tree: &dyn Tree,
        directory: &Path,
        depth: usize,
        mut ignores: Rc<[usize]>,
        flaws: &mut Flaws,
    ) -> io::Result<()> {
        let names = tree.list(directory).unwrap_or_else(|error| {
            flaws.unreadable(directory, &error);
            Vec::new()
        });
        self.entries += names.len();
        if self.entries > MAX_CATALOG_FILES {
            return Err(past_limit(format!("it is above the limit of {MAX_CATALOG_FILES} files")));
        }
        if depth > MAX_CATALOG_PATH_DEPTH {
            let limit = format!("the limit of {MAX_CATALOG_PATH_DEPTH} levels");
            return Err(past_limit(format!("its directories are nested deeper than {limit}")));
        }
        let own = directory.join(ignore::FILE_NAME);
        let has_own = tree.entry(&own).is_ok_and(|entry| entry != Entry::Directory);
        if has_own {
            ignores = [&ignores[..], &[self.ignore_files.len()]].concat().into();
            self.ignore_files.push(own);
            self.ignore_depths.push(depth);
        }
        for name in names.iter().filter(|&name| !has_own || name != ignore::FILE_NAME) {
            let (path, ignores) = (directory.join(name), Rc::clone(&ignores));
            match tree.entry(&path) {
                Ok(Entry::Directory) => self.walk(tree, &path, depth + 1, ignores, flaws)?,
                Ok(entry) => {
                    self.files.push(Listed { path, bytes: size_of_entry(&entry), ignores })
                }
                Err(error) => flaws.unreadable(&path, &error),
            }
        }
        Ok(())
    }

    fn patterns(&self, tree: &dyn Tree, flaws: &mut Flaws) -> Result<Vec<Vec<Pattern>>, Failure> {
        let mut patterns: Vec<_> = self.ignore_files.iter().map(|_| Vec::new()).collect();
        let mut room = Some(MAX_IGNORE_BYTES);
        tree.stream(&self.ignore_files, &mut |index, content| {
            let (path, mut bytes) = (&self.ignore_files[index], Vec::new());
            let Some(left) = room else { return };
            if let Err(error) = content.and_then(|file| file.take(left + 1).read_to_end(&mut bytes))
            {
                return unopened(tree, path, &error, flaws);
            }
            room = left.checked_sub(bytes.len() as u64);
            let text = String::from_utf8_lossy(&bytes);
            if room.is_none() {
                flaws.unreadable(path, &over_limit(MAX_IGNORE_BYTES));
            } else if text.split('\n').any(|line| line.len() > ignore::MAX_LINE_BYTES) {
                refuse(flaws, path, "has a line of 64 KiB or more", "write one pattern a line");
            }
            patterns[index] = ignore::parse(&text);
        })?;
        Ok(patterns)
    }

    /// An error means that a limit is passed.
    fn kept(
        &self,
        root: &Path,
        patterns: &[Vec<Pattern>],
        flaws: &mut Flaws,
    ) -> io::Result<Vec<PathBuf>> {
        let (mut kept, mut total_bytes, mut steps) = (Vec::<PathBuf>::new(), 0, 0);
        let mut repository = None;
        for file @ Listed { path, bytes, .. } in &self.files {
            let below = path.strip_prefix(root).unwrap_or(path);
            if self.is_ignored(file, &below.to_string_lossy(), patterns, &mut steps)?
                || repository.is_some_and(|repository| path.starts_with(repository))
            {
                continue;
            }
            if let Some(git) = path.parent().filter(|_| below.ends_with(".git/HEAD")) {
                let message =
                    "is Git's own directory, whose files opm reads as part of the catalog";
                refuse(flaws, git, message, "list `.git` in an `.indexignore` beside it");
                while kept.pop_if(|earlier| earlier.starts_with(git)).is_some() {}
                repository = Some(git);
            } else if below.to_str().is_none() {
                refuse(flaws, path, "has a name that is not UTF-8", "rename it");
                kept.push(path.clone());
            } else if *bytes > MAX_CATALOG_FILE_BYTES {
                flaws.unreadable(path, &over_limit(MAX_CATALOG_FILE_BYTES));
            } else {
                total_bytes += bytes;
                kept.push(path.clone());
            }
        }
        if total_bytes > MAX_CATALOG_BYTES { Err(over_limit(MAX_CATALOG_BYTES)) } else { Ok(kept) }
    }

    /// The last pattern to match decides, in the order in which `opm` comes upon them.
    fn is_ignored(
        &self,
        file: &Listed,
        below_root: &str,
        patterns: &[Vec<Pattern>],
        steps: &mut u64,
    ) -> io::Result<bool> {
        let names: Vec<_> = below_root.split('/').collect();
        let mut is_ignored = None;
        for &index in file.ignores.iter() {
            let names = &names[self.ignore_depths[index]..];
            // A directory that sorts before this `.indexignore` has had its own read earlier.
            let is_final = names[0] < ignore::FILE_NAME;
            for pattern in patterns[index].iter().rev() {
                if *steps > MAX_IGNORE_STEPS {
                    let limit = format!("the limit of {MAX_IGNORE_STEPS} steps");
                    return Err(past_limit(format!("its `.indexignore` takes more than {limit}")));
                }
                if pattern.matches(names, steps) {
                    is_ignored = Some(!pattern.is_exception);
                    if is_final {
                        return Ok(!pattern.is_exception);
                    }
                    break;
                }
            }
        }
        Ok(is_ignored == Some(true))
    }
}

/// `opm` follows a link to a file, and fails on any other.
pub fn unopened(tree: &dyn Tree, path: &Path, error: &io::Error, flaws: &mut Flaws) {
    match tree.entry(path) {
        _ if error.kind() == ErrorKind::PermissionDenied => flaws.unreadable(path, error),
        Ok(Entry::Link(_)) => {
            let message = format!("is a link that opm cannot read as a file: {}", describe(error));
            refuse(flaws, path, &message, "put what it stands for in its place, or remove it");
            flaws.lose(b"");
        }
        Ok(Entry::Special(kind)) => refuse(flaws, path, &format!("is a {kind}"), IGNORE_IT),
        _ => flaws.unreadable(path, error),
    }
}

fn refuse(flaws: &mut Flaws, path: &Path, message: &str, fix: &str) {
    flaws.push(Flaw::invalid(&Origin { file: Rc::from(path), line: None }, message, fix));
}

/// What a link leads to is counted as it is read.
fn size_of_entry(entry: &Entry) -> u64 {
    if let Entry::File { bytes } = entry { *bytes } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::tree::{Host, is_past_limit};

    #[test]
    fn the_walk_ends_at_the_limit_of_files() {
        let mut listing = Listing { entries: MAX_CATALOG_FILES, ..Listing::default() };
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
        let walked = listing.walk(&Host, folder, 0, Rc::from([]), &mut Flaws::default());
        assert!(is_past_limit(&walked.unwrap_err()) && listing.files.is_empty());
    }
}
