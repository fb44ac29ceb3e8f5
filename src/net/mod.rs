//! Blocking clients, for HTTP and for the Kubernetes API.

pub mod child;
pub mod http;
pub mod kube;
pub mod retry;
pub mod settings;
