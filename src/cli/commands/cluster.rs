//! kubectl's flags, for the commands with which people look at a cluster.

use std::env;
use std::path::{Path, PathBuf};

use super::api;
use crate::base::failure::Failure;
use crate::base::limits;
use crate::base::tree::read_file;
use crate::net::kube::{Client, Context, RestConfig, Retry, SERVICE_ACCOUNT};

/// Somebody is waiting at a terminal.
const ATTEMPTS: usize = 3;

#[derive(clap::Args)]
#[group(id = "kubectl")]
#[command(next_help_heading = "Cluster options")]
pub struct Args {
    /// The kubeconfig to use, instead of KUBECONFIG or ~/.kube/config
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use, instead of its current one
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
}

pub struct Connection {
    pub client: Client,
    pub retry: Retry<'static>,
    /// That of the kubeconfig's context, or else of the pod that we run in.
    pub namespace: Option<String>,
}

impl Args {
    pub fn connect(&self) -> Result<Connection, Failure> {
        let retry = Retry { max_attempts: ATTEMPTS, ..api::retry()? };
        let Context { config, namespace } = match &self.kubeconfigs()[..] {
            [] => Context { config: RestConfig::in_cluster()?, namespace: None },
            files => Context::load(files, self.context.as_deref())?,
        };
        let namespace = namespace.or_else(namespace_of_pod);
        Ok(Connection { client: Client::new(config)?, retry, namespace })
    }

    pub fn uses_account_of_pod(&self) -> bool {
        self.kubeconfigs().is_empty()
    }

    /// In kubectl's order: the flag, `KUBECONFIG`, the default file. With none of them, the pod's
    /// service account is used.
    fn kubeconfigs(&self) -> Vec<PathBuf> {
        if let Some(file) = &self.kubeconfig {
            return vec![file.clone()];
        }
        let mut files = api::kubeconfig_variable();
        let is_named = !files.is_empty();
        if !is_named {
            files.extend(env::home_dir().map(|home| home.join(".kube/config")));
        }
        // Outside a pod, the error about a missing file tells more.
        let must_exist = self.context.is_some() || (is_named && !is_in_pod());
        if !must_exist {
            files.retain(|file| file.exists());
        }
        files
    }
}

/// As client-go decides it.
fn is_in_pod() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    is_set("KUBERNETES_SERVICE_HOST")
        && is_set("KUBERNETES_SERVICE_PORT")
        && Path::new(SERVICE_ACCOUNT).join("token").is_file()
}

fn namespace_of_pod() -> Option<String> {
    if !is_in_pod() {
        return None;
    }
    if let Some(name) = env::var("POD_NAMESPACE").ok().filter(|name| !name.is_empty()) {
        return Some(name);
    }
    let file = Path::new(SERVICE_ACCOUNT).join("namespace");
    let content = read_file(&file, limits::SETTINGS_BYTES).ok()?;
    Some(String::from_utf8_lossy(&content).trim().to_owned()).filter(|name| !name.is_empty())
}
