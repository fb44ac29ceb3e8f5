//! Finds bundles on this machine: those below a folder, or the one that a file belongs to. What
//! may hold one and is not taken is named, so that no bundle is skipped silently.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};

use walkdir::WalkDir;

use super::{ANNOTATIONS, Annotations, MANIFESTS, METADATA};
use crate::base::file_error::{Action, FileError};
use crate::base::tree::{is_hidden, read_file};
use crate::base::{files, limits, text};
use crate::olm::kinds::CSV;

/// Where operator-sdk puts the files that a bundle's image has beside its manifests and metadata.
const SCORECARD: &str = "tests/scorecard";

#[derive(Default)]
pub struct Found {
    /// Sorted, and each once however many links lead to it.
    pub bundles: Vec<PathBuf>,
    /// File-based catalogs, for whoever looks for those too.
    pub catalogs: Vec<PathBuf>,
    pub unreadable: Vec<(PathBuf, FileError)>,
    pub left_out: Vec<(PathBuf, LeftOut)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LeftOut {
    Hidden,
    InsideBundle,
    NoMetadata,
    DanglingLink,
    /// To a folder that holds the top, such as `/`.
    LinkUpwards,
}

pub fn find_all(top: &Path) -> Found {
    let mut walk = Walk::default();
    walk.descend(top);
    // Links come last, so that a bundle goes by its own name where it has one.
    while let Some(link) = walk.links.pop_front() {
        walk.follow(link, top);
    }
    walk.found.bundles.sort();
    walk.found
}

#[derive(Default)]
struct Walk {
    found: Found,
    visited: BTreeSet<(u64, u64)>,
    links: VecDeque<PathBuf>,
}

impl Walk {
    fn descend(&mut self, start: &Path) {
        // The directory below which bundles are named and not taken.
        let mut excluded: Option<(PathBuf, LeftOut)> = None;
        let mut entries = WalkDir::new(start).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let path = match &entry {
                Ok(entry) => entry.path().to_owned(),
                Err(error) => error.path().unwrap_or(start).to_owned(),
            };
            excluded.take_if(|(directory, _)| !path.starts_with(directory));
            if excluded.is_none() && path != start && is_hidden(&path) {
                excluded = Some((path.clone(), LeftOut::Hidden));
            }
            let reason = excluded.as_ref().map(|&(_, reason)| reason);
            match entry {
                Err(error) => self.unreadable(path, error, reason),
                Ok(entry) if entry.path_is_symlink() && path != start => self.link(path, reason),
                Ok(entry) if !entry.file_type().is_dir() && path != start => {}
                Ok(_) if !self.is_first_visit(&path) => entries.skip_current_dir(),
                Ok(_) => {
                    if self.visit(&path, reason) && excluded.is_none() {
                        excluded = Some((path, LeftOut::InsideBundle));
                    }
                }
            }
        }
    }

    fn is_first_visit(&mut self, directory: &Path) -> bool {
        // One that cannot be examined cannot be listed either, which is reported then.
        let Ok(metadata) = directory.metadata() else { return true };
        self.visited.insert(files::identity(&metadata))
    }

    /// Tells whether it is a bundle.
    fn visit(&mut self, directory: &Path, excluded: Option<LeftOut>) -> bool {
        let is_bundle = is_bundle(directory);
        let path = directory.to_owned();
        match excluded {
            None if is_bundle => self.found.bundles.push(path),
            Some(reason) if is_bundle => self.found.left_out.push((path, reason)),
            None if has_csv(directory) => self.found.left_out.push((path, LeftOut::NoMetadata)),
            _ => {}
        }
        is_bundle
    }

    fn link(&mut self, link: PathBuf, excluded: Option<LeftOut>) {
        match excluded {
            None => self.links.push_back(link),
            Some(reason) if is_bundle(&link) => self.found.left_out.push((link, reason)),
            Some(_) => {}
        }
    }

    fn follow(&mut self, link: PathBuf, top: &Path) {
        match link.metadata() {
            Ok(target) if !target.is_dir() || self.visited.contains(&files::identity(&target)) => {}
            Ok(_) if files::contains(&link, top) => {
                self.found.left_out.push((link, LeftOut::LinkUpwards));
            }
            Ok(_) => self.descend(&link),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                self.add_unreadable(link, error);
            }
            Err(_) => self.found.left_out.push((link, LeftOut::DanglingLink)),
        }
    }

    fn unreadable(&mut self, path: PathBuf, error: walkdir::Error, excluded: Option<LeftOut>) {
        match (excluded, error.into_io_error()) {
            (None, Some(error)) => self.add_unreadable(path, error),
            (Some(LeftOut::Hidden), _) => self.found.left_out.push((path, LeftOut::Hidden)),
            // A bundle's own files are checked with it.
            _ => {}
        }
    }

    fn add_unreadable(&mut self, path: PathBuf, error: io::Error) {
        let error = FileError::new(Action::Read, &path, error);
        self.found.unreadable.push((path, error));
    }
}

