//! kubectl's flags, for the commands with which people look at a cluster.

use std::env;
use std::path::PathBuf;

use super::api;
use crate::base::failure::Failure;
use crate::net::kube::{self, Access, Client, Context, Retry};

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
    /// That of the kubeconfig's context.
    pub namespace: Option<String>,
}

impl Args {
    pub fn connect(&self) -> Result<Connection, Failure> {
        let retry = Retry { most_attempts: ATTEMPTS, ..api::retry()? };
        let Context { access, namespace } = self.sign_in()?;
        Ok(Connection { client: Client::new(access)?, retry, namespace })
    }

    /// In kubectl's order: the flag, `KUBECONFIG`, the default file, the pod's service account.
    fn sign_in(&self) -> Result<Context, kube::Error> {
        let mut files =
            self.kubeconfig.clone().map_or_else(api::kubeconfig_variable, |file| vec![file]);
        if files.is_empty() {
            let default = env::home_dir().map(|home| home.join(".kube/config"));
            files.extend(default.filter(|file| file.exists() || self.context.is_some()));
        }
        if files.is_empty() {
            return Ok(Context { access: Access::in_cluster()?, namespace: None });
        }
        Context::sign_in(&files, self.context.as_deref())
    }
}
