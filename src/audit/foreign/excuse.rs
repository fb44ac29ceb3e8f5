//! Why a foreign ELF file may do no harm.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::paths::{Paths, has_step};
use crate::audit::content::Content;
use crate::audit::{Finding, Subject};
use crate::base::elf::Header;
use crate::base::text::counted;
use crate::report::codes::audit as codes;

/// Where QEMU keeps the firmware of its guests.
const GUEST_FIRMWARE: [&str; 2] = ["/usr/share/qemu", "/usr/share/qemu-kvm"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Excuse {
    Allowed,
    Coprocessor,
    NotLoadable,
    Firmware,
    Vendored,
    Companion,
    Emulator,
    PureWheel,
}

pub struct Excuses<'e> {
    subject: &'e Subject<'e>,
    started: &'e [u32],
    /// For each Python package's directory, whether its wheel was tagged for any platform.
    wheels: HashMap<PathBuf, bool>,
}

impl<'e> Excuses<'e> {
    pub fn new(subject: &'e Subject, started: &'e [u32]) -> Self {
        let is_for_any = |line: &str| line.starts_with("Tag:") && line.trim_end().ends_with("-any");
        let mut wheels = HashMap::new();
        let _ = subject.files.walk_files(|path, facts, _| {
            if let Content::Config(text) = &*facts.content
                && let Some(package) = wheel_package(path)
            {
                wheels.insert(package, String::from_utf8_lossy(text).lines().any(is_for_any));
            }
        });
        Self { subject, started, wheels }
    }

    pub fn find(&self, path: &Path, inode: u32, header: Header) -> Option<Excuse> {
        let directory = path.parent().unwrap_or(path);
        let is_below = |name: &str| has_step(directory, name);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_firmware = is_below("firmware")
            || path.extension().is_some_and(|extension| extension == "fw")
            || GUEST_FIRMWARE.iter().any(|guest| path.starts_with(guest));
        if self.subject.is_allowed(path) {
            Some(Excuse::Allowed)
        } else if self.started.contains(&inode) {
            // Nothing else excuses a file that the image is known to run.
            None
        } else if header.arch.is_coprocessor() {
            Some(Excuse::Coprocessor)
        } else if !header.is_loadable {
            Some(Excuse::NotLoadable)
        } else if is_firmware {
            Some(Excuse::Firmware)
        } else if is_below("node_modules") || is_below("testdata") {
            Some(Excuse::Vendored)
        } else if header.arch.is_companion_of(self.subject.arch) {
            Some(Excuse::Companion)
        } else if name.starts_with("qemu-") && name.ends_with("-static") {
            Some(Excuse::Emulator)
        } else {
            self.is_python_helper(path, &name).then_some(Excuse::PureWheel)
        }
    }

    /// Whether it is in a package that is the same on every CPU, and Python would not import it.
    fn is_python_helper(&self, path: &Path, name: &str) -> bool {
        let is_extension = name.contains(".cpython-") || name.contains(".abi3.");
        // Debuggers vendor this one, and conda and Debian install them without a wheel.
        let is_pydevd = path.parent().unwrap_or(path).ends_with("pydevd_attach_to_process");
        let wheel = path.ancestors().find_map(|package| self.wheels.get(package));
        is_pydevd || wheel == Some(&true) && !is_extension
    }
}

impl Excuse {
    pub fn finding(self, subject: &Subject, paths: Paths) -> Finding {
        let kind = match self {
            Self::Allowed => "that --allow excuses",
            Self::Coprocessor => "of eBPF or GPU code",
            Self::NotLoadable => "of object code, which is never run",
            Self::Firmware => "of firmware",
            Self::Vendored => "under node_modules or testdata",
            Self::Companion => "of this CPU's 32-bit code",
            Self::Emulator => "of the emulator that it was built with",
            Self::PureWheel => "in Python packages that are made for any CPU",
        };
        let files = counted(paths.count, "foreign ELF file");
        let message = format!("{} has {files} {kind}", subject.platform);
        codes::EXCUSED_BINARIES.finding(message, "none is needed").with_paths(paths)
    }
}

/// `SITE/name` for `SITE/Name-1.0.dist-info/WHEEL`.
fn wheel_package(path: &Path) -> Option<PathBuf> {
    if !path.ends_with("WHEEL") {
        return None;
    }
    let record = path.parent()?;
    let (name, _) = record.file_name()?.to_str()?.strip_suffix(".dist-info")?.split_once('-')?;
    Some(record.with_file_name(name.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::tests::{Root, Sample, subject};

    const STARTED: u32 = 1;

    fn excuse(path: &str, inode: u32) -> Option<Excuse> {
        let root = Root::default()
            .with("/site/Pure-1.0.dist-info/WHEEL", "Tag: py3-none-any\n")
            .with("/site/built-1.0.dist-info/WHEEL", "Tag: cp312-cp312-linux_aarch64\n");
        let (files, allowed) = (root.inventory(), ["/allowed".parse().unwrap()]);
        let subject = Subject { allowed: &allowed, ..subject(&files) };
        let header = Header::parse(&Sample::new("arm64").bytes()).unwrap();
        Excuses::new(&subject, &[STARTED]).find(Path::new(path), inode, header)
    }

    #[test]
    fn a_path_excuses_a_file_that_nothing_starts() {
        for (path, expected) in [
            ("/lib/firmware/a", Some(Excuse::Firmware)),
            ("/usr/share/qemu/a", Some(Excuse::Firmware)),
            ("/bin/firmware", None),
            ("/app/node_modules/a/b", Some(Excuse::Vendored)),
            ("/usr/bin/qemu-aarch64-static", Some(Excuse::Emulator)),
        ] {
            assert_eq!(excuse(path, 0), expected, "{path}");
            assert_eq!(excuse(path, STARTED), None, "{path}");
        }
        assert_eq!(excuse("/allowed/a", STARTED), Some(Excuse::Allowed));
    }

    #[test]
    fn a_pure_wheel_excuses_its_helpers_but_no_extension_module() {
        assert_eq!(excuse("/site/pure/bin/helper", 0), Some(Excuse::PureWheel));
        assert_eq!(excuse("/site/pure/fast.abi3.so", 0), None);
        assert_eq!(excuse("/site/built/helper", 0), None);
    }
}
