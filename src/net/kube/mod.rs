//! A small client of the Kubernetes API.

mod client;
mod config;
mod configmaps;
mod dry_run;
mod error;
mod kubeconfig;
mod protobuf;
mod read;

pub use client::Client;
pub use config::{RestConfig, SERVICE_ACCOUNT};
pub use dry_run::DryRun;
pub use error::Error;
pub use kubeconfig::Context;
pub use read::{Collection, List, Resource};

pub use super::retry::Retry;

/// Whether `name` can name a ConfigMap or a namespace, and so is safe in a URL and in a command.
pub fn is_valid_name(name: &str) -> bool {
    crate::olm::names::NameForm::Subdomain.allows(name)
}
