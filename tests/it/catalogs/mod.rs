//! Catalogs, as `check` and `upgrades` judge them.

mod mermaid;
mod random;
mod validity;
