//! Where podman, skopeo and Docker keep their settings.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{env, fs};

use nix::unistd::getuid;

use crate::base::file_error::{Action, FileError, OnPath};

const SYSTEM: &str = "/etc/containers";
const VENDOR: &str = "/usr/share/containers";

/// In the order of containers-auth.json(5).
pub fn auth_files() -> Vec<PathBuf> {
    if let Some(file) = variable("REGISTRY_AUTH_FILE") {
        return vec![file];
    }
    let runtime = match variable("XDG_RUNTIME_DIR") {
        Some(directory) => directory.join("containers/auth.json"),
        None => format!("/run/containers/{}/auth.json", getuid()).into(),
    };
    let podman = users_own().map(|directory| directory.join("auth.json"));
    let docker = variable_or_home("DOCKER_CONFIG", ".docker").map(|at| at.join("config.json"));
    [Some(runtime), podman, docker].into_iter().flatten().collect()
}

/// By containers-registries.conf.d(5): one main file and then its drop-ins, of which the last wins.
pub fn registries_files() -> Result<Vec<PathBuf>, FileError> {
    if let Some(file) = variable("CONTAINERS_REGISTRIES_CONF") {
        return Ok(vec![file]);
    }
    let main_in =
        |directory: &PathBuf| Some(directory.join("registries.conf")).filter(|it| it.exists());
    // A user's own main file stands in for the system's drop-ins too.
    let mut directories = Vec::from_iter(users_own());
    let mut files = Vec::from_iter(directories.iter().find_map(main_in));
    if files.is_empty() {
        directories.splice(..0, [VENDOR.into(), SYSTEM.into()]);
        files.extend(directories.iter().rev().find_map(main_in));
    }
    for directory in directories {
        files.extend(files_in(&directory.join("registries.conf.d"), "conf")?);
    }
    Ok(files)
}

/// The directory of containers-certs.d(5) for a host and port, if there is one.
pub fn certificates_directory(registry: &str) -> Option<PathBuf> {
    let tops = users_own().into_iter().chain([SYSTEM, VENDOR, "/etc/docker"].map(PathBuf::from));
    tops.map(|top| top.join("certs.d").join(registry)).find(|directory| directory.is_dir())
}

/// Those with that extension, sorted. A directory that is absent has none.
pub fn files_in(directory: &Path, extension: &str) -> Result<Vec<PathBuf>, FileError> {
    let entries = match fs::read_dir(directory) {
        Err(error) if is_absent(&error) => return Ok(Vec::new()),
        entries => entries.on(Action::Read, directory)?,
    };
    let paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>();
    let mut paths = paths.on(Action::Read, directory)?;
    paths.retain(|path| path.extension().is_some_and(|it| it == extension) && path.is_file());
    paths.sort_unstable();
    Ok(paths)
}

/// `/run/containers` and `/etc/docker` are often closed to users other than root.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::PermissionDenied
    )
}

fn users_own() -> Option<PathBuf> {
    Some(variable_or_home("XDG_CONFIG_HOME", ".config")?.join("containers"))
}

fn variable_or_home(name: &str, in_home: &str) -> Option<PathBuf> {
    variable(name).or_else(|| Some(variable("HOME")?.join(in_home)))
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
