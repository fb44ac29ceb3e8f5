//! Black-box tests of the binary that `CPB_BIN` names. `ci/test` provides what they need.

mod api_faults;
mod bare_nodes;
mod copy_content;
mod corpus;
mod cp;
mod extract;
mod failing;
mod proxies;
mod pull;
mod sign_in;
mod support;
