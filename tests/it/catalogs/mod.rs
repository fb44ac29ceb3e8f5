//! Catalogs, as `check` and `upgrades` judge them.

mod random;
mod validity;
