//! Signs in through a kubeconfig's exec plugin, as EKS, GKE and AKS ask.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::{Command, Stdio};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value as Json, json};

use super::access::Authorization;
use super::setting::as_text;
use super::{Error, RestConfig, kuberc};
use crate::net::child;
use crate::net::http::{Identity, Trust};

const CLUSTER_EXTENSION: &str = "client.authentication.k8s.io/exec";
const CLUSTER_FIELDS: [&str; 5] =
    ["server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url", "disable-compression"];

pub struct Plugin<'f> {
    pub file: &'f Path,
    /// The user's `exec` field.
    pub settings: &'f Json,
}

impl Plugin<'_> {
    /// No message quotes the plugin's output, arguments or variables: they may be secrets.
    pub fn sign_in(&self, access: &mut RestConfig, cluster: &Json) -> Result<(), Error> {
        let output = self.run(self.command(access, cluster)?)?;
        let credential: Json = serde_json::from_slice(&output).unwrap_or_default();
        if credential["kind"] != "ExecCredential" {
            return Err(self.failed("printed something other than an ExecCredential"));
        }
        if credential["apiVersion"] != self.settings["apiVersion"] {
            return Err(self.failed("answered with another apiVersion than the kubeconfig gives"));
        }
        let field = |name| as_text(&credential["status"][name]).map(String::into_bytes);
        access.authorization = field("token").as_deref().map(Authorization::bearer).transpose()?;
        access.tls.identity = (field("clientCertificateData").zip(field("clientKeyData")))
            .map(|(certificate, key)| Identity { certificate, key });
        if access.authorization.is_none() && access.tls.identity.is_none() {
            return Err(self.failed("gave neither a token nor a client certificate with its key"));
        }
        Ok(())
    }

    fn command(&self, access: &RestConfig, cluster: &Json) -> Result<Command, Error> {
        let program = self.text("command").ok_or_else(|| self.failed("has no command"))?;
        // A path is relative to the kubeconfig, and a bare name is looked up in PATH.
        let program = match self.file.parent().filter(|_| program.contains('/')) {
            Some(directory) => directory.join(program),
            None => program.into(),
        };
        kuberc::ensure_allowed(&program)?;
        let mut command = Command::new(program);
        let list = |field: &str| self.settings[field].as_array().into_iter().flatten();
        let text = |value| as_text(value).unwrap_or_default();
        command.args(list("args").map(text));
        command.envs(list("env").map(|pair| (text(&pair["name"]), text(&pair["value"]))));

        let has_terminal = io::stdin().is_terminal();
        let is_interactive = match self.text("interactiveMode").as_deref() {
            Some("Always") if !has_terminal => {
                return Err(self.failed("needs a terminal, and standard input is none"));
            }
            mode => has_terminal && mode != Some("Never"),
        };
        let mut request = json!({
            "apiVersion": self.text("apiVersion").ok_or_else(|| self.failed("has no apiVersion"))?,
            "kind": "ExecCredential",
            "spec": {"interactive": is_interactive},
        });
        if self.settings["provideClusterInfo"] == true {
            request["spec"]["cluster"] = cluster_info(access, cluster);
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
        as_text(&self.settings[field])
    }

    fn failed(&self, problem: &str) -> Error {
        Error::Plugin {
            file: self.file.to_owned(),
            command: self.text("command").unwrap_or_default(),
            problem: problem.to_owned(),
        }
    }
}

fn cluster_info(access: &RestConfig, cluster: &Json) -> Json {
    let mut info = json!({});
    for field in CLUSTER_FIELDS {
        if let Some(value) = cluster.get(field) {
            info[field] = value.clone();
        }
    }
    if let Trust::Only(pem) = &access.tls.trust {
        info["certificate-authority-data"] = BASE64_STANDARD.encode(pem).into();
    }
    let mut extensions = cluster["extensions"].as_array().into_iter().flatten();
    if let Some(entry) = extensions.find(|entry| entry["name"] == CLUSTER_EXTENSION) {
        info["config"] = entry["extension"].clone();
    }
    info
}
