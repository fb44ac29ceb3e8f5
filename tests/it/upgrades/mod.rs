//! `cpb upgrades`.
