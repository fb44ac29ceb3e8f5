//! `cpb upgrades`.

mod bundles;
mod catalogs;
mod crds;
mod live;
