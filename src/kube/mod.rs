//! A small client of the Kubernetes API.

mod access;
mod client;
mod configmaps;
mod error;
mod exec;
mod kubeconfig;
mod protobuf;
mod read;
mod retry;

pub use access::Access;
pub use client::Client;
pub use error::Error;
pub use kubeconfig::Context;
pub use read::List;
pub use retry::Retry;

/// Whether `name` can name a ConfigMap or a namespace, and so is safe in a URL and in a command.
pub fn is_valid_name(name: &str) -> bool {
    let is_label = |label: &str| {
        !label.is_empty()
            && !label.starts_with('-')
            && !label.ends_with('-')
            && label.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    name.len() <= 253 && name.split('.').all(is_label)
}
