//! Why a foreign ELF file may do no harm.

use std::path::Path;
use std::str::FromStr;

use glob::{MatchOptions, Pattern};

use crate::elf::{Arch, Header};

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
}

/// A glob of `--allow`.
#[derive(Debug, Clone)]
pub struct Allowed(Pattern);

impl Excuse {
    /// An excuse for a file that nothing is known to run.
    pub fn of_bystander(path: &Path, header: Header, native: Arch) -> Option<Self> {
        let is_below =
            |name: &str| path.parent().is_some_and(|above| above.iter().any(|it| it == name));
        let is_firmware = is_below("firmware")
            || path.extension().is_some_and(|extension| extension == "fw")
            || GUEST_FIRMWARE.iter().any(|directory| path.starts_with(directory));
        let excuses = [
            (header.arch.is_coprocessor(), Self::Coprocessor),
            (!header.is_loadable, Self::NotLoadable),
            (is_firmware, Self::Firmware),
            (is_below("node_modules") || is_below("testdata"), Self::Vendored),
            (header.arch.is_companion_of(native), Self::Companion),
        ];
        excuses.into_iter().find_map(|(applies, excuse)| applies.then_some(excuse))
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
        }
    }
}

impl Allowed {
    /// A directory that matches covers all that is below it.
    pub fn covers(&self, path: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        path.ancestors().any(|path| self.0.matches_with(&path.to_string_lossy(), options))
    }
}

impl FromStr for Allowed {
    type Err = &'static str;

    /// Without a leading slash, it may start in any directory.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let anywhere = if text.starts_with('/') { "" } else { "/**/" };
        match text.trim_end_matches('/') {
            // A variable that is not set must not excuse everything.
            "" => Err("it names nothing"),
            glob => Pattern::new(&format!("{anywhere}{glob}")).map(Self).map_err(|error| error.msg),
        }
    }
}
