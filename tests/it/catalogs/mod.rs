//! Catalogs, as `check` and `upgrades` judge them.

mod validity;
