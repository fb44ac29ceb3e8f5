//! npm packages whose compiled part is there for other CPUs alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Paths;
use crate::audit::{Finding, Subject};
use crate::base::elf::Arch;
use crate::base::text::listed;
use crate::report::codes::audit as codes;

/// What the names of one family's packages differ in, as `@esbuild/linux-x64` and `linux-arm64` do.
const PLATFORM_WORDS: &str = "linux linuxmusl gnu gnueabihf glibc musl musleabihf x64 64 32 amd64 \
    ia32 arm arm64 armv6 armv7 aarch64 ppc64 ppc64le s390x riscv64 loong64 mips64el";

#[derive(Default)]
pub struct Prebuilds(BTreeMap<PathBuf, Package>);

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
        let is_word = |word: &&str| PLATFORM_WORDS.split(' ').any(|known| known == *word);
        let words = || name.split(['/', '-']);
        let is_of_family = words().any(|word| word.starts_with("linux") && is_word(&word));
        // pnpm gives each of a family a directory of its own.
        let family = || words().filter(|word| !is_word(word)).collect();
        let package =
            self.0.entry(if is_of_family { family() } else { directory.to_owned() }).or_default();
        let has = |step: &str| {
            file.strip_prefix(directory).is_ok_and(|it| it.iter().any(|it| it == step))
        };
        let is_prebuild =
            is_of_family || has("prebuilds") || file.extension().is_some_and(|it| it == "node");
        if file.to_string_lossy().contains("android")
            || subject.allowed.iter().any(|glob| glob.covers(file))
        {
            return;
        }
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
        self.0.into_values().filter(|package| !package.has_native).filter_map(|package| {
            let ((file, name), arches) = (package.first?, listed(package.arches, 4));
            let platform = &subject.platform;
            let message =
                format!("the npm package {name} is compiled for {arches}, and not for {platform}");
            let fix = format!(
                "run npm ci in a stage for {platform}; if the package does without, pass --allow"
            );
            let mut finding: Finding =
                codes::FOREIGN_PREBUILD.finding(message, fix).at(&file, None);
            finding.facts.paths = Some(package.paths);
            Some(finding)
        })
    }
}

/// The directory and the name of the innermost package around `file`.
fn package_of(file: &Path) -> Option<(&Path, &str)> {
    let modules = file.ancestors().skip(2).find(|it| it.ends_with("node_modules"))?;
    let below = file.strip_prefix(modules).ok()?;
    let depth = if below.to_str()?.starts_with('@') { 2 } else { 1 };
    let directory = file.ancestors().nth(below.iter().count().checked_sub(depth)?)?;
    Some((directory, directory.strip_prefix(modules).ok()?.to_str()?))
}
