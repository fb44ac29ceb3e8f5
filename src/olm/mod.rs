//! What OLM reads and does: a bundle, its objects, the ConfigMap that it is stored in, the upgrade
//! graph, the resolvers and the install. Nothing here makes a finding.

pub mod apis;
pub mod bundle;
pub mod catalog;
pub mod configmap;
pub mod crd;
pub mod csv;
pub mod etcd;
pub mod field;
pub mod graph;
pub mod image_name;
pub mod install;
pub mod kinds;
pub mod last_failure;
pub mod manifest;
pub mod names;
pub mod only_csv;
pub mod outline;
pub mod pipeline;
pub mod resolver;
pub mod shown;
pub mod stored_versions;
pub mod target;
pub mod types;
pub mod unpacker;
pub mod version;
pub mod version_constraint;
