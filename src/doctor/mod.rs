//! Finds the installs that are stuck, and why.
//!
//! The `context` holds what follows from a snapshot alone, such as the stage at which each
//! `install` stands. Each of the `rules` looks at that on its own, and `blame` then chooses among
//! their outcomes. A finding comes with the steps of a `fix`, of which `script` makes commands.

mod adoption;
mod blame;
mod context;
mod dependency;
mod describe;
mod examine;
mod extension_error;
mod finding;
mod fix;
mod install;
mod namespace;
mod olm;
mod operator;
mod overwrite;
mod resolver_error;
mod rule;
mod rules;
mod save;
mod script;
mod summary;
mod unpack;
mod unseen;

pub use examine::{read_cluster, read_dumps};
pub use fix::Kubectl;
pub use install::{STUCK_AFTER, Standing, Subscribed, Unsubscribed};
pub use olm::{Olm, PACKAGE_SERVER};
pub use save::saved_dump;
pub use summary::{InstallState, Report, diagnose, gaps};