/// The directory of the bundle that `file` is a part of. To lie beside its parts is not enough.
pub fn find_around(file: &Path) -> Option<PathBuf> {
    let nearest = |file: &Path| {
        let mut above = file.ancestors().skip(1);
        let directory = above.find(|directory| has_part(directory, file))?;
        Some(if directory == Path::new("") { ".".into() } else { directory.to_owned() })
    };
    nearest(file).or_else(|| nearest(&path::absolute(file).ok()?))
}

fn has_part(directory: &Path, file: &Path) -> bool {
    let annotations = directory.join(METADATA).join(ANNOTATIONS);
    // What may not be read counts, so that it is reported and not skipped.
    let is_annotated = match annotations.symlink_metadata() {
        Ok(_) => true,
        Err(error) => error.kind() == ErrorKind::PermissionDenied,
    };
    let is_below = |part: &Path| {
        let rest = file.strip_prefix(directory.join(part));
        rest.is_ok_and(|rest| !rest.iter().any(|step| step == ".."))
    };
    if [MANIFESTS, METADATA, SCORECARD].map(Path::new).into_iter().any(is_below) {
        return is_annotated || has_csv(directory);
    }
    if file.parent() == Some(directory) && !directory.join(MANIFESTS).exists() {
        // A version's folder of the older, flat format.
        return is_named_like_a_version(directory) && is_named_like_a_csv(file);
    }
    stated_manifests(&annotations).is_some_and(|manifests| is_below(&manifests))
}

fn stated_manifests(annotations: &Path) -> Option<PathBuf> {
    let content = read_file(annotations, limits::MAX_SETTINGS_BYTES).ok()?;
    let directory =
        Annotations::parse(&content, annotations).ok()?.manifests_directory(annotations).ok()?;
    (directory != Path::new("")).then_some(directory)
}

/// Whether these are directories, and no other bundle lies beside any of them.
pub fn have_no_other_siblings(bundles: &[&str]) -> bool {
    let mut real = BTreeSet::new();
    for bundle in bundles {
        match Path::new(bundle).canonicalize() {
            Ok(directory) if directory.is_dir() => real.insert(directory),
            _ => return false,
        };
    }
    let folders: BTreeSet<_> = real.iter().filter_map(|bundle| bundle.parent()).collect();
    let mut beside = folders.into_iter().flat_map(fs::read_dir).flatten().flatten();
    let is_among_them = |path: &Path| path.canonicalize().is_ok_and(|path| real.contains(&path));
    beside.all(|entry| is_among_them(&entry.path()) || !is_bundle(&entry.path()))
}

/// A broken bundle counts too. The two folders alone are no sign of one, since projects have such
/// for other purposes, unless they are where a package has its versions.
fn is_bundle(directory: &Path) -> bool {
    let has = |name: &Path| directory.join(name).symlink_metadata().is_ok();
    let (manifests, metadata) = (Path::new(MANIFESTS), Path::new(METADATA));
    if is_named_like_a_version(directory) {
        let is_csv = |entry: fs::DirEntry| is_named_like_a_csv(&entry.path());
        has(manifests)
            || has(metadata)
            || fs::read_dir(directory).is_ok_and(|entries| entries.flatten().any(is_csv))
    } else {
        has(&metadata.join(ANNOTATIONS)) || has(metadata) && has_csv(directory)
    }
}

/// Whether a file in `manifests/` has that kind. It goes by the text, as the YAML may be broken.
fn has_csv(directory: &Path) -> bool {
    let is_csv = |file: &Path| {
        let content = read_file(file, limits::MAX_FILE_BYTES).unwrap_or_default();
        let text = text::decode(&content).unwrap_or_default();
        let is_json = text.trim_start().starts_with('{');
        let mut lines = text.lines().filter(|line| line.contains(CSV));
        lines.any(|line| line.starts_with("kind:") || is_json && line.contains("\"kind\":"))
    };
    let entries = fs::read_dir(directory.join(MANIFESTS)).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).any(|path| path.is_file() && is_csv(&path))
}

fn is_named_like_a_csv(file: &Path) -> bool {
    file.as_os_str().as_encoded_bytes().ends_with(b".clusterserviceversion.yaml")
}

pub fn is_named_like_a_version(directory: &Path) -> bool {
    let name = directory.file_name().unwrap_or_default().as_encoded_bytes();
    name.contains(&b'.') && matches!(name, [b'0'..=b'9', ..] | [b'v', b'0'..=b'9', ..])
}
