//! Refuses binaries for another CPU than the node's.

use std::env;
use std::path::Path;

use crate::base::elf::{Arch, Header};
use crate::base::failure::{Exit, Failure};
use crate::base::file_error::{Action, OnPath};
use crate::base::host;

pub struct ArchCheck {
    cpu: Arch,
    /// Called for a mismatch that the user has allowed.
    warn: fn(String),
}

impl ArchCheck {
    /// Where the node's CPU cannot be learned, it is taken to be our own.
    pub fn for_this_node(warn: fn(String)) -> Self {
        Self { cpu: host::cpu().unwrap_or(Arch::OWN), warn }
    }

    pub fn check_self(&self) -> Result<(), Failure> {
        self.compare("this binary", Arch::OWN)
    }

    /// Checks a regular file that is about to be copied for the node to run.
    pub fn check_file(&self, path: &Path) -> Result<(), Failure> {
        match Header::from_file(path).on(Action::Read, path)? {
            Some(header) if header.is_loadable => {
                self.compare(&path.to_string_lossy(), header.arch)
            }
            _ => Ok(()),
        }
    }

    fn compare(&self, subject: &str, built_for: Arch) -> Result<(), Failure> {
        let cpu = self.cpu;
        if built_for == cpu {
            return Ok(());
        }
        let cause = format!(
            "wrong architecture: {subject} is built for {built_for}, but this node is {cpu}"
        );
        if env::var_os("CPB_ALLOW_EMULATION").is_some_and(|value| value == "1") {
            (self.warn)(format!("{cause}; going on, as CPB_ALLOW_EMULATION=1 asks"));
            return Ok(());
        }
        let fix = format!(
            "use an image built for linux/{cpu} (a multi-arch tag, not one platform's digest), \
             or set CPB_ALLOW_EMULATION=1 to run under emulation"
        );
        Err(Failure::new(Exit::WrongArchitecture, cause, fix))
    }
}
