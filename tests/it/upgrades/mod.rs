//! `cpb upgrades`.

mod catalogs;
mod crds;
mod live;
