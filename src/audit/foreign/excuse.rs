//! Why a foreign ELF file may do no harm.

use std::path::Path;

use super::wheel::Wheels;
use crate::audit::Subject;
use crate::base::elf::Header;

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

impl Excuse {
    /// Only `--allow` excuses a file that the image is known to run.
    pub fn of(
        subject: &Subject,
        wheels: &Wheels,
        path: &Path,
        header: Header,
        is_started: bool,
    ) -> Option<Self> {
        if subject.allowed.iter().any(|glob| glob.covers(path)) {
            return Some(Self::Allowed);
        }
        let is_below =
            |name: &str| path.parent().is_some_and(|above| above.iter().any(|it| it == name));
        let is_firmware = is_below("firmware")
            || path.extension().is_some_and(|extension| extension == "fw")
            || GUEST_FIRMWARE.iter().any(|directory| path.starts_with(directory));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Some(match () {
            _ if is_started => return None,
            _ if header.arch.is_coprocessor() => Self::Coprocessor,
            _ if !header.is_loadable => Self::NotLoadable,
            _ if is_firmware => Self::Firmware,
            _ if is_below("node_modules") || is_below("testdata") => Self::Vendored,
            _ if header.arch.is_companion_of(subject.arch) => Self::Companion,
            _ if name.starts_with("qemu-") && name.ends_with("-static") => Self::Emulator,
            _ if wheels.is_helper(path) => Self::PureWheel,
            _ => return None,
        })
    }

    /// Follows "foreign ELF files".
    pub fn words(self) -> &'static str {
        match self {
            Self::Allowed => "that --allow excuses",
            Self::Coprocessor => "of eBPF or GPU code",
            Self::NotLoadable => "of object code, which is never run",
            Self::Firmware => "of firmware",
            Self::Vendored => "under node_modules or testdata",
            Self::Companion => "of this CPU's 32-bit code",
            Self::Emulator => "of the emulator that it was built with",
            Self::PureWheel => "in Python packages that are made for any CPU",
        }
    }
}
