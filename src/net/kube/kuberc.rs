//! The exec plugins that the user's kuberc lets a kubeconfig run, as of kubectl 1.35.

use std::env;
use std::path::{self, Path, PathBuf};

use nix::unistd::{AccessFlags, access};

use super::Error;
use super::setting::as_text;
use crate::base::file_error::{Action, OnPath};
use crate::base::tree::read_file;
use crate::base::{limits, yaml};

pub fn ensure_allowed(plugin: &Path) -> Result<(), Error> {
    let Some(file) = location() else { return Ok(()) };
    let refused = |problem| Error::Kuberc { file: file.clone(), problem };
    let bytes = read_file(&file, limits::SETTINGS_BYTES).on(Action::Read, &file)?;
    let preferences = yaml::read_value(&bytes).map_err(|error| refused(error.to_string()))?;
    let allowlist = preferences["credentialPluginAllowlist"].as_array();
    let is_allowed = match (as_text(&preferences["credentialPluginPolicy"]).as_deref(), allowlist) {
        (None | Some("AllowAll"), None) => true,
        (Some("DenyAll"), None) => false,
        (Some("Allowlist"), Some(entries)) => {
            // `name` is the older spelling.
            let commands = entries.iter().flat_map(|entry| [&entry["command"], &entry["name"]]);
            let plugin = resolved(plugin);
            commands.filter_map(as_text).any(|command| resolved(Path::new(&command)) == plugin)
        }
        _ => {
            let rule = "credentialPluginPolicy has to be AllowAll, DenyAll, or else Allowlist with \
                        a credentialPluginAllowlist";
            return Err(refused(rule.to_owned()));
        }
    };
    if !is_allowed {
        return Err(refused(format!("it does not allow the exec plugin {}", plugin.display())));
    }
    Ok(())
}

fn location() -> Option<PathBuf> {
    if env::var_os("KUBECTL_KUBERC").is_some_and(|flag| flag.eq_ignore_ascii_case("false")) {
        return None;
    }
    match env::var_os("KUBERC").filter(|file| !file.is_empty()) {
        Some(file) if file == "off" => None,
        Some(file) => Some(file.into()),
        None => Some(env::home_dir()?.join(".kube/kuberc")).filter(|file| file.exists()),
    }
}

/// The file that would be run. Links are not followed: a program may act on the name it is given.
fn resolved(command: &Path) -> PathBuf {
    if command.as_os_str().as_encoded_bytes().contains(&b'/') {
        return path::absolute(command).unwrap_or_else(|_| command.to_owned());
    }
    let directories = env::var_os("PATH").unwrap_or_default();
    let mut files = env::split_paths(&directories).map(|directory| directory.join(command));
    let found = files.find(|file| file.is_file() && access(file, AccessFlags::X_OK).is_ok());
    found.unwrap_or_else(|| command.to_owned())
}
