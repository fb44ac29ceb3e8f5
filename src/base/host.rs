//! Facts about the machine that we run on.

use std::path::Path;
use std::{env, fs};

use crate::base::elf::{Arch, Header};

/// The node's real CPU, where it can be learned.
///
/// An emulator answers `uname` and `/proc/self/exe` with the CPU that it plays, and may hide any
/// one of the sources below as well. So a source that differs from this binary wins.
pub fn cpu() -> Option<Arch> {
    let sources = [
        kernel_arch(),
        arch_of("/proc/thread-self/exe"),
        arch_of(&format!("/proc/self/task/{}/exe", std::process::id())),
    ];
    let answers = || sources.into_iter().flatten();
    answers().find(|&arch| arch != Arch::OWN).or_else(|| answers().next())
}

/// A container's program is process 1, and the kubelet gives each this variable.
pub fn is_pod() -> bool {
    std::process::id() == 1 || env::var_os("KUBERNETES_SERVICE_HOST").is_some()
}

/// Linux 6.1 and later.
fn kernel_arch() -> Option<Arch> {
    Arch::from_name(fs::read_to_string("/proc/sys/kernel/arch").ok()?.trim())
}

/// Under emulation, the file that the kernel runs is the emulator itself.
fn arch_of(executable: &str) -> Option<Arch> {
    Some(Header::from_file(Path::new(executable)).ok()??.arch)
}
