//! Where podman, skopeo and Docker keep their settings. The order is that of containers/image 5.40.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{env, fs};

use nix::unistd::getuid;

use crate::base::file_error::{Action, FileError, OnPath};
use crate::net::settings;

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
    let podman =
        variable_or_home("XDG_CONFIG_HOME", ".config").map(|top| top.join("containers/auth.json"));
    let docker = variable_or_home("DOCKER_CONFIG", ".docker").map(|top| top.join("config.json"));
    [Some(runtime), podman, docker].into_iter().flatten().collect()
}

/// Every `registries.conf` that applies. A later one wins.
pub fn registries_files() -> Result<Vec<PathBuf>, FileError> {
    let mut files = match variable("CONTAINERS_REGISTRIES_CONF") {
        Some(file) => vec![file],
        None => main_registries_file()?.into_iter().chain(registries_drop_ins()?).collect(),
    };
    files.extend(variable("CONTAINERS_REGISTRIES_CONF_OVERRIDE"));
    Ok(files)
}

fn main_registries_file() -> Result<Option<PathBuf>, FileError> {
    for directory in user_directory().into_iter().chain([SYSTEM, VENDOR].map(PathBuf::from)) {
        let file = directory.join("registries.conf");
        if file.try_exists().on(Action::Read, &file)? {
            return Ok(Some(file));
        }
    }
    Ok(None)
}

/// In the order of their names, wherever they lie. Of those with one name, only one counts.
fn registries_drop_ins() -> Result<Vec<PathBuf>, FileError> {
    let mut by_name = BTreeMap::new();
    for directory in drop_in_directories("registries", ".conf.d") {
        // One that cannot be read is an error: it may block a registry.
        for file in files_in(&directory, "conf")? {
            by_name.entry(file.file_name().map(ToOwned::to_owned)).or_insert(file);
        }
    }
    // A link that dangles masks files of the same name, as one to /dev/null does.
    Ok(by_name.into_values().filter(|file| !matches!(file.try_exists(), Ok(false))).collect())
}

/// The directory of containers-certs.d(5) for a host and port, if there is one.
pub fn certificates_directory(registry: &str) -> Option<PathBuf> {
    let tops = drop_in_directories("certs", ".d").into_iter().chain(["/etc/docker/certs.d".into()]);
    tops.map(|top| top.join(registry)).find(|directory| directory.is_dir())
}

/// An earlier one wins.
fn drop_in_directories(name: &str, suffix: &str) -> Vec<PathBuf> {
    // Under `podman unshare` a user seems to be root, and this tells who it is.
    let outer_uid = env::var("_CONTAINERS_ROOTLESS_UID").ok().and_then(|uid| uid.parse().ok());
    let uid = outer_uid.unwrap_or(getuid().as_raw());
    let mut directories = Vec::new();
    if let Some(own) = user_directory() {
        directories.push(own.join(format!("{name}{suffix}")));
    }
    for top in [SYSTEM, VENDOR] {
        if uid == 0 {
            directories.push(format!("{top}/{name}.rootful{suffix}").into());
        } else {
            directories.push(format!("{top}/{name}.rootless{suffix}/{uid}").into());
            directories.push(format!("{top}/{name}.rootless{suffix}").into());
        }
        directories.push(format!("{top}/{name}{suffix}").into());
    }
    directories
}

/// All but the directories with that extension, sorted. A directory that does not exist has none.
pub fn files_in(directory: &Path, extension: &str) -> Result<Vec<PathBuf>, FileError> {
    let entries = match fs::read_dir(directory) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.on(Action::Read, directory)?,
    };
    let paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>();
    let mut paths = paths.on(Action::Read, directory)?;
    paths.retain(|path| path.extension().is_some_and(|found| found == extension) && !path.is_dir());
    paths.sort_unstable();
    Ok(paths)
}

/// `None` also where it is out of reach, as when a container's user has been left root's `HOME`.
fn user_directory() -> Option<PathBuf> {
    let top = variable("XDG_CONFIG_HOME").or_else(|| Some(env::home_dir()?.join(".config")))?;
    let directory = top.join("containers");
    directory.is_dir().then_some(directory)
}

fn variable_or_home(name: &str, in_home: &str) -> Option<PathBuf> {
    variable(name).or_else(|| Some(variable("HOME")?.join(in_home)))
}

fn variable(name: &str) -> Option<PathBuf> {
    settings::variable(name).map(PathBuf::from)
}
