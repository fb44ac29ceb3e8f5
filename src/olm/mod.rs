//! OLM's formats: a bundle, its manifests and their types, and the ConfigMap that it is stored in.

pub mod bundle;
pub mod configmap;
pub mod crd;
pub mod csv;
pub mod etcd;
pub mod field;
pub mod kinds;
pub mod last_failure;
pub mod manifest;
pub mod names;
pub mod plan;
pub mod release;
pub mod types;
pub mod unpacker;
pub mod version;
