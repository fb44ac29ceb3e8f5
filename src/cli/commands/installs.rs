//! The flags that choose installs, on a cluster or in a dump of one.

use std::path::PathBuf;

use super::cluster::{self, Connection};
use crate::cluster::{Choice, Home, Recorder, Snapshot};

#[derive(clap::Args)]
#[group(id = "installs")]
pub struct Args {
    /// Only what is in this namespace
    #[arg(short, long, value_parser = cluster::object_name)]
    pub namespace: Option<String>,
    /// All namespaces, which is the default unless a pod's account may read only its own; it wins
    /// over -n, as in kubectl
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Only the Subscription of this name; may be repeated
    #[arg(long, value_name = "NAME", value_parser = cluster::object_name)]
    subscription: Vec<String>,
    /// Only the ClusterExtension of this name; may be repeated
    #[arg(long, value_name = "NAME", value_parser = cluster::object_name)]
    extension: Vec<String>,
    /// Read a saved dump: a file, a folder, or - for standard input; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with_all = ["kubeconfig", "context"])]
    pub from: Vec<PathBuf>,
    /// Save the evidence for the findings, with credentials masked, for --from. With -, the dump
    /// goes to standard output, and the report to standard error
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
}

impl Args {
    pub fn empty_snapshot(&self) -> Snapshot {
        let namespace = if self.all_namespaces { None } else { self.namespace.clone() };
        let (subscriptions, extensions) = (self.subscription.clone(), self.extension.clone());
        let choice = Choice { namespace, subscriptions, extensions };
        Snapshot::new(choice, self.save.is_some().then(Recorder::default))
    }

    pub fn home<'c>(&self, cluster: &cluster::Args, connection: &'c Connection) -> Home<'c> {
        Home {
            namespace: connection.namespace.as_deref().unwrap_or("default"),
            is_enough: !self.all_namespaces && cluster.uses_account_of_pod(),
        }
    }
}
