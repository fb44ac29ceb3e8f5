//! Refuses binaries for another CPU than the node's.

use std::env;
use std::path::Path;

use super::console;
use crate::elf::{Arch, Header};
use crate::failure::{Exit, Failure};
use crate::file_error::{Action, OnPath};
use crate::host;

/// Checks this binary, and returns the node's CPU: our own, where it cannot be learned.
pub fn of_self() -> Result<Arch, Failure> {
    let cpu = host::cpu().unwrap_or(Arch::OWN);
    compare("this binary", Arch::OWN, cpu)?;
    Ok(cpu)
}

/// Checks a regular file that is about to be copied for the node to run.
pub fn of_file(path: &Path, cpu: Arch) -> Result<(), Failure> {
    match Header::of_file(path).on(Action::Read, path)? {
        Some(header) if header.is_loadable => compare(&path.to_string_lossy(), header.arch, cpu),
        _ => Ok(()),
    }
}

fn compare(subject: &str, built_for: Arch, cpu: Arch) -> Result<(), Failure> {
    if built_for == cpu {
        return Ok(());
    }
    let cause =
        format!("wrong architecture: {subject} is built for {built_for}, but this node is {cpu}");
    if env::var_os("CPB_ALLOW_EMULATION").is_some_and(|value| value == "1") {
        console::warn(format_args!("{cause}; going on, as CPB_ALLOW_EMULATION=1 asks"));
        return Ok(());
    }
    let fix = format!(
        "use an image built for linux/{cpu} (a multi-arch tag, not one platform's digest), or set \
         CPB_ALLOW_EMULATION=1 to run under emulation"
    );
    Err(Failure::new(Exit::WrongArchitecture, cause, fix))
}
