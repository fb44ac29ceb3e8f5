//! Black-box tests of the binary that `CPB_BIN` names. `ci/test` provides what they need.
#![cfg(feature = "network")]

mod api_faults;
mod architectures;
mod audit;
mod bare_nodes;
mod check;
mod copy_content;
mod corpus;
mod cp;
mod deploy;
mod doctor;
mod extract;
mod failing;
mod fitting;
mod images;
mod interruptions;
mod job;
mod layers;
mod limits;
mod proxies;
mod pull;
mod reencoding;
mod registries;
mod registry_faults;
mod reports;
mod sign_in;
mod source_limits;
mod sources;
mod support;
