//! A small client of the Kubernetes API.

mod access;
mod client;
mod configmaps;
mod dry_run;
mod error;
mod exec;
mod impersonation;
mod kubeconfig;
mod kuberc;
mod oidc;
mod protobuf;
mod read;
mod setting;
mod user;

pub use access::{RestConfig, SERVICE_ACCOUNT};
pub use client::Client;
pub use dry_run::{Collection, DryRun, Resource};
pub use error::Error;
pub use kubeconfig::Context;
pub use read::List;

pub use super::retry::Retry;

/// Whether `name` can name a ConfigMap or a namespace, and so is safe in a URL and in a command.
pub fn is_valid_name(name: &str) -> bool {
    crate::olm::names::Form::Subdomain.allows(name)
}
