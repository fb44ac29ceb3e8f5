//! npm packages whose compiled part is there for other CPUs alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::paths::{Paths, has_step};
use crate::audit::{Finding, Subject};
use crate::base::elf::Arch;
use crate::base::text::listed;
use crate::image::oci::Platform;
use crate::report::codes::audit as codes;

/// What the names of one family's packages differ in, as `@esbuild/linux-x64` and `linux-arm64` do.
const PLATFORM_WORDS: &str = "linux linuxmusl gnu gnueabihf glibc musl musleabihf x64 64 32 amd64 \
    ia32 arm arm64 armv6 armv7 aarch64 ppc64 ppc64le s390x riscv64 loong64 mips64el";

#[derive(Default)]
pub struct Prebuilds {
    packages: BTreeMap<PathBuf, Package>,
}

#[derive(Default)]
struct Package {
    has_native: bool,
    /// The first of the foreign prebuilds, and its package's name.
    first: Option<(PathBuf, String)>,
    arches: Vec<Arch>,
    paths: Paths,
}

impl Prebuilds {
    /// To be shown every loadable ELF file.
    pub fn add(&mut self, subject: &Subject, file: &Path, arch: Arch) {
        let Some((directory, name)) = package_of(file) else { return };
        if file.to_string_lossy().contains("android") || subject.is_allowed(file) {
            return;
        }
        let is_platform = |word: &str| PLATFORM_WORDS.split(' ').any(|known| known == word);
        let words = name.split(['/', '-']);
        let is_in_family = words.clone().any(|word| word.starts_with("linux") && is_platform(word));
        // pnpm gives each of a family a directory of its own.
        let family = words.filter(|word| !is_platform(word));
        let key = if is_in_family { family.collect() } else { directory.to_owned() };
        let package = self.packages.entry(key).or_default();

        let has = |step| file.strip_prefix(directory).is_ok_and(|inner| has_step(inner, step));
        let is_addon = file.extension().is_some_and(|extension| extension == "node");
        let is_prebuild = is_in_family || is_addon || has("prebuilds");
        if arch == subject.arch {
            package.has_native = true;
        } else if is_prebuild && !has("test") && !has("fixtures") {
            package.first.get_or_insert_with(|| (file.to_owned(), name.to_owned()));
            package.paths.add(file);
            if !package.arches.contains(&arch) {
                package.arches.push(arch);
            }
        }
    }

    pub fn findings(self, subject: &Subject) -> impl Iterator<Item = Finding> {
        let lacking = self.packages.into_values().filter(|package| !package.has_native);
        lacking.filter_map(|package| package.finding(&subject.platform))
    }
}

impl Package {
    fn finding(self, platform: &Platform) -> Option<Finding> {
        let ((file, name), arches) = (self.first?, listed(self.arches, 4));
        let message =
            format!("the npm package {name} is compiled for {arches}, and not for {platform}");
        let fix = format!(
            "run npm ci in a stage for {platform}; if it works without that part, pass --allow"
        );
        Some(codes::FOREIGN_PREBUILD.finding(message, fix).at(&file, None).with_paths(self.paths))
    }
}

/// The directory and the name of the innermost package around `file`.
fn package_of(file: &Path) -> Option<(&Path, &str)> {
    let modules = file.ancestors().skip(2).find(|directory| directory.ends_with("node_modules"))?;
    let below = file.strip_prefix(modules).ok()?;
    let depth = if below.to_str()?.starts_with('@') { 2 } else { 1 };
    let directory = file.ancestors().nth(below.iter().count().checked_sub(depth)?)?;
    Some((directory, directory.strip_prefix(modules).ok()?.to_str()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::tests::{Root, subject};

    fn messages(binaries: &[(&str, Arch)]) -> Vec<String> {
        let files = Root::default().inventory();
        let mut prebuilds = Prebuilds::default();
        for &(path, arch) in binaries {
            prebuilds.add(&subject(&files), &Path::new("/node_modules").join(path), arch);
        }
        prebuilds.findings(&subject(&files)).map(|finding| finding.message).collect()
    }

    #[test]
    fn any_package_of_a_family_may_have_the_native_build() {
        let foreign = ("@esbuild/linux-arm64/bin/esbuild", Arch::ARM64);
        let lacking =
            "the npm package @esbuild/linux-arm64 is compiled for arm64, and not for linux/amd64";
        assert_eq!(messages(&[foreign]), [lacking]);
        assert_eq!(messages(&[foreign, ("@esbuild/linux-x64/bin/esbuild", Arch::AMD64)]), [""; 0]);
        assert_eq!(messages(&[("a/test/b.node", Arch::ARM64), ("a/tool", Arch::ARM64)]), [""; 0]);
    }
}
