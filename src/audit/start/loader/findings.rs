//! The findings of a program whose libraries cannot be loaded.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{LinkMap, Loader, MAX_ERRORS, Miss, Object};
use crate::audit::start::open::OpenError;
use crate::audit::start::{Ended, Trace, is_unknown};
use crate::base::elf::load::Names;
use crate::base::text::listed;
use crate::report::codes::audit as codes;

const INSTALL_FIX: &str =
    "install it or link statically; if the node supplies it, pass its name to --allow";
const GLIBC_FIX: &str =
    "add its directory to LD_LIBRARY_PATH, or to /etc/ld.so.conf.d and run ldconfig";
const SECURE_FIX: &str = "list its directory in /etc/ld.so.conf.d and run ldconfig: with setuid or \
    file capabilities, LD_LIBRARY_PATH and $ORIGIN do not count";
const VERSION_FIX: &str =
    "build it on the release that the base image has, or use a newer base image";

impl Trace<'_> {
    pub(super) fn report_miss(
        &mut self,
        Miss { candidates, unfit }: Miss,
        name: &str,
        needer: &Path,
        map: &LinkMap,
    ) -> Ended {
        let mut known = candidates.iter().filter(|path| !is_unknown(path));
        if let Some(supplied) = known.find(|path| self.is_supplied(path)) {
            return self.leave_to_volume(supplied);
        }
        let needs = format!("{} needs {name}", needer.display());
        let (path, reason, fix) = match &unfit {
            Some(Err(OpenError::Denied(denial))) => return self.deny(denial),
            Some(Ok(file)) => {
                let kind = match file.content.program_for(self.subject.arch) {
                    Some(_) => "not a shared library".into(),
                    None => file.content.to_string(),
                };
                let fix = format!("put a complete library for {} there", self.subject.platform);
                (&*file.path, format!("but {} is {kind}", file.path.display()), fix)
            }
            // A library that is in the image, but not where the loader looks, needs another fix.
            _ if let Some(path) = self.find_anywhere(name) => {
                let fix = match map.loader {
                    _ if candidates.iter().any(|path| is_unknown(path)) => return Ended,
                    Loader::Glibc(_) if map.is_secure => SECURE_FIX,
                    Loader::Glibc(_) => GLIBC_FIX,
                    Loader::Musl(_) => "add its directory to LD_LIBRARY_PATH",
                };
                let reason = format!("and the loader does not look for it at {}", path.display());
                (needer, reason, fix.into())
            }
            _ => (needer, "which is not in the image".into(), INSTALL_FIX.into()),
        };
        self.fail(codes::MISSING_LIBRARY, Some(path), format!("{needs}, {reason}"), fix)
    }

    fn find_anywhere(&self, name: &str) -> Option<PathBuf> {
        let (files, mut found) = (self.subject.files, None);
        let _ = files.walk(Path::new("/"), |path, _| {
            if found.is_none() && path.ends_with(name) && files.content(path).is_some() {
                found = Some(path.to_owned());
            }
        });
        found
    }

    pub(super) fn check_versions(&mut self, map: &LinkMap) {
        let mut errors = 0;
        for Object { path: needer, dynamic, .. } in &map.objects {
            for (name, needed) in &dynamic.needed_versions {
                let Some(&Some(index)) = map.names.get(&**name) else { continue };
                let Object { path: library, dynamic, .. } = &map.objects[index];
                let Some((absent, has)) = compare(needed, &dynamic.defined_versions) else {
                    continue;
                };
                if self.is_supplied(library) {
                    self.leave_to_volume(library);
                } else {
                    let library = library.display();
                    let reason =
                        format!("{} needs {absent}, but {library} {has}", needer.display());
                    self.fail(codes::MISSING_SYMBOL_VERSION, Some(needer), reason, VERSION_FIX);
                }
                errors += 1;
                if errors == MAX_ERRORS {
                    return;
                }
            }
        }
    }
}

/// The versions that a library lacks, newest first, and what it has instead. As in glibc's
/// `elf/dl-version.c`, one that has no versions at all lacks none.
fn compare(needed: &Names, defined: &Names) -> Option<(String, String)> {
    if defined.is_empty() {
        return None;
    }
    let defined: HashSet<_> = defined.iter().collect();
    let mut absent: Vec<_> = needed.iter().filter(|version| !defined.contains(version)).collect();
    absent.sort_by_key(|version| Reverse(numbers(version)));
    let wanted = family(absent.first()?);
    let related = defined.into_iter().filter(|version| family(version) == wanted);
    let has = match related.max_by_key(|&version| (numbers(version), version)) {
        Some(newest) => format!("has nothing newer than {newest}"),
        None => "has no such version".into(),
    };
    Some((listed(absent, 4), has))
}

/// `GLIBC_` of `GLIBC_2.34`.
fn family(version: &str) -> &str {
    version.trim_end_matches(|character: char| character.is_ascii_digit() || character == '.')
}

fn numbers(version: &str) -> Vec<u32> {
    version[family(version).len()..].split('.').filter_map(|number| number.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_by_number_within_their_family() {
        let needed = Names::from_iter(["A_1.2", "A_1.10", "A_1.11"]);
        let lacks = |defined: &[&str]| {
            let (absent, has) = compare(&needed, &defined.iter().collect())?;
            Some(format!("{absent}: {has}"))
        };
        assert_eq!(
            lacks(&["A_1.2", "A_1.9", "B_7"]).unwrap(),
            "A_1.11, A_1.10: has nothing newer than A_1.9"
        );
        assert_eq!(lacks(&["B_7"]).unwrap(), "A_1.11, A_1.10, A_1.2: has no such version");
        assert_eq!(lacks(&["A_1.2", "A_1.10", "A_1.11"]), None);
        assert_eq!(lacks(&[]), None);
    }
}
