//! Which CPU an ELF file is built for, in the terms of OCI images, and what it takes to load it.

#[cfg(feature = "network")]
pub mod load;
#[cfg(test)]
pub mod tests;

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use goblin::elf::Elf;
use goblin::elf::header::{self, EI_CLASS, EI_DATA, ELFCLASS64, ELFDATA2MSB};

/// Enough of a file's start for [`Header::parse`].
const HEADER_BYTES: usize = header::header64::SIZEOF_EHDR;

/// An ELF machine, class and byte order. All three have to agree for a binary to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Arch {
    machine: u16,
    pub is_64_bit: bool,
    pub is_big_endian: bool,
}

/// Each known architecture with its OCI name, and the kernel's name for it.
const NAMES: [(Arch, &str, &str); 11] = [
    (Arch::AMD64, "amd64", "x86_64"),
    (Arch::ARM64, "arm64", "aarch64"),
    (Arch::big(header::EM_S390, 64), "s390x", "s390x"),
    (Arch::PPC64LE, "ppc64le", "ppc64le"),
    (Arch::big(header::EM_PPC64, 64), "ppc64", "ppc64"),
    (Arch::little(header::EM_386, 32), "386", "i686"),
    (Arch::little(header::EM_ARM, 32), "arm", "armv7l"),
    (Arch::little(header::EM_RISCV, 64), "riscv64", "riscv64"),
    (Arch::little(header::EM_LOONGARCH, 64), "loong64", "loongarch64"),
    (Arch::little(header::EM_MIPS, 64), "mips64le", "mips64el"),
    (Arch::big(header::EM_S390, 32), "s390", "s390"),
];

impl Arch {
    pub const AMD64: Self = Self::little(header::EM_X86_64, 64);
    pub const ARM64: Self = Self::little(header::EM_AARCH64, 64);
    pub const PPC64LE: Self = Self::little(header::EM_PPC64, 64);

    const fn little(machine: u16, bits: u8) -> Self {
        Self { machine, is_64_bit: bits == 64, is_big_endian: false }
    }

    const fn big(machine: u16, bits: u8) -> Self {
        Self { is_big_endian: true, ..Self::little(machine, bits) }
    }

    /// What this binary is built for. It needs no `/proc`.
    pub const OWN: Self = Self {
        machine: cfg_select! {
            target_arch = "x86_64" => header::EM_X86_64,
            target_arch = "aarch64" => header::EM_AARCH64,
            target_arch = "s390x" => header::EM_S390,
            target_arch = "powerpc64" => header::EM_PPC64,
            target_arch = "riscv64" => header::EM_RISCV,
            target_arch = "loongarch64" => header::EM_LOONGARCH,
        },
        is_64_bit: cfg!(target_pointer_width = "64"),
        is_big_endian: cfg!(target_endian = "big"),
    };

    /// Looks up an OCI name (`arm64`) or a kernel's (`aarch64`).
    pub fn from_name(name: &str) -> Option<Self> {
        let known = NAMES.iter().find(|&&(_, oci, kernel)| name == oci || name == kernel);
        known.map(|&(arch, ..)| arch)
    }

    /// The OCI names.
    pub fn names() -> [&'static str; NAMES.len()] {
        NAMES.map(|(_, oci, _)| oci)
    }

    /// As `uname -m` prints it.
    pub fn kernel_name(self) -> Option<&'static str> {
        NAMES.iter().find(|(arch, ..)| *arch == self).map(|&(.., kernel)| kernel)
    }

    /// An unsigned number of up to eight bytes, in this architecture's byte order.
    pub fn number(self, bytes: &[u8]) -> u64 {
        let append = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        if self.is_big_endian {
            bytes.iter().fold(0, append)
        } else {
            bytes.iter().rfold(0, append)
        }
    }

    /// Code that a program loads into the kernel or a GPU, whatever CPU it runs on itself.
    pub fn is_coprocessor(self) -> bool {
        const EM_INTELGT: u16 = 205;
        matches!(self.machine, header::EM_BPF | header::EM_CUDA | header::EM_AMDGPU | EM_INTELGT)
    }

    /// Whether this is 32-bit code of the family of `native`, as in `/usr/lib32` or a boot loader.
    pub fn is_companion_of(self, native: Self) -> bool {
        let older = match native.machine {
            header::EM_X86_64 => header::EM_386,
            header::EM_AARCH64 => header::EM_ARM,
            header::EM_PPC64 => header::EM_PPC,
            same => same,
        };
        native.is_64_bit && !self.is_64_bit && [older, native.machine].contains(&self.machine)
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((_, oci, _)) = NAMES.iter().find(|(arch, ..)| arch == self) {
            return f.write_str(oci);
        }
        let bits = if self.is_64_bit { 64 } else { 32 };
        let order = if self.is_big_endian { "big" } else { "little" };
        write!(f, "ELF machine {} ({bits}-bit, {order}-endian)", self.machine)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Header {
    pub arch: Arch,
    /// An executable or a shared library, as opposed to an object file or a core dump.
    pub is_loadable: bool,
}

impl Header {
    /// `None` for anything but the start of an ELF file.
    pub fn parse(start: &[u8]) -> Option<Self> {
        let header = Elf::parse_header(start).ok()?;
        Some(Self {
            arch: Arch {
                machine: header.e_machine,
                is_64_bit: header.e_ident[EI_CLASS] == ELFCLASS64,
                is_big_endian: header.e_ident[EI_DATA] == ELFDATA2MSB,
            },
            is_loadable: matches!(header.e_type, header::ET_EXEC | header::ET_DYN),
        })
    }

    pub fn from_file(path: &Path) -> io::Result<Option<Self>> {
        let mut start = Vec::with_capacity(HEADER_BYTES);
        File::open(path)?.take(HEADER_BYTES as u64).read_to_end(&mut start)?;
        Ok(Self::parse(&start))
    }
}
