//! `cpb upgrades`.

mod bundles;
mod catalogs;
mod cluster;
mod crds;
mod live;
mod on_cluster;
