//! `cpb upgrades`.

mod crds;
mod live;
