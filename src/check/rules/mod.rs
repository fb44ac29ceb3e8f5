//! The rules, by how much each has to see: one object, one bundle, or a whole package.

pub mod bundle;
pub mod cache;
mod object;
pub mod package;
#[cfg(test)]
mod tests;
