//! What `check`, `audit` and `doctor` have to say, and each format in which they say it.

pub mod codes;
mod finding;
pub mod github;
pub mod json;
pub mod left_out;
pub mod sarif;
pub mod size_table;
pub mod text;

pub use finding::{Finding, Report};
pub use text::Describe;
