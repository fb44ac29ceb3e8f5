//! The findings of a program whose libraries cannot be loaded.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use super::{Loaded, Loader, MOST_FAULTS, Miss};
use crate::audit::content::UNKNOWN;
use crate::audit::start::open::Closed;
use crate::audit::start::{Ended, Trace};
use crate::base::text::listed;
use crate::report::codes::audit as codes;

impl Trace<'_> {
    pub(super) fn report_miss(
        &mut self,
        miss: Miss,
        name: &str,
        needer: &Path,
        loader: &Loader,
    ) -> Ended {
        let file = match miss {
            Miss::Unloadable(file) => file,
            Miss::NotFound { candidates, unfit } => {
                let (unknown, known): (Vec<_>, Vec<_>) =
                    candidates.iter().partition(|path| path.to_string_lossy().contains(UNKNOWN));
                match (known.into_iter().find(|path| self.is_supplied(path)), unfit) {
                    (Some(supplied), _) => return self.leave_to_volume(supplied),
                    (None, Some(Ok(file))) => file,
                    (None, Some(Err(Closed::Denied(denial)))) => return self.deny(denial),
                    (None, _) => {
                        return self.report_absence(name, needer, loader, unknown.is_empty());
                    }
                }
            }
        };
        let words = match file.content.elf() {
            Some(elf) if elf.header.arch == self.subject.arch && elf.program.is_ok() => {
                "no shared library".into()
            }
            _ => file.content.words(),
        };
        let reason =
            format!("{} needs {name}, but {} is {words}", needer.display(), file.path.display());
        let fix = format!("put the library for {} there, whole", self.subject.platform);
        self.fail(codes::MISSING_LIBRARY, Some(&file.path), reason, fix)
    }

    /// A library that is in the image, but out of the loader's way, needs another remedy.
    fn report_absence(
        &mut self,
        name: &str,
        needer: &Path,
        loader: &Loader,
        is_way_known: bool,
    ) -> Ended {
        let (files, mut found) = (self.subject.files, None);
        let _ = files.walk(Path::new("/"), |path, _| {
            if found.is_none() && path.ends_with(name) && files.content(path).is_some() {
                found = Some(format!("and the loader does not look for it at {}", path.display()));
            }
        });
        let (place, fix) = match (found, loader) {
            (Some(_), _) if !is_way_known => return Ended,
            (Some(place), Loader::Glibc(glibc)) if glibc.is_secure => (
                place,
                "list its directory in /etc/ld.so.conf.d and run ldconfig: with setuid or file \
                 capabilities, LD_LIBRARY_PATH and $ORIGIN do not count",
            ),
            (Some(place), Loader::Glibc(_)) => (
                place,
                "add its directory to LD_LIBRARY_PATH, or to /etc/ld.so.conf.d and run ldconfig",
            ),
            (Some(place), Loader::Musl(_)) => (place, "add its directory to LD_LIBRARY_PATH"),
            (None, _) => (
                "which is not in the image".into(),
                "install it or link statically; if the node supplies it, pass its name to --allow",
            ),
        };
        let reason = format!("{} needs {name}, {place}", needer.display());
        self.fail(codes::MISSING_LIBRARY, Some(needer), reason, fix)
    }

    /// After glibc's `elf/dl-version.c`, which excuses a library that has no versions at all.
    pub(super) fn check_versions(&mut self, loaded: &Loaded) {
        let needs = loaded.objects.iter().flat_map(|needer| {
            needer
                .dynamic
                .needed_versions
                .iter()
                .map(move |(name, versions)| (needer, name, versions))
        });
        let faults = needs.filter_map(|(needer, name, versions)| {
            let library = &loaded.objects[(*loaded.names.get(&**name)?)?];
            let defined = HashSet::<_>::from_iter(library.dynamic.defined_versions.iter());
            let mut absent = Vec::from_iter(versions.iter().filter(|it| !defined.contains(it)));
            absent.sort_by_key(|version| Reverse(numbers(version)));
            let family = family_of(absent.first().filter(|_| !defined.is_empty())?);
            let newest = defined
                .into_iter()
                .filter(|it| family_of(it) == family)
                .max_by_key(|it| (numbers(it), *it));
            Some((needer, library, listed(absent, 4), newest))
        });
        for (needer, library, absent, newest) in faults.take(MOST_FAULTS) {
            if self.is_supplied(&library.path) {
                self.leave_to_volume(&library.path);
                continue;
            }
            let has = newest.map_or("lacks that".into(), |it| format!("has nothing after {it}"));
            let (needer, library) = (&needer.path, library.path.display());
            let reason = format!("{} needs {absent}, but {library} {has}", needer.display());
            let fix = "build it on the release that the base image has, or use a newer base image";
            self.fail(codes::MISSING_SYMBOL_VERSION, Some(needer), reason, fix);
        }
    }

    pub(super) fn unread(&mut self, path: &Path) -> Ended {
        self.lose_track(path, "is too large to examine without room in TMPDIR")
    }
}

/// `GLIBC_` of `GLIBC_2.34`.
fn family_of(version: &str) -> &str {
    version.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.')
}

fn numbers(version: &str) -> Vec<u32> {
    version[family_of(version).len()..].split('.').filter_map(|it| it.parse().ok()).collect()
}
