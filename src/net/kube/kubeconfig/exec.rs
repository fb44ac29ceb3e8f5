//! A kubeconfig's exec credential plugin, as EKS, GKE and AKS use, if the user's kuberc allows it.

use std::env;
use std::io::{self, IsTerminal};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use nix::unistd::{AccessFlags, access};
use serde_json::{Value as Json, json};

use super::scalar;
use crate::base::yaml;
use crate::net::http::{Identity, Trust};
use crate::net::kube::config::Authorization;
use crate::net::kube::{Error, RestConfig};
use crate::net::{child, settings};

const CLUSTER_EXTENSION: &str = "client.authentication.k8s.io/exec";
const CLUSTER_FIELDS: [&str; 5] =
    ["server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url", "disable-compression"];

pub struct Plugin<'f> {
    pub file: &'f Path,
    /// The user's `exec` field.
    pub exec: &'f Json,
}

impl Plugin<'_> {
    /// No message quotes the plugin's output, arguments or variables: they may be secrets.
    pub fn authenticate(&self, config: &mut RestConfig, cluster: &Json) -> Result<(), Error> {
        let output = self.run(self.command(config, cluster)?)?;
        let credential: Json = serde_json::from_slice(&output).unwrap_or_default();
        if credential["kind"] != "ExecCredential" {
            return Err(self.failed("printed something other than an ExecCredential"));
        }
        if credential["apiVersion"] != self.exec["apiVersion"] {
            return Err(self.failed("answered with another apiVersion than the kubeconfig gives"));
        }
        let field = |name| scalar(&credential["status"][name]).map(String::into_bytes);
        config.authorization = field("token").as_deref().map(Authorization::bearer).transpose()?;
        config.tls.identity = field("clientCertificateData")
            .zip(field("clientKeyData"))
            .map(|(certificate, key)| Identity { certificate, key });
        if config.authorization.is_none() && config.tls.identity.is_none() {
            return Err(self.failed("gave neither a token nor a client certificate with its key"));
        }
        Ok(())
    }

    fn command(&self, config: &RestConfig, cluster: &Json) -> Result<Command, Error> {
        let program = self.text("command").ok_or_else(|| self.failed("has no command"))?;
        // A path is relative to the kubeconfig, and a bare name is looked up in PATH.
        let program = match self.file.parent() {
            Some(directory) if program.contains('/') => directory.join(program),
            _ => program.into(),
        };
        check_kuberc(&program)?;
        let mut command = Command::new(program);
        let list = |field: &str| self.exec[field].as_array().into_iter().flatten();
        let text = |value| scalar(value).unwrap_or_default();
        command.args(list("args").map(text));
        command.envs(list("env").map(|pair| (text(&pair["name"]), text(&pair["value"]))));

        let has_terminal = io::stdin().is_terminal();
        let is_interactive = match self.text("interactiveMode").as_deref() {
            Some("Always") if !has_terminal => {
                return Err(self.failed("needs a terminal, and standard input is not one"));
            }
            mode => has_terminal && mode != Some("Never"),
        };
        let mut request = json!({
            "apiVersion": self.text("apiVersion").ok_or_else(|| self.failed("has no apiVersion"))?,
            "kind": "ExecCredential",
            "spec": {"interactive": is_interactive},
        });
        if self.exec["provideClusterInfo"] == true {
            request["spec"]["cluster"] = cluster_info(config, cluster);
        }
        command.env("KUBERNETES_EXEC_INFO", request.to_string());
        command.stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() });
        Ok(command)
    }

    fn run(&self, mut command: Command) -> Result<Vec<u8>, Error> {
        let problem = match (child::run(&mut command, None), self.text("installHint")) {
            (Ok((status, output)), _) if status.success() => return Ok(output),
            (Ok((status, _)), _) => format!("failed with {status}"),
            (Err(error @ child::Error::CannotRun(_)), Some(hint)) => {
                format!("{error} ({})", hint.split_whitespace().collect::<Vec<_>>().join(" "))
            }
            (Err(error), _) => error.to_string(),
        };
        Err(self.failed(&problem))
    }

    fn text(&self, field: &str) -> Option<String> {
        scalar(&self.exec[field])
    }

    fn failed(&self, problem: &str) -> Error {
        Error::Plugin {
            file: self.file.to_owned(),
            command: self.text("command").unwrap_or_default(),
            problem: problem.to_owned(),
        }
    }
}

fn cluster_info(config: &RestConfig, cluster: &Json) -> Json {
    let mut info = json!({});
    for field in CLUSTER_FIELDS {
        if let Some(value) = cluster.get(field) {
            info[field] = value.clone();
        }
    }
    if let Trust::Only(pem) = &config.tls.trust {
        info["certificate-authority-data"] = BASE64_STANDARD.encode(pem).into();
    }
    let mut extensions = cluster["extensions"].as_array().into_iter().flatten();
    if let Some(entry) = extensions.find(|entry| entry["name"] == CLUSTER_EXTENSION) {
        info["config"] = entry["extension"].clone();
    }
    info
}

/// Applies the kuberc's `credentialPluginPolicy`, as of kubectl 1.35.
fn check_kuberc(plugin: &Path) -> Result<(), Error> {
    let Some(file) = kuberc_path() else { return Ok(()) };
    let refused = |problem| Error::Kuberc { file: file.clone(), problem };
    let bytes = settings::read(&file)?;
    let preferences = yaml::read_value(&bytes).map_err(|error| refused(error.to_string()))?;
    let allowlist = preferences["credentialPluginAllowlist"].as_array();
    let is_allowed = match (scalar(&preferences["credentialPluginPolicy"]).as_deref(), allowlist) {
        (None | Some("AllowAll"), None) => true,
        (Some("DenyAll"), None) => false,
        (Some("Allowlist"), Some(entries)) => {
            // `name` is the older spelling.
            let commands = entries.iter().flat_map(|entry| [&entry["command"], &entry["name"]]);
            let plugin = resolved(plugin);
            commands.filter_map(scalar).any(|command| resolved(Path::new(&command)) == plugin)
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

fn kuberc_path() -> Option<PathBuf> {
    if env::var_os("KUBECTL_KUBERC").is_some_and(|flag| flag.eq_ignore_ascii_case("false")) {
        return None;
    }
    if let Some(file) = settings::variable("KUBERC") {
        return if file == "off" { None } else { Some(file.into()) };
    }
    let file = env::home_dir()?.join(".kube/kuberc");
    file.exists().then_some(file)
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
