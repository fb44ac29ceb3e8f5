//! The files and environment variables that configure a client.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use crate::base::file_error::{Action, FileError, OnPath};
use crate::base::limits;
use crate::base::tree::read_file;

pub fn read(path: &Path) -> Result<Vec<u8>, FileError> {
    read_file(path, limits::MAX_SETTINGS_BYTES).on(Action::Read, path)
}

/// As in Go, an empty variable counts as unset.
pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}
