//! `cpb upgrades`.

mod live;
